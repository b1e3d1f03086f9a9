import type { Range } from '../../run/result.js';
import { CUT } from '../../tools/output.js';
import { type CalendarDate, dateAround } from './dates.js';
import { type Amount, findNumerals, type Numeral, plainNumerals } from './numerals.js';
import * as words from './words.js';

/** What multiplies a number, as "million" does, or makes it a percentage. */
export interface Scale {
  factor: number;
  percent?: boolean;
}

export interface Value extends Amount {
  percent?: boolean;
}

export interface Figure extends Range {
  /** Every value that it can be read as. */
  values: Value[];
  /** `name`: part of a name, a place or a small count in words, checked only against others with its `label`. */
  kind: 'quantity' | 'name' | 'hint';
  label?: string;
  /** A year, or part of a name, date or version. Nothing rounds to or from it. */
  exact: boolean;
  /** The date, time or version that it is part of. */
  whole?: string;
  /** For the name of a month: the date that it is part of. */
  date?: CalendarDate & { written: string };
  /** The scale written with it. */
  scale?: Scale;
  unit?: words.Unit;
  /** A noun follows it, so it is no percentage whose sign was left out. */
  counts: boolean;
  /** A month follows it, or a word and a year, as in a language whose months are not known. */
  isDay: boolean;
  /** The words around it say that it is a decrease. */
  falls: boolean;
  bounds: (keyof typeof words.BOUNDS)[];
  pieces?: Figure[];
}

const REACH = 40;
const NEXT_WORD = /^[\s-]{0,12}([\p{sc=Latn}\p{sc=Cyrl}µμ]+|[百千万백천]?[百千万萬億亿兆백천만억조])/u;
const RANGE_GAP = /^ ?(?:[-–—~]|to|and|or|bis|à) ?\p{Sc}?$/u;

function readScale(after: string, isMoney: boolean): { scales: Scale[]; length: number } {
  const gap = /^[\s-]{0,12}/.exec(after)?.[0].length ?? 0;
  const percent = words.PERCENT.exec(after.slice(gap))?.[0];
  if (percent) return { scales: [{ factor: 1, percent: true }], length: gap + percent.length };
  const points = /^ ?(?:bps?|basis points?)\b/.exec(after)?.[0];
  if (points) return { scales: [{ factor: 0.01, percent: true }, { factor: 1 }], length: points.length };
  const spanish = /^ mil millones/.exec(after)?.[0];
  if (spanish) return { scales: [{ factor: 1e9 }], length: spanish.length };
  const [found = '', word = ''] = NEXT_WORD.exec(after) ?? [];
  const factor = words.SCALES.get(word.toLowerCase());
  // 조 and 兆 also number a law's articles and mean "mega".
  if (factor)
    return { scales: [{ factor }, ...(/[조兆]|^mil$/.test(word) ? [{ factor: 1 }] : [])], length: found.length };
  const letter = gap <= 1 && !/^[-\n]/.test(after) ? words.SCALE_LETTERS.get(word) : undefined;
  if (!letter) return { scales: [], length: 0 };
  const isSure = isMoney || (gap === 0 && /[kM]/.test(word));
  return { scales: [{ factor: letter }, ...(isSure ? [] : [{ factor: 1 }])], length: found.length };
}

export const scaled = (amounts: Amount[], scales: Scale[]): Value[] =>
  scales.flatMap(({ factor, percent }) =>
    amounts.map(({ value, step }) => ({ value: value * factor, step: step * factor, percent })),
  );

function readSigns(before: string, digits: string, after: string): number[] {
  const lead = before.replace(words.CURRENCY, '');
  if (/(?:(?<![\p{sc=Latn}\d)\]%°.'-])[-–]|\b(?:minus|negative) )$/iu.test(lead)) {
    // In "5 -10" and "10 –20", the dash may join a range.
    return /[\d%] [-–]$/.test(lead) && lead.endsWith('–') ? [-1, 1] : [-1];
  }
  // Accounts put a loss in brackets. Prose does so with a year or a share, which has words around it.
  const standsAlone = /^\s*\($/.test(lead) && /^%?\)\s*$/.test(after);
  const isAmount = /\p{Sc}/u.test(before.slice(-2)) || /\d[,.]\d{3}$/.test(digits) || /[\d)] \($/.test(lead);
  return lead.endsWith('(') && (standsAlone || (isAmount && /^(?: ?[a-z]{1,2}| .illion)?\)/.test(after)))
    ? [1, -1]
    : [1];
}

function readName(numeral: Numeral, before: string, after: string): string | undefined {
  const place = words.PLACE.exec(before);
  if (place) return `place ${(place[1] ?? place[2] ?? '').toLowerCase().replace(/s$/, '')}`;
  if (numeral.kind === 'month') return 'month';
  if (numeral.kind === 'words' || words.CURRENCY.test(before) || /\bv$/i.test(before)) return undefined;
  const prefix = /([\p{sc=Latn}\p{sc=Grek}]+)(?:[-_^]|(?<=\p{Lu}{2})[./])?$|\^$/u.exec(before);
  if (prefix && !/\d[a-zA-Z]{1,2}-$|\dT$|\dx$|-to-$/.test(before)) return `after ${prefix[1]}`;
  const suffix = /^(?:[A-Z]{1,3}\b|[a-z]{1,6}(?=\d))/.exec(after)?.[0];
  const isUnit = suffix && (words.UNITS.has(suffix) || words.SCALE_LETTERS.has(suffix) || /^[xhCFVAXT]$/.test(suffix));
  return suffix && !isUnit ? `before ${suffix}` : undefined;
}

function readFigure(text: string, numeral: Numeral): Figure {
  const { from, to, amounts, kind, whole } = numeral;
  const before = text.slice(Math.max(0, from - REACH), from);
  const following = text.slice(to, to + REACH);
  const isMoney = words.CURRENCY.test(before) || /^ ?\w{0,2} ?\p{Sc}(?!\d)/u.test(following);
  const isPlain = kind === 'part' || kind === 'month';
  const { scales, length } = readScale(isPlain ? '' : following, isMoney);
  const after = following.slice(length);
  const name = readName(numeral, before, following);
  const signs = isPlain || name ? [1] : readSigns(before, text.slice(from, to), following);
  const signed = signs.flatMap((sign) => amounts.map(({ value, step }) => ({ value: sign * value, step })));
  const [word = '', second = ''] = /^[ -]?(\p{L}+)(?: (\p{L}+))?/u.exec(after)?.slice(1) ?? [];
  const noun = words.FUNCTION_WORD.test(word) ? `${word} ${second}` : word.replace(/s$/, '');
  const isSmallWord = kind === 'words' && !length && (amounts[0]?.value ?? 0) <= 12;
  const isYear = !length && !isMoney && /^(?:1[5-9]|20)\d\d$/.test(text.slice(from, to));
  const isLoneMonth =
    kind === 'month' && !/\d\w{0,2}\.? (?:of |de )?$/.test(before) && !/^\.?,? (?:de )?\d/.test(after);
  return {
    from,
    to: to + length,
    values: scaled(signed, scales.length ? scales : [{ factor: 1 }]),
    kind: kind === 'hint' || isLoneMonth ? 'hint' : (name && !scales[0]?.percent) || isSmallWord ? 'name' : 'quantity',
    label: name ?? (noun ? `counts ${noun}` : undefined),
    exact: isPlain || isYear || (name !== undefined && !length) || /\b(?:v|version )$/i.test(before),
    whole,
    date: kind === 'month' ? dateAround(text, numeral, amounts[0]?.value ?? 0) : undefined,
    scale: scales[0],
    unit:
      words.UNITS.get(word === 's' && !isYear ? 'sec' : word) ??
      words.UNITS.get(words.UNIT_IN_NAME.exec(before)?.[1]?.toLowerCase() ?? ''),
    isDay: words.MONTHS.has(word) || /^ (?:de )?\p{L}+ (?:de )?\d{4}\b/u.test(after),
    counts: isMoney || (/^\p{Ll}/u.test(word) && !words.FUNCTION_WORD.test(word)),
    falls: !isYear && (words.FALLS_BEFORE.test(before) || words.FALLS_AFTER.test(after)),
    bounds: (['about', 'over', 'under'] as const).filter((bound) => words.BOUNDS[bound].test(before)),
    pieces: numeral.pieces?.map((piece) => readFigure(text, piece)),
  };
}

/** Lets neighbours complete each other: "4 to 5 million", "2019–20", "1億2000万", "3/4". */
function joinNeighbours(text: string, figures: Figure[]): Figure[] {
  const joined: Figure[] = [];
  for (const figure of figures) {
    const last = joined.at(-1);
    const gap = last && figure.from - last.to < 8 ? text.slice(last.to, figure.from) : undefined;
    const [left, right] = [last?.values[0], figure.values[0]];
    if (last && left && right && gap !== undefined && last.to <= figure.from) {
      const isWordy = /[^\w.]$/.test(text.slice(last.from, last.to)) || /^\D/.test(text.slice(figure.from, figure.to));
      if (last.scale && right.value < last.scale.factor && last.scale.factor > 1 && /^ ?$/.test(gap) && isWordy) {
        Object.assign(last, {
          to: figure.to,
          scale: figure.scale,
          values: [{ ...right, value: left.value + right.value }],
        });
        continue;
      }
      if (RANGE_GAP.test(gap) && !last.scale && !last.exact) {
        if (figure.scale) last.values.push(...scaled(last.values, [figure.scale]));
        last.unit ??= figure.unit;
      }
      if (last.exact && left.value > 1000 && /^[-–/]$/.test(gap) && figure.to - figure.from === 2) {
        figure.values.push({ value: left.value - (left.value % 100) + right.value, step: 1 });
      }
      if (/^(?:\/| in | out of )$/.test(gap) && right.value > left.value && !figure.exact) {
        joined.push({
          ...last,
          kind: 'hint',
          label: undefined,
          values: [{ value: left.value / right.value, step: 0 }],
        });
      }
    }
    joined.push(figure);
  }
  return joined;
}

/** The figures of a text, in order. One that touches a cut may be only part of a number, and is left out. */
export function readFigures(written: string, decimalComma = words.DECIMAL_COMMA.test(written)): Figure[] {
  const text = plainNumerals(written);
  const touchesCut = ({ from, to }: Range) =>
    /…\][-.,]?$/.test(text.slice(Math.max(0, from - 3), from)) ||
    text.startsWith(CUT, to + Number(/[.,]/.test(text[to] ?? '')));
  const figures = findNumerals(text, decimalComma).map((numeral) => readFigure(text, numeral));
  return joinNeighbours(text, figures).filter((figure) => figure.values.length > 0 && !touchesCut(figure));
}
