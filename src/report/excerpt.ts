// A source's words as a reader expects to see them: rows as a table, and a PDF's lines as paragraphs.
import type { Citation, Range } from '../schema/citation.js';
import { DIVIDER, MARGIN } from '../schema/tool-output.js';
import { splitContext } from './quotes.js';

/** Text, of which the middle is quoted. */
export type Marked = [before: string, quoted: string, after: string];
export type Piece = { text: Marked } | { rows: Marked[][]; hasHeader: boolean };

const DOCUMENT = /^https?:|\.(?:txt|md|pdf|rtf|epub|eml|msg|od[tsp]|(?:doc|ppt|xls)[xmb]?)(?::\d+)?$/i;
const RULE = /^\|(?: *:?-+:? *\|)+\s*$/;
const OWN_LINE = /^\s*(?:$|[-*+•◦▪#[]|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]{1,4})[.)] )/;

/** Whether a quote's source is meant to be read, as code is not. */
export const isProse = ({ location, sourceName, inputs, page, sheet, heading }: Citation) =>
  Boolean(inputs || page || sheet || heading) || DOCUMENT.test(location ?? sourceName ?? '');

/** Where the cells of a line in Markdown start and end, or nothing if it is no row. */
export function findCells(line: string, offset = 0): Range[] | undefined {
  const bars = Array.from(line.matchAll(/(?<!\\)\|/g), ({ index }) => offset + index);
  if (bars.length < 2 || !/^\|.*\|\s*$/.test(line)) return undefined;
  return bars.slice(1).map((to, index) => ({ from: (bars[index] as number) + 1, to }));
}

/** A line break that only the page's width made. A short line has ended its paragraph. */
function isWrap(line: string, next: string, longest: number): boolean {
  const standsAlone = (text: string) => DIVIDER.test(text) || text.startsWith(MARGIN) || text.startsWith('#');
  if (!line.trim() || standsAlone(line) || OWN_LINE.test(next) || DIVIDER.test(next)) return false;
  return /^\p{Ll}/u.test(next) || line.length > 0.7 * longest;
}

function unwrap(text: string): string {
  const lines = text.split('\n');
  const longestNear = (index: number) =>
    Math.max(...lines.slice(Math.max(0, index - 3), index + 4).map(({ length }) => length));
  return lines
    .map((line, index) => line + (isWrap(line, lines[index + 1] ?? '', longestNear(index)) ? ' ' : '\n'))
    .join('')
    .slice(0, -1);
}

/** `edges` are where the delimiters of a CSV stand in `text`. */
export function layOut(citation: Citation, text: string, highlight?: Range | null, edges?: number[]): Piece[] {
  const mark = (part: string, offset: number): Marked => {
    const [from = 0, to = 0] = [highlight?.from, highlight?.to].map((at = 0) => Math.max(0, at - offset));
    return [part.slice(0, from), part.slice(from, to), part.slice(to)];
  };
  if (!edges && !isProse(citation)) return [{ text: mark(text, 0) }];

  const stretches: (Range & { rows?: Marked[][]; hasHeader: boolean })[] = [];
  const delimiters = new Set(edges);
  let from = 0;
  for (const line of text.split('\n')) {
    const to = from + line.length;
    const ends = [...Array(edges ? line.length : 0).keys()].map((at) => from + at).filter((at) => delimiters.has(at));
    const cells = ends.length
      ? [...ends, to].map((end, index) => ({ from: (ends[index - 1] ?? from - 1) + 1, to: end }))
      : findCells(line, from);
    if (!stretches.length || !stretches.at(-1)?.rows !== !cells)
      stretches.push({ from, to, rows: cells && [], hasHeader: false });
    const stretch = Object.assign(stretches.at(-1) as (typeof stretches)[0], { to });
    if (RULE.test(line)) stretch.hasHeader ||= stretch.rows?.length === 1;
    else if (cells) {
      const row = cells.map((cell) => {
        const [whole, start = '', value = ''] = /^(\s*"?)(.*?)"?\s*$/s.exec(
          text.slice(cell.from, cell.to),
        ) as RegExpExecArray;
        const isWrapped = edges && /^\s*".*"\s*$/s.test(whole);
        const [part, offset] = isWrapped
          ? [value, start.length]
          : [whole.trim(), whole.length - whole.trimStart().length];
        return mark(part, cell.from + offset).map((each) =>
          isWrapped ? each.replaceAll('""', '"') : each.replaceAll('\\|', '|'),
        ) as Marked;
      });
      stretch.rows?.push(row);
    }
    from = to + 1;
  }
  const flows =
    citation.page !== undefined && (citation.ocr || !/\.(?:pp[ts][xm]?|odp):\d+$/i.test(citation.location ?? ''));
  return stretches.flatMap(({ from, to, rows, hasHeader }): Piece | Piece[] => {
    if (rows) return rows.length > 0 ? { rows, hasHeader } : [];
    const whole = text.slice(from, to);
    const part = whole.replace(/^\s*\n/, '');
    const start = to - part.length;
    return part.trim() ? { text: mark(flows ? unwrap(part.trimEnd()) : part.trimEnd(), start) } : [];
  });
}

/** A footnote's own sentence, or its row under its header. */
export function layOutContext(citation: Citation): Piece[] {
  const { before, quoted, after } = splitContext(citation);
  const text = before + quoted + after;
  const isDelimited = !citation.inputs && /\.[ct]sv:\d+$/i.test(citation.location ?? '');
  const edges = isDelimited ? Array.from(text.matchAll(/(?<= |^)\|(?= |$)/gm), ({ index }) => index) : undefined;
  const pieces = layOut(citation, text, { from: before.length, to: before.length + quoted.length }, edges);
  const isMarked = (row: Marked[] = []) => row.some(([, words]) => words);
  return pieces.map((piece) =>
    'rows' in piece ? { ...piece, hasHeader: piece.rows.length > 1 && !isMarked(piece.rows[0]) } : piece,
  );
}

/** What has no hash, such as a survey's grid, is not on disk. */
export const citedFiles = ({ files = [] }: Citation) => files.filter(({ hash }) => hash);

/** Tells a quote from the others of its file, without putting its words in an address. */
export function quoteKey({ location, quote }: Citation): string {
  let hash = 0;
  for (const char of `${location}\n${quote}`) hash = (Math.imul(hash, 31) + (char.codePointAt(0) as number)) >>> 0;
  return hash.toString(36);
}
