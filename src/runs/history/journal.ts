// One Temporal run's history, read as the things that happened to a research run.

import type { Client } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import type { temporal } from '@temporalio/proto';
import type { Budget } from '../../schema/result.js';
import { NO_SPEND } from '../../workflows/rules/budget/ledger.js';
import { TOOL_FAILED } from '../../workflows/rules/calls/rules.js';
import { diedInCall } from '../../workflows/rules/conversation/reply.js';
import type { Destination } from '../../workflows/rules/run/privacy.js';
import {
  type Booked,
  type Checkpoint,
  INVALID_INPUT,
  isToolActivity,
  MODEL_ACTIVITIES,
  type ModelOutcome,
  type ModelRequest,
  type Progress,
  SIGNALS,
  type ToolOutcome,
  type ToolRequest,
  UNBILLED,
  type WorkflowInput,
  type WorkflowResult,
} from '../../workflows/rules/run/protocol.js';
import type { RunState, Verdict } from '../../workflows/rules/run/state.js';
import {
  LIST_ACTIVITY,
  type Listing,
  RECOVER_ACTIVITY,
  RUN_TYPES,
  SHARD_TYPE,
  type ShardResult,
} from '../../workflows/rules/survey/protocol.js';
import { decode, type Execution, eventsOf, type HistoryEvent, type ReadOptions, timeOf } from './events.js';

export type Entry =
  /** `previous` is the Temporal run that this one continues or extends. */
  | {
      type: 'started';
      at: number;
      input: WorkflowInput | undefined;
      previous: string | undefined;
      originalRunId: string;
    }
  | { type: 'state'; state: RunState }
  /** `request` is there when the checkpoint is a model call's. */
  | { type: 'checkpoint'; checkpoint: Checkpoint; request?: ModelRequest }
  | { type: 'model'; at: number; request: ModelRequest; outcome: ModelOutcome }
  /** An attempt at a tool has been scheduled. It has a `helper` if it may use the helper model. */
  | { type: 'call'; call: string; helper: ToolRequest['helper'] }
  /** The worker ran nothing, and asked for approval. */
  | { type: 'held'; call: string; destination: Destination | undefined }
  | { type: 'tool'; call: string; outcome: ToolOutcome }
  /** Told when it is asked for, again with `runId` when it starts, and again with `result` if it ends with one. */
  | { type: 'sub-agent'; workflowId: string; budget?: Budget; runId?: string; result?: WorkflowResult; refused?: true }
  /** The events before this were copied from `base`. Without one, the Temporal run before this one was reset. */
  | { type: 'reset'; at: number; base?: string; runId?: string }
  | { type: 'listing'; listing: Listing }
  /** Told with its id when a survey asks for it, and with its result when it ends. */
  | { type: 'shard'; workflowId?: string; result?: ShardResult }
  | { type: 'progress'; progress: Progress }
  | { type: 'signal'; name: string; payload: unknown }
  | { type: 'continued'; next: string }
  | { type: 'ended'; at: number; result: WorkflowResult }
  /** Closed with no result: refused at the start, or ended from outside. */
  | { type: 'aborted'; at: number; verdict: Verdict };

type Failure = temporal.api.failure.v1.IFailure | null | undefined;
type Payloads = { payloads?: Payload[] | null } | null | undefined;

const MODEL_ACTIVITY_NAMES: string[] = Object.values(MODEL_ACTIVITIES);

export function stateIn(input: WorkflowInput | undefined): RunState | undefined {
  return typeof input === 'object' && input !== null && 'state' in input ? input.state : undefined;
}

function verdictOf(event: HistoryEvent): Verdict | undefined {
  const failure = event.workflowExecutionFailedEventAttributes?.failure;
  if (failure) {
    const reason = failure.applicationFailureInfo?.type === INVALID_INPUT ? 'settings' : 'workflow';
    return { status: 'failed', reason, detail: failure.message ?? null };
  }
  if (event.workflowExecutionTimedOutEventAttributes) {
    return {
      status: 'failed',
      reason: 'timeout',
      detail: 'The workflow passed the time-out that it was started with.',
    };
  }
  if (event.workflowExecutionTerminatedEventAttributes || event.workflowExecutionCanceledEventAttributes) {
    return { status: 'cancelled', reason: 'terminated', detail: 'The workflow was terminated in Temporal.' };
  }
  return undefined;
}

class Reader {
  /** By the id of the event that scheduled them. */
  private readonly activities = new Map<string, { name: string; activityId: string; input: unknown }>();

  constructor(
    private readonly client: Client,
    private readonly workflowId: string,
  ) {}

  private first<Value>(payloads: Payloads, activityId?: string): Promise<Value | undefined> {
    return decode<Value>(this.client, { workflowId: this.workflowId, activityId }, payloads?.payloads?.[0]);
  }

  async *ofActivity(event: HistoryEvent): AsyncGenerator<Entry> {
    const scheduled = event.activityTaskScheduledEventAttributes;
    if (scheduled) {
      const [name, activityId] = [scheduled.activityType?.name ?? '', scheduled.activityId ?? ''];
      const input = await this.first(scheduled.input, activityId);
      this.activities.set(String(event.eventId), { name, activityId, input });
      const request = input as ModelRequest;
      if (MODEL_ACTIVITY_NAMES.includes(name)) yield { type: 'checkpoint', checkpoint: request, request };
      const { call, helper }: ToolRequest = Object(input);
      if (isToolActivity(name)) yield { type: 'call', call, helper };
    }
    const completed = event.activityTaskCompletedEventAttributes;
    const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const activity = this.activities.get(String((completed ?? failed)?.scheduledEventId));
    if (!activity) return;
    const { name, input, activityId } = activity;
    const output = await this.first(completed?.result, activityId);
    if (MODEL_ACTIVITY_NAMES.includes(name)) {
      const request = input as ModelRequest;
      const outcome = (output as ModelOutcome) ?? (await this.lostCall(request, activityId, failed?.failure));
      if (outcome) yield { type: 'model', at: timeOf(event.eventTime), request, outcome };
    } else if (name === 'prepare' && completed) {
      yield { type: 'state', state: output as RunState };
    } else if (name === LIST_ACTIVITY && completed) {
      yield { type: 'listing', listing: output as Listing };
    } else if (name === RECOVER_ACTIVITY && completed) {
      yield { type: 'shard', result: output as ShardResult };
    } else if (isToolActivity(name)) {
      const outcome = (output as ToolOutcome) ?? (await this.failedCall(activityId, failed?.failure));
      const { call }: ToolRequest = Object(input);
      const { needsApproval, destination } = Object(outcome);
      if (outcome) yield needsApproval ? { type: 'held', call, destination } : { type: 'tool', call, outcome };
    }
  }

  private failedCall(activityId: string, failure: Failure): Promise<ToolOutcome | undefined> {
    const info = failure?.applicationFailureInfo;
    return this.first(info?.type === TOOL_FAILED ? info.details : undefined, activityId);
  }

  /** What is known of a model call whose activity failed. */
  private async lostCall(
    request: ModelRequest,
    activityId: string,
    failure: Failure,
  ): Promise<ModelOutcome | undefined> {
    if (failure?.applicationFailureInfo?.type === UNBILLED)
      return { kind: 'lost', detail: failure.message ?? '', spend: NO_SPEND };
    const timeout = request.booked ? failure?.timeoutFailureInfo : undefined;
    return timeout ? diedInCall(request.plan, await this.first(timeout.lastHeartbeatDetails, activityId)) : undefined;
  }

  async *ofSubAgent(event: HistoryEvent): AsyncGenerator<Entry> {
    const asked = event.startChildWorkflowExecutionInitiatedEventAttributes;
    const refused = event.startChildWorkflowExecutionFailedEventAttributes;
    const completed = event.childWorkflowExecutionCompletedEventAttributes;
    const started = event.childWorkflowExecutionStartedEventAttributes;
    const child = (started ?? completed)?.workflowExecution;
    const workflowId = (asked ?? refused ?? child)?.workflowId;
    const { workflowType } = asked ?? refused ?? started ?? completed ?? {};
    if (!workflowId) return;
    const read = <Value>(payloads: Payloads) => decode<Value>(this.client, { workflowId }, payloads?.payloads?.[0]);
    if (workflowType?.name === SHARD_TYPE && asked) yield { type: 'shard', workflowId };
    if (workflowType?.name === SHARD_TYPE && completed) yield { type: 'shard', result: await read(completed.result) };
    if (!RUN_TYPES.includes(workflowType?.name ?? '')) return;
    yield {
      type: 'sub-agent',
      workflowId,
      ...(asked && { budget: stateIn(await read(asked.input))?.budget }),
      ...(child?.runId && { runId: child.runId }),
      ...(completed && { result: await read<WorkflowResult>(completed.result) }),
      ...(refused && { refused: true }),
    };
  }

  async *ofWorkflow(event: HistoryEvent): AsyncGenerator<Entry> {
    const at = timeOf(event.eventTime);
    const started = event.workflowExecutionStartedEventAttributes;
    if (started) {
      const input = await this.first<WorkflowInput>(started.input);
      const state = stateIn(input);
      const continues = started.continuedExecutionRunId;
      const originalRunId = started.originalExecutionRunId ?? '';
      yield { type: 'started', at, input, previous: continues || state?.extends, originalRunId };
      if (state?.ledger) yield { type: 'state', state };
      if (continues && ((input as Booked).booked ?? continues) !== continues) yield { type: 'reset', at };
    }

    const { baseRunId: base, newRunId: runId } = event.workflowTaskFailedEventAttributes ?? {};
    if (base && runId) yield { type: 'reset', at, base, runId };

    const memo = (started?.memo ?? event.workflowPropertiesModifiedEventAttributes?.upsertedMemo)?.fields?.progress;
    const progress = memo && (await this.first<Progress>({ payloads: [memo] }));
    if (progress) yield { type: 'progress', progress };

    const signal = event.workflowExecutionSignaledEventAttributes;
    // The workflow ignores a payload that it cannot read, and so does this.
    if (signal)
      yield {
        type: 'signal',
        name: signal.signalName ?? '',
        payload: await this.first(signal.input).catch(() => false),
      };

    // The workflow takes Temporal's own cancellation as this signal.
    if (event.workflowExecutionCancelRequestedEventAttributes)
      yield { type: 'signal', name: SIGNALS.cancel, payload: undefined };

    const continued = event.workflowExecutionContinuedAsNewEventAttributes;
    if (continued) yield { type: 'continued', next: continued.newExecutionRunId ?? '' };

    const result = await this.first<WorkflowResult>(event.workflowExecutionCompletedEventAttributes?.result);
    if (result)
      yield* [{ type: 'checkpoint', checkpoint: result.checkpoint } as const, { type: 'ended', at, result } as const];

    const verdict = verdictOf(event);
    if (verdict) yield { type: 'aborted', at, verdict };
  }
}

/** Two events in three are of these kinds, which tell nothing. */
const ROUTINE = [
  'workflowTaskScheduledEventAttributes',
  'workflowTaskStartedEventAttributes',
  'workflowTaskCompletedEventAttributes',
  'activityTaskStartedEventAttributes',
] as const;

export async function* journalOf(client: Client, execution: Execution, options?: ReadOptions): AsyncGenerator<Entry> {
  const reader = new Reader(client, execution.workflowId);
  for await (const event of eventsOf(client, execution, options)) {
    if (ROUTINE.some((kind) => event[kind])) continue;
    yield* reader.ofWorkflow(event);
    yield* reader.ofActivity(event);
    yield* reader.ofSubAgent(event);
  }
}
