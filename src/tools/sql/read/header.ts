import { type Cell, cellText, filledCount, type Row } from './grid.js';
import { cellKind, isYear } from './survey.js';

export const ROWS_EXAMINED = 60;
const MAX_PREAMBLE_ROWS = 8;

const isValue = (cell: Cell | undefined) => ['number', 'date'].includes(cellKind(cell));

export function holdsOnlyLabels({ cells }: Row): boolean {
  return cells.every((cell) => !isValue(cell) || isYear(cell));
}

/** Whether some cell is of another kind than the value below it, as a name or a year is above an amount. */
export function headsValues(row: Row, below: Row | undefined): boolean {
  return row.cells.some((cell, at) => {
    const under = below?.cells[at];
    return cell !== null && isValue(under) && (cellKind(cell) === 'text' || (isYear(cell) && !isYear(under)));
  });
}

/** As in `Currency, EUR` below `Date, 2024-01-04`: a few rows, whose second cells are not values of one kind. */
function holdsNoTable(rows: Row[]): boolean {
  const kinds = new Set(rows.slice(1).map(({ cells }) => cellKind(cells[1])));
  return rows.length <= MAX_PREAMBLE_ROWS && (kinds.size !== 1 || (kinds.has('text') && !rows.every(holdsOnlyLabels)));
}

/** Years or weeks, as in `item, 1, 2, 3`. */
function countsUp({ cells }: Row): boolean {
  const numbers = cells.filter(isValue).map((cell) => Number(cellText(cell)));
  const isRun = numbers.every((number, at) => number === (numbers[0] ?? 0) + at);
  return !isValue(cells[0]) && isRun && numbers.length >= (isYear(numbers[0]) ? 2 : 3);
}

/** Whether a first row is data like the rows below it. */
function isData(row: Row, below: Row[]): boolean {
  const values = [...row.cells.entries()].filter(([, cell]) => isValue(cell));
  if (
    values.length === 0 ||
    countsUp(row) ||
    below.length === 0 ||
    below.slice(0, 3).some((next) => headsValues(row, next))
  )
    return false;
  return values.every(([at, cell]) => below.some((next) => cellKind(next.cells[at]) === cellKind(cell)));
}

/**
 * Where a table starts among rows that are not blank, and whether it starts with a header. Titles and remarks above
 * it are narrower than the table, or are set apart from it.
 */
export function findStart(all: Row[]): { index: number; hasHeader: boolean } {
  const rows = all.slice(0, ROWS_EXAMINED);
  const widths = rows.map(filledCount);
  // The second widest, as one row may have a remark beside it.
  const [widest = 0, second = widest] = widths.toSorted((a, b) => b - a);
  const width = second > 1 ? second : widest;
  const isRemark = (row: Row) =>
    /^#\s|:$/.test(cellText(row.cells[0])) && !row.cells.every((cell) => /:$/.test(cellText(cell)));
  let index = Math.max(
    0,
    rows.findIndex((row, at) => {
      // A table with an index has no name for its first column.
      const indexed = row.cells[0] === null && headsValues(row, rows[at + 1]) ? 1 : 0;
      return filledCount(row) + indexed > width / 2 && !isRemark(row);
    }),
  );
  for (let next = index + 1; next < rows.length - 1; next++) {
    const [row, above] = [rows[next] as Row, rows[next - 1] as Row];
    const widthSoFar = Math.max(...widths.slice(index, next));
    const apart = row.number > above.number + 1;
    const isWider = filledCount(row) > widthSoFar && filledCount(row) >= width;
    const startsTable = holdsOnlyLabels(row) && (headsValues(row, rows[next + 1]) || apart);
    const isPreamble =
      apart && widthSoFar <= 2 && holdsNoTable(rows.slice(index, next)) && headsValues(row, rows[next + 1]);
    if (startsTable && (isPreamble || (isWider && (next === index + 1 || widthSoFar <= 2)))) index = next;
  }
  const [above, first] = [rows[index - 1], rows[index] as Row];
  if (!isData(first, rows.slice(index + 1))) return { index, hasHeader: true };
  // Notes beside a table make its rows wider than its header.
  const isHeader = above && filledCount(above) > 1 && holdsOnlyLabels(above) && headsValues(above, first);
  return isHeader && !isRemark(above) ? { index: index - 1, hasHeader: true } : { index, hasHeader: false };
}
