import { CsvError, parse } from 'csv-parse/sync';
import { Problem } from '../protocol.js';
import { type Grid, type Row, textCell } from './grid.js';
import { parseNumber } from './numbers.js';

/** In a tie the earlier wins, as a comma is the likeliest to be part of a value. */
const DELIMITERS = ['\t', ';', '|', ','];
const SAMPLE_CHARS = 100_000;
/** Excel reads and writes this line. */
const DECLARATION = /^"?sep=(.)"?\n/i;

function split(text: string, delimiter: string, lenient: boolean): string[][] {
  // Ten times as fast, where nothing is quoted.
  if (!text.includes('"')) return text.split('\n').map((line) => line.split(delimiter));
  const trim = !/\s/.test(delimiter);
  return parse(text, { delimiter, record_delimiter: '\n', relax_column_count: true, relax_quotes: lenient, trim });
}

/** How many lines have the same number of fields, if that is more than one. */
function regularity(lines: string[], delimiter: string): number {
  const counts = new Map<number, number>();
  for (const line of lines) {
    const width = line.split(delimiter).length;
    if (width > 1) counts.set(width, (counts.get(width) ?? 0) + 1);
  }
  return Math.max(0, ...counts.values());
}

function findDelimiter(text: string): string {
  const lines = text
    .slice(0, SAMPLE_CHARS)
    .replace(/(?<=^|[\t;|, ])"(?:[^"]|"")*"/gm, 'quoted')
    .split('\n')
    .filter((line) => line.trim());
  // One column of amounts such as 1,5 under a header without a comma.
  const [first = '', ...rest] = lines;
  if (!/[\t;|,]/.test(first) && rest.every((line) => parseNumber(line.trim()))) return '\t';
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
  return best === 0 ? ',' : (found ?? ',');
}

function unclosedQuote(line: unknown): Problem {
  return new Problem(`a quotation mark on or after line ${line} is never closed, so the rows cannot be told apart`);
}

function numbered(records: string[][], first: number, lenient: boolean): Row[] {
  let next = first;
  return records.map((fields) => {
    const number = next++;
    for (const field of fields) {
      if (!field.includes('\n')) continue;
      // It ran on to a quotation mark that belongs to another row.
      if (lenient && field.startsWith('"')) throw unclosedQuote(number);
      next += field.split('\n').length - 1;
    }
    // ="007" is how exports keep Excel from dropping zeros.
    return {
      number,
      cells: fields.map((field) => textCell(field.startsWith('="') ? field.replace(/^="(.*)"$/, '$1') : field)),
    };
  });
}

function readRows(text: string, delimiter: string, first: number, lenient = false): Row[] {
  try {
    return numbered(split(text, delimiter, lenient), first, lenient);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // A quotation mark inside a value, as in 5" disk, is common and harmless.
    if (!lenient) return readRows(text, delimiter, first, true);
    throw unclosedQuote(Number(error.records) + first);
  }
}

export function delimitedGrid(raw: string, given: string | undefined): Grid {
  const whole = raw.replace(/\r\n?/g, '\n');
  const [declaration = '', declared] = DECLARATION.exec(whole) ?? [];
  const text = whole.slice(declaration.length);
  const delimiter = given?.replace(/^(\\t|tab)$/i, '\t') || declared || findDelimiter(text);
  const rows = readRows(text, delimiter, declaration ? 2 : 1);
  const layout = delimiter === ',' || !text.includes(delimiter) ? [] : [`delimiter ${JSON.stringify(delimiter)}`];
  return { rows, unit: 'line', delimiter, layout };
}
