import { createHash } from 'node:crypto';
import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { converterVersion } from '../../documents/index.js';
import { cacheFolder } from '../../platform/home.js';

/** Raise it with any change to what the index holds for a file: its tables, passages or words, or the secrets rule. */
const FORMAT = 2;
const UNUSED_MS = 30 * 24 * 3_600_000;

/** Workers of different versions can serve one root, so each version has an index of its own. */
export function indexFolder(root: string): string {
  const key = createHash('sha256').update(`${FORMAT}\0${converterVersion()}\0${root}`).digest('hex');
  return join(cacheFolder(process.env), 'search', key.slice(0, 32));
}

export async function removeUnusedIndexes(inUse: string): Promise<void> {
  try {
    await utimes(inUse, new Date(), new Date());
    for (const name of await readdir(dirname(inUse))) {
      const folder = join(dirname(inUse), name);
      if (Date.now() - (await stat(folder)).mtimeMs > UNUSED_MS) await rm(folder, { recursive: true, force: true });
    }
  } catch {
    // Another process is removing them too.
  }
}
