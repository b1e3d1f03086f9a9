import { readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { oneLine, plural } from '../../../core/text.js';
import type { Root } from './root.js';
import { hasSecretName } from './secrets.js';
import { nameSome } from './skipped.js';
import { listFiles } from './walk.js';

const MAX_FILES = 20_000;
const DEADLINE_MS = 2_000;
const MAX_NAMES = 12;

const shortName = (name: string) => oneLine(name, 60);

/** As in `pdf (22)`, the commonest first. */
function tally(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts]
    .sort(([, a], [, b]) => b - a)
    .map(([name, count]) => `${shortName(name)} (${count.toLocaleString('en-US')})`);
}

async function firstFiles(root: Root, signal: AbortSignal): Promise<{ files: string[]; isAll: boolean }> {
  const files: string[] = [];
  const deadline = AbortSignal.timeout(DEADLINE_MS);
  try {
    for await (const paths of listFiles(root, await root.find('.', signal), AbortSignal.any([signal, deadline]))) {
      files.push(...paths.filter((path) => !hasSecretName(join(root.absolute, path))));
      if (files.length > MAX_FILES) return { files: files.slice(0, MAX_FILES), isAll: false };
    }
    return { files, isAll: true };
  } catch {
    // A run can do without an overview, and the tools will name the cause.
    signal.throwIfAborted();
    return { files, isAll: false };
  }
}

/** A walk that was stopped has not reached the later folders, so they are named without counts. */
async function topFolders(root: Root): Promise<string[]> {
  const entries = await readdir(root.absolute, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => entry.isDirectory() && entry.name[0] !== '.')
    .map(({ name }) => `${shortName(name)}/`);
}

/** A few lines for the system prompt on what is under the root. Ignored files are left out, and no secret is named. */
export async function describeRoot(root: Root, signal: AbortSignal): Promise<string> {
  const { files, isAll } = await firstFiles(root, signal);
  if (files.length === 0) return isAll ? 'The root holds no files to search.' : 'The root could not be listed.';
  const types = tally(files.map((path) => posix.extname(path).toLowerCase() || 'no extension'));
  const folders = isAll ? tally(files.flatMap((path) => /^[^/]*\//.exec(path) ?? [])) : await topFolders(root);

  const isReadme = (path: string) => Number(/^readme/i.test(path));
  const top = files.filter((path) => !/^\.|\//.test(path)).sort((a, b) => isReadme(b) - isReadme(a));
  // A key under an ordinary name shows only in its content.
  const readable = await Promise.all(top.slice(0, MAX_NAMES).map((path) => root.findIfAllowed(path, signal)));
  const names = top.filter((_path, index) => index >= MAX_NAMES || readable[index]).map(shortName);
  const shown = readable.filter(Boolean).length;

  const count = plural(files.length, 'file');
  return [
    `The root holds ${isAll ? count : `more than ${count}. Among the first`}: ${nameSome(types, MAX_NAMES)}.`,
    folders.length > 0 && `Folders: ${nameSome(folders, MAX_NAMES)}.`,
    shown > 0 && `At the top: ${nameSome(names, shown)}.`,
  ]
    .filter(Boolean)
    .join('\n');
}
