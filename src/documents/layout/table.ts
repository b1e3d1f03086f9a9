import {
  count,
  drawnInTurn,
  leading,
  least,
  most,
  neighbours,
  type Row,
  type Rules,
  type Span,
  splitWhere,
} from './geometry.js';

/** Joins the lines of a cell. A line that ends in a hyphen runs on. */
type JoinLines = (above: string, below: string) => string;

/** One line of a table, with its text sorted into the table's columns. */
interface TableLine {
  row: Row;
  cells: string[];
}

const isFigure = (text: string) => /\d/.test(text) && !/\p{L}/u.test(text);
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

function mergeWrappedRows(lines: TableLine[], { horizontal, vertical }: Rules, join: JoinLines): string[][] {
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

interface Gap {
  from: number;
  to: number;
}

export const gapsIn = (row: Row): Gap[] =>
  neighbours(row.spans).map(([a, b]) => ({ from: Math.min(a.right, b.left - 1), to: b.left }));

/** Parts columns that no row fills both of, such as debits and credits on a page with no header. */
function sparseBoundaries(rows: Row[], known: number[]): number[] {
  // A header may be centred where its column is not.
  const cells = rows.flatMap((row, at) => row.spans.filter(({ text }) => (at < 2 ? /\d/ : /[\p{L}\d]/u).test(text)));
  const found: number[] = [];
  let right = Infinity;
  for (const [at, cell] of cells.sort((a, b) => a.left - b.left).entries()) {
    const isKnown = known.some((x) => x > right - 1 && x < cell.left + 1);
    if (cell.left - right > 0.5 * cell.size && !isKnown) found.push((right + cell.left) / 2);
    right = at ? Math.max(right, cell.right) : cell.right;
  }
  return found;
}

/** The fewest boundaries that part every two cells of a row, each placed where it cuts through the least text. */
function columnBoundaries(rows: Row[], ruled: number[]): number[] {
  const spans = rows.flatMap((row) => row.spans);
  const boundaries = [...ruled];
  let gaps = rows
    .flatMap(gapsIn)
    .filter((gap) => !ruled.some((x) => x >= gap.from - 1 && x <= gap.to + 1))
    .sort((a, b) => a.to - b.to);
  for (let first = gaps[0]; first; first = gaps[0]) {
    const { to } = first;
    const shared = gaps.filter((gap) => gap.from < to);
    gaps = gaps.filter((gap) => gap.from >= to);
    // Between ruled columns, a gap that few rows have is only wide spacing.
    if (ruled.length && shared.length < Math.max(2, rows.length / 4)) continue;
    const from = most(shared.map((gap) => gap.from));
    const places = [to, ...spans.map((span) => span.left).filter((x) => x > from && x < to)].map((x) => x - 0.01);
    const cuts = places.map((x) => count(spans, (span) => span.left < x && span.right > x));
    boundaries.push(places[cuts.indexOf(least(cuts))] ?? to);
  }
  return [...boundaries, ...(ruled.length ? [] : sparseBoundaries(rows, boundaries))].sort((a, b) => a - b);
}

function toCells(row: Row, boundaries: number[]): string[] {
  const cells: string[] = Array(boundaries.length + 1).fill('');
  const start = (span: Span) => span.left + Math.min(span.size, (span.right - span.left) / 2);
  for (const span of row.spans) {
    const column = count(boundaries, (x) => x < start(span));
    cells[column] = `${cells[column]} ${span.text}`.trimStart();
  }
  return cells;
}

export interface TableStyle {
  rightToLeft: boolean;
  join: JoinLines;
}

/** Rows as `| a | b |`, with every cell in its column. `rules` are the table's own. */
export function tableLines(rows: Row[], rules: Rules, { rightToLeft, join }: TableStyle): string[] {
  const [top, bottom] = [rows[0]?.y ?? 0, rows.at(-1)?.y ?? 0];
  const dividers = rules.vertical.filter(
    ({ at, from, to }) =>
      Math.min(to, bottom) - Math.max(from, top) >= (bottom - top) / 2 ||
      rows.some((row) => row.y > from && row.y < to && gapsIn(row).some((gap) => gap.from - 1 < at && at < gap.to + 1)),
  );
  const ruled = dividers.map((rule) => rule.at).filter((x) => rows.some((row) => (row.spans[0]?.left ?? x) < x));
  const inner = ruled.filter((x) => rows.some((row) => (row.spans.at(-1)?.left ?? x) > x));
  const boundaries = columnBoundaries(rows, inner);
  const spans = rows.flatMap((row) => row.spans);
  // The labels of a map or a chart would make a vast table of empty cells.
  if (boundaries.length > 30 && spans.length < 0.1 * boundaries.length * rows.length) {
    return rows.map((row) => row.spans.map((span) => span.text).join('  '));
  }
  const grid = mergeWrappedRows(
    rows.map((row) => ({ row, cells: toCells(row, boundaries) })),
    rules,
    join,
  );
  const used = (grid[0] ?? []).map((_, at) => at).filter((at) => grid.some((cells) => cells[at]));
  if (rightToLeft) used.reverse();
  const format = (cells: string[]) => `| ${used.map((at) => cells[at]?.replaceAll('|', '\\|')).join(' | ')} |`;
  const lines = grid.map(format);
  // A table that goes on from the page before has no header.
  const hasHeader = grid.length > 1 && !grid[0]?.some((cell) => isFigure(cell) && !/^(19|20)\d\d$/.test(cell));
  return hasHeader ? lines.toSpliced(1, 0, `|${' --- |'.repeat(used.length)}`) : lines;
}
