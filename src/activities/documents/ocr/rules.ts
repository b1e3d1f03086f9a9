import { mergeRules } from '../layout/find-tables.js';
import type { Rule, Rules } from '../layout/geometry.js';
import { type Bitmap, erase, isInk } from './bitmap.js';

/** In pixels. A letter's stroke that is this long is thicker than this. */
const MIN_LENGTH = 90;
const MAX_THICKNESS = 7;

/** Long, thin runs of ink. A step of `along` in the bitmap follows a run, and one of `across` leaves it. */
function thinRuns(bitmap: Bitmap, along: number, across: number, length: number): Rule[] {
  const runs: Rule[] = [];
  for (let at = 0; at < bitmap.shades.length / length; at++) {
    const pixel = (step: number) => at * across + step * along;
    // Any run that is long enough holds one of the pixels tried.
    for (let step = 0; step < length; step += MIN_LENGTH) {
      if (!isInk(bitmap, pixel(step))) continue;
      let [from, to] = [step, step];
      while (from > 0 && isInk(bitmap, pixel(from - 1))) from--;
      while (to < length && isInk(bitmap, pixel(to))) to++;
      if (to - from < MIN_LENGTH) continue;
      let thick = 0;
      for (let on = from; on < to; on++) {
        const reach = MAX_THICKNESS * across;
        if (isInk(bitmap, pixel(on) - reach) || isInk(bitmap, pixel(on) + reach)) thick++;
      }
      if (thick < 0.4 * (to - from)) runs.push({ at, from, to });
      step = to - 1;
    }
  }
  return runs;
}

/** Erases the lines of tables, beside which Tesseract overlooks text, and returns them in units of `scale` pixels. */
export function takeRules(bitmap: Bitmap, scale: number): Rules {
  const { width, height } = bitmap;
  const horizontal = thinRuns(bitmap, 1, width, width);
  const vertical = thinRuns(bitmap, width, 1, height);
  for (const { at, from, to } of horizontal) erase(bitmap, { left: from, right: to, top: at - 2, bottom: at + 3 });
  for (const { at, from, to } of vertical) erase(bitmap, { left: at - 2, right: at + 3, top: from, bottom: to });
  const scaled = (runs: Rule[]) =>
    mergeRules(runs.map(({ at, from, to }) => ({ at: at / scale, from: from / scale, to: to / scale })));
  return { horizontal: scaled(horizontal), vertical: scaled(vertical) };
}
