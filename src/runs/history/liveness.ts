// What is happening to an open run right now, which its history does not show.

import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { NO_SPEND, type Spend } from '../../workflows/rules/budget/ledger.js';
import { diedInCall } from '../../workflows/rules/conversation/reply.js';
import {
  CONVERSATION_QUERY,
  isToolActivity,
  MODEL_ACTIVITIES,
  type ModelBeat,
  type ModelRequest,
} from '../../workflows/rules/run/protocol.js';
import { LIST_ACTIVITY, SHARD_TYPE } from '../../workflows/rules/survey/protocol.js';
import { oneLine } from '../../workflows/rules/text.js';
import { decode, type Execution, timeOf, unlessNotFound } from './events.js';

const FRESH_HEARTBEAT_MS = 2000;
const PING_MS = 3000;
const LONGEST_POLL_MS = 120_000;
const WORKFLOW_QUEUE = 1;
const ACTIVITY_STARTED = 2;

const pendingOf = (description: WorkflowExecutionDescription) => description.raw.pendingActivities ?? [];

export async function findPollers(client: Client, taskQueue: string) {
  const { namespace } = client.options;
  const request = { namespace, taskQueue: { name: taskQueue }, taskQueueType: WORKFLOW_QUEUE };
  const { pollers } = await client.workflowService.describeTaskQueue(request);
  return pollers.map((poller) => ({ identity: poller.identity ?? '', seenAt: timeOf(poller.lastAccessTime) }));
}

const isBeating = (description: WorkflowExecutionDescription) =>
  pendingOf(description).some(
    ({ lastHeartbeatTime }) => Math.abs(Date.now() - timeOf(lastHeartbeatTime)) < FRESH_HEARTBEAT_MS,
  );

/** A survey's calls are its shard's, and they can keep a worker too busy to answer a query soon. */
async function isShardBeating(client: Client, { raw }: WorkflowExecutionDescription): Promise<boolean> {
  const workflowId = raw.pendingChildren?.find(({ workflowTypeName }) => workflowTypeName === SHARD_TYPE)?.workflowId;
  const shard = workflowId && (await client.workflow.getHandle(workflowId).describe().catch(unlessNotFound));
  return shard ? isBeating(shard) : false;
}

/** Temporal lists a dead worker for minutes, so without a fresh heartbeat the workflow is asked a trivial question. */
export async function isServed(client: Client, description: WorkflowExecutionDescription): Promise<boolean> {
  if (isBeating(description) || (await isShardBeating(client, description))) return true;
  if ((await findPollers(client, description.taskQueue)).length === 0) return false;
  const ping = () => client.workflow.getHandle(description.workflowId).query(CONVERSATION_QUERY, 1, 1);
  return client.withDeadline(Date.now() + PING_MS, ping).then(
    () => true,
    // A worker that has yet to prepare the run answers that it does not know the query.
    (error) => error?.name === 'QueryNotRegisteredError' || isShardBeating(client, description),
  );
}

/** As `isServed`, by way of one of the queue's runs. A worker with a backlog may not get to that run, but keeps polling. */
export async function isQueueServed(client: Client, taskQueue: string, workflowId: string): Promise<boolean> {
  const seenSince = async (time: number) => (await findPollers(client, taskQueue)).some(({ seenAt }) => seenAt > time);
  const askedAt = Date.now();
  if (!(await seenSince(askedAt - LONGEST_POLL_MS))) return false;
  const description = await client.workflow.getHandle(workflowId).describe().catch(unlessNotFound);
  return (description && (await isServed(client, description))) || seenSince(askedAt + PING_MS / 2);
}

export function retryReason(description: WorkflowExecutionDescription): string | null {
  const retried = pendingOf(description).find(({ lastFailure }) => lastFailure?.applicationFailureInfo);
  return retried ? `${oneLine(retried.lastFailure?.message ?? '', 300)} (attempt ${retried.attempt})` : null;
}

/** What the tools in flight last said that they were doing. */
export async function readToolProgress(
  client: Client,
  description: WorkflowExecutionDescription,
): Promise<string | undefined> {
  for (const { activityType, activityId, heartbeatDetails } of pendingOf(description)) {
    const name = activityType?.name ?? '';
    if (!isToolActivity(name) && name !== LIST_ACTIVITY) continue;
    const owner = { workflowId: description.workflowId, activityId };
    const beat = await decode<{ progress?: string }>(client, owner, heartbeatDetails?.payloads?.[0]);
    if (beat?.progress) return name === LIST_ACTIVITY ? beat.progress : `${name}: ${beat.progress}`;
  }
  return undefined;
}

/** What the model has written so far, or nothing if no model call is in flight. */
export async function readDraft(
  client: Client,
  description: WorkflowExecutionDescription,
): Promise<string | undefined> {
  const names: unknown[] = Object.values(MODEL_ACTIVITIES);
  const call = pendingOf(description).find(
    ({ activityType, state }) => names.includes(activityType?.name) && state === ACTIVITY_STARTED,
  );
  if (!call) return undefined;
  const owner = { workflowId: description.workflowId, activityId: call.activityId };
  const beat = await decode<ModelBeat>(client, owner, call.heartbeatDetails?.payloads?.[0]);
  return beat?.attempt === call.attempt ? (beat?.text ?? '') : '';
}

/** The most that the model call of a run which was closed in mid-call can have cost. Temporal keeps its heartbeat. */
export async function costOfLastCall(
  client: Client,
  { workflowId, runId }: Execution,
  request: ModelRequest,
): Promise<Spend> {
  // Release 0.1's heartbeats could be out of date.
  const [call] = request.booked ? pendingOf(await client.workflow.getHandle(workflowId, runId).describe()) : [];
  if (!call) return request.plan.worst;
  const beat = await decode<ModelBeat>(
    client,
    { workflowId, activityId: call.activityId },
    call.heartbeatDetails?.payloads?.[0],
  );
  return beat || call.lastStartedTime ? diedInCall(request.plan, beat).spend : NO_SPEND;
}

export function unservedNotice(id: string, taskQueue: string): string {
  return `No worker is serving this run (task queue ${taskQueue}). Start one with \`dogged worker\`, or use \`dogged resume ${id}\`.`;
}
