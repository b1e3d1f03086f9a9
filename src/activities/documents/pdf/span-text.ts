// Writes out the glyphs of one span: its spaces, exponents, fractions, struck words and direction.
import { fraction, subscript, superscript } from '../html/scripts.js';
import {
  count,
  least,
  median,
  most,
  neighbours,
  RIGHT_TO_LEFT,
  type Rule,
  type Span,
  splitWhere,
} from '../layout/geometry.js';
import { logicalOrder } from './bidi.js';
import type { Glyph } from './drawing.js';

type Place = Omit<Span, 'text'>;
type Level = 'raised' | 'lowered' | 'base';

/** In ems. Kerning is narrower, and the thinnest space is wider. */
const WORD_GAP = 0.13;
const IDEOGRAPH = /[\u2e80-\u9fff\uff00-\uffef]/;

const leftEdge = (glyphs: Glyph[]) => least(glyphs.map((glyph) => glyph.left));
const rightEdge = (glyphs: Glyph[]) => most(glyphs.map((glyph) => glyph.right));

/** The gap that parts words, which is wider where the letters are spaced out. */
function wordGap(glyphs: Glyph[], size: number): number {
  const pairs = neighbours(glyphs).filter(([, b]) => !b.spaced);
  const tracking = median(pairs.map(([a, b]) => b.left - a.right));
  if (tracking < 0.04 * size || pairs.length < 3) return WORD_GAP * size;
  const isWords = count(glyphs, ({ text }) => /\p{L}/u.test(text)) > 0.7 * glyphs.length;
  const isSpacedOut =
    tracking < 0.2 * size || (isWords && tracking < 0.5 * size) || glyphs.some((glyph, at) => at && glyph.spaced);
  return WORD_GAP * size + (isSpacedOut ? tracking : 0);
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

export function spanText(drawn: Glyph[], place: Place, rules: Rule[], pageIsRightToLeft: boolean): string {
  const { size } = place;
  const hasRightToLeft = drawn.some(({ text }) => RIGHT_TO_LEFT.test(text));
  // Indic scripts draw some vowels left of the letter that they follow, so only right-to-left text is sorted.
  const glyphs = hasRightToLeft ? drawn.toSorted((a, b) => a.left + a.right - b.left - b.right) : drawn;
  const gap = wordGap(glyphs, size);
  const isApart = (a: Glyph, b: Glyph, right = a.right) => {
    if (b.spaced && !hasRightToLeft)
      return (
        b.left - right > 0.03 * size ||
        (a.right - a.left > 0.9 * size && b.left - right > -0.5 * size && !IDEOGRAPH.test(a.text))
      );
    return b.left - right > (IDEOGRAPH.test(a.text) && IDEOGRAPH.test(b.text) ? Math.max(gap, 0.5 * size) : gap);
  };
  const letters = (part: Glyph[]) =>
    part.flatMap((glyph, at) => (at && isApart(part[at - 1] as Glyph, glyph) ? [' ', glyph.text] : glyph.text));

  // The baseline is followed along the span, since on a scan it is seldom level.
  let baseline = place.y;
  const levels = new Map<Glyph, Level>();
  for (const glyph of glyphs) {
    const level = levelOf(glyph, baseline, size);
    if (Math.abs(glyph.y - baseline) < 0.15 * size && glyph.size > 0.9 * size) baseline = glyph.y;
    levels.set(glyph, level);
  }
  const struck = struckGlyphs(glyphs, place, rules);
  const parts = splitWhere(glyphs, (a, b) => levels.get(a) !== levels.get(b) || struck.has(a) !== struck.has(b));

  const units: string[] = [];
  let right = -Infinity;
  let wasScript = false;
  for (let at = 0; at < parts.length; at++) {
    const part = parts[at] as Glyph[];
    const [first, next] = [part[0] as Glyph, parts[at + 1] ?? []];
    const level = levels.get(first);
    const last = parts[at - 1]?.at(-1);
    const text = level === 'base' ? '' : letters(part).join('');
    const isFraction =
      level === 'raised' &&
      levels.get(next[0] as Glyph) === 'lowered' &&
      rules.some(
        ({ at: y, from, to }) =>
          y > first.y &&
          y < (next[0]?.y ?? 0) &&
          from < leftEdge(part) + 1 &&
          to > rightEdge(part) - 1 &&
          from > leftEdge([...part, ...next]) - size,
      );
    const isNumerator =
      level === 'raised' &&
      /^\d+$/.test(text) &&
      /^[/⁄]$/.test(next[0]?.text ?? '') &&
      next.length === 1 &&
      levels.get(parts[at + 2]?.[0] as Glyph) === 'lowered';
    const wouldFuse =
      (wasScript && level === 'base' && /^[\p{L}\p{N}]/u.test(first.text)) ||
      ((isFraction || isNumerator) && /\d/.test(last?.text ?? ''));
    if (last && (isApart(last, first, right) || wouldFuse)) units.push(' ');
    if (isFraction) units.push(fraction(text, letters(parts[++at] ?? []).join('')));
    else if (isNumerator) {
      at += 2;
      units.push(fraction(text, letters(parts[at] ?? []).join('')));
    } else if (level === 'raised') units.push(superscript(text));
    else if (level === 'lowered') units.push(subscript(text, last?.text ?? ''));
    else if (struck.has(first)) units.push('~~', ...letters(part), '~~');
    else for (const unit of letters(part)) units.push(unit);
    right = Math.max(right, rightEdge(part), rightEdge(parts[at] ?? []));
    // H2O stays whole, and the 8 of log2 8 stays apart.
    wasScript = level !== 'base' && (units.at(-1) !== text || /\d/.test(parts[at + 1]?.[0]?.text ?? ''));
  }
  return (hasRightToLeft ? logicalOrder(units, pageIsRightToLeft) : units).join('').trim();
}
