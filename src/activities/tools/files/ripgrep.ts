import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { head } from '../../../core/text.js';
import { ToolError } from '../define.js';
import { textOfPdf } from './file-text.js';
import { type Match, parseMatches } from './matches.js';
import type { Entry, Root } from './root.js';

const FLAGS = [
  '--no-config',
  '--no-ignore-global',
  '--no-messages',
  '--hidden',
  '--glob=!.git',
  // A name with a line break in it could not be told from the start of another match.
  '--glob=!*\n*',
  '--sort=path',
  '--crlf',
  // Otherwise a line is copied to the heap whole, however long it is.
  '--mmap',
  '--line-buffered',
  '--with-filename',
  '--path-separator=/',
  '--null',
  '--line-number',
  '--column',
];

function isInCheckout(folder: string): boolean {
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

function badPattern(complaint: string): ToolError {
  const reason = /^error: (.*)/m.exec(complaint)?.[1] ?? complaint.replace(/^rg: |\n.*/gs, '');
  return new ToolError(
    `The pattern is not valid: ${reason}. It is a regular expression for one line: put \\ before a literal ( ) [ ] { } * + or ?.`,
  );
}

/**
 * The matching lines of a file or folder, in order of path and line, secret files included. `'gap'` stands for files
 * that could not be searched to their end. Leaving the loop stops the search.
 */
export async function* ripgrep(
  root: Root,
  target: Entry,
  pattern: string,
  signal: AbortSignal,
): AsyncGenerator<Match | 'gap'> {
  // The import throws on a platform without a binary, where the other tools should still work.
  const { rgPath } = await import('@vscode/ripgrep');
  const scope = target.kind === 'folder' ? ignoreFlags(root, target) : ['--text'];
  // Taking in the rest of the line leaves one match a line, where ripgrep would keep a list of them all.
  const regexp = `--regexp=(?:${pattern.replaceAll('\0', '\\x00')})(?-u:.*)`;
  const path = `./${target.path === '.' ? '' : target.path}`;
  const input = target.kind === 'pdf' ? await textOfPdf(target, signal) : undefined;
  const child = spawn(rgPath, [...FLAGS, ...scope, regexp, input === undefined ? path : '-'], {
    cwd: root.absolute,
    signal,
  });
  // ripgrep may be stopped before it has read everything. Its exit status tells of any real failure.
  child.stdin.on('error', () => {}).end(input);
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = head(complaint + text, 20_000);
  });
  const ended = new Promise<number | string | null | undefined>((resolve) => {
    child.on('close', (status, killedBy) => resolve(status ?? killedBy));
    child.on('error', (error: NodeJS.ErrnoException) => resolve(error.code));
  });
  try {
    for await (const match of parseMatches(child.stdout)) {
      yield match === 'gap' || input === undefined ? match : { ...match, path: target.path };
    }
    const status = await ended;
    signal.throwIfAborted();
    if (status === 0 || status === 1) return;
    if (status !== 2) throw new ToolError(`The search failed (${status}). Try a narrower path.`);
    if (complaint) throw badPattern(complaint);
    yield 'gap';
  } finally {
    child.kill();
  }
}
