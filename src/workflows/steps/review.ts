import type { Review } from '../../schema/names.js';
import type { Ending } from '../rules/run/ending.js';
import { parseReviews, REVIEW_REPLY_TOKENS, reviewBatches, reviewPrompt } from '../rules/run/review.js';
import { plural } from '../rules/text.js';
import type { Run } from '../run.js';
import { requestStandalone } from './request-standalone.js';

/** Adds the helper model's opinion of each quoted statement. Whatever goes wrong, the report stands. */
export async function withReview(run: Run, ending: Ending): Promise<Ending> {
  const { review, helperModel: model } = run.state.setup;
  if (!review || !ending.statements) return ending;
  const reviews = new Map<number, Review>();
  let problem = 'The model gave no verdict on them.';
  for (const batch of reviewBatches(ending.statements, ending.citations)) {
    const prompt = reviewPrompt(review.instruction, batch);
    const reply = await requestStandalone(run, 'review', { model, prompt }, REVIEW_REPLY_TOKENS);
    if ('problem' in reply) {
      problem = reply.problem;
      break;
    }
    for (const [number, verdict] of parseReviews(reply.text, batch)) reviews.set(number, verdict);
  }
  const statements = ending.statements.map((statement, index) => ({ ...statement, review: reviews.get(index + 1) }));
  const quoted = statements.filter(({ check }) => check === 'quoted').length;
  const missed = quoted - reviews.size;
  const notice = `The review left out ${missed} of ${plural(quoted, 'quoted statement')}. ${problem}`;
  return { ...ending, statements, notices: missed > 0 ? [...ending.notices, notice] : ending.notices };
}
