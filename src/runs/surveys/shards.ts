// What a survey's pages and shards hold, read from their histories.

import type { Client } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import type { Funds } from '../../workflows/rules/budget/ceilings.js';
import { NO_SPEND } from '../../workflows/rules/budget/ledger.js';
import { leftOpen, SEND_BATCH, type Sending, type Ticket } from '../../workflows/rules/survey/batch.js';
import { withinPayload } from '../../workflows/rules/survey/dispatch.js';
import {
  type ItemBeat,
  type ItemOutcome,
  type ItemRequest,
  READ_ACTIVITY,
  type ShardInput,
  type ShardResult,
  type Work,
} from '../../workflows/rules/survey/protocol.js';
import { countOutcome, died, failed, newTally } from '../../workflows/rules/survey/tally.js';
import { decode, type Execution, eventsOf, noSuchRun } from '../history/events.js';

/** A workflow's input, which needs no worker to read. */
export async function readInput<Input>(client: Client, execution: Execution): Promise<Input> {
  for await (const event of eventsOf(client, execution, { pageSize: 1 })) {
    const input = await decode<Input>(
      client,
      execution,
      event.workflowExecutionStartedEventAttributes?.input?.payloads?.[0],
    );
    if (input) return input;
  }
  throw noSuchRun(execution.workflowId);
}

export interface ShardRecord {
  input: ShardInput;
  /** Each try at an item, in the order in which they ended. One still in flight has the most that it can have cost. */
  tries: { work: Work; outcome: ItemOutcome }[];
  /** Absent if it was closed from outside, or is open. */
  result?: ShardResult;
  /** The Message Batch that it may have created. */
  ticket?: Ticket;
  isOpen: boolean;
}

/** Throws if Temporal does not have it. */
export async function readShard(client: Client, execution: Execution): Promise<ShardRecord> {
  const { workflowId } = execution;
  const { runId, status, raw } = await client.workflow.getHandle(workflowId, execution.runId).describe();
  const first = <Value>(list: { payloads?: Payload[] | null } | null | undefined, activityId?: string | null) =>
    decode<Value>(client, { workflowId, activityId }, list?.payloads?.[0]);
  const flying = new Map<string, { work: Work; grant: Funds; activityId?: string | null }>();
  let sending: { eventId: string; activityId?: string | null } | undefined;
  const record: ShardRecord = {
    input: await readInput(client, { workflowId, runId }),
    tries: [],
    isOpen: status.name === 'RUNNING',
  };

  for await (const event of eventsOf(client, { workflowId, runId })) {
    // A shard that was reset pays for nothing more, so the history that it left has it all.
    const base = event.workflowTaskFailedEventAttributes?.baseRunId;
    if (base) return readShard(client, { workflowId, runId: base });
    const { activityType, activityId, input } = event.activityTaskScheduledEventAttributes ?? {};
    const request = activityType?.name === READ_ACTIVITY && (await first<ItemRequest>(input, activityId));
    if (request) {
      const { grant, funds: _funds, ms: _ms, booked: _booked, givenUp: _givenUp, ...work } = request;
      flying.set(String(event.eventId), { work, grant, activityId });
    }
    if (activityType?.name === SEND_BATCH) sending = { eventId: String(event.eventId), activityId };
    const completed = event.activityTaskCompletedEventAttributes;
    const timedOut = event.activityTaskTimedOutEventAttributes;
    const { failure, scheduledEventId: failedId } = event.activityTaskFailedEventAttributes ?? {};
    const key = String(failedId ?? (completed ?? timedOut)?.scheduledEventId);
    if (key === sending?.eventId) {
      const details = completed?.result ?? timedOut?.failure?.timeoutFailureInfo?.lastHeartbeatDetails;
      record.ticket = (await first<Sending>(details, sending.activityId))?.ticket;
    }
    const sent = flying.get(key);
    if (sent) {
      const beat = await first<ItemBeat>(timedOut?.failure?.timeoutFailureInfo?.lastHeartbeatDetails, sent.activityId);
      const lost = failure ? failed({ ...failure, ...failure.applicationFailureInfo }, sent.grant) : died(beat);
      const outcome = (await first<ItemOutcome>(completed?.result, sent.activityId)) ?? lost;
      record.tries.push({ work: sent.work, outcome });
      flying.delete(key);
    }
    record.result ??= await first(event.workflowExecutionCompletedEventAttributes?.result);
  }
  for (const { work, activityId } of flying.values()) {
    const pending = raw.pendingActivities?.find((activity) => activity.activityId === activityId);
    record.tries.push({ work, outcome: died(await first<ItemBeat>(pending?.heartbeatDetails, activityId)) });
  }
  const unsent = raw.pendingActivities?.find(({ activityId }) => activityId === sending?.activityId);
  record.ticket ??= (await first<Sending>(unsent?.heartbeatDetails, unsent?.activityId))?.ticket;
  return record;
}

/** The result that a shard gave, or the one that it would have given. */
export function resultOf({ input, tries, result, ticket }: ShardRecord): ShardResult {
  if (result) return result;
  const tally = newTally();
  const begun = new Map(input.begun.map((work) => [work.at, work]));
  const finished = new Set<number>();
  let { next } = input;
  let ms = 0;
  for (const { work, outcome } of tries) {
    countOutcome(tally, input.questions, work, outcome);
    ms += outcome.spend.ms;
    next = Math.max(next, work.at + 1);
    begun.set(work.at, { ...work, replies: outcome.replies ?? work.replies });
    if (outcome.kind === 'row') finished.add(work.at);
  }
  tally.spend.ms = Math.ceil(ms / Math.max(1, Math.min(input.concurrency, tries.length)));
  const unfinished = [...begun.values()].filter(({ at }) => !finished.has(at));
  const batch = ticket && leftOpen(input, ticket);
  return { ...tally, next, begun: withinPayload(unfinished), losses: input.losses, notices: [], ...batch };
}

/** For a shard whose history is gone: it can have spent all that it was given. */
export function resultOfLost(id: string, { budget, next, begun, losses }: ShardInput): ShardResult {
  const usd = budget.usd ?? 0;
  const spend = { ...NO_SPEND, input: budget.tokens ?? 0, usd, estimatedUsd: usd };
  const notice = `The history of ${id} is gone, so its rows are missing and it is charged all that it could have spent.`;
  return { ...newTally(), spend, next, begun, losses, notices: [notice] };
}
