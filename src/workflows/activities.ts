import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities/index.js';
import type { Setup } from '../core/run/state.js';

/** For activities that heartbeat: this is how soon a dead worker is noticed. */
const HEARTBEAT_TIMEOUT_MS = 5000;

/** The short activities that keep a run's books. They cost nothing, so they are safe to try again. */
export const activities = (summary: string, maximumAttempts?: number) =>
  proxyActivities<Activities>({
    startToCloseTimeout: '5m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { initialInterval: '200ms', maximumInterval: '10s', maximumAttempts },
    summary,
  });

/** For model calls and tools, whose cancellation is awaited because it says what they cost. */
const PAID_WORK = {
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
} satisfies ActivityOptions;

export const paidWork = ({ heartbeatTimeoutMs }: Setup) => ({
  ...PAID_WORK,
  heartbeatTimeout: heartbeatTimeoutMs ?? HEARTBEAT_TIMEOUT_MS,
});
