import { count, leading, least, most, neighbours, type Row, type Rules, type Span, splitWhere } from './geometry.js';

const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;
const isFigure = (text: string) => FIGURE.test(text);

export interface Gap {
  from: number;
  to: number;
}

export const gapsIn = (row: Row): Gap[] =>
  neighbours(row.spans).map(([a, b]) => ({ from: Math.min(a.right, b.left - 1), to: b.left }));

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
  return boundaries.sort((a, b) => a - b);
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

/** Whether lines are one row whose cells wrap, rather than several rows with no rule between them. */
function isOneRow(lines: string[][]): boolean {
  const columns = (lines[0] ?? []).map((_, at) => lines.map((line) => line[at] ?? '').filter(Boolean));
  if (count(columns, (cells) => cells.length > 1) < 2) return !columns.some((cells) => count(cells, isFigure) > 1);
  if (columns.some((cells) => count(cells, isFigure) > 1)) return false;
  const startsAnew = (line: string[]) => line.every((cell) => cell && !/^[\p{Ll}\p{Lo}(]/u.test(cell));
  return count(lines, startsAnew) < 3;
}

/** Whether a line holds only the ends of the cells above it. */
function continues(above: string[], line: string[]): boolean {
  if (line.some((cell, at) => cell && (!above[at] || isFigure(cell) || isFigure(above[at])))) return false;
  if (count(line, Boolean) >= count(above, Boolean)) return false;
  return line.every((cell) => !cell || /^[\p{Ll}(]/u.test(cell)) || (!line[0] && count(line, Boolean) === 1);
}

/** Joins the lines of a cell. A line that ends in a hyphen runs on. */
export type JoinLines = (above: string, below: string) => string;

function mergeLines(lines: string[][], join: JoinLines): string[] {
  return lines.reduce((a, b) => a.map((cell, at) => (cell && b[at] ? join(cell, b[at]) : cell || (b[at] ?? ''))));
}

function mergeWrappedRows(rows: Row[], boundaries: number[], rules: Rules, join: JoinLines): string[][] {
  const spans = rows.flatMap((row) => row.spans);
  const [left, right] = [least(spans.map((span) => span.left)), most(spans.map((span) => span.right))];
  const across = rules.horizontal.filter(
    ({ from, to }) => Math.min(to, right) - Math.max(from, left) > (right - left) / 3,
  );
  const bands = splitWhere(rows, (a, b) => across.some(({ at }) => at > a.y && at < b.y));
  const isRuledByRow = bands.length > 2 || (bands.length > 1 && rules.vertical.length > 0);
  return bands.flatMap((band) => {
    const lines = band.map((row) => toCells(row, boundaries));
    if (isRuledByRow && isOneRow(lines) && (rules.vertical.length || count(lines, (line) => line[0]) < 3)) {
      return [mergeLines(lines, join)];
    }
    const merged: string[][] = [];
    for (const [at, line] of lines.entries()) {
      const above = merged.at(-1);
      const isClose = above && leading(band[at - 1] as Row, band[at] as Row) < 1.45;
      if (isClose && continues(above, line)) merged[merged.length - 1] = mergeLines([above, line], join);
      else merged.push(line);
    }
    return merged;
  });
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
  const grid = mergeWrappedRows(rows, columnBoundaries(rows, inner), rules, join);
  const used = (grid[0] ?? []).map((_, at) => at).filter((at) => grid.some((cells) => cells[at]));
  if (rightToLeft) used.reverse();
  const format = (cells: string[]) => `| ${used.map((at) => cells[at]?.replaceAll('|', '\\|')).join(' | ')} |`;
  const lines = grid.map(format);
  // A table that goes on from the page before has no header.
  const hasHeader = grid.length > 1 && !grid[0]?.some((cell) => isFigure(cell) && !/^(19|20)\d\d$/.test(cell));
  return hasHeader ? lines.toSpliced(1, 0, `|${' --- |'.repeat(used.length)}`) : lines;
}
