import { CLAUSE_NUMBER } from './find-tables.js';
import {
  count,
  drawnInTurn,
  leading,
  least,
  median,
  most,
  neighbours,
  type Row,
  type Rules,
  type Span,
  splitWhere,
  toRows,
} from './geometry.js';

/** Rows with an empty strip at `x` all the way down: the gutter between columns, or a gap in a table. */
interface Strip {
  x: number;
  rows: Row[];
}

/** These two bound the work on a page of scattered labels, such as a map. */
const MAX_DEPTH = 12;
const MAX_GUTTERS = 24;
const MAX_CELL_LINES = 8;

const spansOf = (rows: Row[]) => rows.flatMap((row) => row.spans);

function sides({ x, rows }: Strip): [Span[], Span[]] {
  const spans = spansOf(rows);
  return [spans.filter((span) => span.left < x), spans.filter((span) => span.left >= x)];
}

/** Chinese, Japanese and Korean characters say about as much as two letters. */
function isWordy({ text }: Span): boolean {
  const wide = text.match(/[\u2e80-\ud7af]/g)?.length ?? 0;
  return (text.match(/\p{L}/gu)?.length ?? 0) + wide >= 16 && (wide > 0 || text.split(' ').length >= 3);
}

/** How many lines are filled and run on into the next, as in a paragraph. */
function proseLines(spans: Span[]): number {
  const wordy = spans.filter(isWordy);
  const width = median(wordy.map((span) => span.right - span.left));
  const runsOn = (span: Span, next: Span) =>
    span.right - span.left > 0.8 * width &&
    Math.abs(span.left - next.left) < 3 * span.size &&
    /^[\p{Ll}\p{Lo}]/u.test(next.text);
  return count(neighbours(toRows(wordy)), ([a, b]) =>
    a.spans.some((span) => b.spans.some((next) => runsOn(span, next))),
  );
}

/** How often drawing moved from one side to the other: once for columns, twice a row for most tables. */
function crossings({ x, rows }: Strip): number {
  const drawn = spansOf(rows).sort((a, b) => a.order - b.order);
  return count(neighbours(drawn), ([a, b]) => a.left < x !== b.left < x);
}

function isGutter(strip: Strip, rules: Rules): boolean {
  const { x, rows } = strip;
  const [left, right] = sides(strip);
  if (!left.length || !right.length) return false;
  if ([left, right].some((side) => side.some((span) => span.table))) return true;
  // Numbers that hang beside their clauses belong to them, in whatever order they were drawn.
  if (left.every(({ text }) => CLAUSE_NUMBER.test(text))) return false;
  const lines = [toRows(left).length, toRows(right).length];
  const prose = [proseLines(left), proseLines(right)];
  const [top, bottom] = [rows[0]?.y ?? 0, rows.at(-1)?.y ?? 0];
  const ruled = count(rules.horizontal, ({ at, from, to }) => at > top && at < bottom && from < x - 9 && to > x + 9);
  const switches = crossings(strip);
  const isDrawnBySide = switches <= Math.max(2, least(lines) / 5);
  if (ruled >= (isDrawnBySide ? 3 : 1)) return false;
  if (!isDrawnBySide) {
    // The cells of a table start level with each other, and so leave holes on one side. Columns of text do not.
    const widths = [left, right].map((side) => median(side.filter(isWordy).map((span) => span.right - span.left)));
    const isFull = prose.every((found, side) => found >= Math.max(3, 0.55 * (lines[side] ?? 0)));
    return isFull && least(widths) > 0.75 * most(widths);
  }
  if (most(prose) >= 4 && most(prose) >= most(lines) / 4) return true;
  if (least(lines) < 2) return false;
  if (least(prose) >= 1) return true;
  if (least(lines) < 3) return false;
  // What is left is two lists, or a table that was drawn column by column. Only a table has every line level.
  const level = count(rows, ({ spans }) => spans.some((a) => a.left < x) && spans.some((a) => a.left >= x));
  const isList = (side: Span[]) => count(side, isWordy) > 0.6 * side.length;
  return level < 0.8 * least(lines) || (isList(left) && isList(right));
}

/** Just left of where many spans start. */
function candidates(rows: Row[]): number[] {
  const spans = spansOf(rows).sort((a, b) => a.left - b.left);
  return splitWhere(spans, (a, b) => b.left - a.left > 0.15 * b.size)
    .slice(1)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_GUTTERS)
    .flatMap(([first]) => (first ? first.left - 0.4 * first.size : []));
}

function findGutter(rows: Row[], rules: Rules): Strip | undefined {
  const strips = candidates(rows).flatMap((x) => {
    const isClear = (row: Row) => row.spans.every((span) => span.left >= x || span.right <= x);
    return splitWhere(rows, (a, b) => !isClear(a) || !isClear(b))
      .filter((run) => run.length > 1)
      .map((run) => ({ x, rows: run }));
  });
  const gutters = strips.flatMap((strip) => {
    // A blank band that drawing never went back across ends the columns, as under a block of authors.
    const isFinished = drawnInTurn(strip.rows);
    const bands = splitWhere(strip.rows, (above, below, at) => isFinished[at] === true && leading(above, below) > 1.9);
    const parts = bands.map((band) => ({ x: strip.x, rows: band }));
    // Several short ones are the rows of a table whose cells wrap.
    const divided = parts.filter((part) => sides(part).every((side) => side.length));
    if (divided.length > 1 && divided.every((part) => part.rows.length <= MAX_CELL_LINES && crossings(part) === 1))
      return [];
    // Where a page is drawn line by line across its columns, a blank band says nothing.
    const isInterleaved = crossings(strip) > Math.max(strip.rows.length / 2, 2 * parts.length);
    return (isInterleaved ? [strip] : parts).filter((part) => part.rows.length > 1 && isGutter(part, rules));
  });
  const score = (strip: Strip) => strip.rows.length * least(sides(strip).map((side) => side.length));
  return gutters.map((strip) => ({ strip, score: score(strip) })).sort((a, b) => b.score - a.score)[0]?.strip;
}

/** Cuts a page into regions of one column each, in the order of reading. A table stays in one region. */
export function readingOrder(spans: Span[], rules: Rules, rightToLeft: boolean, depth = 0): Row[][] {
  const rows = toRows(spans);
  const gutter = depth < MAX_DEPTH ? findGutter(rows, rules) : undefined;
  if (!gutter) return rows.length ? [rows] : [];
  const start = rows.indexOf(gutter.rows[0] as Row);
  const columns = rightToLeft ? sides(gutter).reverse() : sides(gutter);
  const parts = [spansOf(rows.slice(0, start)), ...columns, spansOf(rows.slice(start + gutter.rows.length))];
  return parts.flatMap((part) => readingOrder(part, rules, rightToLeft, depth + 1));
}
