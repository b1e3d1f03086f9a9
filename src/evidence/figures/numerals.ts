// Finds the numbers in a text, in digits or in words, before their signs, scales and units are read.

import type { Range } from '../../schema/citation.js';
import { CARDINALS, FRACTIONS, MONTHS, NUMBER_LIKE, SCALES } from './words.js';

export interface Amount {
  value: number;
  /** The worth of its last written digit. */
  step: number;
}

export interface Numeral extends Range {
  /** More than one if it is ambiguous. */
  amounts: Amount[];
  /** `part` belongs to a date, a time or a version. `hint` can be evidence, and is never checked. */
  kind: 'digits' | 'words' | 'fraction' | 'part' | 'month' | 'hint';
  /** For `100 200` or `9,10`: the numbers that it is if it is not one. */
  pieces?: Numeral[];
  /** For a part: the whole that it belongs to. */
  whole?: string;
}

const GROUP_GAP = "[ '’_\u00a0\u2009\u202f]";
const DIGITS = new RegExp(
  [
    String.raw`(?<compound>\d{4}-\d\d-\d\d(?!\d)|\d{1,4}/\d\d?/\d{1,4}(?!\d)|(?<!:)\d\d?(?::\d\d){1,2}(?![\d:]))`,
    String.raw`(?<hex>\b0x[\da-fA-F]{1,12}\b)`,
    String.raw`(?<spaced>\d{1,3}(?:${GROUP_GAP}\d{3}(?!\d)){1,6}(?:[.,]\d+)?)`,
    String.raw`(?:(?<![\p{L}\d.)\]%])\.)?\d+(?:[.,]\d+){0,40}`,
  ].join('|'),
  'gu',
);
const EXPONENT =
  /^(?:[eE]([-+]?\d{1,3})(?![\da-z])|(\s?[×x*·]\s?10)?(?:\^[({]?([-+]?\d{1,3})[)}]?|(⁻?[¹²³⁰⁴-⁹]{1,3})))/;
const AND_A_HALF = ' and a half';
const HAN_DIGITS = '〇一二三四五六七八九';

const whole = (value: number): Amount[] => [{ value, step: 1 }];

function amount(digits: string): Amount {
  return { value: Number(digits), step: 10 ** -(digits.split('.')[1]?.length ?? 0) };
}

/** The values that digits with points and commas can have. None if they are a list or a version. */
function readDigits(digits: string, decimalComma: boolean): Amount[] {
  const withPoint = /^(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?$/.test(digits);
  const withComma = /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?$/.test(digits);
  return [
    ...(withPoint ? [amount(digits.replaceAll(',', ''))] : []),
    ...(withComma && (decimalComma || !withPoint) ? [amount(digits.replaceAll('.', '').replace(',', '.'))] : []),
  ];
}

function split(digits: string, from: number, piece: RegExp, more: Partial<Numeral> = {}): Numeral[] {
  return Array.from(digits.matchAll(piece), ({ index, 0: found }) => ({
    from: from + index,
    to: from + index + found.length,
    amounts: readDigits(found, false),
    kind: 'digits',
    ...more,
  }));
}

function* inDigits(text: string, decimalComma: boolean): Generator<Numeral> {
  let done = 0;
  for (const { index: from, 0: digits, groups = {} } of text.matchAll(DIGITS)) {
    if (from < done) continue;
    const to = from + digits.length;
    const amounts = groups.hex ? whole(Number(digits)) : readDigits(digits.replace(/[^\d.,]/g, ''), decimalComma);
    if (groups.compound || (!amounts.length && !digits.includes(','))) {
      yield* split(digits, from, /\d+/g, { kind: 'part', whole: digits });
      const release = /^\d+\.\d+/.exec(digits)?.[0];
      if (release) yield { from, to, amounts: [amount(release)], kind: 'hint' };
    } else if (!amounts.length) yield* split(digits, from, /[\d.]+/g);
    else {
      const power = raise(amounts, text.slice(to, to + 16));
      done = to + (power?.length ?? 0);
      const mayBeList =
        /^\d+,\d+$/.test(digits) &&
        (!/,\d{3}$/.test(digits) || /\w\($|\[$/.test(text.slice(Math.max(0, from - 2), from)));
      const mayBeCells = digits.includes(' ') && !/ 0/.test(digits);
      const pieces = mayBeCells
        ? split(digits, from, /\S+/g)
        : mayBeList && !decimalComma
          ? split(digits, from, /\d+/g)
          : undefined;
      yield { from, to: done, amounts: power?.amounts ?? amounts, kind: 'digits', pieces };
    }
  }
}

/** Applies `e-5`, `× 10^6` or a power that follows a number. */
function raise(amounts: Amount[], after: string): { amounts: Amount[]; length: number } | undefined {
  const [found, short, times, raised, superscript] = EXPONENT.exec(after) ?? [];
  if (!found) return undefined;
  const power = Number(short ?? raised ?? superscript?.normalize('NFKC').replace('−', '-'));
  const isPower = (value: number) => value === 2 || value === 10;
  const apply = ({ value, step }: Amount): Amount => {
    if (short || times) return { value: value * 10 ** power, step: step * 10 ** power };
    // After most numbers, a raised digit is a footnote's mark.
    return isPower(value) ? { value: value ** power, step: Math.min(1, value ** power) } : { value, step };
  };
  return { amounts: amounts.map(apply), length: found.length };
}

function* inWords(text: string): Generator<Numeral> {
  const words = [...text.matchAll(/[\p{sc=Latn}]+|[½⅓¼⅔¾]/gu)];
  const wordAt = (index: number, after: number) => {
    const word = words[index];
    return word && word.index === after + 1 && /[- ]/.test(text[after] ?? '') ? word[0].toLowerCase() : '';
  };
  let done = 0;
  for (const [index, { index: from, 0: written }] of words.entries()) {
    if (from < done) continue;
    const word = written.toLowerCase();
    let to = from + written.length;
    const month = MONTHS.get(written);
    if (month) yield { from, to, amounts: whole(month), kind: 'month' };
    const [like, share] = [NUMBER_LIKE.get(word), FRACTIONS.get(word)];
    if (like) yield { from, to, amounts: whole(like), kind: 'hint' };
    if (share) yield fraction(text, { from, to }, share);
    let value = CARDINALS.get(word) ?? (word === 'a' && SCALES.has(wordAt(index + 1, to)) ? 1 : undefined);
    if (value === undefined) continue;
    if (word === 'a' && /half $/i.test(text.slice(Math.max(0, from - 5), from))) value = 0.5;
    let isFraction = false;
    for (let next = index + 1; next < index + 6; next++) {
      const following = wordAt(next, to);
      const add = CARDINALS.get(following);
      const part = FRACTIONS.get(following);
      if (following === 'hundred' && value < 100) value *= 100;
      else if (add && value >= 20 && value % (add < 10 ? 10 : 100) === 0) value += add;
      else if (part) [value, isFraction] = [value * part, true];
      else if (!(following === 'and' && value >= 100 && CARDINALS.has(wordAt(next + 1, to + 4)))) break;
      to += following.length + 1;
    }
    if (text.startsWith(AND_A_HALF, to)) [value, to] = [value + 0.5, to + AND_A_HALF.length];
    done = to;
    if (!isFraction) yield { from, to, amounts: [{ value, step: value % 1 ? 0.1 : 1 }], kind: 'words' };
    else {
      yield fraction(text, { from, to }, value);
      // "Three quarters" of a year, and "two third parties".
      yield { from, to: from + written.length, amounts: whole(CARDINALS.get(word) ?? 1), kind: 'hint' };
    }
  }
}

/** Only the words around them tell a share from "the second half", "a third party" and "the last three quarters". */
function fraction(text: string, { from, to }: Range, value: number): Numeral {
  const [before, written] = [text.slice(Math.max(0, from - 20), from), text.slice(from, to)];
  const after = text.slice(to, to + 12);
  const isOrdinal = /^(?:third|quarter|fifth|tenth)$/i.test(written)
    ? !/\ba $/i.test(before)
    : /^(?:halved|\p{L}+s)$/iu.test(written);
  const isPeriod = /\b(?:first|second|last|latter|other|each|the|next|past|for|in)[ -]$/i.test(before);
  const isShare =
    /^(?: of\b|[ ]the\b)/.test(after) ||
    /(?:thirds|fifths|tenths)$/.test(written) ||
    // It opens a sentence, as in "Half agreed".
    ((/^\p{Lu}/u.test(written) || /\bA $/.test(before)) &&
      /^ (?!an? |later|earlier|ago|in a |part)\p{Ll}/u.test(after)) ||
    (/\b(?:by|about|nearly|almost|than|only) (?:a )?$/i.test(before) && !/^(?: an? |-| part)/.test(after));
  return { from, to, amounts: [{ value, step: 0 }], kind: isShare && !isOrdinal && !isPeriod ? 'fraction' : 'hint' };
}

function* inHan(text: string): Generator<Numeral> {
  for (const { index: from, 0: found } of text.matchAll(
    /[〇一二三四五六七八九十][〇零一二三四五六七八九十百千]{0,12}/g,
  )) {
    let [total, digits] = [0, 0];
    for (const char of found) {
      const scale = 10 ** ('十百千'.indexOf(char) + 1);
      if (scale > 1) [total, digits] = [total + (digits || 1) * scale, 0];
      else digits = digits * 10 + Math.max(0, HAN_DIGITS.indexOf(char));
    }
    yield { from, to: from + found.length, amounts: whole(total + digits), kind: 'hint' };
  }
}

/** `km2`, and `km^2` as documents are converted. */
const RAISED = /(?<=(?<!\p{L})(?:[mck]?m|ft|mi))\^?([23])(?![.,]?\d|\p{L})/gu;

/** The same text, unit for unit, with plain digits, points, dashes and spaces. */
export function plainNumerals(text: string): string {
  return text
    .replace(/[０-９]．(?=[０-９])|[０-９]，(?=[０-９]{3})/g, (pair) => pair.normalize('NFKC'))
    .replace(/[٠-٩۰-۹०-९০-৯๐-๙０-９]/g, (digit) => String((digit.charCodeAt(0) - (/[०-৯]/.test(digit) ? 6 : 0)) & 15))
    .replace(/[\u2010-\u2012\u2212－]/g, '-')
    .replace(/(?<!\d)[\u00a0\u2009\u202f]|[\u00a0\u2009\u202f](?!\d)/g, ' ')
    .replace(RAISED, (written, power) => (power === '2' ? '²' : '³').padEnd(written.length))
    .replaceAll('٫', '.')
    .replaceAll('٬', ',');
}

export function findNumerals(text: string, decimalComma: boolean): Numeral[] {
  return [...inDigits(text, decimalComma), ...inWords(text), ...inHan(text)].sort((a, b) => a.from - b.from);
}
