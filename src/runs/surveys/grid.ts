// A survey's grid is its latest list of items, with what any round has learnt of each one's content.

import type { Client } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { ROW_STATUSES } from '../../schema/names.js';
import type { Report } from '../../schema/report.js';
import type { SurveyCell, SurveyColumn, SurveyRow } from '../../schema/survey.js';
import { fingerprint } from '../../workflows/rules/fingerprint.js';
import { type Listed, PAGE_ITEMS, pageId, type SurveyState, shardId } from '../../workflows/rules/survey/protocol.js';
import { type Item, itemName, type ReadRow, type Replies } from '../../workflows/rules/survey/reading.js';
import { citationsOf } from '../../workflows/rules/survey/rows.js';
import { surveyCoverage } from '../../workflows/rules/survey/tally.js';
import { jsonBytes } from '../../workflows/rules/text.js';
import { unlessNotFound } from '../history/events.js';
import { readInput, readShard } from './shards.js';

const READ_AT_ONCE = 4;
const CACHE_BYTES = 200e6;

/** A column that is asked in other words is another column. */
export const columnKey = ({ name, question, type, choices }: SurveyColumn) =>
  fingerprint([name, question, type, choices ?? null], 16);

/** What one try made of some content. */
export interface Finding {
  hash: string;
  /** The keys of the row's cells. */
  columns: string[];
  row?: ReadRow;
  replies?: Replies;
}

/** Pages and closed shards never change, and a console asks for them again and again. */
const caches = new WeakMap<Client, LRUCache<string, object>>();

function cacheOf(client: Client) {
  const cache =
    caches.get(client) ??
    new LRUCache({
      maxSize: CACHE_BYTES,
      sizeCalculation: jsonBytes,
      ttl: 600_000,
      ttlAutopurge: true,
      updateAgeOnGet: true,
    });
  caches.set(client, cache);
  return cache;
}

type Cache = ReturnType<typeof cacheOf>;

async function findingsIn(client: Client, workflowId: string, cache?: Cache): Promise<Finding[] | undefined> {
  const cached = cache?.get(workflowId);
  if (cached) return cached as Finding[];
  const shard = await readShard(client, { workflowId }).catch(unlessNotFound);
  if (!shard) return undefined;
  const all = shard.input.questions.columns.map(columnKey);
  const findings = shard.tries.map(({ work, outcome }) => ({
    hash: work.item.hash,
    columns: work.columns?.map((at) => all[at] ?? '') ?? all,
    row: outcome.kind === 'row' ? outcome.row : undefined,
    replies: outcome.replies,
  }));
  if (!shard.isOpen) cache?.set(workflowId, findings);
  return findings;
}

/** Oldest first, up to the shard that may be at work. `onGone` is told of each that Temporal no longer has. */
export async function* findingsOf(
  client: Client,
  { rounds }: SurveyState,
  { cache, onGone }: { cache?: Cache; onGone?(id: string): void } = {},
): AsyncGenerator<Finding> {
  const shards = rounds.flatMap(({ id, shards }) =>
    Array.from({ length: shards + 1 }, (_, at) => ({ id: shardId(id, at), mustExist: at < shards })),
  );
  for (let from = 0; from < shards.length; from += READ_AT_ONCE) {
    const some = shards.slice(from, from + READ_AT_ONCE);
    const read = await Promise.all(some.map(({ id }) => findingsIn(client, id, cache)));
    for (const [at, { id, mustExist }] of some.entries()) {
      if (mustExist && !read[at]) onGone?.(id);
      yield* read[at] ?? [];
    }
  }
}

export const readPage = (client: Client, listing: string, page: number) =>
  readInput<Listed[]>(client, { workflowId: pageId(listing, page) });

const STATUS_ORDER = ['read', 'partial', 'unreadable'] as const;

/** The latest row that has each column, if it has any. A finished row is never replaced, as it is never read again. */
export function rowsFor<Row>(findings: { columns: string[]; row?: Row }[], columns: string[]) {
  return columns.map((key) => {
    const { row, columns: keys = [] } = findings.findLast((each) => each.row && each.columns.includes(key)) ?? {};
    return row && { row, at: keys.indexOf(key) };
  });
}

/** The row that says most against an item's having been read whole. Nothing if a column has none. */
export function worstOf<Row extends Pick<ReadRow, 'status'>>(found: ({ row: Row } | undefined)[]): Row | undefined {
  if (found.includes(undefined)) return undefined;
  const rank = ({ status }: Row) => STATUS_ORDER.indexOf(status);
  return found.flatMap((each) => each?.row ?? []).reduce((one, other) => (rank(other) > rank(one) ? other : one));
}

function toRow(item: Item, columns: SurveyColumn[], found: ReturnType<typeof rowsFor<ReadRow>>): SurveyRow {
  const cells = columns.map(({ name }, position): [string, SurveyCell] => {
    const { row, at = 0 } = found[position] ?? {};
    const cell = row?.cells[at];
    if (!row || !cell)
      return [name, { value: null, check: 'unknown', problem: item.problem ?? 'not reached', citations: [] }];
    const { proofs: _proofs, ...shown } = cell;
    return [name, { ...shown, citations: citationsOf(item, row, cell) }];
  });
  const { status = 'not_reached', reason } = item.problem
    ? ({ status: 'unreadable', reason: item.problem } as const)
    : (worstOf(found) ?? {});
  return { item: itemName(item), status, ...(reason && { reason }), cells: Object.fromEntries(cells) };
}

export interface Range {
  /** How many rows to pass over. */
  offset?: number;
  limit?: number;
}

/** The rows so far. It needs no worker and no root. */
export async function readGrid(client: Client, survey: SurveyState, { offset = 0, limit = Infinity }: Range = {}) {
  const { listing, questions } = survey;
  const cache = cacheOf(client);
  const gone: string[] = [];
  const end = Math.min(listing?.items ?? 0, offset + limit);
  const items: Item[] = [];
  for (let page = Math.floor(offset / PAGE_ITEMS); listing && page * PAGE_ITEMS < end; page++) {
    const id = pageId(listing.id, page);
    const listed = (cache.get(id) as Listed[]) ?? (await readPage(client, listing.id, page).catch(unlessNotFound));
    if (listed) cache.set(id, listed);
    else gone.push(id);
    const from = page * PAGE_ITEMS;
    items.push(...(listed ?? []).slice(Math.max(0, offset - from), end - from));
  }

  const known = new Map(items.map(({ hash }): [string, Finding[]] => [hash, []]));
  for await (const finding of findingsOf(client, survey, { cache, onGone: (id) => gone.push(id) }))
    known.get(finding.hash)?.push(finding);
  const keys = questions.columns.map(columnKey);
  const rows = items.map((item) => toRow(item, questions.columns, rowsFor(known.get(item.hash) ?? [], keys)));
  const notice = `Temporal no longer has ${gone.length} of the survey's histories, such as ${gone[0]}, so their rows are missing. \`extend\` reads them again.`;
  return { rows, total: listing?.items ?? 0, notices: gone.length > 0 ? [notice] : [] };
}

const LISTED_ITEMS = 200;

/** Adds the rows to a survey's report. They can be ahead of an open survey's last word, so they are counted anew. */
export async function withGrid(client: Client, report: Report, state: SurveyState | undefined): Promise<Report> {
  if (!report.survey) return report;
  const { rows, notices } = state ? await readGrid(client, state) : { rows: [], notices: [] };
  const itemsThat = (status: SurveyRow['status']) => rows.flatMap((row) => (row.status === status ? row.item : []));
  const [read, partial, unreadable, notReached] = ROW_STATUSES.map(itemsThat) as [
    string[],
    string[],
    string[],
    string[],
  ];
  const counts = { read: read.length, partial: partial.length, unreadable: unreadable.length };
  const { items } = report.survey.progress;
  const progress = { ...report.survey.progress, ...counts, notReached: items - rows.length + notReached.length };
  const first = (names: string[]) => names.slice(0, LISTED_ITEMS);
  const lists = {
    whole: first(read),
    partial: first(partial),
    searched: [],
    unopened: first(notReached),
    unreadable: first(unreadable),
  };
  return {
    ...report,
    survey: { ...report.survey, progress, rows },
    coverage: { ...surveyCoverage(progress), lists },
    notices: [...notices, ...report.notices],
  };
}
