import { activities } from '../activities.js';
import { bookAbandonedWork } from '../control/resets.js';
import * as legacy from '../legacy/checks.js';
import { isPatched } from '../legacy/patches.js';
import { startNotifier } from '../notify-run.js';
import { sourcesOf, tell } from '../rules/conversation/conversation.js';
import { SPLICED } from '../rules/conversation/prompts.js';
import { type Ending, userTexts } from '../rules/run/ending.js';
import type { AnswerCheck, CheckContext, CheckedAnswer, CheckedSummary, SummaryCheck } from '../rules/run/protocol.js';
import { doubtsAbout } from '../rules/run/review.js';
import { addNotice, type RunState, type Verdict } from '../rules/run/state.js';
import type { Run } from '../run.js';
import { withReview } from './review.js';

/** A checker that keeps failing must not keep a run from its report. */
const ATTEMPTS = 12;

function checkContext({ state, booked }: Run): CheckContext {
  const { messages, recorded, hash } = state.conversation;
  const sources = sourcesOf({ messages: messages.slice(recorded) });
  return { from: recorded, hash, sources, evidence: state.evidence, asked: userTexts(state), booked };
}

/** Checks the quotes and figures of the text that a run would end with. */
export async function checkAnswer(run: Run, verdict: Verdict, check: AnswerCheck): Promise<Ending> {
  // Replacements are no answer by themselves.
  const rawAnswer = check.draft && /<fix\s/i.test(check.text) ? check.draft.text : check.text;
  const unchecked = {
    answer: rawAnswer,
    rawAnswer,
    citations: [],
    notices: ['The checker failed, so no quote is checked.'],
  };
  const ending = verdict.status === 'done' ? '' : `${verdict.status}: `;
  const { wasReset, notifies, spliced, ...checked }: CheckedAnswer = isPatched('checks-in-activity')
    ? await activities(`${ending}check the quotes and figures`, ATTEMPTS)
        ['dogged.checkAnswer']({ ...check, ...checkContext(run), seen: run.state.setup.root && (run.state.seen ?? {}) })
        .catch(() => unchecked)
    : legacy.checkAnswer(run.state, check);
  if (wasReset) await bookAbandonedWork(run);
  if (notifies) await startNotifier(run);
  if (spliced) tell(run.state.conversation, 'notice', SPLICED + checked.rawAnswer);
  return { ...verdict, rawAnswer: check.text, salvaged: check.salvaged, ...checked };
}

/** Checks and reviews what the model wrote: an answer, or replacements for parts of `draft`. */
export async function judgeAnswer(
  run: Run,
  verdict: Verdict,
  text: string,
  { draft, replaceable }: Pick<RunState, 'draft' | 'replaceable'> = run.state,
): Promise<Ending> {
  const { setup, controls } = run.state;
  const forReview = setup.review?.reserve && true;
  const repairing = draft !== null && replaceable ? { text: draft, replaceable } : undefined;
  const ending = await checkAnswer(run, verdict, { text, draft: repairing, splices: setup.splices, forReview });
  const isOvertaken = verdict.status === 'done' && controls.inbox.length > 0;
  return forReview && !isOvertaken ? withReview(run, ending) : ending;
}

/** What to ask of the model, about both what failed the check and what the review doubts. */
export async function planRepair(run: Run, ending: Ending): Promise<Pick<Ending, 'repair' | 'replaceable'>> {
  const doubts = doubtsAbout(ending.statements);
  return doubts
    ? checkAnswer(run, ending, { text: ending.rawAnswer, splices: run.state.setup.splices, doubts })
    : ending;
}

/** Checks a summary's quotes, which are all that can be cited once its sources have left the conversation. */
export async function checkSummary(run: Run, check: SummaryCheck): Promise<CheckedSummary> {
  const { state } = run;
  if (!isPatched('checks-in-activity')) return legacy.checkSummary(state, check);
  return activities("check the summary's quotes", ATTEMPTS)
    ['dogged.checkSummary']({ ...check, ...checkContext(run) })
    .catch(() => {
      addNotice(state, "The checker failed on a summary, so that summary's quotes cannot be cited.");
      return { evidence: state.evidence, warnings: '', shown: '' };
    });
}
