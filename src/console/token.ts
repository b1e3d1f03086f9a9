import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readSetting } from '../platform/environment.js';
import { doggedHome } from '../platform/home.js';
import { DoggedError } from '../schema/errors.js';

const FITS_A_HEADER = /^[!-~]{1,1000}$/;

/** A link appears whole or not at all, so two servers that start at once agree. */
async function create(file: string): Promise<void> {
  const partial = `${file}.${randomBytes(6).toString('hex')}`;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(partial, randomBytes(24).toString('base64url'), { mode: 0o600 });
  await link(partial, file)
    .catch((error) => (error.code === 'EEXIST' ? undefined : Promise.reject(error)))
    .finally(() => rm(partial));
}

/** DOGGED_TOKEN, or else a random token that is kept in `file`, so that an open console outlasts a restart. */
export async function loadToken(env = process.env): Promise<{ token: string; file?: string }> {
  const given = readSetting(env, 'DOGGED_TOKEN');
  if (given !== undefined) {
    if (FITS_A_HEADER.test(given)) return { token: given };
    throw new DoggedError('usage', 'DOGGED_TOKEN must be at most 1,000 characters of plain ASCII, with no spaces.');
  }
  // The file tools refuse a name like this, should the home lie in a root.
  const file = join(doggedHome(env), 'console-token.key');
  try {
    if (!existsSync(file)) await create(file);
    const token = (await readFile(file, 'utf8')).trim();
    if (FITS_A_HEADER.test(token)) return { token, file };
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new DoggedError('usage', `Cannot keep a token in ${file} (${code}). Set DOGGED_TOKEN.`, { cause });
  }
  throw new DoggedError('usage', `${file} holds no token. Delete it to get a new one.`);
}
