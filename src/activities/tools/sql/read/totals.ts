import { type Column, cellText, filledCount, type Row } from './grid.js';
import { cellNumber, MARKS } from './survey.js';

const TOTAL =
  '(?:sub-?|grand |overall )?tota(?:ls?|le|al|ux|les)|sum|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|somme|suma|summa|razem|итого|всего|合計|合计|总计|小計|小计|합계';
const MEAN = 'average|mean|avg|durchschnitt|mittelwert|moyenne';
const HOLDS_LABEL = new RegExp(`(?<!\\p{L})(?:${TOTAL}|${MEAN})(?!\\p{L})`, 'iu');
const IS_LABEL = new RegExp(`^(?:${TOTAL})(?: g[eé]n[eé]ral)?\\W*$`, 'iu');
const IS_MEAN = new RegExp(`^(?:${MEAN})\\W*$`, 'iu');
const MAX_LABEL_CHARS = 60;
/** How far back a subtotal of subtotals can start. */
const GROUPS_TRIED = 30;
/** The parts of a total may have been rounded. */
const ROUNDING = 0.002;
/** A total that was typed, and not kept up to date. */
const STALE = 0.1;

function label({ cells }: Row): string | undefined {
  return cells.find(
    (cell): cell is string => typeof cell === 'string' && cell.length <= MAX_LABEL_CHARS && HOLDS_LABEL.test(cell),
  );
}

export function hasTotalLabel(row: Row): boolean {
  return label(row) !== undefined;
}

/** The running sums of a column of numbers, from 0. */
interface Sums {
  at: number;
  running: number[];
}

function runningSums(columns: Column[], positions: number[]): Sums[] {
  return columns.flatMap(({ type, values, warning }, index) => {
    if (!/INT|DECIMAL|DOUBLE/.test(type) && !warning) return [];
    const running = [0];
    for (const value of values) running.push((running.at(-1) ?? 0) + (Number(value) || 0));
    return [{ at: positions[index] ?? 0, running }];
  });
}

/** How many of a row's numbers there are, and how many of them sum up the plain rows from `from` to `to`. */
function compare(row: Row, sums: Sums[], [from, to]: [number, number], tolerance: number, mean = false) {
  const result = { numbers: 0, equal: 0 };
  for (const { at, running } of sums) {
    const written = cellNumber(row.cells[at]);
    const expected = ((running[to] ?? 0) - (running[from] ?? 0)) / (mean ? to - from : 1);
    // Row 3 of a numbered list is the sum of rows 1 and 2.
    if (!written || expected === 0 || (to === 2 && running[1] === 1 && running[2] === 3)) continue;
    result.numbers++;
    if (MARKS.some((mark) => Math.abs(Number(written[mark]) - expected) <= Math.abs(expected) * tolerance))
      result.equal++;
  }
  return result;
}

export interface Totals {
  /** Rows that sum up others. */
  skipped: Row[];
  /** Skipped, though their numbers are not the sums. */
  stale: Row[];
  /** Kept, though they may be totals. */
  doubtful: Row[];
}

/**
 * A label alone proves nothing, as Total is also a company, so a row must add up too. `columns` holds the values of
 * the `plain` rows, and `positions` says where each column is in a row.
 */
export function findTotals(labelled: Row[], plain: Row[], columns: Column[], positions: number[]): Totals {
  const totals: Totals = { skipped: [], stale: [], doubtful: [] };
  const sums = runningSums(columns, positions);
  let cursor = 0;
  const places = labelled.map((row) => {
    while ((plain[cursor]?.number ?? Infinity) < row.number) cursor++;
    return cursor;
  });
  for (const [index, row] of labelled.entries()) {
    const place = places[index] ?? 0;
    const text = label(row) ?? '';
    const [exact, mean, last] = [IS_LABEL.test(text), IS_MEAN.test(text), place === plain.length];
    const sparse = filledCount(row) < filledCount(plain[place - 1] ?? plain[0] ?? row);
    const starts = [0, ...places.slice(Math.max(0, index - GROUPS_TRIED), index)];
    const spans = starts.map((start): [number, number] => [start, place]);
    spans.push([0, plain.length], [place, places[index + 1] ?? plain.length]);
    const addsUp = spans.some((span) => {
      const { numbers, equal } = compare(row, sums, span, exact || mean ? ROUNDING : 1e-9, mean);
      return (exact || sparse) && !mean
        ? equal > 0
        : equal > numbers / 2 && (span[1] - span[0] > 1 || / total$/i.test(text));
    });
    const whole = compare(row, sums, [0, plain.length], STALE);
    if (addsUp) totals.skipped.push(row);
    else if (exact && last && (sparse || whole.equal > 0)) {
      totals.skipped.push(row);
      if (whole.numbers > 0) totals.stale.push(row);
    } else if (exact || (last && sums.length > 0)) totals.doubtful.push(row);
  }
  const foot = plain.at(-1);
  if (foot && plain.length > 2 && totals.skipped.length === 0) {
    const { numbers, equal } = compare(foot, sums, [0, plain.length - 1], 1e-9);
    const unlabelled = foot.cells.every((cell) => cell === null || cellNumber(cell));
    const sparse =
      filledCount(foot) < filledCount(plain.at(-2) as Row) && cellText(foot.cells[positions[0] ?? 0]) === '';
    if (equal > 0 && unlabelled && sparse) totals.skipped.push(foot);
    else if (equal > numbers / 2 && plain.length > 3) totals.doubtful.push(foot);
  }
  return totals;
}
