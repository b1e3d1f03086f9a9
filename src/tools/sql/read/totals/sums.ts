// Which rows add up others. Small numbers often do by chance, so a match is weighed in bits: n bits is a chance of
// about one in 2^n. Matches that follow on from each other, as subtotals do, are weighed together.
import type { Row } from '../grid.js';

/** A row or, far into a large table, a stretch of ordinary rows. */
export interface Item {
  row?: Row;
  count: number;
  /** One for each column of amounts. NaN where there is none. */
  values: number[];
  /** How much it looks like a total before any arithmetic, in bits. */
  hint: number;
}

export interface Match {
  bits: number;
  /** The rows that it spans. */
  rows: number;
  /** Those of them that are not 0. */
  parts: number;
  /** The greatest of the amounts that add up, in units of its last decimal place. */
  size: number;
  exact: boolean;
  /** A sum of many stands out: its column's amounts mostly have one sign, or it is the largest of them. */
  steady: boolean;
}

/** What one column's values are like, and their running sums. */
interface Amounts {
  values: number[];
  sums: number[];
  /** The running count of values that are not 0. */
  parts: number[];
  /** The last decimal place that is written. */
  step: number;
  /** What its values seem rounded to: `step`, or 5, 10, 100 and so on. */
  rounding: number;
  mean: number;
  oneSign: boolean;
  steady: boolean;
  /** The size of the second largest value. */
  runnerUp: number;
  counts: Map<number, number>;
}

const MAX_DECIMALS = 6;
const ROUNDINGS = [1000, 100, 10, 5];
/** The most that the rounding of its parts, and its own, may move a total. */
const [PARTS_ROUNDING, OWN_ROUNDING] = [0.05, 0.005];
/** Against a match, for each other column: one that could be a rate or a mean, and one that could not. */
const [WITHIN_BITS, OUTSIDE_BITS] = [0.5, 2.5];
/** How far a span is followed where values of both signs give no other end, and how many of its rows are looked at. */
const NEAR = 60;
const COLUMNS_SEARCHED = 8;
const BOUNDARIES_TRIED = 30;
/** What a chain must outweigh: being there at all, each total in it, and a row in it that no total covers. */
const [CHAIN_BITS, LINK_BITS, STRAY_BITS] = [2, 0.6, 4];

/** A hint that many rows of data have too. */
export const WEAK_HINT_BITS = 3;

const at = (numbers: number[], index: number) => numbers[index] as number;
const gcd = (a: number, b: number): number => (b > 0 ? gcd(b, a % b) : a);

/** 0.01 for 12.34, and 100 for 1200. */
function lastPlace(value: number): number {
  let place = MAX_DECIMALS;
  while (place > -MAX_DECIMALS && !(Math.abs(value / 10 ** place - Math.round(value / 10 ** place)) < 1e-7)) place--;
  return 10 ** place;
}

function readAmounts(items: Item[], column: number): Amounts {
  const values = items.map((item) => at(item.values, column));
  const [sums, parts, counts] = [[0], [0], new Map<number, number>()];
  let [sum, nonZero, size, rows, step] = [0, 0, 0, 0, 1];
  for (const [index, { row, count }] of items.entries()) {
    const value = at(values, index) || 0;
    [sum, nonZero, size, rows] = [sum + value, nonZero + (value && count), size + Math.abs(value), rows + count];
    sums.push(sum);
    parts.push(nonZero);
    const seen = counts.get(value) ?? 0;
    if (row && !seen && !Number.isInteger(value)) step = Math.min(step, lastPlace(value % 1));
    if (row) counts.set(value, seen + 1);
  }
  const runnerUp =
    Float64Array.from(values, (value) => Math.abs(value || 0))
      .sort()
      .at(-2) ?? 0;
  const share = Math.abs(sum) / size;
  const common = [...counts.keys()].reduce((divisor, value) => gcd(divisor, Math.round(Math.abs(value))), 0);
  // A few values are round by chance.
  const rounding =
    (step === 1 && counts.size > 3 && ROUNDINGS.find((unit) => common % unit === 0 && size / rows > unit * 20)) || step;
  return {
    values,
    sums,
    parts,
    step,
    rounding,
    counts,
    runnerUp,
    mean: size / rows,
    oneSign: share === 1,
    steady: share > 0.7,
  };
}

function tolerance(value: number, rows: number, { step, rounding }: Amounts): number {
  const size = Math.abs(value);
  const ofParts = Math.min(size * PARTS_ROUNDING, rounding * Math.min(rows / 2, 1 + Math.sqrt(rows)));
  return Math.max(rows > 1 ? ofParts : 0, Math.min(size * OWN_ROUNDING, lastPlace(value) / 2)) + noise(value, step);
}

/** Of binary fractions. */
const noise = (value: number, step: number) => Math.abs(value) * 1e-10 + step * 1e-3;

export class Sums {
  readonly columns: Amounts[];
  readonly #rows = [0];

  constructor(readonly items: Item[]) {
    this.columns = (items[0]?.values ?? []).map((_value, column) => readAmounts(items, column));
    for (const { count } of items) this.#rows.push((this.#rows.at(-1) as number) + count);
  }

  /** Whether `values` are the sums of the items from `from` up to `to`, less the `own` rows among them that make them. */
  match(values: number[], from: number, to: number, own = 0): Match | undefined {
    const rows = at(this.#rows, to) - at(this.#rows, from) - own;
    const match: Match = { bits: 0, rows, parts: 0, size: 0, exact: true, steady: false };
    const misses: number[] = [];
    let equal = 0;
    for (const [column, amounts] of this.columns.entries()) {
      const value = at(values, column);
      if (Number.isNaN(value)) continue;
      const off = Math.abs(at(amounts.sums, to) - at(amounts.sums, from) - value * (own ? 2 : 1));
      if (off > Math.abs(value) * PARTS_ROUNDING + amounts.step / 2 || off > tolerance(value, rows, amounts)) {
        misses.push(column);
        continue;
      }
      const parts = at(amounts.parts, to) - at(amounts.parts, from) - (value && own);
      const exact = off <= noise(value, amounts.step);
      if (value !== 0 || values.every((other) => !other)) equal++;
      if (parts < 2) continue;
      match.bits += this.#surprise(value, exact ? 0 : off, amounts, from, to);
      match.parts = Math.max(match.parts, parts);
      match.size = Math.max(match.size, Math.abs(value) / amounts.step);
      match.exact &&= exact;
      match.steady ||= amounts.steady || (own === 1 && Math.abs(value) > amounts.runnerUp);
    }
    if (equal === 0 || rows < 1) return undefined;
    for (const column of misses) {
      const value = at(values, column);
      const near = this.columns[column]?.values.slice(from, Math.min(to, from + NEAR)) ?? [];
      const within =
        near.filter((part) => part <= value).length > own && near.filter((part) => part >= value).length > own;
      match.bits -= within ? WITHIN_BITS : OUTSIDE_BITS;
    }
    return match;
  }

  /** Whether, in most columns, the other items make nearly one item's `values`, as when small parts are withheld. */
  fallsJustShort(values: number[]): boolean {
    const near = this.columns.filter(({ sums, parts, oneSign }, column) => {
      const [value, others] = [at(values, column), (parts.at(-1) as number) - 1];
      const missing = 2 - (sums.at(-1) as number) / value;
      return oneSign && others > 2 && missing >= 0 && missing <= Math.min(others / 100, PARTS_ROUNDING);
    });
    return near.length > 0 && near.length >= this.columns.length / 2;
  }

  /** 9.99 + 19.98 = 29.97 is as likely as 1 + 2 = 3, and a value that the column often has is no surprise at all. */
  #surprise(value: number, off: number, { values, step, mean, counts }: Amounts, from: number, to: number): number {
    const steps = values.slice(from, Math.min(to, from + NEAR)).map((part) => Math.round(Math.abs(part || 0) / step));
    const grain = (steps.reduce(gcd, 0) || 1) * step;
    const chance = (grain + 2 * off) / (2 * Math.max(Math.abs(value), mean));
    return Math.max(0, -Math.log2(Math.max(chance, ((counts.get(value) ?? 1) - 1) / values.length)));
  }

  /** Where a span that ends before `index` may start, if that item is its total. */
  starts(index: number): Set<number> {
    const starts = new Set([0]);
    const filled = this.columns.filter(({ values }) => values[index]);
    for (const { values, sums, oneSign, rounding } of filled.slice(-COLUMNS_SEARCHED)) {
      const value = at(values, index);
      const size = Math.abs(value);
      for (let from = index - 1; from >= (oneSign ? 0 : Math.max(0, index - NEAR)); from--) {
        const sum = at(sums, index) - at(sums, from);
        const room = Math.min(size * PARTS_ROUNDING, Math.max(size * OWN_ROUNDING, rounding * (index - from)));
        if (Math.abs(sum - value) <= room) starts.add(from);
        else if (oneSign && Math.abs(sum) > size) break;
        if (starts.size > NEAR) break;
      }
    }
    return starts;
  }
}

export interface Link {
  item: Item;
  match: Match;
  /** Its chain runs from one end of the table to the other. */
  closed: boolean;
}

/** The likeliest reading of the items so far. */
interface Path {
  bits: number;
  before?: Path;
  last?: Omit<Link, 'closed'>;
  /** A chain starts or ends here, inside the table. */
  open?: true;
}

function linkBits({ hint }: Item, { bits, rows, parts, steady }: Match): number {
  // That a row repeats another says nothing by itself, but a group may have one member.
  if (parts < 2) return bits + (hint > WEAK_HINT_BITS ? hint / 2 : hint > 0 ? 0.1 : -rows);
  return hint + bits - LINK_BITS - Math.min(Math.log2(rows) * (steady ? 1 : 2), hint > 0 ? 3 : Infinity);
}

/** A grand total over subtotals is a third of its column, or a quarter over two levels of them. */
function mayCrown({ values }: Item, { columns }: Sums): boolean {
  const isShare = ({ sums, step }: Amounts, value: number) =>
    [3, 4].some((share) => value && Math.abs((sums.at(-1) as number) - share * value) <= noise(value, step));
  return columns.some((amounts, column) => isShare(amounts, at(values, column)));
}

/** The likeliest totals that each follow the rows that they add up. Totals of totals are left for another call. */
export function findChains(items: Item[]): { bits: number; links: Link[] } {
  const sums = new Sums(items);
  const placeBits = Math.log2(items.length) + 2;
  /** By position, the best path that is in a chain there. */
  const inside: Path[] = [{ bits: -CHAIN_BITS }];
  let outside: Path = { bits: 0 };
  const boundaries: number[] = [];
  for (const [index, item] of items.entries()) {
    const before = inside[index] as Path;
    const isEdge = index === 0 || index === items.length - 1;
    const isFree = item.hint > 0 || item.values.every(Number.isNaN) || (isEdge && mayCrown(item, sums));
    let best: Path = { ...before, bits: before.bits - (isFree ? 0 : STRAY_BITS) };
    const starts = item.row ? sums.starts(index) : [];
    for (const from of item.hint > 0 ? new Set([...starts, ...boundaries.slice(-BOUNDARIES_TRIED)]) : starts) {
      const match = sums.match(item.values, from, index);
      if (!match) continue;
      // A running total takes in the total before it.
      const runsOn = match.rows > 1 && inside[from + 1]?.last?.item === items[from];
      for (const start of inside.slice(from, from + (runsOn ? 2 : 1))) {
        const bits = start.bits + linkBits(item, match);
        if (bits > best.bits) best = { bits, before: start, last: { item, match } };
      }
    }
    if (best.bits - placeBits > outside.bits) outside = { bits: best.bits - placeBits, before: best, open: true };
    const entered = outside.bits - CHAIN_BITS - placeBits;
    inside.push(entered > best.bits ? { bits: entered, before: outside, open: true } : best);
    if (item.hint > 0) boundaries.push(index + 1);
  }
  const end = inside.at(-1) as Path;
  const best = end.bits > outside.bits ? end : outside;
  const steps: Path[] = [];
  for (let path: Path | undefined = best; path; path = path.before) steps.push(path);
  const closed = !steps.some(({ open }) => open);
  return { bits: best.bits, links: steps.flatMap(({ last }) => (last ? { ...last, closed } : [])) };
}
