import {
  ActivityFailure,
  ApplicationFailure,
  type CancellationScope,
  condition,
  makeContinueAsNewFunc,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { activities } from './activities.js';
import { logBegun } from './control/log.js';
import { publish } from './control/progress.js';
import { bookedRun } from './control/resets.js';
import { listen, receive } from './control/signals.js';
import { indexStatus, isIndexed, mustAskForAttribute, serverHasAttribute } from './control/status-attribute.js';
import { cancelTimers } from './control/timers.js';
import { conversationQuery } from './messages.js';
import { identifyingMemo, stateInput } from './rules/run/progress.js';
import { INVALID_INPUT, type Memo, SIGNALS, type WorkflowInput } from './rules/run/protocol.js';
import { SIGNAL_EXAMPLES } from './rules/run/signal-guide.js';
import { type RunState, STATE_VERSION, takeSteering } from './rules/run/state.js';
import { type Run, stopAsked } from './run.js';

async function stateFrom(input: WorkflowInput): Promise<RunState> {
  if (typeof input === 'object' && input !== null && 'state' in input) {
    if (input.state?.version === STATE_VERSION) return input.state;
    throw ApplicationFailure.nonRetryable(
      'The run was stored by a version that this worker cannot read.',
      INVALID_INPUT,
    );
  }
  return activities('fix the prompt, tools and prices')
    .prepare(input)
    .catch((failure) => Promise.reject(failure instanceof ActivityFailure ? failure.cause : failure));
}

export async function begin(input: WorkflowInput, outer: CancellationScope): Promise<Run> {
  const state = await stateFrom(input);
  const run: Run = {
    id: workflowInfo().workflowId,
    state,
    approvals: new Map(),
    subAgents: new Map(),
    inFlight: new Map(),
    timers: new Set(),
    drawn: new Map(),
    booked: bookedRun(input),
    recordedNotices: state.notices,
    recordedPrivacy: state.privacy,
  };
  const memo: Memo | undefined = workflowInfo().memo;
  run.published = memo?.progress;
  run.action = run.published?.action;
  if (!memo?.about?.startedAt)
    upsertMemo({ about: identifyingMemo(state), ...(!memo?.about && { signals: SIGNAL_EXAMPLES }) });
  setHandler(conversationQuery, (from, to) => ({
    setup: from === 0 ? state.setup : undefined,
    messages: state.conversation.messages.slice(from, to),
  }));
  if (mustAskForAttribute(run)) run.attributeFound = await serverHasAttribute();
  listen(run);
  outer.cancelRequested.catch(() => receive(run, SIGNALS.cancel));
  // An already cancelled scope reports itself a moment later, and the loop must see that before it pays for a call.
  await Promise.resolve();
  logBegun(run);
  publish(run);
  return run;
}

/** Goes on in a new Temporal run, with a fresh history. */
export async function continueAsNew(run: Run): Promise<never> {
  const { state, booked, published, action } = run;
  // Temporal does not carry a run's summary and details over, so the memo and the input stand in for them.
  const memo = { ...workflowInfo().memo, progress: { ...published, action }, signals: SIGNAL_EXAMPLES };
  // The status moves to the new run, so that a filter finds a chain once.
  const typedSearchAttributes = isIndexed(run) ? workflowInfo().typedSearchAttributes : undefined;
  indexStatus(run, null);
  await cancelTimers(run);
  return makeContinueAsNewFunc({ memo, typedSearchAttributes })({ ...stateInput(state), booked });
}

/** Waits out a pause, then gives the model the steering that has come in. */
export async function takeOrders(run: Run): Promise<void> {
  const released = () => !run.state.controls.paused || stopAsked(run);
  await condition(() => released() || run.history !== undefined);
  if (!released()) await continueAsNew(run);
  takeSteering(run.state);
}
