// A worker's activities for notifications, and its last try at delivering them.

import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { Runtime } from '@temporalio/worker';
import { LRUCache } from 'lru-cache';
import { openWebhook, type Send } from '../platform/network/webhook.js';
import { unlessNotFound } from '../runs/history/events.js';
import { readStatus, statusOf } from '../runs/history/status.js';
import {
  NOTIFIER_WORKFLOW_TYPE,
  type Notification,
  notifierId,
  type Subject,
  type Wait,
} from '../workflows/rules/run/notification.js';
import type { RunState } from '../workflows/rules/run/state.js';
import { currentRun, withHeartbeat } from './heartbeat.js';

// What a notification says. It is read once and recorded, so every attempt sends the same body.

/** The run's whole status while any of the wait lasts. Once it is over, the run's own account of it. */
async function describeWait(client: Client, { timestamp, status, calls }: Wait): Promise<Notification> {
  const now = await readStatus(client, status.id).catch(unlessNotFound);
  const lasts =
    now?.status === 'waiting' &&
    (calls.length > 0 ? now.approvals.some(({ id }) => calls.includes(id)) : now.reason === status.reason);
  return { type: 'run.waiting', timestamp, data: lasts ? { ...now, served: true } : status };
}

/** Nothing if the run goes on in another Temporal run, or has been deleted. */
async function describeEnd(client: Client, subject: Subject): Promise<Notification | undefined> {
  const closed = await client.workflow.getHandle(subject.workflowId, subject.runId).describe().catch(unlessNotFound);
  if (!closed) return undefined;
  const { status, closeTime, taskQueue, raw } = closed;
  if (!closeTime) throw ApplicationFailure.create({ message: 'The run has not closed yet.', category: 'BENIGN' });
  const wasReset = status.name === 'TERMINATED' && raw.workflowExtendedInfo?.resetRunId;
  if (wasReset || status.name === 'CONTINUED_AS_NEW') return undefined;
  const data = { ...(await statusOf(client, subject)), taskQueue, served: null, retrying: null };
  return { type: 'run.ended', timestamp: closeTime.toISOString(), data };
}

// A worker that stops with its run would leave that run's last message for the next worker.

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

/** A receiver that hangs must not take the activity slots that runs need. */
const POSTS_AT_ONCE = 32;
/** How many of the latest runs a worker looks after as it stops. */
const RECENT_RUNS = 100;

/** Every worker serves these, so that one with no URL hands a message back, for another to post. */
function activitiesFor(send: Send | undefined) {
  let posting = 0;
  const later = (message: string) => ApplicationFailure.create({ message, category: 'BENIGN' });
  return {
    'dogged.describeWait': (wait: Wait) => withHeartbeat(() => describeWait(Context.current().client, wait)),
    'dogged.describeEnd': (subject: Subject) => withHeartbeat(() => describeEnd(Context.current().client, subject)),
    'dogged.post': async (id: string, message: Notification): Promise<void> => {
      if (!send) throw later('The worker has no URL to post to.');
      if (posting >= POSTS_AT_ONCE) throw later(`The receiver has yet to answer ${POSTS_AT_ONCE} other messages.`);
      posting++;
      const problem = await withHeartbeat(({ signal }) => send(id, JSON.stringify(message), signal)).finally(
        () => posting--,
      );
      if (problem) throw ApplicationFailure.retryable(problem);
    },
  };
}

/** A run whose settings are refused ends before it can start its notifier. */
async function notifyOfRefusal(): Promise<void> {
  const { client, info } = Context.current();
  const subject = currentRun();
  const notifier = await client.workflow.start(NOTIFIER_WORKFLOW_TYPE, {
    workflowId: notifierId(subject.runId),
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue: info.taskQueue,
    args: [subject],
  });
  await notifier.cancel();
}

/** A worker's side of notifications. With no URL, it changes nothing about a run. */
export async function openNotifications(url: string | undefined) {
  const send = url === undefined ? undefined : await openWebhook(url);
  const recent = new LRUCache<string, { client: Client; subject: Subject }>({ max: RECENT_RUNS });

  function noteRun(): void {
    const subject = currentRun();
    recent.set(subject.runId, { client: Context.current().client, subject });
  }

  /** Tries to deliver the messages of the runs that this worker has served. Says which have some left. */
  async function flushAll(): Promise<string[]> {
    const left = await Promise.all([...recent.values()].reverse().map(({ client, subject }) => flush(client, subject)));
    return left.flatMap((sentence) => sentence ?? []);
  }

  return {
    activities: activitiesFor(send),

    /** Marks a run's first state, so that it notifies from its first moment, and when it is extended or forked. */
    markingState(prepare: (input: unknown) => Promise<RunState>): typeof prepare {
      if (!send) return prepare;
      return async (input) => {
        noteRun();
        const state = await prepare(input).catch(async (error) => {
          if (error instanceof ApplicationFailure && error.nonRetryable) await withHeartbeat(notifyOfRefusal);
          throw error;
        });
        return { ...state, setup: { ...state.setup, notifies: true } };
      };
    },

    /** Marks an activity's results, from which a run that began elsewhere learns to notify. */
    marking<Request, Result extends object>(activity: (request: Request) => Promise<Result>): typeof activity {
      if (!send) return activity;
      return async (request) => {
        noteRun();
        return { ...(await activity(request)), notifies: true };
      };
    },

    flush: flushAll,

    /** For a worker that stops when `work` settles. */
    flushingAfter<Result>(work: Promise<Result> | (() => Promise<Result>)): () => Promise<Result> {
      return async () => {
        try {
          return await (typeof work === 'function' ? work() : work);
        } finally {
          for (const sentence of await flushAll()) Runtime.instance().logger.warn(sentence);
        }
      };
    },
  };
}

export type Notifications = Awaited<ReturnType<typeof openNotifications>>;
