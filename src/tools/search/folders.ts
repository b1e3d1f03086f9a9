import { createHash } from 'node:crypto';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { converterVersion } from '../../documents/index.js';
import { cacheFolder } from '../../platform/home.js';
import type { Embeddings } from './meaning/settings.js';

/** Raise it with any change to what the index holds for a file: its tables, passages or words, or the secrets rule. */
const FORMAT = 3;
const UNUSED_MS = 30 * 24 * 3_600_000;

function folderFor(...parts: (string | number)[]): string {
  const key = createHash('sha256').update(parts.join('\0')).digest('hex');
  return join(cacheFolder(process.env), 'search', key.slice(0, 32));
}

/** Workers of different versions can serve one root, so each version has an index of its own. */
export const indexFolder = (root: string) => folderFor(FORMAT, converterVersion(), root);

/** Vectors can take hours, so they outlive an index: they are found again by their text. */
export const vectorsFolder = (root: string, { source, model = '' }: Embeddings) => folderFor(source, model, root);

export async function removeUnusedIndexes(inUse: string[]): Promise<void> {
  const parent = dirname(folderFor());
  try {
    for (const folder of inUse) await utimes(folder, new Date(), new Date());
    for (const name of await readdir(parent)) {
      const folder = join(parent, name);
      if (Date.now() - (await stat(folder)).mtimeMs > UNUSED_MS) await rm(folder, { recursive: true, force: true });
    }
  } catch {
    // Another process is removing them too.
  }
}
