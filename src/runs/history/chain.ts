import {
  type Client,
  NamespaceNotFoundError,
  ServiceError,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { RUN_TYPES } from '../../workflows/rules/survey/protocol.js';
import { type Execution, isNotFound, noSuchRun, timeOf, undecodable } from './events.js';
import { journalOf, stateIn } from './journal.js';

/** One Temporal run of a research run. */
export interface Link {
  workflowId: string;
  runId: string;
  /** The run's own steps before this link. */
  steps: number;
  /** Retention has removed the link before this one. */
  afterGap?: boolean;
  /** Its first events are a copy of another Temporal run's. */
  wasReset?: boolean;
}

/** The latest Temporal run with this id. */
export async function describeRun(client: Client, id: string): Promise<WorkflowExecutionDescription> {
  if (id === '' || id.length > 250) throw noSuchRun(id);
  const description = await client.workflow
    .getHandle(id)
    .describe()
    .catch((error) => {
      if (error instanceof WorkflowNotFoundError) throw noSuchRun(id);
      // Describing a run decodes its memo.
      throw error instanceof ServiceError || error instanceof NamespaceNotFoundError ? error : undecodable(id, error);
    });
  if (!RUN_TYPES.includes(description.type)) throw noSuchRun(id);
  return description;
}

export async function startOf(client: Client, workflowId: string, runId: string) {
  try {
    for await (const entry of journalOf(client, { workflowId, runId }, { pageSize: 1 })) {
      if (entry.type === 'started') return entry;
    }
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
  return undefined;
}

/** A run's Temporal runs, oldest first, across continue-as-new and `extend`, as far back as `fromStep` needs. */
export async function readChain(client: Client, workflowId: string, fromStep = 0): Promise<Link[]> {
  const links: Link[] = [];
  let runId: string | undefined = (await describeRun(client, workflowId)).runId;
  while (runId) {
    const started = await startOf(client, workflowId, runId);
    if (!started) {
      if (links[0]) links[0].afterGap = true;
      break;
    }
    const steps = stateIn(started.input)?.ledger?.steps ?? 0;
    links.unshift({ workflowId, runId, steps, wasReset: started.originalRunId !== runId });
    runId = steps < fromStep ? undefined : started.previous;
  }
  return links;
}

export function gapNotice({ afterGap, steps }: Link): string | undefined {
  return afterGap ? `Temporal's retention has removed the history up to step ${steps}. The rest is shown.` : undefined;
}

// A reset gives a workflow id a new branch of history. These find the branches.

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
