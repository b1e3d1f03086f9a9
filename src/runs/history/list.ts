// The namespace's runs, from visibility records alone.

import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import pLimit from 'p-limit';
import { z } from 'zod';
import { belongsTo } from '../../platform/home.js';
import { DoggedError } from '../../schema/errors.js';
import { parseWith } from '../../schema/fields.js';
import { isOpen } from '../../schema/names.js';
import { type ListOptions, listOptionsSchema } from '../../schema/options.js';
import type { RunSummary } from '../../schema/result.js';
import { hasTags } from '../../schema/tags.js';
import type { Memo } from '../../workflows/rules/run/protocol.js';
import { IS_RUN } from '../../workflows/rules/survey/protocol.js';
import { decode, timeOf, unlessNotFound } from './events.js';
import { isQueueServed } from './liveness.js';
import { readStatus } from './status.js';

interface RunRecord {
  run: RunSummary;
  taskQueue: string;
  isSubAgent: boolean;
  /** For ordering. It is never after Temporal's own time, whatever the clock of the machine that began the run. */
  startedAt: number;
}

type Info = temporal.api.workflow.v1.IWorkflowExecutionInfo;

const QUERIES = {
  open: `${IS_RUN} AND ExecutionStatus = 'Running'`,
  closed: `${IS_RUN} AND ExecutionStatus != 'Running' AND ExecutionStatus != 'ContinuedAsNew'`,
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
    ...(progress?.survey && { survey: progress.survey }),
  };
  const startedAt = Math.min(Date.parse(run.startedAt), timeOf(info.startTime));
  return { run, taskQueue: info.taskQueue ?? '', isSubAgent: Boolean(about?.subAgent), startedAt };
}

/**
 * Pages in Temporal's order: open runs by their start and closed ones by their end, latest first. So an extended run's
 * first record is its last round, and no run of a later page began after `restStartedBy`. Ids in `seen` are left out,
 * and so are runs under another codec or key.
 */
async function* readRecords(client: Client, kind: keyof typeof QUERIES, seen: Set<string>, wanted: number) {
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

export interface RunPage {
  runs: RunSummary[];
  /** The `cursor` of the next page. Null on the last. */
  next: string | null;
}

const READ_AT_ONCE = 8;

const positionSchema = z.tuple([z.boolean(), z.number(), z.string()]);
type Position = z.output<typeof positionSchema>;

function compare([first, startedAt, id]: Position, [otherFirst, otherStartedAt, otherId]: Position): number {
  return (
    Number(otherFirst) - Number(first) || otherStartedAt - startedAt || Number(id > otherId) - Number(id < otherId)
  );
}

const toCursor = (position: Position) => Buffer.from(JSON.stringify(position)).toString('base64url');

function fromCursor(cursor: string): Position {
  try {
    return positionSchema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new DoggedError('usage', 'cursor must be one that an earlier page gave.');
  }
}

/** Without case or accents. */
const fold = (text: string) =>
  text
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .toUpperCase()
    .normalize();

function filterFor({ status, words = '', subAgents = false, tags }: ListOptions, queue: string | undefined) {
  const wanted = fold(words).split(/\s+/).filter(Boolean);
  return ({ run, isSubAgent, taskQueue }: RunRecord) => {
    if (queue !== undefined && !belongsTo(queue, taskQueue)) return false;
    if ((isSubAgent && !subAgents) || (status && !status.includes(run.status)) || !hasTags(run.tags, tags))
      return false;
    if (wanted.length === 0) return true;
    const text = fold([run.id, run.question, ...Object.entries(run.tags ?? {}).map((tag) => tag.join('='))].join(' '));
    return wanted.every((word) => text.includes(word));
  };
}

/** The memo can be some steps behind, and a worker that has died will not catch it up. */
async function withLatestSteps(client: Client, run: RunSummary): Promise<RunSummary> {
  const { steps, tokens, usd, lastAction } = (await readStatus(client, run.id).catch(unlessNotFound)) ?? run;
  return { ...run, steps, tokens, usd, lastAction };
}

/** A worker serves a whole task queue, so one run of each is asked about. */
async function withServed(client: Client, records: RunRecord[]): Promise<RunSummary[]> {
  const open = records.filter(({ run }) => isOpen(run.status));
  const oldest = new Map(open.map(({ taskQueue, run }) => [taskQueue, run.id]));
  const probes = [...oldest].map(async ([queue, id]) => [queue, await isQueueServed(client, queue, id)] as const);
  const served = new Map(await Promise.all(probes));
  const limit = pLimit(READ_AT_ONCE);
  const rows = records.map(({ run, taskQueue }) => {
    if (!isOpen(run.status)) return run;
    const row = { ...run, served: served.get(taskQueue) };
    const wasCutOff = !row.served && run.status === 'running' && run.lastAction !== null;
    return wasCutOff ? limit(withLatestSteps, client, row) : row;
  });
  return Promise.all(rows);
}

/** Runs, newest first. Reading stops once no further record could be on the page. */
export async function listPage(client: Client, given: ListOptions = {}, queue?: string): Promise<RunPage> {
  const options = parseWith(listOptionsSchema, given, 'the options');
  const { status, waitingFirst = false, limit = Number.POSITIVE_INFINITY, cursor } = options;
  const after = cursor === undefined ? undefined : fromCursor(cursor);
  const matches = filterFor(options, queue);
  const positionOf = ({ run, startedAt }: RunRecord): Position => [
    waitingFirst && (run.status === 'waiting' || run.status === 'paused'),
    startedAt,
    run.id,
  ];
  const isWanted = (record: RunRecord) => matches(record) && (!after || compare(positionOf(record), after) > 0);

  const seen = new Set<string>();
  let found: RunRecord[] = [];
  for (const kind of status?.every(isOpen) ? (['open'] as const) : (['open', 'closed'] as const)) {
    for await (const { records, restStartedBy } of readRecords(client, kind, seen, limit + 1)) {
      found = [...found, ...records.filter(isWanted)]
        .sort((one, other) => compare(positionOf(one), positionOf(other)))
        .slice(0, limit + 1);
      const beyond = found[limit];
      const bestOfRest: Position = [waitingFirst && kind === 'open', restStartedBy, ''];
      if (beyond && compare(positionOf(beyond), bestOfRest) < 0) break;
    }
  }
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { runs: await withServed(client, found.slice(0, limit)), next: last ? toCursor(positionOf(last)) : null };
}
