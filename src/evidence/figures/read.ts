import type { Range } from '../../schema/citation.js';
import { CUT } from '../../schema/tool-output.js';
import { dateAround, dateMoment, type Moment, readNumericDate, readTime } from './dates.js';
import { type Amount, findNumerals, type Numeral, plainNumerals } from './numerals.js';
import { type Qualifiers, readQualifiers } from './qualifiers.js';
import type { Cell } from './tables.js';
import { findUnit, type Measure, PERCENT, POINTS, readRate, readUnit, splitCurrency } from './units.js';
import * as words from './words.js';

/** What multiplies a number, as "million" does, or makes it a percentage. */
export interface Scale extends Measure {
  factor: number;
}

export type Value = Amount & Measure;

export interface Figure extends Range, Qualifiers {
  /** Every value that it can be read as. */
  values: Value[];
  /** `name`: part of a name, a place or code, checked only against others with its `label`. */
  kind: 'quantity' | 'name' | 'hint';
  label?: string;
  /** A year, or part of a name, date or version. Nothing rounds to or from it. */
  exact: boolean;
  /** The date, time or version that it is part of. */
  whole?: string;
  moment?: Moment;
  /** The scale written with it. */
  scale?: Scale;
  /** A count up to twelve in words, such as "three reasons", or a share in words, such as "a third". */
  inWords?: 'count' | 'share';
  /** A noun follows it, so it is no percentage whose sign was left out. */
  counts: boolean;
  /** A month follows it, or a word and a year, as in a language whose months are not known. */
  isDay: boolean;
  /** For both numbers of "3 in 4": the share that they make, which a percentage bears out. */
  odds?: Figure;
  pieces?: Figure[];
  cell?: Cell;
}

const REACH = 40;
/** How far back a negation can govern a bound. */
const SENTENCE_REACH = 300;
const NEXT_WORD = /^[\s-]{0,12}([\p{sc=Latn}\p{sc=Cyrl}µμ]+|[百千万백천]?[百千万萬億亿兆백천만억조])/u;
const RANGE_GAP = /^ ?(?:[-–—~]|to|and|or|bis|à) ?\p{Sc}?$/u;
const MONTH_BEFORE = /(\p{L}+)\.? (?:\d\d? ?(?:[-–]|to|and) ?)?$/u;
const MONTH_AFTER =
  /^\^?(?:st|nd|rd|th|er|\.)?(?: ?(?:[-–]|to|and) ?\d\d?(?:st|nd|rd|th)?)? (?:[Dd]ay )?(?:of |de )?(\p{L}+)/u;
/** As in `TIMEOUT_MS = 5000` and `maxBytes: 512`. */
const SETTING = /([A-Za-z_]\w*)["']? ?(?:=|(?<=_\w+["']?|[a-z][A-Z]\w*["']?|["']):) ?$/;
const UNIT_IN_NAME = /(?<=_|[a-z](?=[A-Z]))(?:MS|Ms|ms|SECONDS|[Ss]econds|BYTES|[Bb]ytes)$/;

function readScale(after: string, isMoney: boolean): { scales: Scale[]; length: number } {
  const gap = /^[\s-]{0,12}/.exec(after)?.[0].length ?? 0;
  const points = words.POINTS.exec(after.slice(gap))?.[0];
  const percent = points ?? words.PERCENT.exec(after.slice(gap))?.[0];
  if (percent) return { scales: [{ factor: 1, unit: points ? POINTS : PERCENT }], length: gap + percent.length };
  const basis = /^ basis points?\b/.exec(after)?.[0];
  if (basis) return { scales: [{ factor: 1, ...findUnit('bp')[0] }], length: basis.length };
  const spanish = /^ mil millones/.exec(after)?.[0];
  if (spanish) return { scales: [{ factor: 1e9 }], length: spanish.length };
  const [found = '', word = ''] = NEXT_WORD.exec(after) ?? [];
  const factor = words.SCALES.get(word.toLowerCase());
  // 조 and 兆 also number a law's articles and mean "mega".
  if (factor)
    return { scales: [{ factor }, ...(/[조兆]|^mil$/.test(word) ? [{ factor: 1 }] : [])], length: found.length };
  const isLetter = gap <= 1 && !/^[-\n]/.test(after) && !/^[²³/]/.test(after.slice(found.length));
  const letter = isLetter ? words.SCALE_LETTERS.get(word) : undefined;
  if (!letter) return { scales: [], length: 0 };
  const isSure = isMoney || (gap === 0 && /[kM]/.test(word));
  const unscaled = isSure ? [] : measured<Scale>([{ factor: 1 }], findUnit(word));
  return { scales: [{ factor: letter }, ...unscaled], length: found.length };
}

/** Gives those that have no unit each of these. */
export const measured = <Item extends Measure>(items: Item[], measures: Measure[]): Item[] =>
  items.flatMap((item) =>
    item.unit || !measures.length ? item : measures.map(({ unit, per = item.per }) => ({ ...item, unit, per })),
  );

export const scaled = (values: Value[], scales: Scale[]): Value[] =>
  scales.flatMap(({ factor, unit, per }) =>
    values.map((own) => ({
      value: own.value * factor,
      step: own.step * factor,
      unit: own.unit ?? unit,
      per: own.per ?? per,
    })),
  );

function readSigns(before: string, digits: string, after: string): number[] {
  const { lead } = splitCurrency(before);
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
  if (place && numeral.kind !== 'fraction' && !readUnit(after).length && !/^%/.test(after))
    return `place ${(place[1] ?? place[2] ?? '').toLowerCase().replace(/s$/, '')}`;
  if (numeral.kind === 'month') return 'month';
  if (numeral.kind === 'words' || splitCurrency(before).money || /\bv$/i.test(before)) return undefined;
  const prefix = /([\p{sc=Latn}\p{sc=Grek}]+)(?:[-_^]|(?<=\p{Lu}{2})[./])?$|\^$/u.exec(before);
  if (prefix && !/\d[a-zA-Z]{1,2}-$|\dT$|\dx$|-to-$/.test(before)) return `after ${prefix[1]}`;
  const suffix = /^(?:[A-Z]{1,3}\b|[a-z]{1,6}(?=\d))/.exec(after)?.[0];
  const isUnit =
    suffix && (readUnit(suffix).length > 0 || words.SCALE_LETTERS.has(suffix) || /^(?:[xCFAXT]|[AP]M)$/.test(suffix));
  return suffix && !isUnit ? `before ${suffix}` : undefined;
}

function readMoment(text: string, numeral: Numeral): Moment | undefined {
  const { from, kind, whole, amounts } = numeral;
  if (kind === 'month') return dateAround(text, numeral, amounts[0]?.value ?? 0);
  if (whole && !whole.includes(':')) return dateMoment(readNumericDate(whole), whole);
  const start = whole ? text.lastIndexOf(whole, from) : from;
  return whole || text[numeral.to] !== ':' ? readTime(text.slice(start, start + 16)) : undefined;
}

function readFigure(text: string, numeral: Numeral): Figure {
  const { from, to, amounts, kind, whole } = numeral;
  const before = text.slice(Math.max(0, from - REACH), from);
  const following = text.slice(to, to + 2 * REACH);
  const { lead, money } = splitCurrency(text.slice(Math.max(0, from - SENTENCE_REACH), from));
  const isMoney = money !== undefined || /^ ?\w{0,2} ?\p{Sc}(?! ?\d)/u.test(following);
  const moment = readMoment(text, numeral);
  const isPlain = kind === 'part' || kind === 'month' || moment !== undefined;
  const { scales, length } = readScale(isPlain ? '' : following, isMoney);
  // The stop of "Mrd." ends no sentence.
  const after = following
    .slice(length)
    .replace(length ? /^\.(?= (?:€|Euro|EUR|Dollar|USD))/ : /^$/, '')
    .replace(/^ {2,}/, ' ');
  const isMultiple = words.MULTIPLE.test(text.slice(from, to));
  const name = isMultiple ? 'times' : readName(numeral, before, following);
  const isYear = !length && !isMoney && /^(?:1[5-9]|20)\d\d$/.test(text.slice(from, to));
  const isAmount = !isPlain && !name;

  const setting = SETTING.exec(before)?.[1];
  const written = readUnit(isAmount && !(isYear && after.startsWith('s')) ? after : '');
  // In "$5 CAD", the code says which dollar.
  const isMoreExact = written.measures[0]?.unit?.family === 'money' && (money?.variants?.length ?? 0) > 1;
  const named = findUnit(UNIT_IN_NAME.exec(setting ?? '')?.[0].toLowerCase() ?? '');
  const measures = money && !isMoreExact ? [{ unit: money }] : written.length ? written.measures : named;
  const rest = after.slice(written.length);
  const per = isAmount && !isYear ? readRate(rest.replace(/^\)/, ''), before) : undefined;
  const signs = isAmount ? readSigns(before, text.slice(from, to), following) : [1];
  const signed = signs.flatMap((sign) => amounts.map(({ value, step }) => ({ value: sign * value, step, per })));
  const values = measured(scaled(signed, scales.length ? scales : [{ factor: 1 }]), measures);

  const [word = '', second = ''] = /^[ -]?(\p{L}+)(?: (\p{L}+))?/u.exec(after)?.slice(1) ?? [];
  const noun = words.FUNCTION_WORD.test(word) ? `${word} ${second}` : word.replace(/s$/, '');
  const [monthBefore = '', monthAfter = ''] = [MONTH_BEFORE.exec(before)?.[1], MONTH_AFTER.exec(following)?.[1]];
  const isDayOfMonth =
    kind === 'digits' &&
    /^[0-3]?\d$/.test(text.slice(from, to)) &&
    !length &&
    [monthBefore, monthAfter].some((month) => words.MONTHS.has(month));
  const isSmallWord = kind === 'words' && !length && (amounts[0]?.value ?? 0) <= 12;
  const isLoneMonth =
    kind === 'month' && !/\d\^?\w{0,2}\.? (?:[Dd]ay )?(?:of |de )?$/.test(before) && !/^\.?,? (?:de )?\d/.test(after);
  return {
    from,
    to: to + length,
    values,
    kind:
      (kind === 'hint' && !isMultiple) || isLoneMonth ? 'hint' : name && !isPercent(values[0]) ? 'name' : 'quantity',
    label: name ?? (isDayOfMonth ? 'day' : setting ? `sets ${setting}` : noun ? `counts ${noun}` : undefined),
    exact: isPlain || isYear || (name !== undefined && !length) || /\b(?:v|version )$/i.test(before),
    whole,
    moment,
    scale: scales[0],
    inWords: kind === 'fraction' ? 'share' : isSmallWord ? 'count' : undefined,
    isDay: isDayOfMonth || (to - from < 3 && /^(?:st|nd|rd|th)\b|^ (?:de )?\p{L}{4,} (?:de )?\d{4}\b/u.test(after)),
    counts: isMoney || (/^\p{Ll}/u.test(word) && !words.FUNCTION_WORD.test(word)),
    ...(isAmount && !(isYear && !written.length) && readQualifiers(lead.replace(/\($/, ''), rest)),
    pieces: numeral.pieces?.map((piece) => readFigure(text, piece)),
  };
}

export const isPercent = (value: Measure | undefined) => value?.unit?.family === 'percent';

const QUALIFIERS = ['way', 'role', 'bound', 'mayBeNegated', 'isRough'] as const;

/** "Thirty (30) days" and "ten percent (10%)" are each one figure, written twice. */
function share(one: Figure, other: Figure): void {
  const per = one.values[0]?.per ?? other.values[0]?.per;
  const qualifiers = Object.fromEntries(QUALIFIERS.map((key) => [key, one[key] || other[key]]));
  const [first, second] = [measured(one.values, other.values), measured(other.values, one.values)];
  Object.assign(one, qualifiers, { values: first.map((value) => ({ ...value, per })) });
  Object.assign(other, qualifiers, { values: second.map((value) => ({ ...value, per })) });
}

/** Only amounts that are written alike are compared: "from 7 to 5 million" may be either way. */
function wayBetween(start: Figure, end: Figure): Figure['way'] {
  const [from, to] = [start.values[0], end.values[0]];
  if (!from || !to || start.scale?.factor !== end.scale?.factor || from.unit !== to.unit) return undefined;
  return to.value > from.value ? 'up' : 'down';
}

/** Lets neighbours complete each other: "4 to 5 million", "2019–20", "1億2000万", "3/4", "from 5 to 7". */
function joinNeighbours(text: string, figures: Figure[]): Figure[] {
  const joined: Figure[] = [];
  let change: Figure | undefined;
  for (const figure of figures) {
    const last = joined.at(-1);
    const gap = last && figure.from - last.to < 32 ? text.slice(last.to, figure.from) : undefined;
    const [left, right] = [last?.values[0], figure.values[0]];
    if (last && left && right && gap !== undefined && last.to <= figure.from) {
      const isWordy = /[^\w.]$/.test(text.slice(last.from, last.to)) || /^\D/.test(text.slice(figure.from, figure.to));
      const isRest = last.scale && last.scale.factor > 1 && right.value < last.scale.factor;
      if (
        isRest &&
        /^(?:,? (?:and )?)?$/.test(gap) &&
        isWordy &&
        (gap.length < 2 || /^\D/.test(text.slice(last.from)))
      ) {
        const values = measured([{ ...right, value: left.value + right.value }], [left]);
        Object.assign(last, { to: figure.to, scale: figure.scale, values });
        continue;
      }
      if (left.value === right.value && /^[\p{L}. ]*\([^\d()]{0,5}$/u.test(gap)) share(last, figure);
      if (RANGE_GAP.test(gap) && !last.exact && !figure.exact) {
        if (figure.scale && !last.scale) last.values.push(...scaled(last.values, [figure.scale]));
        if (!/and|or/.test(gap) || /between \S*$/i.test(text.slice(Math.max(0, last.from - 12), last.from))) {
          if (!figure.scale?.unit) last.values = measured(last.values, figure.values);
          if (left.unit?.family === 'money') figure.values = measured(figure.values, [left]);
        }
      }
      if (last.exact && left.value > 1000 && /^[-–/]$/.test(gap) && figure.to - figure.from === 2) {
        figure.values.push({ value: left.value - (left.value % 100) + right.value, step: 1 });
      }
      if (/^(?:\/| in | (?:out )?of (?:the )?)$/.test(gap) && right.value > left.value && !figure.exact) {
        const values = [{ value: left.value / right.value, step: 0 }];
        const ratio: Figure = { ...last, kind: 'hint', label: undefined, values };
        joined.push(ratio);
        if (/in|out/.test(gap) && right.value <= 10) {
          figure.odds = { ...ratio, inWords: 'share' };
          last.odds = figure.odds;
        }
      }
    }
    // "Rose from 5 in 2019 to 7" and "fell 3% to 120" give both their figures a direction.
    const link = change && /^[^,;.|]{0,30},? (to|from) \S{0,3}$/.exec(text.slice(change.to, figure.from))?.[1];
    if (
      link &&
      !figure.way &&
      !figure.exact &&
      link !== change?.role &&
      (change?.role === 'from' ||
        !RANGE_GAP.test(gap ?? '') ||
        (left?.unit !== right?.unit && [left, right].some(isPercent)))
    ) {
      if (change) change.way ??= wayBetween(change, figure);
      Object.assign(figure, { way: change?.way, role: link });
    }
    if (!figure.exact) change = (figure.way ?? figure.role) && figure;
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
