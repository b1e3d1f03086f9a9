// Asks for the text that the conversation's last instruction describes: a summary, or a final report.
import { sleep, workflowInfo } from '@temporalio/workflow';
import { isPatched } from '../legacy/patches.js';
import * as legacy from '../legacy/request-text.js';
import { continueAsNew } from '../lifecycle.js';
import { planCall, planWrapUp } from '../rules/budget/ceilings.js';
import { squeezedBytes } from '../rules/conversation/compaction.js';
import { tell } from '../rules/conversation/conversation.js';
import { blocksOf, textOf } from '../rules/conversation/messages.js';
import { REPORT_AGAIN } from '../rules/conversation/prompts.js';
import { isComplete } from '../rules/conversation/reply.js';
import { BUDGET_NOUNS } from '../rules/run/ending.js';
import type { ModelOutcome } from '../rules/run/protocol.js';
import { addNotice } from '../rules/run/state.js';
import { oneLine } from '../rules/text.js';
import type { Run } from '../run.js';
import { backOff, callModel, MAX_PAID_TRIES, park, stopCondition } from './model-call.js';

type Kind = 'compaction' | 'wrap_up';
type Written = { text: string; cut: boolean };

interface Request {
  kind: Kind;
  /** What the run does if the text cannot be had. It starts the notice. */
  fallback: string;
  /** The run has a report already, so another is not worth a long wait. */
  optional?: boolean;
}

const HURRIED_TRIES = 3;
const HURRIED_PAUSE = '1s';

/** The text, or nothing and a notice that says why. */
export async function requestText(run: Run, request: Request): Promise<Written | undefined> {
  if (!isPatched('patient-reports')) return legacy.requestText(run, request.kind);
  const written = await keepAsking(run, request);
  if (typeof written === 'object') return written;
  if (written) addNotice(run.state, `${request.fallback} ${written}`);
  return undefined;
}

/** Returns the text, or the cause of its absence, or nothing if an order ended the attempt. */
async function keepAsking(run: Run, request: Request): Promise<Written | string | undefined> {
  const { state } = run;
  const { kind } = request;
  const failures = { all: 0, paid: 0 };
  let squeezed = state.trouble.overflowed;
  let askedAgain = false;
  while (!stopCondition(kind)(run)) {
    const plan = kind === 'wrap_up' ? planWrapUp(state) : planCall(state);
    if (typeof plan === 'string') return `The ${BUDGET_NOUNS[plan]} budget had no room for it.`;
    const squeezeTo = squeezed ? squeezedBytes(state) : undefined;
    // Forbidding tools loses the cache, so a summary is first only asked to call none.
    const outcome = await callModel(run, {
      kind,
      plan,
      squeezeTo,
      noTools: kind === 'wrap_up' || askedAgain || undefined,
    });

    if (outcome.kind === 'lost' || outcome.kind === 'blocked') {
      if (!(await waitToRetry(run, request, outcome, failures))) return outcome.detail;
    } else if (!squeezed && needsLess(outcome)) {
      squeezed = true;
      if (outcome.kind === 'overflow')
        state.trouble.window = Math.min(state.trouble.window, outcome.window ?? Infinity);
    } else if (outcome.kind !== 'reply') {
      return outcome.detail;
    } else if (outcome.stopReason === 'refusal') {
      return 'The model declined to write it.';
    } else {
      const text = textOf(outcome.content);
      const calls = outcome.stopReason === 'tool_use' || blocksOf(outcome.content, 'tool_use').length > 0;
      if (text && !calls) {
        if (squeezed || plan.squeezeTo) addNotice(state, SHORTENED[kind]);
        return { text, cut: !isComplete(outcome) };
      }
      if (askedAgain || (!calls && kind === 'compaction'))
        return calls ? 'The model kept calling tools.' : "The model's reply was empty.";
      askedAgain = true;
      if (kind === 'wrap_up') tell(state.conversation, 'instruction', REPORT_AGAIN);
    }
  }
  return undefined;
}

const SHORTENED = {
  compaction: 'A summary was written from a shortened copy of the conversation, since the whole could not be sent.',
  wrap_up:
    'The report was written from a shortened copy of the conversation, since the whole was too long or too dear.',
};

function needsLess(outcome: ModelOutcome): boolean {
  if (outcome.kind === 'reply') return outcome.stopReason === 'model_context_window_exceeded';
  return outcome.kind === 'overflow' || outcome.kind === 'unusable';
}

/** Waits as a step does. Returns false when it is time to go on without the model. */
async function waitToRetry(
  run: Run,
  { kind, optional }: Request,
  outcome: Extract<ModelOutcome, { kind: 'lost' | 'blocked' }>,
  failures: { all: number; paid: number },
): Promise<boolean> {
  if (stopCondition(kind)(run)) return true;
  failures.all++;
  if (outcome.spend.output > 0 && ++failures.paid === MAX_PAID_TRIES) return false;
  if (optional || run.hurried) {
    if (outcome.kind === 'blocked' || failures.all >= HURRIED_TRIES) return false;
    await sleep(HURRIED_PAUSE, { summary: 'wait before another try' });
    return true;
  }
  if (outcome.kind === 'lost') run.action = `waiting to try again: ${oneLine(outcome.detail, 150)}`;
  await (outcome.kind === 'blocked' ? park(run, kind, outcome) : backOff(run, kind, outcome));
  // A spend limit can last for a month, and that many probes do not fit in one history.
  if (workflowInfo().continueAsNewSuggested && !run.hurried) await continueAsNew(run);
  return true;
}
