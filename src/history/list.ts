import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { type Memo, WORKFLOW_TYPE } from '../core/protocol.js';
import type { RunSummary, Status } from '../core/result.js';

export interface ListOptions {
  /** Only runs with one of these. */
  status?: Status[];
  /** Include sub-agents, whose steps and spend their parents also count. */
  subAgents?: boolean;
}

const CLOSED_FROM_OUTSIDE: Record<string, Pick<RunSummary, 'status' | 'reason'>> = {
  FAILED: { status: 'failed', reason: 'settings' },
  TIMED_OUT: { status: 'failed', reason: 'timeout' },
  TERMINATED: { status: 'cancelled', reason: 'terminated' },
  CANCELLED: { status: 'cancelled', reason: 'terminated' },
};

function summaryOf(info: WorkflowExecutionInfo): RunSummary {
  const { about, progress }: Memo = info.memo ?? {};
  const closed = CLOSED_FROM_OUTSIDE[info.status.name];
  return {
    id: info.workflowId,
    question: about?.question ?? '',
    status: closed?.status ?? progress?.status ?? 'running',
    reason: closed?.reason ?? progress?.reason ?? null,
    detail: closed ? null : (progress?.detail ?? null),
    steps: progress?.steps ?? 0,
    tokens: progress?.tokens ?? 0,
    usd: progress?.usd ?? 0,
    startedAt: about?.startedAt ?? info.startTime.toISOString(),
    lastAction: progress?.action ?? null,
  };
}

/** Every run in the namespace, newest first, from Temporal's visibility records alone. */
export async function listRuns(client: Client, { status, subAgents = false }: ListOptions = {}): Promise<RunSummary[]> {
  const query = `WorkflowType = '${WORKFLOW_TYPE}' AND ExecutionStatus != 'ContinuedAsNew'`;
  // An extended run has a record for each round.
  const latest = new Map<string, WorkflowExecutionInfo>();
  for await (const info of client.workflow.list({ query, pageSize: 1000 })) {
    if (info.startTime >= (latest.get(info.workflowId)?.startTime ?? 0)) latest.set(info.workflowId, info);
  }
  return [...latest.values()]
    .filter((info) => subAgents || !(info.memo as Memo | undefined)?.about?.subAgent)
    .map(summaryOf)
    .filter((run) => !status || status.includes(run.status))
    .sort((one, other) => other.startedAt.localeCompare(one.startedAt));
}
