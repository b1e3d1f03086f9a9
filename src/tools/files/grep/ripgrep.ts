import { type Ended, runProgram } from '../../../platform/children.js';
import { ToolError } from '../../../schema/errors.js';
import { countBreaks, MASK, showing } from '../../secrets/mask.js';
import { shownText } from '../file-text.js';
import { explainingFaults } from '../root.js';
import { type Match, parseMatches } from './matches.js';
import { withLookAlikes } from './pattern.js';
import type { Searchable } from './scope.js';

const FLAGS = [
  '--no-config',
  // Keeps the files in the order given.
  '--threads=1',
  // Binary files have been left out, and a log with a stray NUL is searched to its end.
  '--text',
  '--crlf',
  // Otherwise a line is copied to the heap whole, however long it is.
  '--mmap',
  '--line-buffered',
  '--with-filename',
  '--null',
  '--line-number',
  '--column',
];
const MAX_ARGUMENT_CHARS = process.platform === 'win32' ? 20_000 : 100_000;
const FIRST_GROUP = 64;

export interface Query {
  pattern: string;
  /** Only each file's first match is wanted. */
  firstOnly?: boolean;
  /** Each match of a line is wanted, and only its place. */
  everyMatch?: boolean;
}

export type Hit = Match & { file: Searchable };

async function* run(
  { pattern, firstOnly, everyMatch }: Query,
  input: { paths: string[] } | { text: AsyncIterable<string> | string[] },
  signal: AbortSignal,
): AsyncGenerator<Match> {
  // The import throws on a platform without a binary, where the other tools should still work.
  const { rgPath } = await import('@vscode/ripgrep');
  // Taking in the rest of the line leaves one match a line, where ripgrep would keep a list of them all.
  const regexp = `--regexp=(?:${withLookAlikes(pattern).replaceAll('\0', '\\x00')})${everyMatch ? '' : '(?-u:.*)'}`;
  const scope = firstOnly ? ['--max-count=1'] : everyMatch ? ['--only-matching'] : [];
  const paths = 'paths' in input ? input.paths : ['-'];
  const check = ({ status, message: complaint }: Ended) => {
    if (status === 0 || status === 1) return;
    if (status !== 2) throw new ToolError(`The search failed (${status}). Try a narrower path.`);
    const errors = complaint.split('\n');
    // A file that has been removed since it was listed holds no matches.
    if (errors.every((error) => error.endsWith('(os error 2)'))) return;
    if ('paths' in input) throw new ToolError('Files changed during the search. Call again.');
    const reason = /^error: (.*)/m.exec(complaint)?.[1] ?? errors[0]?.replace(/^rg: /, '');
    throw new ToolError(
      `The pattern is not valid: ${reason}. It is a regular expression for one line: put \\ before a literal ( ) [ ] { } * + or ?.`,
    );
  };
  const args = [...FLAGS, ...scope, regexp, ...paths];
  yield* parseMatches(runProgram(rgPath, args, { signal, input: 'text' in input ? input.text : [], check }));
}

/** Refuses a bad pattern before any document is converted for it. */
export async function checkPattern(query: Query, signal: AbortSignal): Promise<void> {
  await run(query, { text: [] }, signal).next();
}

/** As many files as one command can name, or one file that has to be decoded for it. */
function* batches(files: Searchable[]): Generator<Searchable[]> {
  let batch: Searchable[] = [];
  let chars = 0;
  for (const file of files) {
    if (batch[0] && (batch[0].needsDecoding || file.needsDecoding || chars > MAX_ARGUMENT_CHARS)) {
      yield batch;
      [batch, chars] = [[], 0];
    }
    batch.push(file);
    chars += file.textPath.length + 1;
  }
  if (batch.length > 0) yield batch;
}

async function* searchShownText(query: Query, file: Searchable, signal: AbortSignal): AsyncGenerator<Hit> {
  for await (const match of run(query, { text: shownText(file.textPath, file, signal) }, signal)) {
    yield { ...match, path: file.path, file };
  }
}

/** Hits of one file at a time. A file is read once for each group, so the groups double. */
async function* inGroups(matches: AsyncIterable<Match>): AsyncGenerator<[Match, ...Match[]]> {
  let group: [Match, ...Match[]] | undefined;
  let size = FIRST_GROUP;
  for await (const match of matches) {
    if (group && group[0].path !== match.path) {
      yield group;
      [group, size] = [undefined, FIRST_GROUP];
    }
    if (group) group.push(match);
    else group = [match];
    if (group.length < size) continue;
    yield group;
    [group, size] = [undefined, 2 * size];
  }
  if (group) yield group;
}

async function hasSecretsNear(lines: number[], file: Searchable, signal: AbortSignal): Promise<boolean> {
  let line = 1;
  for await (const chunk of shownText(file.textPath, file, signal, showing(lines))) {
    if (chunk.includes(MASK)) return true;
    line += countBreaks(chunk);
    if (line > (lines.at(-1) ?? 0)) break;
  }
  return false;
}

/** Even that a pattern matches would give a secret away, so a file that holds one is searched again, masked. */
async function* searchOnDisk(query: Query, files: Searchable[], signal: AbortSignal): AsyncGenerator<Hit> {
  const byTextPath = new Map(files.map((file) => [file.textPath, file]));
  for await (const group of inGroups(run(query, { paths: [...byTextPath.keys()] }, signal))) {
    const file = byTextPath.get(group[0].path);
    if (!file) continue;
    const lines = group.map(({ line }) => line);
    if (file.allowSecrets || !(await explainingFaults(file.path, () => hasSecretsNear(lines, file, signal)))) {
      for (const match of group) yield { ...match, path: file.path, file };
      continue;
    }
    byTextPath.delete(file.textPath);
    for await (const hit of searchShownText(query, file, signal)) if (hit.line >= group[0].line) yield hit;
  }
}

/** The matching lines of these files, in order. Leaving the loop stops the search. */
export async function* ripgrep(query: Query, files: Searchable[], signal: AbortSignal): AsyncGenerator<Hit> {
  for (const batch of batches(files)) {
    const piped = batch.find((file) => file.needsDecoding);
    yield* piped ? searchShownText(query, piped, signal) : searchOnDisk(query, batch, signal);
  }
}
