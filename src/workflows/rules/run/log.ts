// What a run tells its worker, for the log and the metrics. It never enters history.

import type { Status } from '../../../schema/names.js';
import type { Totals } from '../../../schema/result.js';
import type { Spend } from '../budget/ledger.js';
import type { Progress } from './protocol.js';

/** It holds names and numbers, and no question, answer, argument or error's text. */
export interface RunLogEntry extends Omit<Totals, 'cacheShare'> {
  event: 'run.begun' | 'run.parked' | 'run.ended';
  id: string;
  status: Status;
  reason?: string;
  /** The ids of the calls that wait for approval. */
  approvals?: string[];
  model: string;
  /** Above 1 after `extend`. */
  round: number;
  /** A sub-agent's parent. */
  parent?: string;
}

/** `key` is the same if a workflow task that failed or timed out is run again. */
export type MonitorSinks = {
  'dogged.monitor': {
    log(key: string, entry: RunLogEntry): void;
    /** Spend that the run booked for an activity that died, and so gave no account of it. */
    loss(key: string, model: string, spend: Spend): void;
  };
};

/** The run has begun to wait for a person, or for something that it did not wait for before. */
export function isNewlyParked(now: Progress, before: Progress | undefined): boolean {
  if (now.status !== 'waiting' && now.status !== 'paused') return false;
  if (now.status !== before?.status || now.reason !== before.reason) return true;
  return (now.approvals ?? []).some((call) => !before.approvals?.includes(call));
}
