import { parse } from 'csv-parse/sync';
import { MAX_QUOTED_MB, Problem, type ReadOptions } from '../protocol.js';
import type { Grid, Row } from './grid.js';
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

/** With these, the one error left is a quoted value that is open at the end, and its row is left out. */
const LENIENT = { ltrim: true, relax_quotes: true, relax_column_count: true, skip_records_with_error: true };

/** The parser nearly doubles the time that a large file takes, so it gets only the lines that have quotation marks. */
function split(lines: string[], delimiter: string): string[][] {
  const read = (some: string[]) => parse(`${some.join('\n')}\n`, { ...LENIENT, delimiter, record_delimiter: '\n' });
  const quoted = lines.filter((line) => line.includes('"'));
  const records = quoted.length > 0 ? read(quoted) : [];
  // A value spans lines.
  if (records.length < quoted.length) return read(lines);
  let taken = 0;
  return lines.map((line) => (line.includes('"') ? (records[taken++] as string[]) : line.split(delimiter)));
}

/** The whole rows in some lines, of which the first is line `first`, and the `rest`, which starts on line `next`. */
function readRows(text: string, delimiter: string, first: number): { rows: Row[]; rest: string; next: number } {
  const lines = text.split('\n');
  let next = first;
  const rows = split(lines.slice(0, -1), delimiter).map((fields) => {
    const number = next++;
    if (lines[number - first]?.includes('"')) for (const field of fields) next += countLines(field);
    const unquoted = (field: string) => {
      // ="007" is how exports keep Excel from dropping zeros.
      if (field[0] === '=') return field.replace(/^="(.*)"\s*$/, '$1');
      if (field[0] !== '"') return field;
      // The parser leaves the marks on a value whose closing mark is followed by more.
      const written = lines.slice(number - first, next - first).join('\n');
      if (written.includes(`"${field.replaceAll('"', '""')}"`)) return field;
      const padded = /^"(.*)"\s+$/s.exec(field)?.[1];
      if (padded === undefined && field.includes('\n')) throw unclosedQuote(number);
      return padded ?? field;
    };
    return { number, cells: fields.map((field) => unquoted(field).trim() || null) };
  });
  return { rows, rest: lines.slice(next - first).join('\n'), next };
}

export async function delimitedGrid(pieces: () => AsyncIterable<string>, options: ReadOptions): Promise<Grid> {
  const start = await readStart(pieces(), SAMPLE_CHARS);
  const [declaration = '', declared] = DECLARATION.exec(start) ?? [];
  const given = options.delimiter?.replace(/^(\\t|tab)$/i, '\t');
  const delimiter = given || declared || findDelimiter(start, options);
  async function* batches() {
    let [text, open, line] = ['', 0, 1];
    const take = () => {
      const { rows, rest, next } = readRows(text, delimiter, line);
      [text, open, line] = [rest, rest.length, next];
      if (open > MAX_QUOTED_MB * 1e6) throw unclosedQuote(line);
      return declaration ? rows.filter(({ number }) => number > 1) : rows;
    };
    for await (const piece of pieces()) {
      text += (piece.endsWith('\n') ? piece : `${piece}\n`).normalize();
      // A long value is not parsed again for every piece.
      if (text.length >= 2 * open) yield take();
    }
    yield take();
    if (text) throw unclosedQuote(line);
  }
  const layout = delimiter === ',' || !start.includes(delimiter) ? [] : [`delimiter ${JSON.stringify(delimiter)}`];
  return { batches, unit: 'line', delimiter, layout, notes: [] };
}
