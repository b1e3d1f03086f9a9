import { count, least, most, neighbours, type Row, type Rules, type Span } from './geometry.js';
import { isFigure, type JoinLines, mergeWrappedRows } from './wrapped-rows.js';

export interface Gap {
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
