import { condition, getExternalWorkflowHandle } from '@temporalio/workflow';
import { denial, notRun } from '../rules/calls/rules.js';
import type { Call } from '../rules/conversation/messages.js';
import { addConsent, type Destination, isVouchedFor, privacyOf, whyHeld, withhold } from '../rules/run/privacy.js';
import { SIGNALS, type ToolOutcome } from '../rules/run/protocol.js';
import { consentIn } from '../rules/run/signals.js';
import type { ToolSpec } from '../rules/run/state.js';
import { type Approval, mustYield, type Run } from '../run.js';
import { publish } from './progress.js';
import { approvalSummary } from './waits.js';

/** Nobody asked for this wait, so nobody may be watching for it. */
const HOLD_TIMEOUT_MS = 600_000;
const WITHHELD =
  'not run: denied, because this run has read private material and nobody approved sending text out in time. Other calls that need that approval will be denied too. Go on without them, and say what is missing.';

/** Waits for a person's word on one call. Returns the observation for a call that is not to run. */
async function wait(run: Run, approval: Approval): Promise<ToolOutcome | undefined> {
  const { call, timeoutMs } = approval;
  const settled = () => approval.decision !== undefined || mustYield(run);
  run.approvals.set(call.id, approval);
  // Lets the turn's other gated calls register first, so that all are published together.
  await Promise.resolve();
  publish(run);
  await (timeoutMs === undefined
    ? condition(settled)
    : condition(settled, timeoutMs, { summary: approvalSummary(call) }));
  run.approvals.delete(call.id);
  publish(run);

  const { decision } = approval;
  if (decision) return decision.approved ? undefined : denial(decision.reason);
  return mustYield(run) ? notRun(run.state) : { error: 'not run: denied, because nobody approved this call in time.' };
}

/** For a tool whose every call needs approval. */
export function waitForApproval(run: Run, call: Call, { sendsOut }: ToolSpec): Promise<ToolOutcome | undefined> {
  const why = sendsOut ? whyHeld(run.state) : undefined;
  return wait(run, { call, why, timeoutMs: run.state.setup.approvalTimeoutMs });
}

/** For a call that the worker has held because it could send private text out. */
export async function waitToSend(run: Run, call: Call, destination: Destination): Promise<ToolOutcome | undefined> {
  const { state } = run;
  const { allowed, unattended } = privacyOf(state);
  if (allowed.includes(destination.to) || isVouchedFor(state, destination)) return undefined;
  const timeoutMs = state.setup.approvalTimeoutMs ?? HOLD_TIMEOUT_MS;
  const approval: Approval = { call, why: whyHeld(state, destination.to), always: destination.to, timeoutMs };
  const refusal = unattended ? { error: WITHHELD } : await wait(run, approval);
  if (!refusal) return undefined;
  withhold(state, call, destination, approval.decision !== undefined);
  if (approval.decision || mustYield(run)) return refusal;
  shareConsent(run, { unattended: true });
  return { error: WITHHELD };
}

/** Takes in a destination that was allowed, or a time-out. Each run passes on what is new to it, so all hear of it. */
export function shareConsent(run: Run, payload: unknown): void {
  const consent = consentIn(payload);
  if (!addConsent(run.state, consent)) return;
  for (const approval of run.approvals.values()) {
    if (consent.allowed.some((to) => to === approval.always)) approval.decision ??= { approved: true };
  }
  for (const { outbox } of run.subAgents.values()) outbox.push({ signal: SIGNALS.consent, payload });
  const { parent } = run.state;
  // A parent that has gone needs no telling.
  if (parent)
    getExternalWorkflowHandle(parent.id)
      .signal(SIGNALS.consent, payload)
      .catch(() => {});
}
