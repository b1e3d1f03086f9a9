import {
  type Client,
  NamespaceNotFoundError,
  ServiceError,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { WORKFLOW_TYPE } from '../../workflows/rules/run/protocol.js';
import { isNotFound, noSuchRun, undecodable } from './events.js';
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
  if (description.type !== WORKFLOW_TYPE) throw noSuchRun(id);
  return description;
}

async function startOf(client: Client, workflowId: string, runId: string) {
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
