// The entry point of a conversion thread. It takes one job at a time.
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { parentPort } from 'node:worker_threads';
import { plural } from '../workflows/rules/text.js';
import type { Converted } from './cache.js';
import { documentFormat, formatByName } from './detect.js';
import { normalizeText, takePlaces } from './dividers.js';
import { toPicture, toSheets, toText } from './formats.js';
import {
  type Input,
  type Job,
  MAX_FILE_MB,
  MAX_TEXT_CHARS,
  type Problem,
  type Rendered,
  type Sheet,
  Unreadable,
} from './job.js';
import { withOcrLanguages } from './ocr/languages.js';

/** A file that was swapped for a pipe or a link after it was checked can neither hang a read nor lead elsewhere. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;

async function readInput(path: string): Promise<Input> {
  const file = await open(path, READ_FLAGS);
  try {
    if ((await file.stat()).size > MAX_FILE_MB * 1e6) {
      throw new Unreadable(`the file is larger than the limit of ${MAX_FILE_MB} MB`);
    }
    const bytes = new Uint8Array(await file.readFile());
    const name = basename(path);
    return { bytes, name, format: documentFormat(name, bytes) ?? formatByName(name) ?? 'text' };
  } finally {
    await file.close();
  }
}

async function run({ want, source, view = {} }: Job): Promise<Converted | Rendered | { sheets: Sheet[] }> {
  const input = 'path' in source ? await readInput(source.path) : source;
  if (want === 'sheets') return { sheets: await toSheets(input) };
  if (want === 'picture') return toPicture(input, view);
  const raw = await toText(input);
  if (raw.length > MAX_TEXT_CHARS) throw new Unreadable(`the text is over ${plural(MAX_TEXT_CHARS, 'character')}`);
  // In plain text, a line that starts with # may be a comment.
  return takePlaces(normalizeText(raw).trimEnd(), !['text', 'xml', 'gzip'].includes(input.format));
}

function explain(error: Error): Problem {
  if (error instanceof Unreadable) return { problem: error.message };
  return { problem: `the document could not be converted: ${error.message}`, transient: true };
}

// Parsers log their warnings to standard output, which belongs to the report.
for (const level of ['log', 'info', 'warn', 'error'] as const) console[level] = () => {};

parentPort?.on('message', async (job: Job & { languages: string[] }) =>
  parentPort?.postMessage(await withOcrLanguages(job.languages, () => run(job)).catch(explain)),
);
