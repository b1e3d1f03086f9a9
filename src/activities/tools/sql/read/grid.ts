import { oneLine } from '../../../../core/text.js';
import type { Cell } from '../../../documents/index.js';

export type { Cell };

export interface Row {
  /** As a viewer counts. */
  number: number;
  /** Text is trimmed, and an empty cell is null. */
  cells: Cell[];
}

/** A file's cells, before anything is known of what they mean. */
export interface Grid {
  rows: Row[];
  /** What a row's number counts. */
  unit: 'line' | 'row';
  delimiter?: string;
  /** How the cells were got. */
  layout: string[];
}

export interface Column {
  name: string;
  /** DuckDB's. */
  type: string;
  /** Written so that DuckDB's cast to `type` has one reading. */
  values: (string | null)[];
  /** How the values were read. */
  remarks: string[];
  warning?: string;
  /** The values have two readings, so a query may show them but not name the column. */
  ambiguity?: string;
}

export interface Table {
  columns: Column[];
  layout: string[];
  warnings: string[];
}

export function textCell(text: string): string | null {
  return text.trim().normalize() || null;
}

export function cellText(cell: Cell | undefined): string {
  if (cell === null || cell === undefined) return '';
  // A spreadsheet keeps 15 digits. The rest is the noise of binary fractions.
  if (typeof cell === 'number') return String(Number.isInteger(cell) ? cell : Number(cell.toPrecision(15)));
  return typeof cell === 'object' ? cell.value : String(cell);
}

export function filledCount({ cells }: Row): number {
  let count = 0;
  for (const cell of cells) if (cell !== null) count++;
  return count;
}

export function quoted(text: string): string {
  return `"${oneLine(text, 40)}"`;
}

const ROWS_NAMED = 3;

/** As in `line 1 "Sales", line 9 "Total" and 2 more`. */
export function describeRows(rows: Row[], unit: Grid['unit']): string {
  const words = ({ cells }: Row) => quoted(cells.map(cellText).filter(Boolean).join(' '));
  const named = rows.slice(0, ROWS_NAMED).map((row) => `${unit} ${row.number} ${words(row)}`);
  return named.join(', ') + (rows.length > ROWS_NAMED ? ` and ${rows.length - ROWS_NAMED} more` : '');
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
