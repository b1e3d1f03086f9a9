// The rows of a table as items. It is parsed once, into a scratch file, so that a large one is not held in memory.
import { createHash, randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { contentHash } from '../platform/content-hash.js';
import { cacheFolder } from '../platform/home.js';
import { ToolError } from '../schema/errors.js';
import { createPacer, fileVersion } from '../tools/files/inspect.js';
import type { Entry } from '../tools/files/root.js';
import { Problem } from '../tools/sql/protocol.js';
import { cellText, describeRows, filledCount, type Grid } from '../tools/sql/read/grid.js';
import { findHeader, type Start } from '../tools/sql/read/scan.js';
import { filledRows, openTable, tableProblem } from './table.js';

/** With `contentHash`'s 8, two of 100,000 different items would probably be taken for one. */
export const HASH_DIGITS = 20;
const MAX_ROWS = 1_000_000;

export interface TableRow {
  row: number;
  hash: string;
  bytes: number;
  offset: number;
}

export interface Rows {
  all: TableRow[];
  byHash: Map<string, TableRow>;
  /** A row's values, each under its heading. */
  textOf(row: TableRow): string;
  sheet?: string;
  version?: string;
  notices: string[];
}

/** It has no name, so that no copy of a table outlives the process. */
function openScratch(): number {
  mkdirSync(cacheFolder(process.env), { recursive: true, mode: 0o700 });
  const path = join(cacheFolder(process.env), `rows-${randomUUID()}`);
  const descriptor = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return descriptor;
}

/** A query passes over rows that fill few cells, as titles. In a sparse list they are the header and the first items. */
async function findStart(table: Grid): Promise<Start> {
  const start = await findHeader(table, {});
  let top = start.first;
  for (const row of start.above.toReversed()) if (row.number === top.number - 1 && filledCount(row) > 1) top = row;
  return top === start.first ? start : findHeader(table, { header_row: top.number });
}

async function copyRows(file: Entry, scratch: number): Promise<Rows> {
  const table = await openTable(file.absolute, file.allowSecrets);
  const { above, header, first } = await findStart(table);
  const names = table.names ?? header?.cells.map((cell) => cellText(cell).replace(/\s+/g, ' ')) ?? [];
  const all: TableRow[] = [];
  const pace = createPacer();
  let offset = 0;
  for await (const { number, texts } of filledRows(table)) {
    if (number < first.number || number === header?.number) continue;
    if (all.length === MAX_ROWS) throw new Problem(`it has over ${MAX_ROWS.toLocaleString('en-US')} rows`);
    const fields = texts.flatMap((text, at) => (text ? `## ${names[at] || `Column ${at + 1}`}\n${text}` : []));
    const text = Buffer.from(fields.join('\n\n'));
    const hash = createHash('sha256')
      .update(text)
      .digest()
      .toString('hex', 0, HASH_DIGITS / 2);
    all.push({ row: number, hash, bytes: text.length, offset });
    for (let done = 0; done < text.length; ) done += writeSync(scratch, text, done);
    offset += text.length;
    await pace();
  }
  if (all.length === 0) throw new Problem('it has a header and no rows');
  const notes = [
    ...table.notes,
    ...(above.length > 0 ? [`left out, above the table: ${describeRows(above, 'row')}`] : []),
    ...(header ? [`the header is taken to be ${describeRows([header], 'row')}`] : []),
  ];
  return {
    all,
    byHash: new Map(all.map((row) => [row.hash, row])),
    textOf({ offset, bytes }) {
      const text = Buffer.alloc(bytes);
      readSync(scratch, text, 0, bytes, offset);
      return text.toString();
    },
    sheet: table.sheet,
    version: await contentHash(file.absolute),
    notices: notes.map((note) => `In ${file.path}, ${note}.`),
  };
}

const opened = new LRUCache<string, { rows: Rows; scratch: number }, Entry>({
  max: 16,
  ttl: 600_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  ignoreFetchAbort: true,
  // Whoever has just been given it reads it in this turn of the event loop.
  dispose: ({ scratch }) => void setImmediate(() => closeSync(scratch)),
  async fetchMethod(_key, _stale, { context: file }) {
    const scratch = openScratch();
    try {
      return { scratch, rows: await copyRows(file, scratch) };
    } catch (error) {
      closeSync(scratch);
      throw new ToolError(`The rows of "${file.path}" cannot be read: ${tableProblem(error)}.`);
    }
  },
});

export async function openRows(file: Entry): Promise<Rows> {
  const key = JSON.stringify([file.absolute, file.path, file.allowSecrets, fileVersion(file.stats)]);
  return (await opened.forceFetch(key, { context: file })).rows;
}
