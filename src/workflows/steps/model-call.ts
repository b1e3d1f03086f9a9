import {
  ActivityFailure,
  ApplicationFailure,
  CancelledFailure,
  condition,
  scheduleActivity,
  TimeoutFailure,
} from '@temporalio/workflow';
import { paidWork } from '../activities.js';
import { countLoss } from '../control/log.js';
import { publish } from '../control/progress.js';
import { bookAbandonedWork } from '../control/resets.js';
import * as legacy from '../legacy/lost-call.js';
import { isPatched } from '../legacy/patches.js';
import { startNotifier } from '../notify-run.js';
import type { CallPlan } from '../rules/budget/ceilings.js';
import { book, NO_SPEND, tokensOf } from '../rules/budget/ledger.js';
import { takeDelta } from '../rules/conversation/conversation.js';
import { diedInCall } from '../rules/conversation/reply.js';
import { timelineSummary } from '../rules/run/progress.js';
import {
  MODEL_ACTIVITIES,
  type ModelBeat,
  type ModelOutcome,
  type ModelRequest,
  UNBILLED,
} from '../rules/run/protocol.js';
import { addNotice } from '../rules/run/state.js';
import { cancelAsked, interruptible, mustYield, type Run } from '../run.js';
import { isWorthWaitingFor, MAX_LOSSES, parkAfterLosses } from './lost-calls.js';

type Kind = ModelRequest['kind'];
type Terms = Pick<ModelRequest, 'kind' | 'plan' | 'noTools' | 'squeezeTo' | 'standalone' | 'probe'>;
type Lost = Extract<ModelOutcome, { kind: 'lost' }>;

/**
 * Attempts at what cost nothing. A step and a summary wait out any outage in the activity, where it adds no history.
 * A wrap-up waits in the workflow, where an order can end the wait without cutting off a report in mid-stream.
 */
const ATTEMPTS = { step: undefined, compaction: undefined, wrap_up: 1, review: 4, format: 8 };
/** Only an attempt that certainly cost nothing is retried, so these come straight back to the workflow. */
const TIMEOUTS = ['TemporalTimeout:Heartbeat', 'TemporalTimeout:StartToClose'];
/** How often a summary, a wrap-up or a paid tool call is paid for before the run goes on without it. */
export const MAX_PAID_TRIES = 6;
const FIRST_PROBE_MS = 5000;
const LAST_PROBE_MS = 300_000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 60_000;

/** The test of whether a call of this kind must be given up. */
export const stopCondition = (kind: Kind) => (kind === 'step' || kind === 'compaction' ? mustYield : cancelAsked);

/**
 * Makes one paid call and books it. The activity retries only what cost nothing, so it is billed at most once, and
 * every further payment is planned here against the budget.
 */
export async function callModel(run: Run, terms: Terms): Promise<ModelOutcome> {
  const { state } = run;
  const { kind, plan } = terms;
  const { added, ...prefix } = takeDelta(state.conversation);
  // The Temporal UI shows fields in this order.
  const request: ModelRequest = {
    added,
    ...terms,
    model: (terms.standalone ?? state.setup).model.id,
    provider: (terms.standalone ?? state.setup).model.provider,
    ...prefix,
    ledger: state.ledger,
    notices: state.notices === run.recordedNotices ? undefined : state.notices,
    privacy: state.privacy === run.recordedPrivacy ? undefined : state.privacy,
    trace: state.setup.trace,
    booked: run.booked,
  };
  run.recordedNotices = state.notices;
  run.recordedPrivacy = state.privacy;
  const explain = isPatched('known-cost-of-lost-calls') ? outcomeOfFailure : legacy.outcomeOfFailure;
  const outcome: ModelOutcome = await interruptible(run, stopCondition(kind), () =>
    scheduleActivity<ModelOutcome>(MODEL_ACTIVITIES[kind], [request], {
      ...paidWork(state.setup),
      startToCloseTimeout: '6h',
      retry: {
        initialInterval: '250ms',
        maximumInterval: LAST_RETRY_MS,
        maximumAttempts: ATTEMPTS[kind],
        nonRetryableErrorTypes: TIMEOUTS,
      },
      summary: timelineLabel(kind, state.ledger.steps),
    }),
  ).catch((failure) => countLoss(request.model, explain(plan, failure)));

  book(state.ledger, outcome.spend);
  if (outcome.notifies) await startNotifier(run);
  if (outcome.notice) addNotice(state, outcome.notice);
  if (outcome.kind !== 'blocked' && !terms.probe) run.parked = undefined;
  if (outcome.kind === 'reply') Object.assign(state.trouble, { misses: 0, losses: undefined });
  if (outcome.kind !== 'lost') return outcome;
  if (outcome.dropped) state.trouble.losses = (state.trouble.losses ?? 0) + 1;
  if (outcome.wasReset) await bookAbandonedWork(run);
  // A call that an order ended before it had cost anything was waiting for the API.
  else if (stopCondition(kind)(run) && tokensOf(outcome.spend) === 0) run.hurried = state.controls.stop !== null;
  return outcome;
}

function timelineLabel(kind: Kind, steps: number): string {
  return {
    step: `step ${steps + 1}`,
    compaction: `summary after step ${steps}`,
    wrap_up: 'final report',
    review: 'review of statements',
    format: 'structured output',
  }[kind];
}

function outcomeOfFailure(plan: CallPlan, failure: unknown): ModelOutcome {
  const cause = failure instanceof ActivityFailure ? failure.cause : failure;
  if (cause instanceof TimeoutFailure) return diedInCall(plan, cause.lastHeartbeatDetails as ModelBeat | undefined);
  if (cause instanceof ApplicationFailure && cause.type === UNBILLED) {
    return { kind: 'lost', detail: cause.message, spend: NO_SPEND, afterMs: Number(cause.nextRetryDelay) || undefined };
  }
  // An attempt under way answers a cancellation with an outcome, so this call was between attempts.
  const spend = cause instanceof CancelledFailure ? NO_SPEND : plan.worst;
  return { kind: 'lost', detail: 'The call was interrupted.', spend };
}

const waitIsOver = (run: Run, kind: Kind) => stopCondition(kind)(run) || run.hurried === true;

/** Waits before another try: longer each time, or as long as the API asked. Parks if the API keeps losing calls. */
export async function backOff(
  run: Run,
  kind: Kind,
  { afterMs = 0, dropped, detail = '' }: Partial<Lost> = {},
): Promise<void> {
  if (dropped && (run.state.trouble.losses ?? 0) >= MAX_LOSSES && isWorthWaitingFor(run.state, kind)) {
    return parkAfterLosses(run, kind, detail, {
      isOver: () => waitIsOver(run, kind),
      call: (terms) => callModel(run, terms),
    });
  }
  const delay = Math.max(afterMs, Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 3 ** run.state.trouble.misses++));
  publish(run);
  await condition(() => waitIsOver(run, kind), delay, { summary: 'wait before another try' });
}

/** Shows what a person must fix, and waits for the next probe or a `resume`. */
export async function park(
  run: Run,
  kind: Kind,
  { reason, detail }: { reason: string; detail: string },
): Promise<void> {
  const delay = Math.min(LAST_PROBE_MS, FIRST_PROBE_MS * 2 ** run.state.trouble.misses++);
  run.parked = { reason, detail };
  publish(run);
  const summary = timelineSummary(`parked (${reason}) until the next try, or resume`);
  await condition(() => !run.parked || waitIsOver(run, kind), delay, { summary });
}
