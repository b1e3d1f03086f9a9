import { isRightToLeft, RIGHT_TO_LEFT } from '../layout/geometry.js';

const MIRRORED: Record<string, string> = { '(': ')', ')': '(', '[': ']', ']': '[', '«': '»', '»': '«' };
/** Over units coded by `kind`: Latin words with what lies between them, or a number with its signs. */
const LEFT_TO_RIGHT_RUN = /L(?:[LN.% ]*[LN])?%?|%?N(?:\.?N)*%?(?:L(?:[LN.% ]*[LN])?)?/g;
const RIGHT_TO_LEFT_RUN = /R(?:[^L]*R)?/g;

function kind(unit: string): string {
  if (RIGHT_TO_LEFT.test(unit)) return 'R';
  if (/^\p{N}/u.test(unit)) return 'N';
  if (/^\p{L}/u.test(unit)) return 'L';
  if (/^[%٪‰\p{Sc}]/u.test(unit)) return '%';
  return /^[.,:/٫٬-]/.test(unit) ? '.' : ' ';
}

/** Makes one unit of each run whose kinds match the pattern. */
function joinRuns(units: string[], pattern: RegExp, join: (run: string[]) => string): string[] {
  const result = [...units];
  for (const { 0: run, index } of [...units.map(kind).join('').matchAll(pattern)].reverse()) {
    result.splice(index, run.length, join(units.slice(index, index + run.length)));
  }
  return result;
}

function fromRightToLeft(units: string[]): string[] {
  const read = joinRuns(units, LEFT_TO_RIGHT_RUN, (run) => run.join('')).reverse();
  // Some producers name a bracket by its shape and some by its meaning. An opening one has no space after it.
  const shape = read.map((unit) => (Object.hasOwn(MIRRORED, unit) || unit === ' ' ? unit : 'x')).join('');
  const isBackwards = /(?:^| )[)\]»]x|x[([«](?: |$)/.test(shape);
  return isBackwards ? read.map((unit) => (unit.length === 1 && MIRRORED[unit]) || unit) : read;
}

/** Puts glyphs, listed from left to right, in the order that they are read. A ligature's letters already are. */
export function logicalOrder(units: string[], pageIsRightToLeft: boolean): string[] {
  if (pageIsRightToLeft || isRightToLeft(units.map((text) => ({ text })))) {
    // The space after a Latin word is often drawn on its wrong side.
    return [
      fromRightToLeft(units)
        .join('')
        .replace(/(?<=[a-z])(?=[\u05d0-\u05ea\u0621-\u064a])/gi, ' '),
    ];
  }
  return joinRuns(units, RIGHT_TO_LEFT_RUN, (run) => fromRightToLeft(run).join(''));
}
