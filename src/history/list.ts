import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { type Memo, WORKFLOW_TYPE } from '../core/run/protocol.js';
import type { RunSummary, Status } from '../core/run/result.js';
import { hasTags, type Tags } from '../core/run/tags.js';
import { decode, timeOf } from './events.js';

export interface ListOptions {
  /** Only runs with one of these. */
  status?: Status[];
  /** Only runs with all of these. */
  tags?: Tags;
  /** Include sub-agents, whose steps and spend their parents also count. */
  subAgents?: boolean;
}

type Info = temporal.api.workflow.v1.IWorkflowExecutionInfo;

const QUERY = `WorkflowType = '${WORKFLOW_TYPE}' AND ExecutionStatus != 'ContinuedAsNew'`;
const PAGE_SIZE = 500;

/** By Temporal's numbers for failed, cancelled, terminated and timed out. Such a run had no last word in its memo. */
const CLOSED_FROM_OUTSIDE: Record<number, Pick<RunSummary, 'status' | 'reason'>> = {
  3: { status: 'failed', reason: 'settings' },
  4: { status: 'cancelled', reason: 'terminated' },
  5: { status: 'cancelled', reason: 'terminated' },
  7: { status: 'failed', reason: 'timeout' },
};

/** The latest record of each id. An extended run has one for each round. */
async function latestRecords(client: Client): Promise<Map<string, Info>> {
  const request = { namespace: client.options.namespace, query: QUERY, pageSize: PAGE_SIZE };
  const latest = new Map<string, Info>();
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({ ...request, nextPageToken });
    for (const info of page.executions) {
      const id = info.execution?.workflowId ?? '';
      if (timeOf(info.startTime) >= timeOf(latest.get(id)?.startTime)) latest.set(id, info);
    }
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return latest;
}

async function readMemo(client: Client, workflowId: string, { memo }: Info): Promise<Memo> {
  const field = <Name extends keyof Memo>(name: Name) =>
    decode<Memo[Name]>(client, { workflowId }, memo?.fields?.[name]);
  return { about: await field('about'), progress: await field('progress') };
}

function summaryOf(id: string, info: Info, { about, progress }: Memo): RunSummary {
  const closed = CLOSED_FROM_OUTSIDE[info.status ?? 0];
  return {
    id,
    question: about?.question ?? '',
    status: closed?.status ?? progress?.status ?? 'running',
    reason: closed?.reason ?? progress?.reason ?? null,
    detail: closed ? null : (progress?.detail ?? null),
    steps: progress?.steps ?? 0,
    tokens: progress?.tokens ?? 0,
    usd: progress?.usd ?? 0,
    startedAt: about?.startedAt ?? new Date(timeOf(info.startTime)).toISOString(),
    lastAction: progress?.action ?? null,
    ...(about?.tags && { tags: about.tags }),
  };
}

/** The namespace's runs, newest first, from visibility records alone. Those under another codec or key are left out. */
export async function listRuns(
  client: Client,
  { status, tags, subAgents = false }: ListOptions = {},
): Promise<RunSummary[]> {
  const runs: RunSummary[] = [];
  for (const [id, info] of await latestRecords(client)) {
    const memo = await readMemo(client, id, info).catch(() => undefined);
    if (memo && (subAgents || !memo.about?.subAgent)) runs.push(summaryOf(id, info, memo));
  }
  return runs
    .filter((run) => (!status || status.includes(run.status)) && hasTags(run.tags, tags))
    .sort((one, other) => other.startedAt.localeCompare(one.startedAt));
}
