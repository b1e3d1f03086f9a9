import { ActivityFailure, ApplicationFailure, condition, isCancellation, scheduleActivity } from '@temporalio/workflow';
import { paidWork } from '../activities.js';
import { waitForApproval, waitToSend } from '../control/approval.js';
import { toFunds } from '../rules/budget/ceilings.js';
import { book, NO_SPEND, type Spend } from '../rules/budget/ledger.js';
import { type Allowance, planAllowance, release, reserve } from '../rules/budget/step-allowance.js';
import { vetCalls } from '../rules/calls/observation.js';
import { attemptsOf, helperReserve, notRun, OUTCOME_UNKNOWN, TOOL_FAILED, timeoutOf } from '../rules/calls/rules.js';
import type { Call } from '../rules/conversation/messages.js';
import { privacyOf } from '../rules/run/privacy.js';
import { callSummary } from '../rules/run/progress.js';
import { DELEGATE, type ToolOutcome, type ToolRequest } from '../rules/run/protocol.js';
import type { RunState, ToolSpec } from '../rules/run/state.js';
import { idempotencyKey, interruptible, mustYield, type Run } from '../run.js';
import { delegate } from './delegate.js';
import { countHelperCall, helperIsResting } from './lost-calls.js';
import { MAX_PAID_TRIES } from './model-call.js';
import { survey } from './survey.js';

/** Attempts beyond a tool's own, for workers that die under it. */
const CRASH_ALLOWANCE = 50;
/** The SDK's failure type for an activity that the worker does not have. */
const NOT_REGISTERED = 'NotFoundError';

/** Runs one turn's calls at once. Never throws: each call gets exactly one outcome, in the order of the calls. */
export async function act(run: Run, calls: Call[]): Promise<{ call: Call; outcome: ToolOutcome }[]> {
  const allowance = planAllowance(run.state, calls);
  const done = await Promise.all(
    vetCalls(run.state, calls).map(async ({ call, spec, refusal }) => ({
      call,
      outcome: refusal ?? (await perform(run, allowance, call, spec)),
    })),
  );
  book(run.state.ledger, { ms: Math.max(...allowance.lanes.map((lane) => lane.ms), allowance.subAgentMs) });
  return done;
}

/** `mayLeave` lifts the hold on sending text out, for this call. */
type Cleared = ToolSpec & { mayLeave?: true };

async function perform(run: Run, allowance: Allowance, call: Call, spec: Cleared): Promise<ToolOutcome> {
  const denial = spec.approval ? await waitForApproval(run, call, spec) : undefined;
  if (denial) return denial;
  if (call.tool === DELEGATE) return delegate(run, allowance, call);
  if (spec.surveys) return survey(run, allowance, call);
  const outcome = await runTool(run, allowance, call, spec);
  if (!('needsApproval' in outcome)) return outcome;
  // The worker's rules are newer than the run's, and bind it too.
  if (!outcome.destination) return perform(run, allowance, call, { ...spec, approval: true });
  return (
    (await waitToSend(run, call, outcome.destination)) ?? perform(run, allowance, call, { ...spec, mayLeave: true })
  );
}

/** Runs a tool as an activity of its own name, when a lane is free. */
async function runTool(run: Run, allowance: Allowance, call: Call, spec: Cleared): Promise<ToolOutcome> {
  const freeLane = () => (run.state.controls.paused ? undefined : allowance.lanes.find(({ busy }) => !busy));
  let lane = freeLane();
  while (!lane && !mustYield(run)) {
    await condition(() => freeLane() !== undefined || mustYield(run));
    lane = freeLane();
  }
  if (!lane || mustYield(run)) return notRun(run.state);

  lane.busy = true;
  let refusal: ToolOutcome | undefined;
  try {
    for (let tries = 1; ; tries++) {
      const ms = allowance.ms === undefined ? undefined : allowance.ms - lane.ms;
      if (ms !== undefined && ms <= 0) return { error: 'not run: the time budget is spent.', passing: true };
      const { spend, dropped, declined, ...result } = await attempt(run, allowance, call, spec, ms, refusal);
      // A picture is for the reader, who gets it from history. Here it would count against the step's room.
      const outcome = 'picture' in result ? { ...result, picture: undefined } : result;
      countHelperCall(run.state, dropped);
      lane.ms += spend?.ms ?? 0;
      const isWorthRetrying = 'lost' in outcome || (declined && !refusal);
      if (!isWorthRetrying || tries === MAX_PAID_TRIES || mustYield(run)) return outcome;
      if (declined) refusal = outcome;
    }
  } finally {
    lane.busy = false;
  }
}

/** After a `refusal`, the call goes to the fallback of the model that declined. If it cannot, the refusal stands. */
async function attempt(
  run: Run,
  allowance: Allowance,
  call: Call,
  spec: Cleared,
  ms: number | undefined,
  refusal: ToolOutcome | undefined,
): Promise<ToolOutcome> {
  const { setup } = run.state;
  const helperRests = (spec.helperUse && helperIsResting(run.state)) || undefined;
  const usual = helperRests ? undefined : helperGrant(run.state, call, spec);
  const helper = refusal ? usual?.model.fallback && { ...usual, model: usual.model.fallback } : usual;
  const worst = helper && helperReserve(helper);
  const reserved = worst && reserve(allowance, toFunds(worst)) ? worst : undefined;
  if (refusal && !reserved) return refusal;
  const { source, allowed } = privacyOf(run.state);
  const request: ToolRequest = {
    args: call.args,
    call: call.id,
    key: idempotencyKey(run, call),
    approved: spec.approval === true,
    onlyTo: source === null || spec.approval || spec.mayLeave ? undefined : allowed,
    failOnError: true,
    booked: reserved && run.booked,
    maxChars: allowance.maxChars,
    ms,
    helper: reserved && helper,
    helperRests,
    offline: spec.alsoFetches === 'never' || undefined,
    domains: setup.domains,
    grids: gridsNamedBy(run.state, call),
    tags: setup.tags,
    trace: setup.trace,
  };
  const outcome = await interruptible(run, mustYield, () =>
    scheduleActivity<ToolOutcome>(spec.name, [request], {
      // The activity keeps its own deadline, and reports missing it as an observation.
      startToCloseTimeout: timeoutOf(spec) + 30_000,
      ...paidWork(setup),
      retry: {
        initialInterval: '250ms',
        maximumInterval: '2s',
        maximumAttempts: spec.sideEffects ? 1 : attemptsOf(spec) + CRASH_ALLOWANCE,
        nonRetryableErrorTypes: [NOT_REGISTERED],
      },
      summary: callSummary(call),
    }),
  ).catch((failure) => outcomeOfFailure(spec, failure, reserved));
  const paid = { ...NO_SPEND, ...outcome.spend, ms: 0 };
  book(run.state.ledger, paid);
  if (reserved) release(allowance, toFunds(reserved), toFunds(paid));
  return outcome;
}

/** The ids of the run's surveys, for a call that may name one. */
const gridsNamedBy = ({ grids }: RunState, { args }: Call) =>
  JSON.stringify(args ?? '').includes('survey:') ? grids : undefined;

function helperGrant({ setup, budget }: RunState, call: Call, { helperUse: use }: ToolSpec): ToolRequest['helper'] {
  const wanted = use && (!use.whenArgument || Reflect.get(Object(call.args), use.whenArgument));
  const model = use?.byMainModel ? setup.model : setup.helperModel;
  const canBeCapped = model.prices !== null || budget.usd === null;
  return wanted && canBeCapped ? { model, use } : undefined;
}

function outcomeOfFailure(spec: ToolSpec, failure: unknown, reserved: Spend | undefined): ToolOutcome {
  const cause = failure instanceof ActivityFailure ? failure.cause : failure;
  if (cause instanceof ApplicationFailure && cause.type === TOOL_FAILED && cause.details?.[0]) {
    return cause.details[0] as ToolOutcome;
  }
  if (cause instanceof ApplicationFailure && cause.type === NOT_REGISTERED) {
    return { error: `the tool ${spec.name} is no longer available. Use another.` };
  }
  const problem = isCancellation(failure) ? 'the call was interrupted.' : 'the worker kept failing during this call.';
  return { error: spec.sideEffects ? OUTCOME_UNKNOWN : problem, passing: true, spend: reserved };
}
