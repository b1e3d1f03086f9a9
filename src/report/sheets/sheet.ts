// Tables as a spreadsheet holds them, and which texts it may take for numbers and dates.
import { DECIMAL_COMMA } from '../../evidence/figures/words.js';
import type { Citation } from '../../schema/citation.js';
import { oneLine } from '../../workflows/rules/text.js';
import { describePlace, describeProblem } from '../quotes.js';

export interface Cell {
  /** As a person reads it. */
  text: string;
  /** What a spreadsheet computes with. Without it, the cell is text, whatever it looks like. */
  value?: number | boolean;
  /** Excel's number format. */
  format?: string;
  look?: 'head' | 'flagged' | 'unknown';
}

export interface Sheet {
  name: string;
  header: string[];
  rows: Cell[][];
  /** What a reader of the rows must not miss. */
  warning?: string;
}

/** A spreadsheet would run a text that starts so, once it is typed or opened from CSV. */
export const looksLikeFormula = (text: string) => /^\s*[=+\-@＝＋－＠]/.test(text);

function placeOf(citation: Citation): string {
  const { name, details } = describePlace(citation);
  return citation.verified ? [name, ...details].join(', ') : `unverified: ${describeProblem(citation)}`;
}

/** The quotes in one cell and their places in the next, a line for each. */
export const quoteCells = (citations: Citation[]): Cell[] =>
  [citations.map(({ quote }) => quote), citations.map(placeOf)].map((lines) => ({
    text: lines.map((line) => oneLine(line, Infinity)).join('\n'),
  }));

const NUMBER = /^([-−]?)([$€£¥]?)(0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(\.\d+)?(%?)$/;
const MAX_DIGITS = 15;
const DAY_MS = 86_400_000;
/** Excel's calendar is wrong before March 1900, its day 61. */
const EPOCH = Date.UTC(1899, 11, 30);
const FIRST_DAY = 61;

/** Only a number that a spreadsheet can show again as it is written: not `007`, nor one of 16 digits. */
function asNumber(text: string): Cell | undefined {
  const [, minus, currency, whole, fraction = '', percent] = NUMBER.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = whole.replaceAll(',', '') + fraction;
  if (digits.replace('.', '').replace(/^0+/, '').length > MAX_DIGITS) return undefined;
  const shape = (whole.includes(',') ? '#,##0' : '0') + fraction.replace(/\d/g, '0');
  const value = Number(`${minus && '-'}${digits}${percent && 'e-2'}`);
  return { text, value, format: (currency && `"${currency}"`) + shape + percent };
}

export function asDate(text: string): Cell | undefined {
  const [, day, time] = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d))?$/.exec(text) ?? [];
  const moment = new Date(`${day}T${time ?? '00:00:00'}Z`);
  const value = (moment.getTime() - EPOCH) / DAY_MS;
  if (!(value >= FIRST_DAY) || !moment.toISOString().startsWith(`${day}`)) return undefined;
  return { text, value, format: time ? 'yyyy-mm-dd hh:mm:ss' : 'yyyy-mm-dd' };
}

const asBoolean = (text: string): Cell | undefined =>
  text === 'true' || text === 'false' ? { text, value: text === 'true' } : undefined;

/**
 * Cells with their types. `prose` is the text around them: where that has decimal commas, `1.234` and `1,234` could
 * each be two numbers, and stay text. So does a column of codes, of which some only look like numbers.
 */
export function typedRows(rows: string[][], prose = ''): Cell[][] {
  const isDoubtful = DECIMAL_COMMA.test(prose) ? (text: string) => /\d[.,]\d{3}(?!\d)/.test(text) : () => false;
  const codes = new Set(rows.flatMap((row) => row.flatMap((text, at) => (/^(0\d+|\d{16,})$/.test(text) ? at : []))));
  return rows.map((row) =>
    row.map((text, at) =>
      codes.has(at) || isDoubtful(text) ? { text } : (asNumber(text) ?? asDate(text) ?? asBoolean(text) ?? { text }),
    ),
  );
}
