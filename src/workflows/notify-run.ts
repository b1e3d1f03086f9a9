// A run's side of notifications. Only a worker that posts them turns any of this on, so it needs no patch.
import {
  CancellationScope,
  type ExternalWorkflowHandle,
  getExternalWorkflowHandle,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { openResult } from './rules/run/ending.js';
import { NOTIFIER_WORKFLOW_TYPE, notifierId, type Subject, WAITS_SIGNAL, type Wait } from './rules/run/notification.js';
import type { Progress } from './rules/run/protocol.js';
import type { Run } from './run.js';

interface Notifier {
  runId: string;
  started: Promise<unknown>;
}

interface Notifying {
  notifier?: Notifier;
  /** The calls and the reasons to park that have been told, and still wait. */
  told: string[];
}

const byRun = new WeakMap<Run, Notifying>();

function waitsIn({ reason, approvals = [], status }: Partial<Progress> = {}): string[] {
  return status === 'waiting' && reason && reason !== 'approval' ? [reason, ...approvals] : approvals;
}

function notifying(run: Run): Notifying {
  // A wait that lasts over continue-as-new has been told.
  const found = byRun.get(run) ?? { told: waitsIn(run.published) };
  byRun.set(run, found);
  return found;
}

/** It fails only if the notifier has ended, as when an operator terminates it to drop its messages. */
function reach({ runId, started }: Notifier, act: (handle: ExternalWorkflowHandle) => Promise<void>): Promise<void> {
  const send = () => started.then(() => act(getExternalWorkflowHandle(notifierId(runId))));
  return CancellationScope.nonCancellable(send).catch(() => {});
}

/**
 * Starts the run's notifier, unless it has one. Temporal cancels that child however the run closes, which is how even a
 * terminated run is told of. After a reset the run has a new id, and so gets a new notifier.
 */
export async function startNotifier(run: Run): Promise<void> {
  if (run.state.parent) return;
  const own = notifying(run);
  const subject: Subject = { workflowId: run.id, runId: run.booked };
  if (own.notifier?.runId !== subject.runId) {
    if (own.notifier) void reach(own.notifier, (handle) => handle.cancel());
    const started = CancellationScope.nonCancellable(() =>
      startChild(NOTIFIER_WORKFLOW_TYPE, {
        workflowId: notifierId(subject.runId),
        args: [subject],
        parentClosePolicy: 'REQUEST_CANCEL',
        staticSummary: 'notifications',
      }),
    );
    // A run that was reset can find its notifier running.
    own.notifier = { runId: subject.runId, started: started.catch(() => {}) };
  }
  await own.notifier.started;
}

function describeWait(run: Run, { reason, detail, action, approvals: calls = [] }: Progress): Wait {
  const { state } = run;
  const own = [...run.approvals.values()].filter(({ call }) => calls.includes(call.id));
  return {
    timestamp: new Date().toISOString(),
    calls,
    status: {
      ...openResult(run.id, state),
      status: 'waiting',
      reason: reason ?? null,
      detail: detail ?? null,
      startedAt: state.startedAt,
      taskQueue: workflowInfo().taskQueue,
      lastStep: state.ledger.steps,
      lastAction: action ?? null,
      approvals: own.map(({ call: { id, tool, args }, why, always }) => ({ id, tool, args, why, always })),
      served: true,
      retrying: null,
      orders: [],
      round: state.round,
    },
  };
}

/** Tells of each new wait, once. Call it with the run's progress before that is stored as published. */
export function notifyOfProgress(run: Run, progress: Progress): void {
  if (run.state.setup.notifies) void startNotifier(run);
  const own = notifying(run);
  const waits = waitsIn(progress);
  // Until the model has answered again, each failed probe belongs to the same wait.
  if (run.state.trouble.misses === 0) own.told = own.told.filter((wait) => waits.includes(wait));
  const untold = waits.filter((wait) => !own.told.includes(wait));
  if (!own.notifier || progress.status !== 'waiting' || untold.length === 0) return;

  own.told.push(...untold);
  const wait = describeWait(run, progress);
  void reach(own.notifier, (handle) => handle.signal(WAITS_SIGNAL, wait));
}
