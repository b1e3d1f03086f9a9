import { buffer } from 'node:stream/consumers';
import { ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';
import { decode } from '../files/content.js';
import { maskedLines } from '../secrets/mask.js';
import { type Change, shortId, type Version } from './commits.js';
import { type Repository, records } from './repository.js';

export const MAX_VERSION_MB = 100;
const START_BYTES = 8192;
export const SUBMODULE = '160000';
export const FOLDER = '040000';
export const LINK = '120000';

export async function readStart(repository: Repository, { mode, blob }: Version): Promise<Buffer> {
  let start = Buffer.alloc(0);
  if (mode === SUBMODULE) return start;
  for await (const chunk of repository.stream(['cat-file', 'blob', blob])) {
    start = Buffer.concat([start, chunk]);
    if (start.length >= START_BYTES) break;
  }
  return start.subarray(0, START_BYTES);
}

export async function isTooLarge(repository: Repository, { blob }: Version): Promise<boolean> {
  return Number(await repository.text(['cat-file', '-s', blob])) > MAX_VERSION_MB * 1e6;
}

export function readBytes(repository: Repository, { blob }: Version): Promise<Buffer> {
  return buffer(repository.stream(['cat-file', 'blob', blob]));
}

/** The lines of a version that hold secrets, masked, by number. git shows only some lines, so all are read for this. */
export async function secretLines(repository: Repository, version: Version | undefined): Promise<Map<number, string>> {
  if (!version || repository.root.allowSecrets) return new Map();
  return maskedLines((await readBytes(repository, version)).toString());
}

export function sides({ before, after }: Change): Version[] {
  return [before, after].filter((version) => version !== undefined);
}

/** A difference tells of both sides, so one secret side withholds it. */
export async function isWithheld(repository: Repository, versions: Version[]): Promise<boolean> {
  const { root } = repository;
  if (versions.some(({ path }) => root.withholds(path))) return true;
  for (const version of versions) {
    if (root.withholds(version.path, decode(await readStart(repository, version)))) return true;
  }
  return false;
}

function secretRefusal(path: string): ToolError {
  return new ToolError(`"${oneLine(path, 200)}" may hold secrets, so no tool reads it. Go on without it.`);
}

/** A path that the model wrote, as a path from the root. The file need not exist any more. */
export async function resolvePath({ root, signal }: Repository, requested: string): Promise<string> {
  if (requested.includes('\0')) throw new ToolError('That is not a valid path.');
  const path = (await root.findIfAllowed(requested, signal))?.path ?? root.inside(requested.replaceAll('\\', '/'));
  if (root.withholds(path)) throw secretRefusal(path);
  return path;
}

/** What a commit has at a path, or with a final slash, in a folder. */
export async function listTree(repository: Repository, id: string, path: string): Promise<Version[]> {
  const entries: Version[] = [];
  for await (const entry of records(repository.stream(['ls-tree', '-z', id, '--', path]), '\0')) {
    const [, mode = '', blob = '', name = ''] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    entries.push({ path: name, mode, blob });
  }
  return entries;
}

/** A file or folder of a commit that may be read, or a `ToolError` that says why not. */
export async function findVersion(repository: Repository, id: string, path: string): Promise<Version> {
  if (path === '.') return { path, mode: FOLDER, blob: '' };
  const [version] = await listTree(repository, id, path);
  const refusal = (reason: string) => new ToolError(`"${oneLine(path, 200)}" ${reason}.`);
  if (!version)
    throw refusal(
      `is not in commit ${shortId(id)}. git_log with this path shows when it existed; for a file that a commit deleted, put ^ after the id`,
    );
  if (version.mode === FOLDER) return version;
  if (version.mode === SUBMODULE) throw refusal('is a submodule, whose history is another repository');
  if (await isWithheld(repository, [version])) throw secretRefusal(path);
  if (await isTooLarge(repository, version)) throw refusal(`is over ${MAX_VERSION_MB} MB, which is too large to read`);
  return version;
}

/** Whether git's own idea of lines fits it. */
export function isPlainText(bytes: Buffer): boolean {
  return !bytes.subarray(0, START_BYTES).includes(0) && bytes.toString('latin1', 0, 5) !== '%PDF-';
}
