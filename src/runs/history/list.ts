// The namespace's runs, from visibility records alone.

import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { z } from 'zod';
import { DoggedError } from '../../schema/errors.js';
import { parseWith } from '../../schema/fields.js';
import { isOpen } from '../../schema/names.js';
import { type ListOptions, listOptionsSchema } from '../../schema/options.js';
import type { RunSummary } from '../../schema/result.js';
import { hasTags } from '../../schema/tags.js';
import { unlessNotFound } from './events.js';
import { isQueueServed } from './liveness.js';
import { type RunRecord, readRecords } from './records.js';
import { readStatus } from './status.js';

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

function filterFor({ status, words = '', subAgents = false, tags }: ListOptions) {
  const wanted = fold(words).split(/\s+/).filter(Boolean);
  return ({ run, isSubAgent }: RunRecord) => {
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
export async function listPage(client: Client, given: ListOptions = {}): Promise<RunPage> {
  const options = parseWith(listOptionsSchema, given, 'the options');
  const { status, waitingFirst = false, limit = Number.POSITIVE_INFINITY, cursor } = options;
  const after = cursor === undefined ? undefined : fromCursor(cursor);
  const matches = filterFor(options);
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

export async function listRuns(client: Client, options?: ListOptions): Promise<RunSummary[]> {
  return (await listPage(client, options)).runs;
}
