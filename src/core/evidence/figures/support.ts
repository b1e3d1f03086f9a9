// Whether a figure in a statement is one that its evidence holds.

import { largestThat } from '../../bisect.js';
import { dateKey, dateKeys, readNumericDate } from './dates.js';
import type { Figure, Value } from './read.js';

/** Floating point's own error, relative to the value. */
const EPSILON = 1e-13;
/** How far a figure may be from the truth, relative to it, when its last zeros may or may not be rounding. */
const ROUND_NUMBER = { plain: 0.05, hedged: 0.25 };
const MAX_WHOLE_ROUNDING = 1 / 3;

/** The worth of a number's last digit that is not zero. */
function coarseStep({ value, step }: Value): number {
  let coarse = step;
  while (step > 0 && coarse * 10 <= Math.abs(value) && Math.round(value / coarse) % 10 === 0) coarse *= 10;
  return coarse;
}

function roundsTo(real: number, claimed: Value, { bounds }: Figure): boolean {
  const { value, step } = claimed;
  const distance = Math.abs(real - value) - Math.abs(real) * EPSILON;
  if (distance <= 0) return true;
  if (real * value < 0) return false;
  const share = distance / Math.abs(real);
  if (distance <= step / 2) return share <= MAX_WHOLE_ROUNDING || (step < 1 && value !== 0);
  const coarse = coarseStep(claimed);
  const isBound = bounds.includes(Math.abs(real) > Math.abs(value) ? 'over' : 'under');
  if (isBound && distance < coarse * 0.999 && share <= MAX_WHOLE_ROUNDING) return true;
  return distance <= coarse / 2 && share <= (bounds.includes('about') ? ROUND_NUMBER.hedged : ROUND_NUMBER.plain);
}

/** What the evidence's value is in the terms of the claim: as a percentage or a share, in its unit, with its sign. */
function convert(real: Value, evidence: Figure, claimed: Value, claim: Figure): number[] {
  let values = [real.value];
  const [from, to] = [evidence.unit, claim.unit];
  if (from && to && from.family === to.family) {
    values = from.factors.map((factor, index) => (real.value * factor) / (to.factors[index] ?? 1));
  } else if (claimed.percent && !real.percent) {
    const mayLackSign = !evidence.counts && !evidence.exact && !evidence.scale && Math.abs(real.value) > 1;
    values = [
      ...(evidence.exact || (real.step >= 1 && real.value > 1) ? [] : [real.value * 100]),
      ...(mayLackSign ? values : []),
    ];
  } else if (real.percent && !claimed.percent) values = claimed.step < 1 ? [real.value / 100] : [];
  const saysFall =
    real.value < 0 ? claim.falls && !evidence.falls : evidence.falls && !claim.falls && claimed.value < 0;
  return saysFall ? [...values, ...values.map((value) => -value)] : values;
}

const isPartOfDate = ({ whole }: Figure) => whole !== undefined && readNumericDate(whole).length > 0;
const isAmount = ({ counts, exact, isDay, scale }: Figure) => (counts || scale !== undefined) && !exact && !isDay;

function supports(evidence: Figure, claim: Figure): boolean {
  if (evidence.label === 'month' && claim.label !== 'month' && !claim.whole) return false;
  if (isAmount(claim) && isPartOfDate(evidence)) return false;
  return claim.values.some((claimed) =>
    evidence.values.some((real) =>
      convert(real, evidence, claimed, claim).some((value) =>
        evidence.exact || (claim.exact && claim.kind === 'name') || claim.whole
          ? Math.abs(value - claimed.value) <= Math.abs(value) * EPSILON
          : roundsTo(value, claimed, claim),
      ),
    ),
  );
}

/** The sizes by which a figure can be found: a supporting figure has one close to one of the claim's. */
function sizesOf({ values, unit }: Figure): number[] {
  return values.flatMap(({ value, percent }) => {
    const size = Math.abs(value);
    return [size, ...(percent ? [size / 100] : []), ...(unit?.factors.map((factor) => size * factor) ?? [])];
  });
}

/** Bounds the work for one figure. Its nearest neighbours in size are tried, and any that supports it is near. */
const NEIGHBOURS = 12;

/** The figures of some evidence, sorted so that a large query result is no slower to consult than a sentence. */
export class FigurePool {
  readonly #sorted: { size: number; figure: Figure }[];
  readonly #labels = new Set<string | undefined>();
  readonly #wholes = new Set<string>();
  readonly #shapes = new Set<string>();
  /** Of the dates that are written in digits. */
  readonly #dates = new Set<string>();
  readonly #namesMonths: boolean;

  constructor(figures: Figure[]) {
    const distinct = new Map<string, Figure>();
    for (const figure of figures.flatMap((figure) => [figure, ...(figure.pieces ?? [])])) {
      const { values, exact, counts, falls, unit, label, whole, kind } = figure;
      distinct.set(
        JSON.stringify([values, exact, counts, falls, unit, label === 'month', isPartOfDate(figure)]),
        figure,
      );
      if (kind !== 'hint') this.#labels.add(label);
      if (whole) this.#wholes.add(whole);
      if (whole) this.#shapes.add(shapeOf(whole));
    }
    for (const key of [...this.#wholes].flatMap(readNumericDate).flatMap(dateKeys)) this.#dates.add(key);
    this.#namesMonths = figures.some(({ label }) => label === 'month');
    this.#sorted = [...distinct.values()]
      .flatMap((figure) => sizesOf(figure).map((size) => ({ size, figure })))
      .sort((a, b) => a.size - b.size);
  }

  holds(claim: Figure): boolean {
    return sizesOf(claim).some((size) => {
      const at = largestThat(0, this.#sorted.length - 1, (index) => (this.#sorted[index]?.size ?? 0) <= size);
      const near = this.#sorted.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS);
      return near.some(({ figure }) => supports(figure, claim));
    });
  }

  static isSupported(claim: Figure, pools: FigurePool[]): boolean {
    const { whole, date, label, kind, pieces } = claim;
    if (kind === 'hint') return true;
    if (date && pools.some((pool) => pool.#dates.has(dateKey(date)))) return true;
    const namesMonths = pools.some((pool) => pool.#namesMonths);
    if (date && !namesMonths && pools.some((pool) => pool.#dates.size > 0)) return false;
    // 2023-05-03 has the parts of 2023-03-05.
    const hasRival = whole && pools.some((pool) => pool.#shapes.has(shapeOf(whole)));
    if (hasRival && !pools.some((pool) => pool.#wholes.has(whole))) return false;
    const isHeld = (figure: Figure) => pools.some((pool) => pool.holds(figure));
    if (isHeld(claim) || pieces?.every(isHeld)) return true;
    return kind === 'name' && !(label && pools.some((pool) => pool.#labels.has(label)));
  }
}

/** Equal for two dates, times or versions that are written the same way. */
const shapeOf = (whole: string) => whole.replace(/\d{4}/g, 'y').replace(/\d+/g, 'n');
