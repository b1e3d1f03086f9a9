import { StringDecoder } from 'node:string_decoder';
import { type Ended, runProgram } from '../../../platform/children.js';
import { ToolError } from '../../../schema/errors.js';
import { countBreaks, MASK, showing } from '../../secrets/mask.js';
import { markCuts, wordEnd, wordStart } from '../cut.js';
import { shownText } from '../file-text.js';
import { explainingFaults } from '../root.js';
import type { Searchable } from './scope.js';

/** An escape, a count, a bracketed class, or one character with its accents. */
const ATOM = /\\.|\{[\d, ]*\}|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|[\u1100-\u11ff]+|\P{M}\p{M}*/gsu;
const TYPESET = new Map([
  [' ', '[ \u00a0\u202f\u2009]'],
  ["'", "['’]"],
]);
/** Under these flags a space means nothing, or a character means a byte. */
const EXACT_FLAGS = /\(\?[a-zA-Z]*(x|-[a-zA-Z]*u)/;

function spellings(text: string): string[] {
  return [...new Set([text, text.normalize('NFC'), text.normalize('NFD')])];
}

/** Makes a pattern match what looks the same: `é` stored as `e` and an accent, a no-break space, a curly apostrophe. */
function withLookAlikes(pattern: string): string {
  if (EXACT_FLAGS.test(pattern)) return pattern;
  return pattern.replace(ATOM, (atom) => {
    if (atom.startsWith('\\') || atom.startsWith('[^')) return atom;
    const decomposed = () => [...atom].flatMap((member) => spellings(member).slice(1));
    const forms = atom.startsWith('[') ? [...decomposed(), atom] : spellings(atom);
    return forms.length > 1 ? `(?:${forms.join('|')})` : (TYPESET.get(atom) ?? atom);
  });
}

/** The most that is shown of one matching line. */
export const MATCH_CHARS = 400;
/** Enough to tell that a line is longer than that, and what lies just beyond a cut. */
export const KEPT_CHARS = MATCH_CHARS + 8;
const LINE_FEED = 10;

interface Match {
  path: string;
  line: number;
  /** Where the match starts, in characters from 1. */
  column: number;
  /** The nearest part of the line before that place. */
  before: string;
  /** The nearest part from that place on. */
  after: string;
}

/** Reads one `PATH<nul>LINE:BYTE_COLUMN:content` record piece by piece, keeping only what is near the match. */
class MatchReader {
  readonly #decoder = new StringDecoder('utf8');
  #header = Buffer.alloc(0);
  #bytesToMatch = 0;
  match: Match | undefined;

  read(piece: Buffer): void {
    const content = this.match ? piece : this.#readHeader(piece);
    if (!this.match || !content) return;
    const lead = content.subarray(0, this.#bytesToMatch);
    this.#bytesToMatch -= lead.length;
    const before = this.#decoder.write(lead);
    this.match.column += before.length;
    this.match.before = (this.match.before + before).slice(-KEPT_CHARS);
    if (this.match.after.length < KEPT_CHARS) {
      this.match.after += this.#decoder.write(content.subarray(lead.length, lead.length + 4 * KEPT_CHARS));
    }
  }

  #readHeader(piece: Buffer): Buffer | undefined {
    this.#header = Buffer.concat([this.#header, piece]);
    const pathEnd = this.#header.indexOf(0);
    const numbers = pathEnd !== -1 && /^(\d+):(\d+):/.exec(this.#header.toString('latin1', pathEnd + 1, pathEnd + 40));
    if (!numbers) return undefined;
    const path = this.#header.toString('utf8', 0, pathEnd);
    this.match = { path, line: Number(numbers[1]), column: 1, before: '', after: '' };
    this.#bytesToMatch = Number(numbers[2]) - 1;
    return this.#header.subarray(pathEnd + 1 + numbers[0].length);
  }
}

export async function* parseMatches(output: AsyncIterable<Buffer>): AsyncGenerator<Match> {
  let reader = new MatchReader();
  for await (const chunk of output) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      reader.read(chunk.subarray(start, end));
      if (reader.match) yield reader.match;
      reader = new MatchReader();
      start = end + 1;
    }
    reader.read(chunk.subarray(start));
  }
}

/** At most `width` characters of the line around the match, with cuts marked. `cutAt` is then their column. */
export function aroundMatch(
  { before, after, column }: Omit<Match, 'path' | 'line'>,
  width: number,
): { content: string; cutAt?: number } {
  const text = (before + after).replace(/\r$/, '');
  if (text.length <= width) return { content: text };
  const lead = Math.max(Math.floor(width / 4), width - (text.length - before.length));
  const from = wordStart(text, Math.max(0, before.length - lead), before.length);
  const to = wordEnd(text, from + width, before.length + Math.floor(width / 2));
  return { content: markCuts(text, from, to), cutAt: column - before.length + from };
}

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

interface Query {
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
