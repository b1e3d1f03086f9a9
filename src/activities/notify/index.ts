import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { Runtime } from '@temporalio/worker';
import { openWebhook, type Send } from '../../platform/network/webhook.js';
import {
  NOTIFIER_WORKFLOW_TYPE,
  type Notification,
  notifierId,
  type Subject,
  type Wait,
} from '../../workflows/rules/run/notification.js';
import type { RunState } from '../../workflows/rules/run/state.js';
import { withHeartbeat } from '../heartbeat.js';
import { flush } from './flush.js';
import { describeEnd, describeWait } from './messages.js';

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

function currentRun(): Subject {
  const { workflowId = '', runId = '' } = Context.current().info.workflowExecution ?? {};
  return { workflowId, runId };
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
  const recent = new Map<string, { client: Client; subject: Subject }>();

  function noteRun(): void {
    const subject = currentRun();
    recent.delete(subject.runId);
    recent.set(subject.runId, { client: Context.current().client, subject });
    const [oldest = ''] = recent.keys();
    if (recent.size > RECENT_RUNS) recent.delete(oldest);
  }

  /** Tries to deliver the messages of the runs that this worker has served. Says which have some left. */
  async function flushAll(): Promise<string[]> {
    const left = await Promise.all([...recent.values()].map(({ client, subject }) => flush(client, subject)));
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
