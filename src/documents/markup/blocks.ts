import { MARGIN } from '../../schema/tool-output.js';
import { asContent } from '../dividers.js';
import { type Embedded, figureMark, placeholder } from '../figures.js';

/** A span or a repeat count such as 16384 stands for "all", and must not fill the page. */
export const MAX_SPAN = 1_000;

export const singleLine = (text: string) => text.replace(/\s+/g, (gap) => (/[\r\n\t]/.test(gap) ? ' ' : gap)).trim();

export function joinBlocks(blocks: (string | undefined)[]): string {
  return blocks.filter((block) => block?.trim()).join('\n\n');
}

/** `heading` counts from 1 and `depth` from 0. `label` is a list item's number or bullet. */
export function paragraph(text: string, { heading = 0, label = '', depth = 0 } = {}): string {
  if (!text.trim()) return '';
  const numbered = label && !(heading && label === '-') ? `${label} ${text.trim()}` : text.trim();
  if (heading) return `${'#'.repeat(Math.min(heading, 6))} ${singleLine(numbered)}`;
  return '  '.repeat(label ? Math.min(depth, 9) : 0) + numbered;
}

/**
 * What a cell shows under a merged one. A label is repeated so that each row reads alone; an amount would count twice.
 * A year that leads its row is a label.
 */
export function continued(row: string[] | undefined, column: number): string {
  const above = row?.[column] ?? '';
  const leads = column === 0 && /^(19|20)\d\d(?![\d.,])/.test(above);
  return !leads && /^[^\p{L}\d]*([A-Z]{3}\s)?\d/u.test(above) ? '' : above;
}

/** A cell on one line. A table inside it becomes `a; b / c; d`. */
function cellText(text = ''): string {
  if (!text.includes('|')) return singleLine(text);
  const flat = text
    .replace(/\n\|( --- \|)+$/gm, '')
    .replace(/^\| (.*) \|(\n(?=\|))?/gm, (_, cells, more) => cells.replaceAll(' | ', '; ') + (more ? ' / ' : ''));
  return singleLine(flat).replaceAll('|', '\\|');
}

/** Rows as a Markdown table that keeps its empty cells. Rows with nothing in them are left out. */
export function table(rows: string[][]): string {
  const filled = rows.filter((row) => row.some((cell) => cell.trim()));
  const width = filled.reduce((widest, row) => Math.max(widest, row.length), 0);
  if (width === 1) return filled.map(([cell]) => cell).join('\n');
  const line = (row: string[]) => `| ${Array.from({ length: width }, (_, at) => cellText(row[at])).join(' | ')} |`;
  const lines = filled.map(line);
  if (lines.length) lines.splice(1, 0, line(Array(width).fill('---')));
  return lines.join('\n');
}

/** A picture is not read, but the reader learns that it is there. */
export function picture(description = '', embedded: Embedded = {}): string {
  return placeholder(singleLine(description), embedded);
}

/** Searches and coverage then count the document as only partly read. */
export const unread = (what: string) => `[not read: ${singleLine(what)}]`;

/** `name` is that of its program or its file. */
export const embeddedObject = (name?: string) => unread(`an embedded object${name ? ` (${name})` : ''}`);

export function comment(author: string | undefined, text: string): string {
  return `Comment${author?.trim() ? ` by ${author.trim()}` : ''}: ${singleLine(text)}`;
}

const NOTE_PREFIXES = { footnote: '', endnote: 'e', comment: 'c' };
export type NoteKind = keyof typeof NOTE_PREFIXES;

/** Collects footnotes, endnotes and comments, to follow the text that refers to them. */
export class Notes {
  readonly #notes: Record<NoteKind, string[]> = { footnote: [], endnote: [], comment: [] };

  /** Returns the mark that stands in the text, such as `[^1]`. */
  add(kind: NoteKind, text: string): string {
    const mark = `[^${NOTE_PREFIXES[kind]}${this.#notes[kind].length + 1}]`;
    this.#notes[kind].push(`${mark}: ${singleLine(text)}`);
    return mark;
  }

  toString(): string {
    return Object.values(this.#notes).flat().join('\n');
  }
}

/** Headers, footers and the like: each line that has words, once. */
export function marginLines(margins: string[]): string[] {
  const lines = new Set(margins.flatMap((text) => asContent(text).split('\n')).map(singleLine));
  return [...lines]
    .filter((line) => /\p{L}/u.test(line) && !/^\[picture\W\d+\]$/.test(line) && line !== figureMark(''))
    .map((line) => MARGIN + line);
}

/** The text of a document that has no pages: its headers and footers once each, its body, and its notes. */
export function flowingText(body: string, notes: Notes, margins: string[]): string {
  return joinBlocks([marginLines(margins).join('\n'), asContent(joinBlocks([body, `${notes}`]))]);
}
