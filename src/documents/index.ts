// The one way from a document's bytes to its text. Every parser is loaded in a thread, on first use.
import type { Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { untilAborted } from '../platform/abort.js';
import { keepingAlive } from '../platform/children.js';
import { ToolError } from '../schema/errors.js';
import { type Converted, type ConvertedFile, converterVersion, lookUp, store } from './cache.js';
import type { Input, Job, Problem, Sheet } from './job.js';
import { runInThread } from './threads.js';

export { type Converted, type ConvertedFile, converterVersion } from './cache.js';
export {
  type DocumentFormat,
  documentFormat,
  type Format,
  isContainer,
  isWorkbook,
  SNIFF_BYTES,
} from './detect.js';
export { regionsBetween } from './dividers.js';
export { figuresIn, hasLastingGap } from './figures.js';
export type { Cell, Picture, Rendered, Sheet, View } from './job.js';
export { isIllegible } from './ocr/languages.js';
export { renderPage } from './pictures/index.js';

const AT_ONCE = 2;
/** A job that has run this long lets one more start, so that two long scans do not hold up every other document. */
const LONG_MS = 5_000;

function createQueue(): <Result>(job: () => Promise<Result>) => Promise<Result> {
  const all = pLimit(AT_ONCE + 1);
  const short = pLimit(AT_ONCE);
  return (job) =>
    all(async () => {
      const { running } = await short(async () => {
        const running = job();
        await Promise.race([running, sleep(LONG_MS, undefined, { ref: false })]);
        return { running };
      });
      return running;
    });
}

// Two queues, so that a fetch does not wait for a folder to be indexed.
const fileQueue = createQueue();
const otherQueue = createQueue();

/** Conversions of files that are queued or running, with the signals of those who asked for each. */
const underWay = new Map<string, { callers: AbortSignal[]; result: Promise<ConvertedFile | Problem> }>();

function orThrow<Result extends object>(result: Result | Problem): Result {
  if ('problem' in result) throw new ToolError(result.problem);
  return result;
}

async function runOnce<Result extends object>(job: Job, signal: AbortSignal): Promise<Result> {
  signal.throwIfAborted();
  const result = otherQueue(() => runInThread<Result>(job, signal));
  return orThrow(await keepingAlive(untilAborted(signal, result)));
}

async function convertAndStore(path: string, stats: Stats): Promise<ConvertedFile | Problem> {
  // Another process may have converted it while it was queued.
  const cached = await lookUp(path, stats);
  if (cached) return cached;
  const result = await runInThread<Converted>({ want: 'text', source: { path } });
  return store(path, stats, result).catch((error: Error) => ({
    problem: `its text could not be written to the cache (${error.message}). Set XDG_CACHE_HOME to a writable folder`,
  }));
}

function joinConversion(path: string, stats: Stats, signal: AbortSignal): Promise<ConvertedFile | Problem> {
  const key = `${path}\0${stats.ctimeMs}\0${converterVersion()}`;
  const existing = underWay.get(key);
  existing?.callers.push(signal);
  if (existing) return existing.result;
  const callers = [signal];
  const result = fileQueue(async () => {
    try {
      const isWanted = callers.some(({ aborted }) => !aborted);
      return isWanted ? await convertAndStore(path, stats) : { problem: 'the conversion was cancelled' };
    } finally {
      underWay.delete(key);
    }
  });
  underWay.set(key, { callers, result });
  return result;
}

/** What `convertFile` would give without converting anything, or undefined if it has work to do. */
export async function cachedConversion(absolutePath: string): Promise<ConvertedFile | Problem | undefined> {
  const stats = await stat(absolutePath).catch(() => undefined);
  return stats && lookUp(absolutePath, stats);
}

/**
 * A document's text, as a file in the cache. Throws `ToolError` with the reason, which does not name the file, or the
 * file system's error. An abort rejects at once, but a conversion that has begun goes on, so that a scan that takes
 * longer than one call is there for a later one.
 */
export async function convertFile(absolutePath: string, signal: AbortSignal): Promise<ConvertedFile> {
  signal.throwIfAborted();
  const stats = await stat(absolutePath);
  const cached = await lookUp(absolutePath, stats);
  return orThrow(cached ?? (await keepingAlive(untilAborted(signal, joinConversion(absolutePath, stats, signal)))));
}

/** The text that `convertFile` gives for the same bytes. Nothing is cached, and an abort stops the work. */
export function convertBytes(input: Input, signal: AbortSignal): Promise<Converted> {
  return runOnce({ want: 'text', source: input }, signal);
}

/** The sheets of an xlsx, xls or ods file, with the values that their cells store. */
export async function readWorkbook(absolutePath: string, signal: AbortSignal): Promise<Sheet[]> {
  return (await runOnce<{ sheets: Sheet[] }>({ want: 'sheets', source: { path: absolutePath } }, signal)).sheets;
}
