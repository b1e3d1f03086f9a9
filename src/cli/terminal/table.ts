import stringWidth from 'string-width';
import { fit, flatten } from './layout.js';
import type { Line, Style } from './output.js';

export interface Column<Row> {
  title: string;
  cell(row: Row): string;
  alignRight?: boolean;
  /** It may be cut down to this width. Other columns are never cut. */
  minWidth?: number;
  /** How its cell reads on a second line, when there is no room for the column. Without this, it is left out. */
  folded?(cell: string): string;
}

const GAP = '  ';

function measure<Row>(column: Column<Row>, rows: Row[]) {
  const cells = rows.map((row) => flatten(column.cell(row)));
  const full = cells.reduce((widest, cell) => Math.max(widest, stringWidth(cell)), column.title.length);
  return { ...column, cells, full, width: Math.min(full, column.minWidth ?? full) };
}

function pad(text: string, { width, alignRight }: { width: number; alignRight?: boolean }): string {
  const cell = fit(text, width);
  const padding = ' '.repeat(width - stringWidth(cell));
  return alignRight ? padding + cell : cell + padding;
}

/** Columns that do not fit give way from the right. The first always stays whole, so that it can be copied. */
export function table<Row>(
  columns: Column<Row>[],
  rows: Row[],
  width: number,
  styleOf?: (row: Row) => Style | undefined,
) {
  const shown = columns.map((column) => measure(column, rows)).filter(({ cells }) => cells.some(Boolean));
  const room = () => shown.reduce((left, column) => left - column.width - GAP.length, width + GAP.length);
  const folded: typeof shown = [];
  while (room() < 0 && shown.length > 1) folded.unshift(...shown.splice(-1));
  for (const column of shown) column.width = Math.min(column.full, column.width + Math.max(0, room()));

  const lineOf = (cells: string[]) => cells.join(GAP).trimEnd();
  const lines: Line[] = [{ text: lineOf(shown.map((column) => pad(column.title, column))), style: 'bold' }];
  for (const [index, row] of rows.entries()) {
    lines.push({ text: lineOf(shown.map((column) => pad(column.cells[index] ?? '', column))), style: styleOf?.(row) });
    const rest = folded.flatMap(({ cells, folded }) => (cells[index] && folded ? folded(cells[index]) : []));
    if (rest.length > 0) lines.push({ text: fit(GAP + rest.join(' · '), width), style: 'dim' });
  }
  return lines;
}
