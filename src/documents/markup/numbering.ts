// Documents store how a list is numbered, not its numbers, and "clause 4.2(b)" has to be findable.

/** One level of a list. `format` has Word's names, and in `pattern`, `%1` is the number of the first level. */
export interface Level {
  format: string;
  pattern: string;
  start: number;
}

const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
const FORMAT_CODES: Record<number, string> = {
  1: 'upperRoman',
  2: 'lowerRoman',
  3: 'upperLetter',
  4: 'lowerLetter',
  22: 'decimalZero',
  23: 'bullet',
  255: 'none',
};

/** The name of a format that doc files give as a code. */
export const formatForCode = (code: number) => FORMAT_CODES[code] ?? 'decimal';

function roman(count: number): string {
  const [letters, value] = Object.entries(ROMAN).find(([, worth]) => worth <= count) ?? [];
  return value ? letters + roman(count - value) : '';
}

function formatNumber(count: number, format: string): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(count).padStart(2, '0');
  if (!/^(upper|lower)(Roman|Letter)$/.test(format) || count < 1 || count > 3_999) return String(count);
  const letters = String.fromCharCode(97 + ((count - 1) % 26)).repeat(Math.ceil(count / 26));
  const text = format.endsWith('Roman') ? roman(count) : letters;
  return format.startsWith('upper') ? text.toUpperCase() : text;
}

/** Counts the items of one list. */
export class ListCounter {
  readonly #counts: number[] = [];

  /** The label of the next item at a depth from 0. */
  next(levels: (Level | undefined)[], depth: number, restartAt?: number): string {
    const level = levels[depth];
    if (!level) return '';
    const counts = this.#counts;
    for (let above = 0; above < depth; above++) counts[above] ??= levels[above]?.start ?? 1;
    counts[depth] = restartAt ?? (counts[depth] ?? level.start - 1) + 1;
    counts.length = depth + 1;
    if (level.format === 'bullet') return '-';
    const numberAt = (at: number) => formatNumber(counts[at] ?? 1, levels[at]?.format ?? 'decimal');
    return level.pattern.replace(/%(10|\d)/g, (_, place) => numberAt(place - 1)).trim();
  }
}
