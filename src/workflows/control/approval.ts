import { condition } from '@temporalio/workflow';
import type { Call } from '../../core/conversation/messages.js';
import type { ToolOutcome } from '../../core/run/protocol.js';
import { notRun } from '../../core/tools/rules.js';
import { type Approval, mustYield, type Run } from '../run.js';
import { publish } from './progress.js';
import { approvalSummary } from './waits.js';

/** Waits for a person's word on one call. Returns the observation for a call that is not to run. */
export async function waitForApproval(run: Run, call: Call): Promise<ToolOutcome | undefined> {
  const approval: Approval = { call };
  const settled = () => approval.decision !== undefined || mustYield(run);
  const { approvalTimeoutMs } = run.state.setup;
  run.approvals.set(call.id, approval);
  // Lets the turn's other gated calls register first, so that all are published together.
  await Promise.resolve();
  publish(run);
  await (approvalTimeoutMs === undefined
    ? condition(settled)
    : condition(settled, approvalTimeoutMs, { summary: approvalSummary(call) }));
  run.approvals.delete(call.id);
  publish(run);

  const { decision } = approval;
  if (decision?.approved) return undefined;
  if (decision)
    return { error: `not run: the user denied this call.${decision.reason ? ` Reason: ${decision.reason}` : ''}` };
  return mustYield(run) ? notRun(run.state) : { error: 'not run: denied, because nobody approved this call in time.' };
}
