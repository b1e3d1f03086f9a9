import { constants } from 'node:fs';
import { access, lstat, readlink, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

/** Such as /dev/stdout, which stands for a file that is already open, even if that is a regular one. */
const OPEN_STREAM = /^\/(dev\/(std(out|err)|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;

/** Leaves the old file or the whole new one, with the old one's mode and links to it. A pipe or device is written to. */
export async function replaceFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const old = await stat(path).catch((error) => (error.code === 'ENOENT' ? undefined : Promise.reject(error)));
  if (OPEN_STREAM.test(resolve(path)) || (old && !old.isFile())) return writeFile(path, content, { flag: 'a' });
  // A rename would replace a read-only file, and a link whose target is yet to be made.
  if (old) await access(path, constants.W_OK);
  else if (await lstat(path).catch(() => undefined)) {
    return replaceFile(resolve(await realpath(dirname(path)), await readlink(path)), content, mode);
  }
  // The library writes once and takes no notice of a short write, which is how a disk fills up.
  await writeFileAtomic(path, '', { mode, tmpfileCreated: (temporary) => writeFile(temporary, content) });
}
