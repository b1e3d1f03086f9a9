// Decides which lines of a table make one row.
import { count, drawnInTurn, leading, least, most, type Row, type Rules, splitWhere } from './geometry.js';

/** Joins the lines of a cell. A line that ends in a hyphen runs on. */
export type JoinLines = (above: string, below: string) => string;

/** One line of a table, with its text sorted into the table's columns. */
export interface TableLine {
  row: Row;
  cells: string[];
}

export const isFigure = (text: string) => /\d/.test(text) && !/\p{L}/u.test(text);
const startsLower = (text: string) => /^[\p{Ll}(]/u.test(text);

function merge(lines: string[][], join: JoinLines): string[] {
  return lines.reduce((a, b) => a.map((cell, at) => (cell && b[at] ? join(cell, b[at]) : cell || (b[at] ?? ''))));
}

/** Whether lines are one row whose cells wrap, rather than several rows with no rule between them. */
function isOneRow(lines: string[][]): boolean {
  const columns = (lines[0] ?? []).map((_, at) => lines.map((line) => line[at] ?? '').filter(Boolean));
  if (columns.some((cells) => count(cells, isFigure) > 1)) return false;
  if (count(columns, (cells) => cells.length > 1) < 2) return true;
  const isFull = (line: string[]) => line.every((cell, at) => cell || !columns[at]?.length);
  return (
    count(lines, (line) => isFull(line) && count(line, startsLower) < count(line, Boolean) / 2) < 3 &&
    count(lines, isFull) < 6
  );
}

/** Whether a line holds only the ends of the cells above it. */
function continues(above: string[], line: string[]): boolean {
  if (line.some((cell, at) => cell && (!/ |-$/.test(above[at] ?? '') || isFigure(cell) || isFigure(above[at] ?? ''))))
    return false;
  if (count(line, Boolean) >= count(above, Boolean)) return false;
  return line.every((cell) => !cell || startsLower(cell)) || (!line[0] && count(line, Boolean) === 1);
}

/** Lines that run into each other are one row of wrapped cells, or a label centred on the two rows that it spans. */
function untangle(lines: string[][], join: JoinLines): string[][] {
  if (isOneRow(lines)) return [merge(lines, join)];
  const [above, label, below] = lines;
  const isLabel = lines.length === 3 && label?.every((cell, at) => !cell || !(above?.[at] || below?.[at]));
  return above && label && below && isLabel ? [merge([above, label], join), merge([below, label], join)] : lines;
}

function mergeBySpacing(lines: TableLine[], join: JoinLines): string[][] {
  const rows: string[][] = [];
  let previous: Row | undefined;
  // Where a table is drawn row by row, drawing goes back up only from one wrapped cell to the next.
  const inTurn = drawnInTurn(lines.map((line) => line.row));
  const isByRow = count(inTurn, Boolean) > 1;
  const startsRow = (a: TableLine, b: TableLine, at: number) =>
    leading(a.row, b.row) > (isByRow && !inTurn[at] ? 1.5 : 0.85);
  for (const tangle of splitWhere(lines, startsRow)) {
    const [{ row, cells }] = tangle as [TableLine];
    const above = rows.at(-1);
    if (tangle.length > 1)
      rows.push(
        ...untangle(
          tangle.map((line) => line.cells),
          join,
        ),
      );
    else if (above && previous && leading(previous, row) < 1.45 && continues(above, cells)) {
      rows[rows.length - 1] = merge([above, cells], join);
    } else rows.push(cells);
    previous = tangle.at(-1)?.row;
  }
  return rows;
}

export function mergeWrappedRows(lines: TableLine[], { horizontal, vertical }: Rules, join: JoinLines): string[][] {
  const spans = lines.flatMap(({ row }) => row.spans);
  const [left, right] = [least(spans.map((span) => span.left)), most(spans.map((span) => span.right))];
  const isGrid = vertical.length > 0;
  const across = horizontal.filter(
    ({ from, to }) => Math.min(to, right) - Math.max(from, left) > (isGrid ? 0.15 : 0.8) * (right - left),
  );
  const isRuledApart = (a: Row, b: Row) => across.some(({ at }) => at > a.y && at < b.y - 0.5 * b.size);
  // Rows may be parted by shading alone.
  const areFullAndApart = (a: TableLine, b: TableLine) =>
    isGrid && leading(a.row, b.row) > 1.6 && [...a.cells, ...b.cells].every(Boolean);
  const bands = splitWhere(lines, (a, b) => isRuledApart(a.row, b.row) || areFullAndApart(a, b));
  return bands.flatMap((band) => {
    const cells = band.map((line) => line.cells);
    const isRuledByRow =
      bands.length > 2 ? isGrid || count(cells, (line) => line[0]) < 3 : isGrid && count(cells, (line) => line[0]) < 2;
    return isRuledByRow && isOneRow(cells) ? [merge(cells, join)] : mergeBySpacing(band, join);
  });
}
