// A reset in Temporal takes a run back to an earlier event, and its ledger with it. What was paid since stays paid.
import { ApplicationFailure, workflowInfo } from '@temporalio/workflow';
import { activities } from '../activities.js';
import { raiseTo } from '../rules/budget/ledger.js';
import type { Booked, WorkflowInput } from '../rules/run/protocol.js';
import { restoreSteering } from '../rules/run/signals.js';
import { addNotice } from '../rules/run/state.js';
import type { Run } from '../run.js';

/**
 * The Temporal run that a first state's ledger covers: this one, unless its sender had been reset unawares. The run's
 * present id cannot be used, since a reset replays the events before it under the new id.
 */
export function bookedRun(input: WorkflowInput): string {
  const { booked }: Booked = 'state' in Object(input) ? (input as Booked) : {};
  const { originalExecutionRunId, continuedFromExecutionRunId, parent } = workflowInfo();
  if (booked === undefined || booked === (continuedFromExecutionRunId ?? parent?.runId)) return originalExecutionRunId;
  if (continuedFromExecutionRunId) return booked;
  throw ApplicationFailure.nonRetryable('Its parent was reset, so it was not started. Delegate it again.');
}

/** Stops what a reset left running, books all that it abandoned, and takes the steering that it dropped. */
export async function bookAbandonedWork(run: Run): Promise<void> {
  const { state } = run;
  const audit = await activities('book the work that a reset abandoned')['dogged.audit'](state.parent?.id);
  if (audit.ledger) raiseTo(state.ledger, audit.ledger);
  restoreSteering(state, audit.steering ?? []);
  run.booked = audit.runId;
  addNotice(state, 'The run was reset in Temporal. The work that this abandoned counts against its budget.');
  if (!audit.orphaned) return;
  state.controls.stop = 'cancel';
  addNotice(state, 'Its parent no longer waits for this sub-agent, and could not book it, so it was cancelled.');
}
