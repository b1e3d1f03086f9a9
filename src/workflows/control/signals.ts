import { defineSignal, setDefaultSignalHandler, setHandler, workflowInfo } from '@temporalio/workflow';
import { isPatched } from '../legacy/patches.js';
import { SIGNALS, type Waiting } from '../rules/run/protocol.js';
import { decisionIn, receiveSteering, textField } from '../rules/run/signals.js';
import { cancelAsked, type Run } from '../run.js';
import { shareConsent } from './approval.js';
import { publish } from './progress.js';
import { startTimer } from './timers.js';

/** How long a wrap-up lets work in flight go on, since it is already paid for. */
const WRAP_UP_GRACE_MS = 10_000;
/** Temporal ends a run at 50 MiB or 51,200 events, and refuses its signals after 10,000. */
const CRITICAL_BYTES = 20 * 2 ** 20;
const CRITICAL_EVENTS = 9000;

/** Ends the work in flight: at once for a cancel, and after a short grace for a wrap-up. */
async function interrupt(run: Run): Promise<void> {
  try {
    if (!cancelAsked(run) && run.inFlight.size > 0) await startTimer(run, WRAP_UP_GRACE_MS, 'let calls finish').fired;
  } catch {
    // The run is closing.
    return;
  }
  for (const [scope, shouldStop] of run.inFlight) if (shouldStop(run)) scope.cancel();
}

function receiveDecision(run: Run, signal: string, payload: unknown): void {
  const { call: id, reason, always } = decisionIn(payload, run.published?.approvals);
  const [own = '', ...below] = id?.split('/') ?? [];
  if (below.length > 0) {
    run.subAgents.get(own)?.outbox.push({ signal, payload: { call: below.join('/'), reason, always } });
    return;
  }
  const approval = run.approvals.get(own);
  if (!approval || approval.decision) return;
  approval.decision = { approved: signal === SIGNALS.approve, reason };
  if (approval.decision.approved && always && approval.always) shareConsent(run, { allow: approval.always });
}

function receiveSubAgentWait(run: Run, payload: unknown): void {
  const subAgent = run.subAgents.get(textField(payload, 'call') ?? '');
  const { waiting } = (payload ?? {}) as { waiting?: Partial<Waiting> | null };
  if (!subAgent) return;
  const approvals = Array.isArray(waiting?.approvals) ? waiting.approvals.map(String) : [];
  subAgent.waiting = waiting
    ? { reason: String(waiting.reason), detail: String(waiting.detail), approvals }
    : undefined;
}

function receiveOrder(run: Run, signal: string): void {
  const { controls, trouble } = run.state;
  const { stop } = controls;
  if (signal === SIGNALS.pause) controls.paused = true;
  if (signal === SIGNALS.wrapUp) controls.stop ??= 'wrap-up';
  if (signal === SIGNALS.wrapUp && trouble.misses > 0 && isPatched('patient-reports')) run.hurried = true;
  if (signal === SIGNALS.cancel) controls.stop = 'cancel';
  if (controls.stop !== stop) void interrupt(run);
  if (signal === SIGNALS.resume) {
    controls.paused = false;
    run.parked = undefined;
  }
  for (const subAgent of run.subAgents.values()) subAgent.outbox.push({ signal });
}

/** Between steps, a long history ends the Temporal run. Near the limit, so does the step, whatever it waits for. */
function watchHistory(run: Run): void {
  const { continueAsNewSuggested, historySize, historyLength } = workflowInfo();
  if (run.history === 'critical' || !continueAsNewSuggested || !isPatched('continue-while-waiting')) return;
  run.history = historySize > CRITICAL_BYTES || historyLength > CRITICAL_EVENTS ? 'critical' : 'long';
  if (run.history !== 'critical') return;
  for (const subAgent of run.subAgents.values()) subAgent.outbox.push({ signal: SIGNALS.wrapUp });
  void interrupt(run);
}

const ORDERS: string[] = [SIGNALS.pause, SIGNALS.resume, SIGNALS.wrapUp, SIGNALS.cancel];

export function receive(run: Run, signal: string, payload?: unknown): void {
  if (signal === SIGNALS.steer) receiveSteering(run.state, payload);
  if (signal === SIGNALS.approve || signal === SIGNALS.deny) receiveDecision(run, signal, payload);
  if (signal === SIGNALS.subAgentWaits) receiveSubAgentWait(run, payload);
  if (signal === SIGNALS.consent) shareConsent(run, payload);
  if (ORDERS.includes(signal)) receiveOrder(run, signal);
  watchHistory(run);
  publish(run);
}

/** Signals that came before this are delivered now. */
export function listen(run: Run): void {
  // The default handler goes first because it takes all waiting signals in their order; named handlers would not.
  setDefaultSignalHandler((signal, payload) => receive(run, signal, payload));
  // Named, so that the Temporal UI offers them.
  for (const signal of Object.values(SIGNALS)) {
    setHandler(defineSignal<[unknown?]>(signal), (payload) => receive(run, signal, payload));
  }
}
