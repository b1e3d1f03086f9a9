// A reset gives a workflow id a new branch of history. These find the branches.
import type { Client } from '@temporalio/client';
import { type Execution, timeOf } from './events.js';

/** When a run was reset, and the Temporal run whose first events it copied. */
export interface Reset {
  at: number;
  base?: string;
}

/** The Temporal run that now carries on a workflow which began as `first`, or else `first` itself. */
export async function findLatestRun(client: Client, first: Execution): Promise<Execution> {
  const { runId, raw } = await client.workflow.getHandle(first.workflowId).describe();
  const isSameWorkflow = first.runId === undefined || raw.workflowExecutionInfo?.firstRunId === first.runId;
  return isSameWorkflow ? { workflowId: first.workflowId, runId } : first;
}

/** The ends of the other branches that a run had when it was reset. */
export async function abandonedBy(
  client: Client,
  { workflowId, runId }: Execution,
  reset: Reset,
): Promise<Execution[]> {
  const query = `WorkflowId = ${JSON.stringify(workflowId)} AND ExecutionStatus != 'ContinuedAsNew'`;
  // Listing can lag, and the base is nearly always the only one.
  const runIds = new Set(reset.base ? [reset.base] : []);
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({
      namespace: client.options.namespace,
      query,
      nextPageToken,
    });
    for (const { execution, startTime } of page.executions) {
      if (execution?.runId && execution.runId !== runId && timeOf(startTime) <= reset.at) runIds.add(execution.runId);
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return [...runIds].map((other) => ({ workflowId, runId: other }));
}
