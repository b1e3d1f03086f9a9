// Temporal's visibility records, read as runs.
import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import type { RunSummary } from '../../schema/result.js';
import { type Memo, WORKFLOW_TYPE } from '../../workflows/rules/run/protocol.js';
import { decode, timeOf } from './events.js';

export interface RunRecord {
  run: RunSummary;
  taskQueue: string;
  isSubAgent: boolean;
  /** For ordering. It is never after Temporal's own time, whatever the clock of the machine that began the run. */
  startedAt: number;
}

type Info = temporal.api.workflow.v1.IWorkflowExecutionInfo;

const QUERIES = {
  open: `WorkflowType = '${WORKFLOW_TYPE}' AND ExecutionStatus = 'Running'`,
  closed: `WorkflowType = '${WORKFLOW_TYPE}' AND ExecutionStatus != 'Running' AND ExecutionStatus != 'ContinuedAsNew'`,
};
const PAGE_SIZE = 500;

/** By Temporal's numbers for failed, cancelled, terminated and timed out. Such a run had no last word in its memo. */
const CLOSED_FROM_OUTSIDE: Record<number, Pick<RunSummary, 'status' | 'reason'>> = {
  3: { status: 'failed', reason: 'settings' },
  4: { status: 'cancelled', reason: 'terminated' },
  5: { status: 'cancelled', reason: 'terminated' },
  7: { status: 'failed', reason: 'timeout' },
};

async function readMemo(client: Client, workflowId: string, { memo }: Info): Promise<Memo> {
  const field = <Name extends keyof Memo>(name: Name) =>
    decode<Memo[Name]>(client, { workflowId }, memo?.fields?.[name]);
  return { about: await field('about'), progress: await field('progress') };
}

function recordOf(id: string, info: Info, { about, progress }: Memo): RunRecord {
  const closed = CLOSED_FROM_OUTSIDE[info.status ?? 0];
  const run: RunSummary = {
    id,
    question: about?.question ?? '',
    status: closed?.status ?? progress?.status ?? 'running',
    reason: closed?.reason ?? progress?.reason ?? null,
    detail: closed ? null : (progress?.detail ?? null),
    steps: progress?.steps ?? 0,
    tokens: progress?.tokens ?? 0,
    usd: progress?.usd ?? 0,
    // A schedule cannot know its runs' times.
    startedAt: about?.startedAt || new Date(timeOf(info.startTime)).toISOString(),
    lastAction: progress?.action ?? null,
    ...(about?.tags && { tags: about.tags }),
  };
  const startedAt = Math.min(Date.parse(run.startedAt), timeOf(info.startTime));
  return { run, taskQueue: info.taskQueue ?? '', isSubAgent: Boolean(about?.subAgent), startedAt };
}

/**
 * Pages in Temporal's order: open runs by their start and closed ones by their end, latest first. So an extended run's
 * first record is its last round, and no run of a later page began after `restStartedBy`. Ids in `seen` are left out,
 * and so are runs under another codec or key.
 */
export async function* readRecords(client: Client, kind: keyof typeof QUERIES, seen: Set<string>, wanted: number) {
  const request = { namespace: client.options.namespace, query: QUERIES[kind] };
  // Some records are sub-agents' or earlier rounds.
  let pageSize = Math.min(2 * wanted, PAGE_SIZE);
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({ ...request, pageSize, nextPageToken });
    const records: RunRecord[] = [];
    for (const info of page.executions) {
      const id = info.execution?.workflowId ?? '';
      const memo = seen.has(id) ? undefined : await readMemo(client, id, info).catch(() => undefined);
      seen.add(id);
      if (memo) records.push(recordOf(id, info, memo));
    }
    const last = page.executions.at(-1);
    if (last) yield { records, restStartedBy: timeOf(kind === 'open' ? last.startTime : last.closeTime) };
    pageSize = PAGE_SIZE;
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
}
