import { MAX_QUOTED_MB, Problem, type ReadOptions } from '../protocol.js';
import type { Cell, Grid, Row } from './grid.js';
import { parseNumber } from './numbers.js';
import { countLines, readStart } from './text.js';

/** In a tie the earlier wins, as a comma is the likeliest to be part of a value. */
const DELIMITERS = ['\t', ';', '|', ','];
const SAMPLE_CHARS = 100_000;
/** Excel reads and writes this line. */
const DECLARATION = /^"?sep=(.)"?\n/i;

/** No text holds it, so each line is one field. */
const NONE = '\0';

/** How many lines have the same number of fields, if that is more than one. */
function regularity(lines: string[], delimiter: string): number {
  const counts = new Map<number, number>();
  for (const line of lines) {
    const width = line.split(delimiter).length;
    if (width > 1) counts.set(width, (counts.get(width) ?? 0) + 1);
  }
  return Math.max(0, ...counts.values());
}

function findDelimiter(text: string, { header_row }: ReadOptions): string {
  const lines = text
    .slice(0, SAMPLE_CHARS)
    .replace(/(?<=^|[\t;|, ])"(?:[^"]|"")*"/gm, 'quoted')
    .split('\n')
    .filter((line) => line.trim());
  const [first = '', ...rest] = lines;
  const startsLone = !/[\t;|,]/.test(first);
  // One column of amounts such as 1,5 under a header without a comma.
  if (startsLone && rest.every((line) => parseNumber(line.trim()))) return '\t';
  const scores = DELIMITERS.map((delimiter) => regularity(lines, delimiter));
  const best = Math.max(...scores);
  // Decimal commas and titles can make commas a little more regular than the real delimiter.
  const found = DELIMITERS.find((delimiter, at) => {
    const score = scores[at] ?? 0;
    return (
      score === best ||
      (score > best * 0.7 && delimiter !== '|' && lines.some((line) => line.includes(delimiter) && !line.includes(',')))
    );
  });
  if (best === 0 || !found) return ',';
  if (!startsLone || (header_row ?? 0) > 1) return found;
  // The first line is a title, or else the header of one column in which some values hold a delimiter.
  const below = rest.slice(rest.findIndex((line) => line.includes(found)));
  const parted = below.filter((line) => line.includes(found));
  if (header_row === 1 || parted.length < 2) return NONE;
  if (parted.some((line) => line.split(found).some((field) => /^\P{L}*\d\P{L}*$/u.test(field)))) return found;
  if (parted.length <= below.length / 2) return NONE;
  if (/^\s*(#|.*\n\s*\n)/.test(text) || first.trim().split(' ').length > 2) return found;
  throw new Problem(
    `line 1 may be a title, or the header of one column whose values hold ${JSON.stringify(found)}. Set header_row to the header's line`,
  );
}

function unclosedQuote(line: number): Problem {
  return new Problem(`a quotation mark on or after line ${line} is never closed, so the rows cannot be told apart`);
}

/** Splits text into rows, a piece at a time. A parser for streams of bytes takes ten times as long. */
class RowSplitter {
  /** The start of a row whose quoted value goes on in the next piece. */
  rest = '';
  line = 1;
  readonly #quoted: RegExp;

  constructor(private readonly delimiter: string) {
    const space = delimiter === ' ' ? '' : ' *';
    this.#quoted = new RegExp(`${space}"([^"]*(?:""[^"]*)*)("${space})?`, 'y');
  }

  /** `piece` ends with a line feed. */
  split(piece: string): Row[] {
    const { delimiter } = this;
    const text = this.rest + piece;
    const rows: Row[] = [];
    const hasFormulas = text.includes('="');
    let [start, next] = [0, -1];
    const find = (part: string, from: number) => {
      const found = text.indexOf(part, from);
      return found === -1 ? text.length : found;
    };
    while (start < text.length) {
      const cells: Cell[] = [];
      let [at, lines, lineEnd] = [start, 1, find('\n', start)];
      while (at <= lineEnd) {
        const quoted = text[at] === '"' || text[at] === ' ' ? this.#readQuoted(text, at) : null;
        const end = quoted ? at + quoted[0].length : at;
        if (quoted && !quoted[2]) return this.#hold(text.slice(start), rows);
        if (quoted && (text[end] === '\n' || text.startsWith(delimiter, end))) {
          const value = quoted[1] as string;
          cells.push((value.includes('"') ? value.replaceAll('""', '"') : value).trim() || null);
          if (end > lineEnd) [lines, lineEnd] = [lines + countLines(value), find('\n', end)];
          at = end + delimiter.length;
          continue;
        }
        // A quotation mark inside a value, as in 5" disk, is harmless. This one ran on to a mark of another row.
        if (quoted && end > lineEnd) throw unclosedQuote(this.line);
        if (next < end) next = find(delimiter, end);
        cells.push(text.slice(at, Math.min(next, lineEnd)).trim() || null);
        at = next + delimiter.length;
      }
      rows.push({ number: this.line, cells: hasFormulas ? cells.map(withoutFormula) : cells });
      this.line += lines;
      start = lineEnd + 1;
    }
    return this.#hold('', rows);
  }

  #readQuoted(text: string, at: number): RegExpExecArray | null {
    this.#quoted.lastIndex = at;
    return this.#quoted.exec(text);
  }

  #hold(rest: string, rows: Row[]): Row[] {
    if (rest.length > MAX_QUOTED_MB * 1e6) throw unclosedQuote(this.line);
    this.rest = rest;
    return rows;
  }
}

/** ="007" is how exports keep Excel from dropping zeros. */
const withoutFormula = (cell: Cell) => (typeof cell === 'string' ? cell.replace(/^="(.*)"$/, '$1') || null : cell);

export async function delimitedGrid(pieces: () => AsyncIterable<string>, options: ReadOptions): Promise<Grid> {
  const start = await readStart(pieces(), SAMPLE_CHARS);
  const [declaration = '', declared] = DECLARATION.exec(start) ?? [];
  const given = options.delimiter?.replace(/^(\\t|tab)$/i, '\t');
  const delimiter = given || declared || findDelimiter(start, options);
  async function* batches() {
    const splitter = new RowSplitter(delimiter);
    for await (const piece of pieces()) {
      const rows = splitter.split((piece.endsWith('\n') ? piece : `${piece}\n`).normalize());
      yield declaration ? rows.filter(({ number }) => number > 1) : rows;
    }
    if (splitter.rest) throw unclosedQuote(splitter.line);
  }
  const layout = delimiter === ',' || !start.includes(delimiter) ? [] : [`delimiter ${JSON.stringify(delimiter)}`];
  return { batches, unit: 'line', delimiter, layout, notes: [] };
}
