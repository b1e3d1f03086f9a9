import { CancellationScope, workflowInfo } from '@temporalio/workflow';
import type { PendingApproval } from '../schema/result.js';
import type { Call } from './rules/conversation/messages.js';
import { fingerprint } from './rules/fingerprint.js';
import type { Progress, Waiting } from './rules/run/protocol.js';
import type { RunState, Verdict } from './rules/run/state.js';
import type { Tally } from './rules/survey/protocol.js';

export interface Approval extends Pick<PendingApproval, 'why' | 'always'> {
  call: Call;
  /** Absent if it waits for as long as it takes. */
  timeoutMs?: number;
  decision?: { approved: boolean; reason?: string };
}

export interface SubAgent {
  /** Signals that have yet to be passed on to it. */
  outbox: { signal: string; payload?: unknown }[];
  waiting?: Waiting;
}

export interface Timer {
  scope: CancellationScope;
  /** Rejects if the timer is cancelled. */
  fired: Promise<void>;
}

/** A run's state, and what matters only until the current Temporal run ends. */
export interface Run {
  id: string;
  state: RunState;
  /** By call id. */
  approvals: Map<string, Approval>;
  subAgents: Map<string, SubAgent>;
  /** Each activity in flight, with the test of whether an order stops it. */
  inFlight: Map<CancellationScope, (run: Run) => boolean>;
  timers: Set<Timer>;
  /** The timers that stand for waits. */
  drawn: Map<string, Timer>;
  /** The server, when asked, had the search attribute for the status. */
  attributeFound?: boolean;
  parked?: Waiting;
  /** A wrap-up was asked for while the API was failing, so the report does not wait for it. */
  hurried?: boolean;
  /** Signals have made the history long: past Temporal's advice, or near its limit. */
  history?: 'long' | 'critical';
  /** The Temporal run whose spending the ledger covers. Activities compare it with their own, to notice a reset. */
  booked: string;
  /** The notices as history last recorded them. */
  recordedNotices: string[];
  recordedPrivacy: RunState['privacy'];
  /** In a survey: what the shard at work last reported. */
  tally?: Tally;
  /** In a survey: a shard that it meant to start was there already, as after a reset. */
  foundAbandoned?: boolean;
  /** Set as the workflow returns. */
  verdict?: Verdict;
  action?: string;
  published?: Progress;
  /** When a step was last published. */
  stepPublishedAt?: number;
}

export const stopAsked = (run: Run) => run.state.controls.stop !== null;
export const cancelAsked = (run: Run) => run.state.controls.stop === 'cancel';

/** A step's waits and calls must end now: the run is to stop, or to continue as new. */
export const mustYield = (run: Run) => stopAsked(run) || run.history === 'critical';

/** Each call has a key of its own, which a reset leaves as it is, even if the run is then extended. */
export function idempotencyKey({ state }: Run, { id, tool, args }: Call): string {
  const prefix = state.keyPrefix ?? state.parent?.key ?? workflowInfo().firstExecutionRunId;
  return `${prefix}-${id}-${fingerprint([tool, args], 8)}`;
}

/** Runs an activity that an order cancels once `shouldStop` holds. */
export function interruptible<Result>(run: Run, shouldStop: (run: Run) => boolean, work: () => Promise<Result>) {
  const scope = new CancellationScope();
  run.inFlight.set(scope, shouldStop);
  return scope.run(work).finally(() => run.inFlight.delete(scope));
}
