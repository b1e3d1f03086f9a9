import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, type Stats } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cacheFolder } from '../platform/home.js';
import type { Region } from '../schema/tool-output.js';
import { findGap } from './dividers.js';
import type { Problem } from './job.js';
import { ocrLanguages } from './ocr/languages.js';
import { THREAD } from './threads.js';

export interface Converted {
  text: string;
  regions: Region[];
}

export interface ConvertedFile {
  /** A UTF-8 text file in the cache, in NFC, with line feeds. */
  path: string;
  regions: Region[];
  /** Present if some of the document is missing from its text. */
  gap?: string;
}

/** What `KEY.json` holds. It is written after `KEY.txt`, and names the very file that it was written for. */
type Entry = { source: string } & (
  | { text: string; regions: Region[]; gap?: string }
  | { problem: string; expires?: number }
);

const HOUR_MS = 3_600_000;
const UNUSED_MS = 30 * 24 * HOUR_MS;
const MAX_BYTES = 4e9;

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const sourceIdentity = ({ size, mtimeMs, ctimeMs, ino }: Stats) => `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
const textIdentity = ({ size, mtimeMs }: Stats) => `${size} ${mtimeMs}`;
const folder = () => join(cacheFolder(process.env), 'documents');

let version: string | undefined;

/** Changes when the converter's code, the list of its libraries or the languages of OCR do. */
export const converterVersion = () => `${codeVersion()} ${ocrLanguages()}`;

function codeVersion(): string {
  if (version) return version;
  const code = dirname(fileURLToPath(THREAD));
  const names = readdirSync(code, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.js'));
  const sources = [...names.sort(), '../../package.json'].map((name) => readFileSync(join(code, name), 'utf8'));
  version = sha256(sources.join('\0')).slice(0, 16);
  return version;
}

function entryPaths(source: string): { text: string; entry: string } {
  const base = join(folder(), sha256(`${converterVersion()}\0${source}`).slice(0, 32));
  return { text: `${base}.txt`, entry: `${base}.json` };
}

/** What is cached for a file as it is now. An entry that is missing, stale or damaged is the same as none. */
export async function lookUp(source: string, stats: Stats): Promise<ConvertedFile | Problem | undefined> {
  const paths = entryPaths(source);
  try {
    const [json, { mtimeMs: lastUsed }] = await Promise.all([readFile(paths.entry, 'utf8'), stat(paths.entry)]);
    const { checksum, entry }: { checksum: string; entry: Entry } = JSON.parse(json);
    if (checksum !== sha256(JSON.stringify(entry)) || entry.source !== sourceIdentity(stats)) return undefined;
    if (Date.now() - lastUsed > HOUR_MS) await utimes(paths.entry, new Date(), new Date());
    if ('problem' in entry) return Date.now() > (entry.expires ?? Infinity) ? undefined : { problem: entry.problem };
    const intact = entry.text === textIdentity(await stat(paths.text));
    return intact ? { path: paths.text, regions: entry.regions, gap: entry.gap } : undefined;
  } catch {
    return undefined;
  }
}

/** Readers see the whole file or none of it. */
async function writeAtomically(path: string, content: string): Promise<Stats> {
  const temporary = `${path}.${randomUUID()}`;
  try {
    await writeFile(temporary, content, { mode: 0o600 });
    const stats = await stat(temporary);
    await rename(temporary, path);
    return stats;
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
}

let nextPrune = 0;

export async function store(
  source: string,
  stats: Stats,
  result: Converted | Problem,
): Promise<ConvertedFile | Problem> {
  const paths = entryPaths(source);
  const record = (entry: Entry) =>
    writeAtomically(paths.entry, JSON.stringify({ checksum: sha256(JSON.stringify(entry)), entry }));
  await mkdir(folder(), { recursive: true, mode: 0o700 });
  if (Date.now() > nextPrune) {
    nextPrune = Date.now() + HOUR_MS;
    await prune();
  }
  if ('problem' in result) {
    const expires = result.transient && Date.now() + HOUR_MS;
    await record({ source: sourceIdentity(stats), problem: result.problem, expires });
    await rm(paths.text, { force: true });
    return result;
  }
  const written = await writeAtomically(paths.text, result.text && `${result.text}\n`);
  const about = { regions: result.regions, gap: findGap(result.text) };
  await record({ source: sourceIdentity(stats), text: textIdentity(written), ...about });
  return { path: paths.text, ...about };
}

/** Removes entries that are long unused or beyond the size limit, and what killed processes left. */
export async function prune(maxBytes = MAX_BYTES): Promise<void> {
  const files = new Map<string, Stats>();
  for (const name of await readdir(folder())) {
    // Another process may be pruning too.
    const stats = await stat(join(folder(), name)).catch(() => undefined);
    if (stats) files.set(name, stats);
  }
  const byAge = Array.from(files, ([name, { size }]) => {
    const entry = files.get(name.replace(/\.txt$/, '.json'));
    const isLeftover = !entry || !/\.(txt|json)$/.test(name);
    return { name, size, isLeftover, age: Date.now() - ((entry ?? files.get(name))?.mtimeMs ?? 0) };
  }).sort((a, b) => a.age - b.age);

  let total = 0;
  for (const { name, size, isLeftover, age } of byAge) {
    total += size;
    // Use is recorded by the hour, so a search may be reading anything newer than this.
    const inUse = age < 2 * HOUR_MS;
    if (inUse || !(isLeftover || age > UNUSED_MS || total > maxBytes)) continue;
    await rm(join(folder(), name), { force: true, recursive: true });
  }
}
