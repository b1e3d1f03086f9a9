// What passes between a run, its notifier and the worker that posts. None of it holds the URL or the secret.
import type { RunStatus } from '../../../schema/result.js';

export const NOTIFIER_WORKFLOW_TYPE = 'doggedNotify';
export const WAITS_SIGNAL = 'waits';

/** Each Temporal run has a notifier of its own. */
export const notifierId = (runId: string) => `dogged-notify~${runId}`;

/** The body of a webhook. */
export interface Notification {
  type: 'run.waiting' | 'run.ended';
  /** When it happened, which can be long before it is delivered. */
  timestamp: string;
  data: RunStatus;
}

/** A wait as the run itself saw it. It lacks what only a working sub-agent knows. */
export interface Wait {
  timestamp: string;
  status: RunStatus;
  /** The ids of all the calls that wait, a sub-agent's included. */
  calls: string[];
}

/** The Temporal run that a notifier tells of. */
export interface Subject {
  workflowId: string;
  runId: string;
}
