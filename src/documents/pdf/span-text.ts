// Writes out the glyphs of one span: its spaces, exponents, fractions, struck words and direction.
import { fraction, subscript, superscript, wouldFuse } from '../html/scripts.js';
import {
  count,
  isRightToLeft,
  least,
  median,
  most,
  neighbours,
  RIGHT_TO_LEFT,
  type Rule,
  type Span,
  splitWhere,
} from '../layout/geometry.js';
import type { Glyph } from './pen.js';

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
function logicalOrder(units: string[], pageIsRightToLeft: boolean): string[] {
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

type Place = Omit<Span, 'text'>;
type Level = 'raised' | 'lowered' | 'base';

/** In ems. Kerning is narrower, and the thinnest space is wider. */
const WORD_GAP = 0.13;
const IDEOGRAPH = /[\u2e80-\u9fff\uff00-\uffef]/;

const leftEdge = (glyphs: Glyph[]) => least(glyphs.map((glyph) => glyph.left));
const rightEdge = (glyphs: Glyph[]) => most(glyphs.map((glyph) => glyph.right));

/** For each glyph, the gap before it that makes a space, which is wider where letters are spaced out. */
function wordGaps(glyphs: Glyph[], size: number): Map<Glyph, number> {
  const gaps = new Map<Glyph, number>();
  let before = 0;
  for (const word of splitWhere(glyphs, (_, glyph) => glyph.spaced)) {
    const tracking = median(neighbours(word).map(([a, b]) => b.left - a.right)) / size;
    const isLetters = word.length > 2 && count(word, ({ text }) => /\p{L}/u.test(text)) > 0.7 * word.length;
    // Figures that stand apart are joined only in a line whose words are spaced alike.
    const isSpacedOut = tracking > 0.04 && (isLetters ? tracking < 0.45 : Math.abs(tracking - before) < 0.03);
    if (isSpacedOut) for (const glyph of word) gaps.set(glyph, tracking + WORD_GAP);
    if (isLetters) before = isSpacedOut ? tracking : 0;
  }
  return gaps;
}

function levelOf(glyph: Glyph, baseline: number, size: number): Level {
  const rise = (baseline - glyph.y) / size;
  const isSmall = glyph.size < 0.9 * size;
  if (rise > (isSmall ? 0.15 : 0.25) && (isSmall || /[\p{L}\p{N}−-]/u.test(glyph.text))) return 'raised';
  return rise < -0.08 && isSmall ? 'lowered' : 'base';
}

/** The glyphs that a line is drawn through. One that reaches well past the text belongs to a chart or a table. */
function struckGlyphs(glyphs: Glyph[], { left, right, y, size }: Place, rules: Rule[]): Set<Glyph> {
  const through = rules.filter(
    ({ at, from, to }) => y - at > 0.15 * size && y - at < 0.48 * size && from > left - size && to < right + size,
  );
  const isUnder = (glyph: Glyph) => {
    const middle = (glyph.left + glyph.right) / 2;
    return Math.abs(glyph.y - y) < 0.1 * size && through.some(({ from, to }) => from < middle && middle < to);
  };
  return new Set(through.length ? glyphs.filter(isUnder) : []);
}

/** Glyphs at one height that are all struck, or all not. */
interface Part {
  glyphs: Glyph[];
  level: Level;
  isStruck: boolean;
}

function toParts(glyphs: Glyph[], place: Place, rules: Rule[]): Part[] {
  const { size } = place;
  const struck = struckGlyphs(glyphs, place, rules);
  const parts: Part[] = [];
  // The baseline is followed along the span, since on a scan it is seldom level.
  let baseline = place.y;
  for (const [at, glyph] of glyphs.entries()) {
    // The raised A of LaTeX is no exponent.
    const isLogo = /^a$/i.test(glyph.text) && glyphs[at - 1]?.text === 'L' && glyphs[at + 1]?.text === 'T';
    const level = isLogo ? 'base' : levelOf(glyph, baseline, size);
    if (Math.abs(glyph.y - baseline) < 0.15 * size && glyph.size > 0.9 * size) baseline = glyph.y;
    const last = parts.at(-1);
    if (last?.level === level && last.isStruck === struck.has(glyph)) last.glyphs.push(glyph);
    else parts.push({ glyphs: [glyph], level, isStruck: struck.has(glyph) });
  }
  return parts;
}

/** How many parts, from the first, make a fraction: two with a bar between them, three with a slash, or none. */
function fractionLength([above, next, afterNext]: Part[], rules: Rule[]): number {
  const [top, second] = [above?.glyphs[0], next?.glyphs[0]];
  if (above?.level !== 'raised' || !top || !next || !second) return 0;
  if (next.glyphs.length === 1 && /^[/⁄]$/.test(second.text)) return afterNext?.level === 'lowered' ? 3 : 0;
  const both = [...above.glyphs, ...next.glyphs];
  const isBar = ({ at, from, to }: Rule) =>
    at > top.y &&
    at < second.y &&
    Math.abs(from - leftEdge(both)) < top.size &&
    Math.abs(to - rightEdge(both)) < top.size;
  return next.level === 'lowered' && rules.some(isBar) ? 2 : 0;
}

export function spanText(drawn: Glyph[], place: Place, rules: Rule[], pageIsRightToLeft: boolean): string {
  const { size } = place;
  const hasRightToLeft = drawn.some(({ text }) => RIGHT_TO_LEFT.test(text));
  // Indic scripts draw some vowels left of the letter that they follow, so only right-to-left text is sorted.
  const glyphs = hasRightToLeft ? drawn.toSorted((a, b) => a.left + a.right - b.left - b.right) : drawn;
  const gaps = wordGaps(glyphs, size);
  const isApart = (a: Glyph, b: Glyph, right = a.right) => {
    // Spreadsheets draw spaces underneath other text.
    if (b.spaced && !hasRightToLeft) return b.left - right > 0.03 * size;
    const usual = IDEOGRAPH.test(a.text) && IDEOGRAPH.test(b.text) ? 0.5 : WORD_GAP;
    return b.left - right > size * Math.max(usual, gaps.get(b) ?? 0);
  };
  const letters = ({ glyphs: own }: Part) =>
    own.flatMap((glyph, at) => (at && isApart(own[at - 1] as Glyph, glyph) ? [' ', glyph.text] : glyph.text));

  const parts = toParts(glyphs, place, rules);
  const units: string[] = [];
  let right = -Infinity;
  for (let at = 0; at < parts.length; ) {
    const length = fractionLength(parts.slice(at, at + 3), rules);
    const taken = parts.slice(at, at + (length || 1));
    const [part, before] = [parts[at] as Part, parts[at - 1]];
    const [first, last] = [part.glyphs[0] as Glyph, before?.glyphs.at(-1)];
    const followsScript =
      part.level === 'base' && before?.level !== 'base' && wouldFuse(units.at(-1) ?? '', first.text);
    if (last && (isApart(last, first, right) || followsScript || (length && /\d/.test(last.text)))) units.push(' ');

    const text = part.level === 'base' ? '' : letters(part).join('');
    if (length) units.push(fraction(text, letters(taken.at(-1) as Part).join('')));
    else if (part.level === 'raised') units.push(superscript(text));
    else if (part.level === 'lowered') units.push(subscript(text, last?.text ?? ''));
    else for (const unit of part.isStruck ? ['~~', ...letters(part), '~~'] : letters(part)) units.push(unit);
    right = Math.max(right, rightEdge(taken.flatMap((one) => one.glyphs)));
    at += taken.length;
  }
  return (hasRightToLeft ? logicalOrder(units, pageIsRightToLeft) : units).join('').trim();
}
