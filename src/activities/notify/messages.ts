// What a notification says. It is read once and recorded, so every attempt sends the same body.
import { ApplicationFailure } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { unlessNotFound } from '../../runs/history/events.js';
import { readStatus, statusOf } from '../../runs/history/status.js';
import type { Notification, Subject, Wait } from '../../workflows/rules/run/notification.js';

/** The run's whole status while any of the wait lasts. Once it is over, the run's own account of it. */
export async function describeWait(client: Client, { timestamp, status, calls }: Wait): Promise<Notification> {
  const now = await readStatus(client, status.id).catch(unlessNotFound);
  const lasts =
    now?.status === 'waiting' &&
    (calls.length > 0 ? now.approvals.some(({ id }) => calls.includes(id)) : now.reason === status.reason);
  return { type: 'run.waiting', timestamp, data: lasts ? { ...now, served: true } : status };
}

/** Nothing if the run goes on in another Temporal run, or has been deleted. */
export async function describeEnd(client: Client, subject: Subject): Promise<Notification | undefined> {
  const closed = await client.workflow.getHandle(subject.workflowId, subject.runId).describe().catch(unlessNotFound);
  if (!closed) return undefined;
  const { status, closeTime, taskQueue, raw } = closed;
  if (!closeTime) throw ApplicationFailure.create({ message: 'The run has not closed yet.', category: 'BENIGN' });
  const wasReset = status.name === 'TERMINATED' && raw.workflowExtendedInfo?.resetRunId;
  if (wasReset || status.name === 'CONTINUED_AS_NEW') return undefined;
  const data = { ...(await statusOf(client, subject)), taskQueue, served: null, retrying: null };
  return { type: 'run.ended', timestamp: closeTime.toISOString(), data };
}
