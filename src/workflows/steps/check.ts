import { activities } from '../activities.js';
import { bookAbandonedWork } from '../control/resets.js';
import * as legacy from '../legacy/checks.js';
import { isPatched } from '../legacy/patches.js';
import { startNotifier } from '../notify-run.js';
import { sourcesOf } from '../rules/conversation/conversation.js';
import { type Ending, userTexts } from '../rules/run/ending.js';
import type { AnswerCheck, CheckContext, CheckedAnswer, CheckedSummary, SummaryCheck } from '../rules/run/protocol.js';
import { addNotice, type Verdict } from '../rules/run/state.js';
import type { Run } from '../run.js';

/** A checker that keeps failing must not keep a run from its report. */
const ATTEMPTS = 12;

function checkContext({ state, booked }: Run): CheckContext {
  const { messages, recorded, hash } = state.conversation;
  const sources = sourcesOf({ messages: messages.slice(recorded) });
  return { from: recorded, hash, sources, evidence: state.evidence, asked: userTexts(state), booked };
}

/** Checks the quotes and figures of the text that a run would end with. */
export async function checkAnswer(run: Run, verdict: Verdict, check: AnswerCheck): Promise<Ending> {
  const unchecked = { answer: check.text, citations: [], notices: ['The checker failed, so no quote is checked.'] };
  const { wasReset, notifies, ...checked }: CheckedAnswer = isPatched('checks-in-activity')
    ? await activities('check the quotes and figures', ATTEMPTS)
        ['dogged.checkAnswer']({ ...check, ...checkContext(run), seen: run.state.setup.root && (run.state.seen ?? {}) })
        .catch(() => unchecked)
    : legacy.checkAnswer(run.state, check);
  if (wasReset) await bookAbandonedWork(run);
  if (notifies) await startNotifier(run);
  return { ...verdict, rawAnswer: check.text, salvaged: check.salvaged, ...checked };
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
