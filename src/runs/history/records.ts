// The namespace's runs, as Temporal's visibility records have them.
import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import type { RunSummary } from '../../schema/result.js';
import type { Memo } from '../../workflows/rules/run/protocol.js';
import { IS_RUN } from '../../workflows/rules/survey/protocol.js';
import { decode, timeOf } from './events.js';

export interface RunRecord {
  run: RunSummary;
  runId: string;
  taskQueue: string;
  isSubAgent: boolean;
  /** For ordering. It is never after Temporal's own time, whatever the clock of the machine that began the run. */
  startedAt: number;
  /** Temporal lists by this, latest first: an open run's start, and a closed one's end. */
  listedAt: number;
  /** It may have spent more, or been given orders, since it last wrote its memo. */
  mayBeBehind: boolean;
  /** It cannot be decoded, or is of another codec or key. */
  isUnreadable: boolean;
  /** The words of its question and follow-ups beyond `run.question`. Absent if only its history has them. */
  words?: string;
  /** All that a search looks in, once one has. */
  searched?: string;
}

type Info = temporal.api.workflow.v1.IWorkflowExecutionInfo;

export const OPEN = `${IS_RUN} AND ExecutionStatus = 'Running'`;
export const CLOSED = `${IS_RUN} AND ExecutionStatus != 'Running' AND ExecutionStatus != 'ContinuedAsNew'`;
const PAGE_SIZE = 1000;
/** A history of no more events than this was never seen by a worker. */
const UNTOUCHED_EVENTS = 3;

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

async function readRecord(client: Client, info: Info): Promise<RunRecord> {
  const id = info.execution?.workflowId ?? '';
  const memo = await readMemo(client, id, info).catch(() => undefined);
  const { about, progress } = memo ?? {};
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
    ...(progress?.estimatedUsd && { estimatedUsd: progress.estimatedUsd }),
    // A schedule cannot know its runs' times.
    startedAt: about?.startedAt || new Date(timeOf(info.startTime)).toISOString(),
    lastAction: progress?.action ?? null,
    ...(about?.tags && { tags: about.tags }),
    ...(progress?.survey && { survey: progress.survey }),
  };
  return {
    run,
    runId: info.execution?.runId ?? '',
    taskQueue: info.taskQueue ?? '',
    isSubAgent: Boolean(about?.subAgent),
    startedAt: Math.min(Date.parse(run.startedAt), timeOf(info.startTime)),
    listedAt: timeOf(info.closeTime ?? info.startTime),
    mayBeBehind: !info.closeTime || (closed !== undefined && Number(info.historyLength) > UNTOUCHED_EVENTS),
    isUnreadable: !memo,
    words: about?.words === null ? undefined : (about?.words ?? (run.question.endsWith('…') ? undefined : '')),
  };
}

/** Pages in Temporal's order. So an extended run's first record is its last round. */
export async function* readRecords(
  client: Client,
  query: string,
  firstPageSize = PAGE_SIZE,
): AsyncGenerator<RunRecord[]> {
  const { namespace } = client.options;
  let pageSize = Math.min(firstPageSize, PAGE_SIZE);
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await client.workflowService.listWorkflowExecutions({ namespace, query, pageSize, nextPageToken });
    yield await Promise.all(page.executions.map((info) => readRecord(client, info)));
    pageSize = PAGE_SIZE;
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
}
