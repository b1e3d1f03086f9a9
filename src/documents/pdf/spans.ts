import { isRightToLeft, type Rules, SPAN_GAP, type Span } from '../layout/geometry.js';
import type { Glyph } from './pen.js';
import { spanText } from './span-text.js';

/** Glyphs that belong together. `y` and `size` are those of the largest, so not those of an exponent. */
interface Run extends Omit<Span, 'text'> {
  glyphs: Glyph[];
}

type Piece = Pick<Run, 'left' | 'right' | 'y' | 'size'>;

/** Whether two pieces are on one line, with one of them perhaps raised or lowered. */
function shareLine(a: Piece, b: Piece): boolean {
  const [small, large] = [Math.min(a.size, b.size), Math.max(a.size, b.size)];
  return (
    Math.abs(a.y - b.y) < (small > 0.4 * large ? 0.62 * large : 0.5 * small) &&
    (small < 0.9 * large || Math.abs(a.y - b.y) < 0.52 * large)
  );
}

const gapBetween = (a: Piece, b: Piece) => Math.max(b.left - a.right, a.left - b.right);

function isRuledApart(a: Piece, b: Piece, { vertical }: Rules): boolean {
  const [first, second] = a.left < b.left ? [a, b] : [b, a];
  if (second.left - first.right < 0.2 * a.size) return false;

  return vertical.some(
    ({ at, from, to }) => at > first.right - 0.5 && at < second.left + 0.5 && from < a.y - 0.5 * a.size && to > a.y,
  );
}

function extend(run: Run, piece: Piece, glyphs: Glyph[]): void {
  if (piece.size > 1.1 * run.size) Object.assign(run, { y: piece.y, size: piece.size });
  run.left = Math.min(run.left, piece.left);
  run.right = Math.max(run.right, piece.right);
  for (const glyph of glyphs) run.glyphs.push(glyph);
}

/** Glyphs that were drawn one after another, side by side. */
function drawnRuns(glyphs: Glyph[], rules: Rules): Run[] {
  const runs: Run[] = [];
  for (const glyph of glyphs) {
    const run = runs.at(-1);
    const last = run?.glyphs.at(-1);
    if (run && last && shareLine(run, glyph) && !isRuledApart(run, glyph, rules)) {
      const gap = gapBetween(run, glyph) / Math.max(run.size, glyph.size);
      // Text that overflows its cell runs under the next cell's, and must not be shuffled with it.
      const overlaps =
        Math.min(run.right, glyph.right) - Math.max(run.left, glyph.left) > 0.3 * glyph.size && glyph.left < last.left;
      const isLevel = Math.abs(glyph.y - last.y) < 0.1 * glyph.size;
      const startsLine = last.left - glyph.right > 4 * run.size;
      if (gap < SPAN_GAP && !startsLine && !(overlaps && isLevel)) {
        extend(run, glyph, [glyph]);
        continue;
      }
    }
    const { left, right, y, size } = glyph;
    runs.push({ left, right, y, size, order: runs.length, glyphs: [glyph] });
  }
  return runs;
}

/** Joins runs that stand side by side but were drawn apart, such as a footnote mark that was added last. */
function joinNeighbours(runs: Run[], rules: Rules): Run[] {
  const BAND = 12;
  const bands = new Map<number, Run[]>();
  const joined: Run[] = [];
  for (const run of runs.toSorted((a, b) => a.left - b.left)) {
    const band = Math.round(run.y / BAND);
    const nearby = [band, band - 1, band + 1].flatMap((at) => bands.get(at)?.slice(-8) ?? []);
    const before = nearby.find((other) => {
      const gap = (run.left - other.right) / Math.max(run.size, other.size);
      const isLevel = Math.abs(run.y - other.y) < 0.2 * run.size;
      const isScript = Math.min(run.size, other.size) < 0.9 * Math.max(run.size, other.size) && gap < 0.3;
      return (
        gap > -0.3 && gap < 0.6 && (isLevel || isScript) && shareLine(other, run) && !isRuledApart(other, run, rules)
      );
    });
    if (before) {
      extend(before, run, run.glyphs);
      before.order = Math.min(before.order, run.order);
      continue;
    }
    joined.push(run);
    if (!bands.get(band)?.push(run)) bands.set(band, [run]);
  }
  return joined.sort((a, b) => a.order - b.order);
}

export function toSpans(glyphs: Glyph[], rules: Rules): Span[] {
  const rightToLeft = isRightToLeft(glyphs);
  return joinNeighbours(drawnRuns(glyphs, rules), rules)
    .map(({ glyphs: own, ...place }) => ({ ...place, text: spanText(own, place, rules.horizontal, rightToLeft) }))
    .filter((span) => span.text);
}
