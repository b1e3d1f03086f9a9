import { CancellationScope, condition } from '@temporalio/workflow';
import type { Call } from '../core/messages.js';
import type { Progress, Waiting } from '../core/protocol.js';
import type { RunState } from '../core/state.js';

export interface Approval {
  call: Call;
  decision?: { approved: boolean; reason?: string };
}

export interface SubAgent {
  /** Signals that have yet to be passed on to it. */
  outbox: { signal: string; payload?: unknown }[];
  waiting?: Waiting;
}

/** A run's state, and what matters only until the current Temporal run ends. */
export interface Run {
  id: string;
  state: RunState;
  /** By call id. */
  approvals: Map<string, Approval>;
  subAgents: Map<string, SubAgent>;
  parked?: Waiting;
  action?: string;
  published?: Progress;
}

/** For activities that heartbeat: this is how soon a dead worker is noticed. */
export const HEARTBEAT_TIMEOUT = '5s';

/** How long a wrap-up lets work in flight go on, since it is already paid for. */
const WRAP_UP_GRACE = '10s';

export const stopAsked = (run: Run) => run.state.controls.stop !== null;
export const cancelAsked = (run: Run) => run.state.controls.stop === 'cancel';

export function whilePaused(run: Run): Promise<void> {
  return condition(() => !run.state.controls.paused || stopAsked(run));
}

/** Runs an activity, and cancels it when `shouldStop` holds: at once for a cancel, else after a short grace. */
export function interruptible<Result>(run: Run, shouldStop: (run: Run) => boolean, work: () => Promise<Result>) {
  const scope = new CancellationScope();
  let finished = false;
  const watch = async () => {
    await condition(() => finished || shouldStop(run));
    if (!finished && !cancelAsked(run)) await condition(() => finished || cancelAsked(run), WRAP_UP_GRACE);
    if (!finished) scope.cancel();
  };
  void watch();
  return scope.run(work).finally(() => {
    finished = true;
  });
}
