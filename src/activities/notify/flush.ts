// A worker that stops with its run would leave that run's last message for the next worker.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { unlessNotFound } from '../../runs/history/events.js';
import { notifierId, type Subject } from '../../workflows/rules/run/notification.js';

const LIMIT_MS = 20_000;
const POLL_MS = 200;
/** The attempt after which a worker that is stopping leaves a message to the next. */
const LAST_ATTEMPT = 3;
const NEXT = 'The next worker with `notify` on this task queue tries again.';

/** Waits for a run's messages. Returns a sentence if some are left. The run's result stands, so it never throws. */
export function flush(client: Client, subject: Subject): Promise<string | undefined> {
  return client
    .withDeadline(Date.now() + 2 * LIMIT_MS, () => untilResting(client, subject))
    .catch(() => `Temporal did not say whether run "${subject.workflowId}" has a notification left. ${NEXT}`);
}

async function untilResting(client: Client, { workflowId, runId }: Subject): Promise<string | undefined> {
  const notifier = client.workflow.getHandle(notifierId(runId));
  const run = await client.workflow.getHandle(workflowId, runId).describe().catch(unlessNotFound);
  for (const deadline = Date.now() + LIMIT_MS; ; await sleep(POLL_MS)) {
    const description = await notifier.describe().catch(unlessNotFound);
    if (description?.status.name !== 'RUNNING') return undefined;
    const { pendingActivities, pendingWorkflowTask, workflowExtendedInfo } = description.raw;
    const pending = pendingActivities ?? [];
    const hasMoreToDo = pendingWorkflowTask || (run?.closeTime && !workflowExtendedInfo?.cancelRequested);
    const isResting = !hasMoreToDo && pending.every(({ attempt }) => (attempt ?? 0) > LAST_ATTEMPT);
    if (isResting && pending.length === 0 && !run?.closeTime) return undefined;
    if (!(isResting && pending.length > 0) && Date.now() < deadline) continue;

    const what = pending.length > 1 ? `${pending.length} notifications` : 'a notification';
    const why = pending.find(({ lastFailure }) => lastFailure)?.lastFailure?.message ?? 'There was no answer in time.';
    return `Run "${workflowId}" has ${what} left to deliver. ${why} ${NEXT}`;
  }
}
