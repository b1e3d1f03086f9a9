import {
  ActivityFailure,
  ApplicationFailure,
  type CancellationScope,
  defineQuery,
  makeContinueAsNewFunc,
  proxyActivities,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { totalsOf } from '../core/budget/ledger.js';
import { takeDelta } from '../core/conversation/conversation.js';
import { type Ending, resultOf } from '../core/run/ending.js';
import { noteOf } from '../core/run/memory.js';
import { aboutOf } from '../core/run/progress.js';
import {
  CONVERSATION_QUERY,
  type Conclusion,
  type ConversationSlice,
  INVALID_INPUT,
  type Memo,
  SIGNALS,
  type WorkflowInput,
  type WorkflowResult,
} from '../core/run/protocol.js';
import type { RunResult } from '../core/run/result.js';
import { addNotice, childSpan, type RunState, STATE_VERSION, takeSteering } from '../core/run/state.js';
import { publish } from './control/progress.js';
import { listen, receive } from './control/signals.js';
import { HEARTBEAT_TIMEOUT, type Run } from './run.js';

interface Activities {
  prepare(input: unknown): Promise<RunState>;
  conclude(conclusion: Conclusion): Promise<void>;
}

const activities = (summary: string, maximumAttempts?: number) =>
  proxyActivities<Activities>({
    startToCloseTimeout: '1m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT,
    retry: { initialInterval: '200ms', maximumInterval: '10s', maximumAttempts },
    summary,
  });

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
  const { workflowId, memo } = workflowInfo();
  const run: Run = { id: workflowId, state, approvals: new Map(), subAgents: new Map(), inFlight: new Map() };
  run.published = (memo as Memo | undefined)?.progress;
  run.action = run.published?.action;
  if (!memo?.about) upsertMemo({ about: aboutOf(state) } satisfies Memo);
  setHandler(defineQuery<ConversationSlice, [number, number]>(CONVERSATION_QUERY), (from, to) => ({
    setup: from === 0 ? state.setup : undefined,
    messages: state.conversation.messages.slice(from, to),
  }));
  listen(run);
  outer.cancelRequested.catch(() => receive(run, SIGNALS.cancel));
  // An already cancelled scope reports itself a moment later, and the loop must see that before it pays for a call.
  await Promise.resolve();
  publish(run);
  return run;
}

/** Goes on in a new Temporal run, with a fresh history. */
export function carryOn({ state }: Run): Promise<never> {
  return makeContinueAsNewFunc({ memo: workflowInfo().memo })({ state });
}

async function tellTheWorld({ state }: Run, result: RunResult): Promise<void> {
  const { memory, trace, model } = state.setup;
  const { status, reason } = result;
  const hasFindings = !['cancelled', 'failed', 'refused'].includes(status);
  const conclusion: Conclusion = {
    memory: memory && hasFindings ? { name: memory.name, note: noteOf(result) } : undefined,
    trace: trace && {
      ...trace,
      ...totalsOf(state.ledger),
      startedAt: trace.since ?? state.startedAt,
      model: model.id,
      status,
      reason,
    },
  };
  if (!conclusion.memory && !conclusion.trace) return;
  await activities('update the memory and the trace', 20)
    .conclude(conclusion)
    .catch(() => addNotice(state, "The run's note or its trace could not be saved."));
}

/** The workflow's result, or nothing if steering has overtaken the answer and the loop must go on. */
export async function conclude(run: Run, ending: Ending): Promise<WorkflowResult | undefined> {
  const { state } = run;
  const overtaken = () => ending.status === 'done' && state.controls.inbox.length > 0;
  if (overtaken()) return undefined;
  const result = resultOf(run.id, state, ending);
  await tellTheWorld(run, result);
  if (overtaken()) {
    // The run's span has been sent.
    state.setup.trace = childSpan(state.setup.trace, 'steered');
    return undefined;
  }

  if (state.controls.inbox.length > 0)
    addNotice(state, 'Steering came too late for this report. `extend` delivers it.');
  takeSteering(state);
  run.verdict = ending;
  publish(run);
  return { ...result, notices: state.notices, checkpoint: { ...takeDelta(state.conversation), ledger: state.ledger } };
}
