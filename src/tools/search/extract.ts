// Makes a file into what the index stores.

import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { convertFile } from '../../documents/index.js';
import { decode } from '../files/content.js';
import { fileVersion, withFile } from '../files/inspect.js';
import { reasonFor } from '../files/root.js';
import { failedConversion } from '../files/skipped.js';
import { maskSecrets } from '../secrets/mask.js';
import type { FileRecord } from './store.js';

const MAX_TEXT_MB = 50;
const TOO_LONG = `over ${MAX_TEXT_MB} MB of text, which only grep searches`;
const NEVER = new AbortController().signal;
/** Matches no file, so the next scan tries again. The converter keeps its own record of failures. */
const TRY_AGAIN = '';

export interface Document {
  path: string;
  version: string;
  size: number;
  kind: 'document' | 'picture';
}

/** Reads a plain file. A document is only recognised, since converting it takes far longer. */
export function extractFile(root: string, path: string): Promise<FileRecord | Document> {
  return withFile<FileRecord | Document>(`${root}/${path}`, async ({ descriptor, stats, kind, isSecret, isUtf16 }) => {
    const file = { path, version: fileVersion(stats) };
    // Whatever this worker allows, others share the index.
    if (isSecret) return { ...file, skip: { path, kind: 'secret' } };
    if (kind === 'binary') return { ...file, skip: { path, kind } };
    if (kind !== 'text') return { ...file, size: stats.size, kind };
    if (stats.size > MAX_TEXT_MB * 1e6) return { ...file, skip: { path, kind: 'failed', reason: TOO_LONG } };
    const bytes = readFileSync(descriptor);
    const text = await maskSecrets(decode(bytes).replace(/\r\n?/g, '\n'));
    return isUtf16 || isUtf8(bytes) ? { ...file, text } : { ...file, text, skip: { path, kind: 'not-utf8' } };
  }).catch((error) => ({ path, version: TRY_AGAIN, skip: { path, kind: 'failed', reason: reasonFor(error, path) } }));
}

export async function extractDocument(root: string, { path, version, kind }: Document): Promise<FileRecord> {
  try {
    const bytes = await readFile((await convertFile(`${root}/${path}`, NEVER)).path);
    if (bytes.length > MAX_TEXT_MB * 1e6) return { path, version, skip: { path, kind: 'failed', reason: TOO_LONG } };
    return { path, version, text: await maskSecrets(bytes.toString()) };
  } catch (error) {
    const skip = failedConversion(path, kind, reasonFor(error, path));
    return { path, version: skip.kind === 'failed' ? TRY_AGAIN : version, skip };
  }
}
