// Whether a figure in a statement is one that its evidence holds.
import { largestThat } from '../../workflows/rules/bisect.js';
import { type CalendarDate, mayBeInParts } from './dates.js';
import { findClash } from './qualifiers.js';
import { type Figure, isPercent, type Value } from './read.js';
import { UNSCALED, type Unit, unitsAgree } from './units.js';

/** Floating point's own error, relative to the value. */
const EPSILON = 1e-13;
/** How far a figure may be from the truth, relative to it, when its last zeros may or may not be rounding. */
const ROUND_NUMBER = { plain: 0.05, hedged: 0.25 };
const MAX_WHOLE_ROUNDING = 1 / 3;
/** For a figure that was put into another unit, or into words such as "a third". */
const MAX_LOOSE_ROUNDING = 0.1;

/** The worth of a number's last digit that is not zero. */
function coarseStep({ value, step }: Value): number {
  let coarse = step;
  while (step > 0 && coarse * 10 <= Math.abs(value) && Math.round(value / coarse) % 10 === 0) coarse *= 10;
  return coarse;
}

function roundsTo(real: number, claimed: Value, claim: Figure, evidence: Figure, isConverted: boolean): boolean {
  const { value, step } = claimed;
  const distance = Math.abs(real - value) - Math.abs(real) * EPSILON;
  if (distance <= 0) return true;
  if (real * value < 0) return false;
  const share = distance / Math.abs(real);
  const isBound = claim.bound === (Math.abs(real) > Math.abs(value) ? 'over' : 'under');
  const isPlain = !isBound && !claim.isRough;
  if (claim.bound && !isBound && !claim.mayBeNegated && !evidence.bound) return false;
  if (claim.inWords === 'share')
    return share <= (isBound ? MAX_WHOLE_ROUNDING : MAX_LOOSE_ROUNDING * (isPlain ? 1 : 2));
  if (isConverted && isPlain && share > MAX_LOOSE_ROUNDING) return false;
  if (distance <= step / 2) return share <= MAX_WHOLE_ROUNDING || (step < 1 && value !== 0);
  const coarse = coarseStep(claimed);
  if (isBound && distance < coarse * 0.999 && share <= MAX_WHOLE_ROUNDING) return true;
  return distance <= coarse / 2 && share <= (claim.isRough ? ROUND_NUMBER.hedged : ROUND_NUMBER.plain);
}

const ratios = (from?: Unit, to?: Unit) =>
  from && to ? from.factors.map((factor, index) => factor / (to.factors[index] ?? 1)) : [1];

/** What the evidence's value is in the terms of the claim: as a percentage or a share, in its unit, with its sign. */
function convert(real: Value, evidence: Figure, claimed: Value, claim: Figure): number[] {
  if (!unitsAgree(real.unit, claimed.unit) || !unitsAgree(real.per, claimed.per)) return [];
  if ((real.unit === UNSCALED && claim.scale) || (claimed.unit === UNSCALED && evidence.scale)) return [];
  const [perRatio = 1] = ratios(claimed.per, real.per);
  const factors = ratios(real.unit, claimed.unit).map((ratio) => ratio * perRatio);
  // 5 metres round to 5 yards, but whoever keeps the number has not converted it.
  if (real.value === claimed.value && real.value !== 0 && !factors.includes(1)) return [];
  let values = factors.map((factor) => real.value * factor);
  if (isPercent(claimed) && !real.unit) {
    const mayLackSign = !evidence.counts && !evidence.exact && !evidence.scale && Math.abs(real.value) > 1;
    values = [
      ...(evidence.exact || (real.step >= 1 && real.value > 1) ? [] : [real.value * 100]),
      ...(mayLackSign ? values : []),
    ];
  } else if (isPercent(real) && !claimed.unit) values = claimed.step < 1 ? [real.value / 100] : [];
  const saysFall =
    real.value < 0 ? claim.falls && !evidence.falls : evidence.falls && !claim.falls && claimed.value < 0;
  return saysFall ? [...values, ...values.map((value) => -value)] : values;
}

const isPartOfDate = ({ whole, moment }: Figure) => whole !== undefined && moment?.kind === 'date';
const isAmount = ({ counts, exact, isDay, scale, values }: Figure) =>
  (counts || scale !== undefined || values[0]?.unit !== undefined) && !exact && !isDay;

/** Whether the evidence has the claim's number, in a unit that agrees. */
function hasValue(evidence: Figure, claim: Figure): boolean {
  if (evidence.label === 'month' && claim.label !== 'month' && !claim.whole) return false;
  if (
    evidence.label?.startsWith('place ') &&
    (evidence.kind === 'hint' ? !claim.label?.startsWith('place ') : isAmount(claim) || claim.bound)
  )
    return false;
  if ((isPartOfDate(evidence) || evidence.label === 'day') && !claim.exact && !claim.isDay) return false;
  return claim.values.some((claimed) =>
    evidence.values.some((real) =>
      convert(real, evidence, claimed, claim).some((value) =>
        evidence.exact || (claim.exact && claim.kind === 'name') || claim.whole
          ? Math.abs(value - claimed.value) <= Math.abs(value) * EPSILON
          : roundsTo(value, claimed, claim, evidence, !ratios(real.unit, claimed.unit).includes(1)),
      ),
    ),
  );
}

export type Clash = 'unit' | 'currency' | 'direction' | 'bound';

/** What the evidence states otherwise of the very number that is claimed. */
function clashOf(evidence: Figure, claim: Figure): Clash | undefined {
  if (hasValue(evidence, claim)) return findClash(evidence, claim);
  const [claimed] = claim.values;
  const real = evidence.values.find(({ value, unit }) => value === claimed?.value && unit && claimed.unit);
  if (!real) return undefined;
  const isCurrency = real.unit?.family === 'money' && claimed?.unit?.family === 'money';
  return isCurrency && !unitsAgree(real.unit, claimed.unit) ? 'currency' : 'unit';
}

/** The sizes by which a figure can be found: a supporting figure has one close to one of the claim's. */
function sizesOf({ values }: Figure): number[] {
  return values.flatMap(({ value, unit, per }) => {
    const sizes = [1, ...(unit?.factors ?? []), ...(unit?.family === 'percent' ? [0.01] : [])];
    const rates = per ? sizes.map((size) => size / (per.factors[0] ?? 1)) : [];
    return [...new Set([...sizes, ...rates])].map((factor) => Math.abs(value) * factor);
  });
}

/** Bounds the work for one figure. Its nearest neighbours in size are tried, and any that supports it is near. */
const NEIGHBOURS = 24;

/** The figures of some evidence, sorted so that a large query result is no slower to consult than a sentence. */
export class FigurePool {
  readonly #sorted: { size: number; alike: Figure[] }[];
  readonly labels = new Set<string | undefined>();
  /** Those that name their month, with or without a day and a year. */
  readonly spelledDates: CalendarDate[] = [];
  readonly wholes = new Set<string>();
  readonly shapes = new Set<string>();
  /** By each of their keys, and by their kind. */
  readonly moments = new Map<string, Figure[]>();

  constructor(figures: Figure[]) {
    const distinct = new Map<string, Figure[]>();
    for (const figure of figures.flatMap((figure) => [figure, ...(figure.pieces ?? [])])) {
      const { values, exact, counts, falls, way, role, bound, mayBeNegated, label, whole, kind, moment } = figure;
      const traits = [exact, counts, falls, way, role, bound, mayBeNegated, isPartOfDate(figure)];
      add(distinct, JSON.stringify([values, traits, label?.startsWith('counts ') ? '' : label, kind]), figure);
      if (kind !== 'hint') this.labels.add(label);
      if (label === 'month') this.spelledDates.push(moment?.dates?.[0] ?? { month: values[0]?.value ?? 0 });
      if (whole) this.wholes.add(whole);
      if (whole) this.shapes.add(shapeOf(whole));
      if (moment) for (const key of [moment.kind, ...moment.keys, ...moment.implies]) add(this.moments, key, figure);
    }
    this.#sorted = [...distinct.values()]
      .flatMap((alike) => sizesOf(alike[0] as Figure).map((size) => ({ size, alike })))
      .sort((a, b) => a.size - b.size);
  }

  /** Groups of figures that differ only in their place, and are close in size to the claim. */
  near(claim: Figure): Figure[][] {
    const groups = sizesOf(claim).flatMap((size) => {
      const at = largestThat(0, this.#sorted.length - 1, (index) => (this.#sorted[index]?.size ?? 0) <= size);
      return this.#sorted.slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS).map(({ alike }) => alike);
    });
    return [...new Set(groups)];
  }
}

export function add<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  groups.get(key)?.push(item) ?? groups.set(key, [item]);
}

/** Equal for two dates, times or versions that are written the same way. */
const shapeOf = (whole: string) => whole.replace(/\d{4}/g, 'y').replace(/\d+/g, 'n');

/** The figures that bear a claim out, wherever they stand. If there are none: what the evidence says otherwise. */
export function findSupport(claim: Figure, pools: FigurePool[]): { found: Figure[]; clash?: Clash } {
  const { whole, moment, pieces } = claim;
  const some = (holds: (pool: FigurePool) => boolean) => pools.some(holds);
  // 2023-05-03 has the parts of 2023-03-05.
  const hasRival = whole && moment?.kind !== 'time' && some(({ shapes }) => shapes.has(shapeOf(whole)));
  if (hasRival && !some(({ wholes }) => wholes.has(whole)) && moment?.keys.length !== 1) return { found: [] };
  if (moment) {
    const found = moment.keys.flatMap((key) => pools.flatMap(({ moments }) => moments.get(key) ?? []));
    const spelled = found.length ? [] : pools.flatMap(({ spelledDates }) => spelledDates);
    const isInParts = moment.dates?.some((date) => mayBeInParts(date, spelled));
    if (found.length || (!isInParts && some(({ moments }) => moments.has(moment.kind)))) return { found };
  }
  const near = pools.flatMap((pool) => pool.near(claim)).map((alike) => ({ alike, first: alike[0] as Figure }));
  const clash = near.map(({ first }) => clashOf(first, claim)).find(Boolean);
  // Of "5 patients had 5 mg", the first 5 is no evidence for 5 ml.
  const states = ({ values, way, bound, cell }: Figure) =>
    cell ?? (clash === 'direction' ? way : clash === 'bound' ? bound : values[0]?.unit);
  const agreeing = near.filter(
    ({ first }) => hasValue(first, claim) && !findClash(first, claim) && (!clash || states(first)),
  );
  if (agreeing.length || !pieces) return { found: agreeing.flatMap(({ alike }) => alike), clash };
  const each = pieces.map((piece) => findSupport(piece, pools).found);
  return { found: each.every((found) => found.length > 0) ? each.flat() : [], clash };
}
