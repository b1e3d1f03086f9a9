// Finds and orders the namespace's runs. A row that its memo may not be true to is read from history.
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { z } from 'zod';
import { belongsTo } from '../../platform/home.js';
import { DoggedError } from '../../schema/errors.js';
import { parseWith } from '../../schema/fields.js';
import { isOpen } from '../../schema/names.js';
import { type ListOptions, listOptionsSchema } from '../../schema/options.js';
import type { RunSummary } from '../../schema/result.js';
import { hasTags } from '../../schema/tags.js';
import { startOf } from './chain.js';
import { unlessNotFound } from './events.js';
import { stateIn } from './journal.js';
import type { KeptRuns } from './kept-runs.js';
import { isQueueServed } from './liveness.js';
import { CLOSED, OPEN, type RunRecord, readRecords } from './records.js';
import { readStatus } from './status.js';

export interface RunPage {
  runs: RunSummary[];
  /** The `cursor` of the next page. Null on the last. */
  next: string | null;
}

const READ_AT_ONCE = 8;
/** Further open runs are shown as their memos have them, which can be ten seconds behind and lack sub-agents. */
const MAX_OPEN_READ = 100;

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

/** A memo of release 0.2 has only the start of a question, and so has that of a very long one. */
async function readSearched(client: Client, record: RunRecord): Promise<void> {
  const { run, runId } = record;
  const input = record.words === undefined ? (await startOf(client, run.id, runId))?.input : undefined;
  const { question, followUps = [] } = Object(stateIn(input) ?? input);
  const tags = Object.entries(run.tags ?? {}).map((tag) => tag.join('='));
  record.searched = fold([run.id, run.question, record.words, question, ...followUps, ...tags].join(' '));
}

/** The records that have the tags and the words. */
async function findAmong(client: Client, records: RunRecord[], { words = '', subAgents, tags }: ListOptions) {
  const tagged = records.filter(
    ({ run, isSubAgent }) => (subAgents || !isSubAgent) && (!tags || hasTags(run.tags, tags)),
  );
  const wanted = fold(words).split(/\s+/).filter(Boolean);
  if (wanted.length === 0) return tagged;
  const limit = pLimit(READ_AT_ONCE);
  const unread = tagged.filter(({ searched }) => searched === undefined);
  await Promise.all(
    unread.map((record) =>
      record.words === undefined ? limit(readSearched, client, record) : readSearched(client, record),
    ),
  );
  return tagged.filter(({ searched }) => wanted.every((word) => searched?.includes(word)));
}

async function readRow(client: Client, run: RunSummary): Promise<RunSummary> {
  // A run that is gone, or is another codec's, must not hide the others.
  const found = await readStatus(client, run.id).catch((error) =>
    error instanceof DoggedError && error.code === 'usage' ? undefined : unlessNotFound(error),
  );
  if (!found) return run;
  const { status, reason, detail, steps, tokens, usd, estimatedUsd, lastAction, survey } = found;
  return {
    ...run,
    ...{ status, reason, detail: isOpen(status) ? detail : null, steps, tokens, usd, lastAction },
    ...(estimatedUsd > 0 && { estimatedUsd }),
    ...(survey && { survey: survey.progress }),
  };
}

/** A function that gives records the figures and the state that `status` has. */
function corrector(client: Client, kept: KeptRuns | undefined) {
  const limit = pLimit(READ_AT_ONCE);
  let openRead = 0;
  async function correct(record: RunRecord): Promise<RunRecord> {
    if (!record.mayBeBehind || (isOpen(record.run.status) && ++openRead > MAX_OPEN_READ)) return record;
    const read = () => limit(readRow, client, record.run);
    return { ...record, run: await (kept?.readRow(record, read) ?? read()), mayBeBehind: false };
  }
  return (records: RunRecord[]) => Promise.all(records.map(correct));
}

/** By task queue. A worker serves a whole queue, so one run of each is asked about. */
async function findServed(client: Client, records: RunRecord[]): Promise<Map<string, boolean>> {
  const open = records.filter(({ run }) => isOpen(run.status));
  const oldest = new Map(open.map(({ taskQueue, run }) => [taskQueue, run.id]));
  const probes = [...oldest].map(async ([queue, id]) => [queue, await isQueueServed(client, queue, id)] as const);
  return new Map(await Promise.all(probes));
}

/** Runs, newest first. Reading stops once no further record could be on the page. */
export async function listPage(
  client: Client,
  given: ListOptions = {},
  queue?: string,
  kept?: KeptRuns,
): Promise<RunPage> {
  const options = parseWith(listOptionsSchema, given, 'the options');
  const { status, words, tags, waitingFirst = false, limit = Number.POSITIVE_INFINITY, cursor } = options;
  const after = cursor === undefined ? undefined : fromCursor(cursor);
  const correct = corrector(client, kept);
  const positionOf = ({ run, startedAt }: RunRecord): Position => [
    waitingFirst && (run.status === 'waiting' || run.status === 'paused'),
    startedAt,
    run.id,
  ];
  const isWanted = (record: RunRecord) =>
    (!status || status.includes(record.run.status)) && (!after || compare(positionOf(record), after) > 0);
  // Some records are sub-agents' or earlier rounds.
  const read = (query: string) => readRecords(client, query, 2 * (limit + 1));
  const readClosed = () => (kept && (status || words || tags) ? kept.readClosed() : read(CLOSED));

  const seen = new Set<string>();
  let found: RunRecord[] = [];
  for (const open of status?.every(isOpen) ? [true] : [true, false]) {
    for await (const page of open ? read(OPEN) : readClosed()) {
      const latest = page.filter(({ run, isUnreadable }) => !seen.has(run.id) && seen.add(run.id) && !isUnreadable);
      const inScope = latest.filter(({ taskQueue }) => queue === undefined || belongsTo(queue, taskQueue));
      const matches = await findAmong(client, inScope, options);
      // An order that no worker has taken can change a status.
      const records = open && status?.some(isOpen) ? await correct(matches) : matches;
      found = [...found, ...records.filter(isWanted)]
        .sort((one, other) => compare(positionOf(one), positionOf(other)))
        .slice(0, limit + 1);
      const [beyond, last] = [found[limit], page.at(-1)];
      // No run of a later page began after the last of this one was listed.
      if (beyond && last && compare(positionOf(beyond), [waitingFirst && open, last.listedAt, '']) < 0) break;
    }
  }
  const shown = found.slice(0, limit);
  const [rows, served] = await Promise.all([correct(shown), findServed(client, shown)]);
  const last = found.length > limit ? shown.at(-1) : undefined;
  return {
    runs: rows.map(({ run, taskQueue }) => (isOpen(run.status) ? { ...run, served: served.get(taskQueue) } : run)),
    next: last ? toCursor(positionOf(last)) : null,
  };
}
