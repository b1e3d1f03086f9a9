import { realpathSync, type Stats, statSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { DoggedError, ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import { maskSecrets } from '../secrets/mask.js';
import { type FileKind, fileKind, firstBytes } from './content.js';
import { hasSecretName, isPrivateKey, isSecretFile } from './secrets.js';

/** A name as a model would type it: plain spaces, quotes and hyphens, and one spelling of each accented letter. */
function asTyped(name: string): string {
  return name
    .replace(/[‘’‚‛ʼ′´`]/g, "'")
    .replace(/[“”„‟″«»]/g, '"')
    .normalize('NFKC')
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/\s+/g, ' ');
}

/** The names that `requested` can mean. */
function lookAlikes(requested: string, names: string[]): string[] {
  if (names.includes(requested)) return [requested];
  const typed = asTyped(requested);
  const alike = names.filter((name) => asTyped(name) === typed);
  const equivalent = alike.filter((name) => name.normalize() === requested.normalize());
  return equivalent.length > 0 ? equivalent : alike;
}

export interface Entry {
  /** From the root, with forward slashes and links resolved. The root itself is `.`. */
  path: string;
  /** Never shown to the model. */
  absolute: string;
  kind: FileKind | 'folder';
  stats: Stats;
  /** Its text is shown as it is, with no secret masked. */
  allowSecrets?: boolean;
}

const NOT_FOUND = 'does not exist. Find the right path with list_dir or grep';
const REASONS: Record<string, string> = {
  ENOENT: NOT_FOUND,
  ENOTDIR: NOT_FOUND,
  EACCES: 'cannot be read: permission denied',
  EPERM: 'cannot be read: permission denied',
  ELOOP: 'is a link that leads back to itself',
  ENAMETOOLONG: 'is too long for a path',
  ERR_INVALID_ARG_VALUE: 'is not a valid path',
};

function refusal(path: string, reason: string): ToolError {
  return new ToolError(`"${oneLine(path, 200)}" ${reason}.`);
}

/** Runs file operations, and words their failures without the absolute path that Node's messages hold. */
export async function explainingFaults<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (typeof code !== 'string' || code === 'ABORT_ERR') throw error;
    throw refusal(path, REASONS[code] ?? `cannot be read (${code})`);
  }
}

/** Why a file that a walk found could not be read. Any other kind of error is thrown again. */
export function reasonFor(error: unknown, path: string): string {
  if (error instanceof ToolError) return error.message;
  const { code } = error as NodeJS.ErrnoException;
  if (typeof code !== 'string' || code === 'ABORT_ERR') throw error;
  if (code === 'ENOENT') return path.includes('\ufffd') ? 'its name is not UTF-8' : 'it has just been removed';
  return REASONS[code] ?? `cannot be read (${code})`;
}

export function pathWithin(folder: string, absolute: string): string | undefined {
  const path = relative(folder, absolute);
  if (path === '..' || path.startsWith(`..${sep}`) || isAbsolute(path)) return undefined;
  return path.replaceAll(sep, '/') || '.';
}

/** The only way from a path that the model wrote to a file. It keeps to one folder and withholds secrets. */
export class Root {
  readonly absolute: string;
  readonly #asGiven: string;
  readonly allowSecrets: boolean;

  constructor(folder: string, allowSecrets: boolean) {
    this.#asGiven = resolve(folder);
    this.allowSecrets = allowSecrets;
    let isFolder: boolean;
    try {
      this.absolute = realpathSync.native(this.#asGiven);
      isFolder = statSync(this.absolute).isDirectory();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      throw new DoggedError(
        'usage',
        `The root "${folder}" is not a folder: it ${code === 'ENOENT' ? 'does not exist' : `cannot be opened (${code})`}.`,
      );
    }
    if (!isFolder) throw new DoggedError('usage', `The root "${folder}" is not a folder.`);
  }

  /** Finds a regular file or a folder, or throws a `ToolError` that says why it cannot be had. */
  async find(requested: string, signal: AbortSignal): Promise<Entry> {
    signal.throwIfAborted();
    const named = this.inside(requested);
    return explainingFaults(named, async () => {
      const absolute = await this.#onDisk(named);
      const path = pathWithin(this.absolute, absolute);
      if (path === undefined) throw refusal(named, 'leads outside the root through a link, so it cannot be read');
      const stats = await stat(absolute);
      if (stats.isDirectory()) return { path, absolute, stats, kind: 'folder' };
      if (!stats.isFile()) throw refusal(named, 'is a pipe, socket or device, not a file');
      const start = await firstBytes(absolute, signal);
      const secret = hasSecretName(join(this.absolute, named)) || isSecretFile(absolute, start);
      if (secret && !this.allowSecrets) throw refusal(named, 'may hold secrets, so no tool reads it. Go on without it');
      return { path, absolute, stats, kind: fileKind(absolute, start), allowSecrets: this.allowSecrets };
    });
  }

  /** As `find`, but gives nothing for what is refused. */
  async findIfAllowed(requested: string, signal: AbortSignal): Promise<Entry | undefined> {
    try {
      return await this.find(requested, signal);
    } catch (error) {
      if (error instanceof ToolError) return undefined;
      throw error;
    }
  }

  async findFile(requested: string, signal: AbortSignal): Promise<Entry> {
    const entry = await this.find(requested, signal);
    if (entry.kind === 'folder') throw refusal(entry.path, 'is a folder. Call list_dir to see its files');
    return entry;
  }

  /** The secrets rule for a text that is not on disk, such as a file's old version. */
  withholds(path: string, startOfText = ''): boolean {
    return !this.allowSecrets && (hasSecretName(join(this.absolute, path)) || isPrivateKey(startOfText));
  }

  /** A whole text that is not on disk, as it may be shown. */
  async mask(text: string): Promise<string> {
    return this.allowSecrets ? text : maskSecrets(text);
  }

  /** The path from the root. Decided without touching the disk, so that a refusal does not tell what exists outside. */
  inside(requested: string): string {
    const absolute = resolve(this.absolute, requested);
    const path = pathWithin(this.absolute, absolute) ?? pathWithin(this.#asGiven, absolute);
    if (path === undefined)
      throw new ToolError('That path is outside the root. Give one relative to it, without "..".');
    return path;
  }

  /** A model may write Windows separators, and cannot tell some characters in a name from plainer ones. */
  async #onDisk(path: string): Promise<string> {
    try {
      return await realpath(join(this.absolute, path));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
      let found = this.absolute;
      for (const name of this.inside(path.replaceAll('\\', '/')).split('/')) {
        if (pathWithin(this.absolute, found) === undefined) break;
        const [match, ...others] = lookAlikes(name, await readdir(found));
        if (match === undefined) throw error;
        if (others.length > 0) throw refusal(path, `can mean ${[match, ...others].map((n) => `"${n}"`).join(' or ')}`);
        found = await realpath(join(found, match));
      }
      return found;
    }
  }
}
