import { type CellObject, type Range, read, set_cptable, utils, type WorkSheet } from '@e965/xlsx';
import * as codepages from '@e965/xlsx/dist/cpexcel.full.mjs';
import type { Cell, Sheet } from '../job.js';
import { asMoment, isDuration, unitIn, unitShown } from './numbers.js';

set_cptable(codepages);

export interface SheetCell extends CellObject {
  struck?: boolean;
  /** The cell's text, where the file itself gives it. */
  shown?: string;
}

export interface Worksheet {
  name: string;
  hidden: boolean;
  /** Sparse in both directions. */
  rows: (SheetCell | undefined)[][];
  merges: Range[];
  date1904: boolean;
  /** The text of its charts and text boxes. */
  drawings?: string;
  /** The lines of its headers and footers. */
  margins?: string[];
  /** How many rows are hidden or filtered out, where the format is known to say. */
  hiddenRows?: number;
}

export function readWorksheets(bytes: Uint8Array): Worksheet[] {
  // `raw` keeps the library from guessing at numbers and dates in an HTML table that is named .xls.
  const options = { dense: true, cellNF: true, cellText: false, cellHTML: false, sheetStubs: true, raw: true };
  const book = read(bytes, options);
  return book.SheetNames.map((name, index) => {
    const sheet: WorkSheet | undefined = book.Sheets[name];
    // The library passes over a sheet that it cannot parse.
    if (!sheet) throw new Error(`sheet "${name}" cannot be parsed`);
    return {
      name,
      hidden: Boolean(book.Workbook?.Sheets?.[index]?.Hidden),
      rows: sheet['!data'] ?? [],
      merges: sheet['!merges'] ?? [],
      date1904: Boolean(book.Workbook?.WBProps?.date1904),
    };
  });
}

const ERRORS: Record<string, string> = {
  0: '#NULL!',
  7: '#DIV/0!',
  15: '#VALUE!',
  23: '#REF!',
  29: '#NAME?',
  36: '#NUM!',
  42: '#N/A',
};

export function storedValue(cell: SheetCell | undefined, date1904: boolean): Exclude<Cell, { type: 'amount' }> {
  // A program that writes a formula may leave its result for a spreadsheet to compute.
  if (cell?.f && (cell.t === 'z' || cell.v === undefined)) return { type: 'error', value: `=${cell.f}` };
  if (cell?.t === 'e') return { type: 'error', value: cell.shown ?? ERRORS[String(cell.v)] ?? '#ERROR!' };
  if (cell?.v === undefined || cell.t === 'z' || cell.v === '') return null;
  if (typeof cell.v === 'number') return asMoment(cell.v, String(cell.z ?? ''), date1904) ?? cell.v;
  return typeof cell.v === 'object'
    ? { type: 'timestamp', value: cell.v.toISOString().slice(0, 19).replace('T', ' ') }
    : cell.v;
}

const DAY_HOURS = 24;
const OVER_ROWS = /^\+?(SUM|SUBTOTAL|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.\w]*)\((?:\d+,)?([A-Z]+)\d+:\2\d+\)$/i;

export function typedSheet({ name, hidden, hiddenRows, rows, merges, date1904 }: Worksheet): Sheet {
  const durations = new Set<number>();
  const results: unknown[] = [];
  const summaries: Sheet['summaries'] = [];
  rows.forEach((row, index) => {
    row?.forEach((cell, column) => {
      if (cell?.t === 'n' && cell.z !== 'General' && isDuration(String(cell.z))) durations.add(column);
      if (cell?.struck && cell.t === 'n') summaries.push({ row: index, column, isSum: false });
      if (!cell?.f) return;
      results.push(cell.v);
      const [, call = '', letters] = OVER_ROWS.exec(cell.f.replaceAll('$', '')) ?? [];
      if (letters === utils.encode_col(column)) summaries.push({ row: index, column, isSum: /^SU/i.test(call) });
    });
  });
  // Some programs that write formulas save 0 as the result of every one.
  const isUncomputed = results.length > 1 && results.every((result) => result === 0);
  const typed = (cell: SheetCell | undefined, column: number): Cell => {
    const value = storedValue(cell?.f && isUncomputed ? { ...cell, v: undefined } : cell, date1904);
    if (typeof cell?.v !== 'number' || cell.t !== 'n') return value;
    const format = String(cell.z ?? '');
    // Among durations, 7:30 is one too.
    const isTime = typeof value === 'object' ? value?.type === 'time' : durations.has(column) && isDuration(format);
    if (isTime && durations.has(column)) return { type: 'amount', value: cell.v * DAY_HOURS, unit: 'hours' };
    const unit =
      typeof value === 'number' && (cell.shown ? unitShown(cell.shown) : format !== 'General' && unitIn(format));
    return unit ? { type: 'amount', value: cell.v, unit } : value;
  };
  const values = Array.from(rows, (row = []) => {
    const cells = Array.from(row, typed);
    return cells.slice(0, cells.findLastIndex((cell) => cell !== null) + 1);
  });
  return {
    name,
    hidden,
    rows: values.slice(0, values.findLastIndex((row) => row.length) + 1),
    merges: merges.map(({ s, e }) => ({ top: s.r, left: s.c, bottom: e.r, right: e.c })),
    summaries,
    hiddenRows,
  };
}
