// Sinks make no command, so nothing here needs a patch.
import { proxySinks, workflowInfo } from '@temporalio/workflow';
import { type Spend, totalsOf } from '../rules/budget/ledger.js';
import { isNewlyParked, type MonitorSinks, type RunLogEntry } from '../rules/run/log.js';
import type { Progress } from '../rules/run/protocol.js';
import { cancelAsked, type Run } from '../run.js';

const monitor = proxySinks<MonitorSinks>()['dogged.monitor'];

/** Each Temporal run has its own copy of this module. */
let told = 0;

function tell(send: (key: string) => void): void {
  const { runId, unsafe } = workflowInfo();
  told++;
  // The SDK drops it in a replay, but first complains if the replayer has no such sink.
  if (!unsafe.isReplaying) send(`${runId}:${told}`);
}

function log(
  { id, state }: Run,
  event: RunLogEntry['event'],
  standing: Omit<Progress, 'steps' | 'tokens' | 'usd'>,
): void {
  const { status, reason, approvals } = standing;
  const { cacheShare: _, ...totals } = totalsOf(state.ledger);
  const about = { model: state.setup.model.id, round: state.round, parent: state.parent?.id };
  tell((key) => monitor.log(`${key}:${event}`, { event, id, status, reason, approvals, ...about, ...totals }));
}

export function logBegun(run: Run): void {
  if (!workflowInfo().continuedFromExecutionRunId) log(run, 'run.begun', { status: 'running' });
}

export function logChange(run: Run, now: Progress, before: Progress | undefined): void {
  if (run.verdict && now.status !== before?.status) log(run, 'run.ended', now);
  else if (isNewlyParked(now, before) && !cancelAsked(run)) log(run, 'run.parked', now);
}

/** For an outcome that the workflow made up, as its activity gave none. */
export function countLoss<Outcome extends { spend?: Spend }>(model: string, outcome: Outcome): Outcome {
  const { spend } = outcome;
  if (spend) tell((key) => monitor.loss(key, model, spend));
  return outcome;
}
