// After a reset, nothing is paid for until the run has booked the work that was abandoned.

import { Context } from '@temporalio/activity';
import { isNotFound } from '../runs/history/events.js';
import { settle } from '../runs/settle.js';
import { NO_SPEND } from '../workflows/rules/budget/ledger.js';
import type { Booked, ModelOutcome, ModelRequest, ToolOutcome, ToolRequest } from '../workflows/rules/run/protocol.js';
import { currentRun, withHeartbeat } from './heartbeat.js';
import { failIfError } from './tool-call.js';

export const wasReset = ({ booked }: Booked) => booked !== undefined && booked !== currentRun().runId;

export const guardModel =
  (call: (request: ModelRequest) => Promise<ModelOutcome>): typeof call =>
  async (request) =>
    wasReset(request)
      ? { kind: 'lost', detail: 'The run was reset in Temporal.', spend: NO_SPEND, wasReset: true }
      : call(request);

const NOT_RUN: ToolOutcome = { error: 'not run: the run was reset. Make the call again.', passing: true };

export const guardTool =
  (call: (request: ToolRequest) => Promise<ToolOutcome>): typeof call =>
  async (request) =>
    failIfError(request, request.helper && wasReset(request) ? NOT_RUN : await call(request));

async function parentWaits(parentId: string): Promise<boolean> {
  const { workflowId } = currentRun();
  try {
    const { status, raw } = await Context.current().client.workflow.getHandle(parentId).describe();
    return status.name === 'RUNNING' && (raw.pendingChildren ?? []).some((child) => child.workflowId === workflowId);
  } catch (error) {
    if (isNotFound(error)) return false;
    throw error;
  }
}

export const resetActivities = {
  'dogged.audit': (parentId?: string) =>
    withHeartbeat(async () => {
      const execution = currentRun();
      const { state } = await settle(Context.current().client, execution, { spare: true });
      const orphaned = typeof parentId === 'string' && !(await parentWaits(parentId));
      return { runId: execution.runId, ledger: state?.ledger, steering: state?.controls.inbox, orphaned };
    }),
};
