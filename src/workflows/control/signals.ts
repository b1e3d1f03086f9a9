import { defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { MAX_INBOX_BYTES } from '../../core/conversation/context.js';
import { SIGNALS, type Waiting } from '../../core/run/protocol.js';
import { decisionIn, textField } from '../../core/run/signal-payloads.js';
import { addNotice, MAX_STEERING_BYTES } from '../../core/run/state.js';
import { headBytes, jsonBytes } from '../../core/text.js';
import type { Run } from '../run.js';
import { interrupt } from './interrupt.js';
import { publish } from './progress.js';

function receiveSteering({ state }: Run, payload: unknown): void {
  const text = textField(payload, 'text');
  if (!text) {
    addNotice(state, 'A steer signal with no text was ignored.');
  } else if (jsonBytes([state.controls.inbox, text]) > MAX_INBOX_BYTES) {
    addNotice(state, `Steering was refused, because over ${MAX_INBOX_BYTES} bytes of it would have been waiting.`);
  } else {
    const kept = headBytes(text, MAX_STEERING_BYTES);
    if (kept !== text) addNotice(state, `Steering was cut to its first ${MAX_STEERING_BYTES} bytes.`);
    state.controls.inbox.push(kept);
  }
}

function receiveDecision(run: Run, signal: string, payload: unknown): void {
  const { call: id, reason } = decisionIn(payload, run.published?.approvals);
  const [own = '', ...below] = id?.split('/') ?? [];
  if (below.length > 0) {
    run.subAgents.get(own)?.outbox.push({ signal, payload: { call: below.join('/'), reason } });
    return;
  }
  const approval = run.approvals.get(own);
  if (approval) approval.decision ??= { approved: signal === SIGNALS.approve, reason };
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
  const { controls } = run.state;
  const { stop } = controls;
  if (signal === SIGNALS.pause) controls.paused = true;
  if (signal === SIGNALS.wrapUp) controls.stop ??= 'wrap-up';
  if (signal === SIGNALS.cancel) controls.stop = 'cancel';
  if (controls.stop !== stop) void interrupt(run);
  if (signal === SIGNALS.resume) {
    controls.paused = false;
    run.parked = undefined;
  }
  for (const subAgent of run.subAgents.values()) subAgent.outbox.push({ signal });
}

const ORDERS: string[] = [SIGNALS.pause, SIGNALS.resume, SIGNALS.wrapUp, SIGNALS.cancel];

export function receive(run: Run, signal: string, payload?: unknown): void {
  if (signal === SIGNALS.steer) receiveSteering(run, payload);
  if (signal === SIGNALS.approve || signal === SIGNALS.deny) receiveDecision(run, signal, payload);
  if (signal === SIGNALS.subAgentWaits) receiveSubAgentWait(run, payload);
  if (ORDERS.includes(signal)) receiveOrder(run, signal);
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
