import { type Dirent, existsSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { type Ended, runProgram } from '../../platform/children.js';
import { cacheFolder } from '../../platform/home.js';
import { ToolError } from '../../schema/errors.js';
import { type Entry, pathWithin, type Root, reasonFor } from './root.js';
import type { Skip } from './skipped.js';

const FLAGS = [
  '--files',
  '--no-config',
  '--no-ignore-global',
  '--no-messages',
  '--hidden',
  '--glob=!.git',
  '--sort=path',
  '--path-separator=/',
  '--null',
];

/** Paths are from the root. */
export interface Tree {
  /** The regular files that no ignore file lists, in order of path. Secret ones are included. */
  files: string[];
  folders: string[];
  /** What else is there: ignored files and folders, links that lead elsewhere, and folders that cannot be read. */
  skipped: Skip[];
}

export function isBelow(folder: string, path: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}

export function isInCheckout(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (dirname(folder) !== folder && isInCheckout(dirname(folder)));
}

/** In a checkout, git's rules hold. Elsewhere the root stands for the checkout, so no .gitignore above it counts. */
function ignoreFlags(root: Root, folder: Entry): string[] {
  if (isInCheckout(folder.absolute)) return [];
  const names = folder.path === '.' ? [] : folder.path.split('/');
  const above = names
    .map((_name, depth) => join(root.absolute, ...names.slice(0, depth), '.gitignore'))
    .filter((file) => existsSync(file));
  return ['--no-require-git', '--no-ignore-parent', ...above.map((file) => `--ignore-file=${file}`)];
}

/** A root such as the home folder holds our cache, and with it a copy of every document's text. */
function ownCache(root: Root): string | undefined {
  const cache = cacheFolder(process.env);
  return existsSync(cache) ? pathWithin(root.absolute, realpathSync.native(cache)) : undefined;
}

/** A tree's files, in batches as they are found. Leaving the loop stops the walk. */
export async function* listFiles(root: Root, folder: Entry, signal: AbortSignal): AsyncGenerator<string[]> {
  // The import throws on a platform without a binary, where the other tools should still work.
  const { rgPath } = await import('@vscode/ripgrep');
  const cache = ownCache(root);
  const args = [...FLAGS, ...ignoreFlags(root, folder), `./${folder.path === '.' ? '' : folder.path}`];
  const check = ({ status }: Ended) => {
    // 1 is an empty list, and 2 a folder that cannot be read, which `walk` names.
    if (status !== 0 && status !== 1 && status !== 2) throw new ToolError(`The files could not be listed (${status}).`);
  };
  const decoder = new StringDecoder();
  let partial = '';
  for await (const chunk of runProgram(rgPath, args, { signal, cwd: root.absolute, check })) {
    const paths = (partial + decoder.write(chunk)).split('\0');
    partial = paths.pop() ?? '';
    yield paths.map((path) => path.slice('./'.length)).filter((path) => !cache || !isBelow(cache, path));
  }
}

/** ripgrep does not tell what it left out, so each folder's entries are compared with its list. */
export async function walk(root: Root, folder: Entry, signal: AbortSignal): Promise<Tree> {
  const tree: Tree = { files: [], folders: [], skipped: [] };
  for await (const paths of listFiles(root, folder, signal)) tree.files.push(...paths);
  const listed = new Set([folder.path]);
  for (const file of tree.files) {
    for (let path = file; !listed.has(path); path = posix.dirname(path)) listed.add(path);
  }
  const cache = ownCache(root);

  async function entriesOf(path: string): Promise<Dirent[]> {
    signal.throwIfAborted();
    return readdir(join(root.absolute, path), { withFileTypes: true }).catch((error) => {
      tree.skipped.push({ path: `${path}/`, kind: 'failed', reason: reasonFor(error, path) });
      return [];
    });
  }

  async function holdsFile(path: string): Promise<boolean> {
    const entries = await readdir(join(root.absolute, path), { withFileTypes: true }).catch(() => []);
    if (entries.some((entry) => entry.isFile())) return true;
    for (const entry of entries) {
      if (entry.isDirectory() && (await holdsFile(`${path}/${entry.name}`))) return true;
    }
    return false;
  }

  async function visit(parent: string): Promise<void> {
    tree.folders.push(parent);
    for (const entry of await entriesOf(parent)) {
      const path = parent === '.' ? entry.name : `${parent}/${entry.name}`;
      if (entry.name === '.git' || path === cache) continue;
      if (entry.isDirectory()) {
        if (listed.has(path) || cache?.startsWith(`${path}/`) || !(await holdsFile(path))) await visit(path);
        else tree.skipped.push({ path: `${path}/`, kind: 'ignored' });
      } else if (entry.isSymbolicLink()) {
        const target = await root.findIfAllowed(path, signal);
        if (!target || !listed.has(target.path)) tree.skipped.push({ path, kind: 'link' });
      } else if (entry.isFile() && !listed.has(path)) tree.skipped.push({ path, kind: 'ignored' });
    }
  }

  await visit(folder.path);
  return tree;
}

/**
 * Tests paths from the root. A glob without `/` matches names at any depth. One with `/` may start at `folder` or at
 * the root. `!` before it inverts it. Case is ignored, since `*.pdf` is meant to find `SCAN.PDF`.
 */
export async function globMatcher(glob: string, folder: string): Promise<(path: string) => boolean> {
  const { default: picomatch } = await import('picomatch');
  const inverted = /^!(?!\()/.test(glob);
  const wanted = glob
    .normalize()
    .slice(Number(inverted))
    .replace(/^\.?\//, '')
    .replace(/\/$/, '/**')
    // Parentheses are common in file names, and picomatch would take them for a group.
    .replace(/(?<![\\!@*+?])\(([^()|]*)\)/g, '\\($1\\)');
  if (!wanted) throw new ToolError('The glob is empty. Give one such as "*.pdf" or "src/**/*.ts".');
  const matches = picomatch(wanted.includes('/') ? wanted : `**/${wanted}`, { dot: true, nocase: true });
  const start = folder === '.' ? 0 : folder.length + 1;
  const test = (path: string) => path !== '' && matches(path.normalize());
  return (path) => inverted !== (test(path) || (start > 0 && test(path.slice(start))));
}
