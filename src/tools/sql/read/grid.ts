import type { Cell } from '../../../documents/index.js';
import { oneLine } from '../../../workflows/rules/text.js';

export type { Cell };

export interface Row {
  /** As a viewer counts. */
  number: number;
  /** Text is trimmed, and an empty cell is null. */
  cells: Cell[];
  /** Where a workbook's formula adds up, or else summarizes, other rows of its own column, or a number is struck out. */
  formulas?: { at: number; isSum: boolean }[];
}

/** A file's cells, before anything is known of what they mean. */
export interface Grid {
  /** Its rows, a batch at a time. Each call starts again. */
  batches(): AsyncIterable<Row[]> | Iterable<Row[]>;
  /** The columns' names, where no row holds them. They are whole once every row has been read. */
  names?: string[];
  /** Columns in which a number that is merged over several rows is in the first only. */
  merged?: Set<number>;
  /** What a row's number counts. */
  unit: 'line' | 'row';
  delimiter?: string;
  /** How the cells were got. */
  layout: string[];
  /** What was skipped or assumed in getting them. */
  notes: string[];
}

export interface Column {
  name: string;
  /** DuckDB's. */
  type: string;
  /** Its value in a row, written so that DuckDB's cast to `type` has one reading. */
  read(row: Row): string | null;
  /** How the values are written. */
  remarks: string[];
  /** What was assumed of them, or left out. */
  notes: string[];
  warning?: Warning;
  /** The values have two readings, or none, so a query may show them but not name the column. */
  ambiguity?: string;
  /** The columns that it adds up. */
  parts?: string[];
  /** Its values are merged, or seem to be written once for several rows, which is right for a sum and wrong for a label. */
  spans?: 'merged' | 'blank';
}

/** What could make a result wrong. The reader is told the `fact`, and the model the `advice` too. */
export interface Warning {
  fact: string;
  advice?: string;
}

/** Rows that may or may not be data. They are among the table's rows. */
export interface Doubt extends Warning {
  numbers: Set<number>;
  /** There are too many to find them all. */
  endless: boolean;
}

export interface Table {
  columns: Column[];
  batches(): AsyncIterable<Row[]>;
  layout: string[];
  notes: string[];
  warnings: Warning[];
  doubt?: Doubt;
  /** The numbers of the rows that were judged or said to be no data. */
  leftOut: Set<number>;
  /** The options that keep every total column and the rows as they are, unless they are given. */
  keepColumns?: string;
  /** The file holds more than this table. */
  partial?: boolean;
}

/** A formula whose result was never saved. */
export const isUnsaved = (cell: Cell | undefined) =>
  typeof cell === 'object' && cell?.type === 'error' && cell.value.startsWith('=');

export const present = <Item>(items: (Item | false | undefined)[]) => items.filter((item): item is Item => !!item);

export function textCell(text: string): string | null {
  return text.trim().normalize() || null;
}

export function cellText(cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return '';
  // A spreadsheet keeps 15 digits. The rest is the noise of binary fractions.
  if (typeof cell === 'number') return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(15)));
  if (typeof cell !== 'object') return String(cell);
  return cell.type === 'amount' ? `${cellText(cell.value)} ${cell.unit}` : cell.value;
}

export function filledCount({ cells }: Row): number {
  let count = 0;
  for (const cell of cells) if (cell !== null) count++;
  return count;
}

export function quoted(text: string): string {
  return `"${oneLine(text, 40)}"`;
}

export const ROWS_NAMED = 3;

/** As in `line 1 "Sales", line 9 "Total" and 2 more`. */
export function describeRows(rows: Row[], unit: Grid['unit'], count = rows.length, most = ROWS_NAMED): string {
  const words = ({ cells }: Row) => quoted(cells.map(cellText).filter(Boolean).join(' '));
  const named = rows.slice(0, most).map((row) => `${unit} ${row.number} ${words(row)}`);
  return named.join(', ') + (count > most ? ` and ${count - most} more` : '');
}

/** DuckDB compares names without case. */
export function uniqueNames(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let unique = name;
    for (let copy = 2; taken.has(unique.toLowerCase()); copy++) unique = `${name}_${copy}`;
    taken.add(unique.toLowerCase());
    return unique;
  });
}
