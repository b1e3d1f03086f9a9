import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';

const HEX_DIGITS = 8;
/** A larger file is known by its size and time, so that the first page of a huge log comes at once. */
const MAX_HASHED_BYTES = 64 * 2 ** 20;
const MAX_REMEMBERED = 10_000;

const remembered = new Map<string, string>();

/** The start of a file's SHA-256: enough to tell that it has changed. Undefined if it is no file that can be read. */
export async function contentHash(absolutePath: string): Promise<string | undefined> {
  const file = await open(absolutePath, constants.O_RDONLY | constants.O_NONBLOCK).catch(() => undefined);
  if (!file) return undefined;
  try {
    const stats = await file.stat();
    if (!stats.isFile()) return undefined;
    const key = `${absolutePath} ${stats.ino} ${stats.size} ${stats.ctimeMs}`;
    const known = remembered.get(key);
    if (known) return known;
    const hash = createHash('sha256');
    if (stats.size > MAX_HASHED_BYTES) hash.update(`${stats.size} ${stats.mtimeMs}`);
    else for await (const bytes of file.createReadStream({ autoClose: false })) hash.update(bytes);
    const digest = hash.digest('hex').slice(0, HEX_DIGITS);
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    remembered.set(key, digest);
    return digest;
  } finally {
    await file.close();
  }
}
