// In prose, a figure is mixed up with its neighbour when its statement says of it what the evidence says of that one.

import { findWay } from '../figures/qualifiers.js';
import type { Figure } from '../figures/read.js';
import { findUnit, unitsAgree } from '../figures/units.js';
import { remember } from '../remember.js';
import { findScope, hints, isPeriod, REACH, type Scope, without } from './scope.js';

const SAYS_NOTHING =
  /^(?:ha[sd]|have|be|been|there|their|they|about|around|roughly|approximately|only|just|reached|totall?ed|reported|stood|came|cost)$/;

const periods = (words: string[]) => words.filter((word) => isPeriod([word]));
const subjects = (words: string[]) =>
  words.filter((word) => !/\d/.test(word) && !SAYS_NOTHING.test(word) && !findWay(word) && !findUnit(word).length);

const isAmount = ({ kind, exact, isDay, cell, from }: Figure) =>
  kind === 'quantity' && !exact && !isDay && !cell && from >= 0;

function isRival(own: Figure, other: Figure): boolean {
  const [ours, theirs] = [own.values[0], other.values[0]];
  const isAlike = Boolean(ours?.unit) === Boolean(theirs?.unit) && unitsAgree(ours?.unit, theirs?.unit);
  return isAlike && ours?.value !== theirs?.value && Math.abs(own.from - other.from) < REACH;
}

/** "4.2 in 2023", for "4.2 in 2024, up from 3.7 in 2023". */
function takesPeriod(claimed: Scope, own: Scope, rival: Scope): boolean {
  const [ours, theirs] = [without(periods(own.near), rival.near), without(periods(rival.near), own.near)];
  const isNamed = (word: string) => claimed.near.includes(word);
  return ours.length > 0 && !ours.some(isNamed) && theirs.some(isNamed);
}

/**
 * "Profit was 5", for "revenue was 5 and profit 1". Only words on the same side of both figures tell them apart. A word
 * that neither has may stand for the figure's own, as in "14 patients died" for "120 patients and 14 deaths".
 */
function takesSubject(claimed: Scope, own: Scope, rival: Scope): boolean {
  const named = subjects(claimed.near);
  if (without(named, [...own.near, ...rival.near]).length > 0) return false;
  const beside = claimed.sides.length > 0 ? claimed.sides.flat() : named;
  const contrasts = own.sides.flatMap((side, index) => {
    const [mine, other] = [subjects(side), subjects(rival.sides[index] ?? [])];
    const [ours, [theirs]] = [without(mine, other), without(other, mine)];
    return ours.length > 0 && theirs ? { ours, theirs } : [];
  });
  return (
    contrasts.some(({ theirs }) => beside.includes(theirs)) &&
    !contrasts.some(({ ours }) => ours.some((word) => hints(named, word)))
  );
}

/** For the figures of a quote's context: the one that a statement speaks of, if it gives another's value. */
export function mixUpFinder(context: string, figures: Figure[]): (found: Figure, claimed: Scope) => string | undefined {
  const amounts = figures.filter(isAmount);
  const scopeOf = remember((figure: Figure) => findScope(context, figure, amounts));
  return (found, claimed) => {
    const own = isAmount(found) && amounts.find(({ from, to }) => from === found.from && to === found.to);
    const isTaken = (other: Figure) =>
      own &&
      isRival(own, other) &&
      [takesPeriod, takesSubject].some((takes) => takes(claimed, scopeOf(own), scopeOf(other)));
    const rival = amounts.find(isTaken);
    return (
      rival && `is said of something else in its evidence, which gives ${context.slice(rival.from, rival.to)} for this`
    );
  };
}
