import { ActivityFailure, ApplicationFailure, condition, scheduleActivity } from '@temporalio/workflow';
import type { ModelActivity } from '../../activities/index.js';
import type { CallPlan } from '../../core/budget/ceilings.js';
import { book, NO_SPEND } from '../../core/budget/ledger.js';
import { takeDelta } from '../../core/conversation/conversation.js';
import { MODEL_ACTIVITIES, type ModelOutcome, type ModelRequest, UNBILLED } from '../../core/run/protocol.js';
import { PAID_WORK } from '../activities.js';
import { publish } from '../control/progress.js';
import { cancelAsked, interruptible, type Run, stopAsked } from '../run.js';

type Kind = ModelRequest['kind'];

/** A step waits out any outage. The other two have a way on without the model. */
const ATTEMPTS = { step: undefined, compaction: 7, wrap_up: 6, review: 7, format: 10 };
/** How often a summary, a wrap-up or a paid tool call is paid for before the run goes on without it. */
export const MAX_PAID_TRIES = 6;
const FIRST_PROBE_MS = 5000;
const LAST_PROBE_MS = 300_000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 60_000;

export const stopCondition = (kind: Kind) => (kind === 'step' || kind === 'compaction' ? stopAsked : cancelAsked);

function summaryOf(kind: Kind, steps: number): string {
  return {
    step: `step ${steps + 1}`,
    compaction: `summary after step ${steps}`,
    wrap_up: 'final report',
    review: 'review of statements',
    format: 'structured output',
  }[kind];
}

/** An activity that ends with no outcome is charged its worst case, unless it is known to have cost nothing. */
function outcomeOfFailure(plan: CallPlan, failure: unknown): ModelOutcome {
  const cause = failure instanceof ActivityFailure ? failure.cause : failure;
  if (cause instanceof ApplicationFailure && cause.type === UNBILLED) {
    // Retries also end when the call is cancelled, which must not read as the API's refusal.
    const gaveUp = failure instanceof ActivityFailure && failure.retryState === 'MAXIMUM_ATTEMPTS_REACHED';
    return { kind: gaveUp ? 'rejected' : 'lost', detail: cause.message, spend: NO_SPEND };
  }
  return { kind: 'lost', detail: 'The call was interrupted.', spend: plan.worst };
}

/**
 * Makes one paid call and books it. The activity retries only what cost nothing, so it is billed at most once, and
 * every further payment is planned here against the budget.
 */
export async function callModel(
  run: Run,
  terms: Pick<ModelRequest, 'kind' | 'plan' | 'noTools' | 'squeezeTo' | 'standalone'>,
) {
  const { state } = run;
  const { kind, plan } = terms;
  const request: ModelRequest = {
    ...terms,
    model: (terms.standalone ?? state.setup).model.id,
    ...takeDelta(state.conversation),
    ledger: state.ledger,
    trace: state.setup.trace,
  };
  const outcome = await interruptible(run, stopCondition(kind), () =>
    scheduleActivity<Awaited<ReturnType<ModelActivity>>>(MODEL_ACTIVITIES[kind], [request], {
      startToCloseTimeout: '6h',
      ...PAID_WORK,
      retry: { initialInterval: '250ms', maximumInterval: LAST_RETRY_MS, maximumAttempts: ATTEMPTS[kind] },
      summary: summaryOf(kind, state.ledger.steps),
    }),
  ).catch((failure) => outcomeOfFailure(plan, failure));
  book(state.ledger, outcome.spend);
  if (outcome.kind !== 'blocked') run.parked = undefined;
  if (outcome.kind === 'reply') state.trouble.misses = 0;
  return outcome;
}

/** Waits before another try after a call that may have been billed: longer each time. */
export async function backOff(run: Run, kind: Kind): Promise<void> {
  const delay = Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 3 ** run.state.trouble.misses++);
  publish(run);
  await condition(() => stopCondition(kind)(run), delay, { summary: 'wait before another try' });
}

/** Shows what a person must fix, and waits for the next probe or a `resume`. */
export async function park(run: Run, { reason, detail }: { reason: string; detail: string }): Promise<void> {
  const delay = Math.min(LAST_PROBE_MS, FIRST_PROBE_MS * 2 ** run.state.trouble.misses++);
  run.parked = { reason, detail };
  publish(run);
  await condition(() => !run.parked || stopAsked(run), delay, { summary: 'wait for the next probe' });
}
