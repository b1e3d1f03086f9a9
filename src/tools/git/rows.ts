import { CUT, type ToolOutput } from '../../schema/tool-output.js';
import { linesOrigin, type ShownLine } from '../../workflows/rules/calls/origin.js';
import { plural, printable } from '../../workflows/rules/text.js';
import { clip } from '../clip.js';
import { toolOutput } from '../define.js';
import { endsMidWord, markRestOfWord } from '../files/cut.js';
import { type Commit, shortId } from './commits.js';

/** A line that can be quoted, or a heading. The hash is null where the path is not a file's. */
export type Row =
  { path: string; hash?: null; line: number; content: string; commit: string; byline?: string } | string;

const MAX_LINE_CHARS = 1000;

/** A name or a heading can neither break its line nor pass for `PATH:NUMBER:`. */
function inert(text: string): string {
  return printable(text)
    .replace(/[\t\n]/g, '\ufffd')
    .replace(/:(?=\d+(:|$))/g, ': ');
}

export const lineContent = (line: string) => line.replace(/^\ufeff|\r$/g, '');

/** A line that is shown apart from the one above it, which may hold the start of its first word. */
export function apartFrom(above: string | undefined, content: string): string {
  return above && endsMidWord(above) ? markRestOfWord(content) : content;
}

function render(row: Row, maxChars: number): string {
  const text = typeof row === 'string' ? inert(row) : `${inert(row.path)}:${row.line}:${row.content}`;
  return clip(text, Math.min(maxChars, MAX_LINE_CHARS));
}

export function renderedLength(rows: Row[]): number {
  return rows.reduce((sum, row) => sum + render(row, MAX_LINE_CHARS).length + 1, 0);
}

/** A commit's message as numbered lines under the commit's name. The first also holds the date and the author. */
export function messageRows({ id, date, author, message }: Pick<Commit, 'id' | 'date' | 'author' | 'message'>): Row[] {
  const lines = printable(`${date}, ${author}: ${message}`).trimEnd().split('\n');
  const byline = `${date.slice(0, 'YYYY-MM-DD hh:mm'.length)}, ${author}`;
  const shared = { path: `commit ${shortId(id)}`, hash: null, commit: id, byline };
  return lines.map((content, index) => ({ ...shared, line: index + 1, content }));
}

/** What a commit did to its files, under a name of its own, so that no quote runs into it from the message. */
export function fileRows(id: string, lines: string[]): Row[] {
  return lines.map((line, index) => ({
    path: `files of ${shortId(id)}`,
    hash: null,
    line: index + 1,
    content: inert(line),
    commit: id,
  }));
}

function shownLine(row: Row): ShownLine | [] {
  if (typeof row === 'string') return [];
  const { path, hash, line, commit, byline } = row;
  return { path: inert(path), hash, line, place: { commit, byline } };
}

/**
 * As many whole groups of rows as fit with the note that goes with that many. If not even one does, the start of the
 * first. A group is what the tool's `offset` counts.
 */
export function pageOfRows(
  groups: Row[][],
  maxChars: number,
  noteFor: (count: number) => string | undefined,
): ToolOutput {
  const roomWith = (count: number) => maxChars - (noteFor(count)?.length ?? 0) - 1;
  let used = renderedLength(groups.flat());
  let count = groups.length;
  for (; count > 1 && used > roomWith(count); count--) used -= renderedLength(groups[count - 1] ?? []);
  const note = noteFor(count);
  const shownNote = note && clip(note, Math.max(maxChars / 2, maxChars - used - 1));
  let room = maxChars - (shownNote?.length ?? 0) - 1;
  const rows: Row[] = [];
  const lines: string[] = [];
  for (const row of groups.slice(0, count).flat()) {
    if (renderedLength([row]) > room && room < 2 * CUT.length) break;
    const line = render(row, room);
    rows.push(row);
    lines.push(line);
    room -= line.length + 1;
    if (line.length + 1 < renderedLength([row])) break;
  }
  return toolOutput({ text: lines.join('\n'), note: shownNote, origin: linesOrigin(rows.flatMap(shownLine)) });
}

/** The first few of a list, and the number of the others. */
export function firstFew(items: string[], most: number, noun: string): string[] {
  return items.length <= most
    ? items
    : [...items.slice(0, most), `${CUT} ${plural(items.length - most, `more ${noun}`)}`];
}
