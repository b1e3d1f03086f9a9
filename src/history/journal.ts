// One Temporal run's history, read as the things that happened to a research run.
import type { Client } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import {
  type Checkpoint,
  INVALID_INPUT,
  isToolActivity,
  MODEL_ACTIVITIES,
  type ModelOutcome,
  type ModelRequest,
  type Progress,
  type ToolOutcome,
  type ToolRequest,
  type WorkflowInput,
  type WorkflowResult,
} from '../core/run/protocol.js';
import type { RunState, Verdict } from '../core/run/state.js';
import { decode, type Execution, eventsOf, type HistoryEvent, type ReadOptions, timeOf } from './events.js';

export type Entry =
  /** `previous` is the Temporal run that this one continues or extends. */
  | { type: 'started'; at: number; input: WorkflowInput | undefined; previous: string | undefined }
  | { type: 'state'; state: RunState }
  /** `request` is there when the checkpoint is a model call's. */
  | { type: 'checkpoint'; checkpoint: Checkpoint; request?: ModelRequest }
  | { type: 'model'; at: number; request: ModelRequest; outcome: ModelOutcome }
  | { type: 'tool'; call: string; outcome: ToolOutcome }
  | { type: 'progress'; progress: Progress }
  | { type: 'signal'; name: string; payload: unknown }
  | { type: 'continued'; next: string }
  | { type: 'ended'; at: number; result: WorkflowResult }
  /** Closed with no result: refused at the start, or ended from outside. */
  | { type: 'aborted'; at: number; verdict: Verdict };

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
    }
    const completed = event.activityTaskCompletedEventAttributes;
    const activity = this.activities.get(String(completed?.scheduledEventId));
    if (!completed || !activity) return;
    const { name, input, activityId } = activity;
    const output = await this.first(completed.result, activityId);
    if (name === 'prepare') {
      yield { type: 'state', state: output as RunState };
    } else if (MODEL_ACTIVITY_NAMES.includes(name)) {
      yield {
        type: 'model',
        at: timeOf(event.eventTime),
        request: input as ModelRequest,
        outcome: output as ModelOutcome,
      };
    } else if (isToolActivity(name)) {
      yield { type: 'tool', call: (input as ToolRequest).call, outcome: output as ToolOutcome };
    }
  }

  async *ofWorkflow(event: HistoryEvent): AsyncGenerator<Entry> {
    const at = timeOf(event.eventTime);
    const started = event.workflowExecutionStartedEventAttributes;
    if (started) {
      const input = await this.first<WorkflowInput>(started.input);
      const state = stateIn(input);
      yield { type: 'started', at, input, previous: started.continuedExecutionRunId || state?.extends };
      if (state?.ledger) yield { type: 'state', state };
    }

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

    const continued = event.workflowExecutionContinuedAsNewEventAttributes;
    if (continued) yield { type: 'continued', next: continued.newExecutionRunId ?? '' };

    const result = await this.first<WorkflowResult>(event.workflowExecutionCompletedEventAttributes?.result);
    if (result)
      yield* [{ type: 'checkpoint', checkpoint: result.checkpoint } as const, { type: 'ended', at, result } as const];

    const verdict = verdictOf(event);
    if (verdict) yield { type: 'aborted', at, verdict };
  }
}

export async function* journalOf(client: Client, execution: Execution, options?: ReadOptions): AsyncGenerator<Entry> {
  const reader = new Reader(client, execution.workflowId);
  for await (const event of eventsOf(client, execution, options)) {
    yield* reader.ofWorkflow(event);
    yield* reader.ofActivity(event);
  }
}
