import type { Review } from '../../schema/names.js';
import { keptForOutput, planStandalone, reviewer } from '../rules/budget/ceilings.js';
import type { Ending } from '../rules/run/ending.js';
import {
  parseReviews,
  REVIEW_GAP,
  REVIEW_REPLY_TOKENS,
  reviewBatches,
  reviewItems,
  reviewKey,
  reviewPrompt,
  withVerdict,
} from '../rules/run/review.js';
import { plural } from '../rules/text.js';
import type { Run } from '../run.js';
import { requestStandalone } from './request-standalone.js';

/** Adds a model's opinion of each quoted statement. Whatever goes wrong, the report stands. */
export async function withReview(run: Run, ending: Ending): Promise<Ending> {
  const { state } = run;
  const { review, helperModel } = state.setup;
  if (!review || !ending.statements) return ending;
  const { instruction, reserve } = review;
  const model = reserve ? reviewer(state) : helperModel;
  const kept = reserve && keptForOutput(state, ending.answer);
  const items = reviewItems(ending);
  const verdicts = new Map<number, Review | undefined>(items.map((item) => [item.n, state.reviews?.[reviewKey(item)]]));
  const unjudged = () => items.filter(({ n }) => !verdicts.get(n));

  let problem = 'The model gave no verdict on them.';
  const batches = reviewBatches(unjudged(), reserve && model.window);
  for (let batch = batches.shift(); batch; batch = batches.shift()) {
    const request = { model, prompt: reviewPrompt(instruction, batch) };
    // A call is planned at its worst and costs far less, so two halves can fit where the whole does not.
    if (reserve && batch.length > 1 && typeof planStandalone(state, request, REVIEW_REPLY_TOKENS, kept) === 'string') {
      batches.unshift(batch.slice(0, batch.length >> 1), batch.slice(batch.length >> 1));
      continue;
    }
    const reply = await requestStandalone(run, 'review', request, REVIEW_REPLY_TOKENS, kept);
    if ('problem' in reply) {
      problem = reply.problem;
      break;
    }
    for (const [number, verdict] of parseReviews(reply.text, batch)) verdicts.set(number, verdict);
  }

  if (reserve) {
    state.reviews = {};
    for (const item of items) {
      const verdict = verdicts.get(item.n);
      if (verdict) state.reviews[reviewKey(item)] = verdict;
    }
  }
  const statements = ending.statements.map((statement, index) =>
    reserve ? withVerdict(statement, verdicts.get(index + 1)) : { ...statement, review: verdicts.get(index + 1) },
  );
  const missed = unjudged().length;
  const notice = `${REVIEW_GAP} ${missed} of ${plural(items.length, 'quoted statement')}. ${problem}`;
  return { ...ending, statements, notices: missed > 0 ? [...ending.notices, notice] : ending.notices };
}
