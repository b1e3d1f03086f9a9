import {
  type ActivityOptions,
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setHandler,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Activities } from './activities.js';
import { type Notification, type Subject, WAITS_SIGNAL, type Wait } from './rules/run/notification.js';

/** With no last attempt, since a receiver can be down for any length of time. */
const UNTIL_IT_WORKS = { initialInterval: '1s', backoffCoefficient: 1.5, maximumInterval: '5m' } as const;

const activities = (summary: string, retry: ActivityOptions['retry'] = UNTIL_IT_WORKS) =>
  proxyActivities<Activities>({ startToCloseTimeout: '5m', heartbeatTimeout: '5s', retry, summary });

async function deliverAll(subject: Subject, runClosed: Promise<unknown>): Promise<void> {
  const waits: Wait[] = [];
  const retried = new Set<Promise<unknown>>();
  let closed = false;
  setHandler(defineSignal<[Wait]>(WAITS_SIGNAL), (wait) => void waits.push(wait));
  runClosed.catch(() => {
    closed = true;
  });

  /** First attempts go in order. Retries go side by side, so that a message which is refused holds up no other. */
  async function post(id: string, message: Notification): Promise<void> {
    const firstAttempt = activities(message.type, { maximumAttempts: 1 })['dogged.post'](id, message);
    await firstAttempt.catch(() => {
      const retries = activities(`${message.type}, again`)['dogged.post'](id, message);
      retried.add(retries);
      retries.catch(() => {}).then(() => retried.delete(retries));
    });
  }

  const isDueToContinue = () => workflowInfo().continueAsNewSuggested && retried.size === 0;
  for (;;) {
    await condition(() => waits.length > 0 || closed || isDueToContinue());
    const wait = waits.shift();
    if (wait) await post(`msg_${uuid4()}`, await activities('read the status')['dogged.describeWait'](wait));
    else if (closed) break;
    else await continueAsNew(subject);
  }
  const ending = await activities('read the result')['dogged.describeEnd'](subject);
  if (ending) await post(`msg_${subject.runId}`, ending);
  await condition(() => retried.size === 0);
}

/** Posts the notifications of one Temporal run, and outlives it. Its cancellation means that the run has closed. */
export function doggedNotify(subject: Subject): Promise<void> {
  const { cancelRequested } = CancellationScope.current();
  return CancellationScope.nonCancellable(() => deliverAll(subject, cancelRequested));
}
