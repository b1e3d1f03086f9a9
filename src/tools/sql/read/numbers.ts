export type DecimalMark = '.' | ',';

/** A number as it is written. It has a reading, in SQL's notation, for each decimal mark with which it makes sense. */
export interface WrittenNumber extends Partial<Record<DecimalMark, string>> {
  /** A currency, `%`, or what a workbook's format names. */
  unit?: string;
}

const CODES = 'USD EUR GBP CHF JPY CNY RMB INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN ZAR KRW SGD HKD TRY RUB';
const CURRENCY = `(?:[A-Z]{0,2}\\p{Sc}|${CODES.replaceAll(' ', '|')}|kr\\.?|zł|Kč|Ft|Fr\\.|Rs\\.?)`;
const SIGN = '[-+−–]';
const DECORATED = new RegExp(
  `^(${SIGN})?\\s*(${CURRENCY}|%)?\\s*(${SIGN}|\\()?\\s*([.,]?\\d[\\d.,'’\\s]*?)(e[-+]?\\d{1,3})?\\s*(\\))?\\s*(${CURRENCY}|%)?(-)?$`,
  'iu',
);
/** No digit at all, or a date. */
const PLAINLY_NOT = /^[^\d０-９]*$|\d[-/]\d/;
const FULL_WIDTH = /[！-～]/g;
export const MAX_VALUE_CHARS = 80;

function digitsPattern(mark: string, separator: string): RegExp {
  const thousands = `[1-9]\\d{0,2}(?:[${separator}'’\\s]\\d{3})+`;
  const lakhs = `[1-9]\\d?(?:${separator}\\d\\d)+${separator}\\d{3}`;
  return new RegExp(`^(0|[1-9]\\d*|${thousands}|${lakhs}|)(?:${mark}(\\d+))?$`);
}
const DIGITS = { '.': digitsPattern('\\.', ','), ',': digitsPattern(',', '\\.') };

function reading(digits: string, mark: DecimalMark, exponent: string, percent: boolean): string | undefined {
  const parts = DIGITS[mark].exec(digits);
  if (!parts) return undefined;
  const [whole, fraction] = [(parts[1] ?? '').replace(/\D/g, '') || '0', parts[2] ?? ''];
  if (!percent) return `${whole}${fraction && '.'}${fraction}${exponent}`;
  const padded = whole.padStart(3, '0');
  return `${padded.slice(0, -2)}.${padded.slice(-2)}${fraction}${exponent}`;
}

const [MINUS, POINT, COMMA, ZERO, NINE] = [...'-.,09'].map((char) => char.charCodeAt(0)) as [
  number,
  number,
  number,
  number,
  number,
];

/**
 * Where the mark is in one of the commonest numbers, such as -12 or 3,50: its length if it has none, and -1 for any
 * other text. Three decimals could be a group of thousands. A large table calls this for most of its cells.
 */
function findMark(written: string): number {
  const { length } = written;
  const start = written.charCodeAt(0) === MINUS ? 1 : 0;
  let mark = length;
  for (let at = start; at < length; at++) {
    const code = written.charCodeAt(at);
    if (code >= ZERO && code <= NINE) continue;
    if (mark < length || (code !== POINT && code !== COMMA)) return -1;
    mark = at;
  }
  const isPadded = mark > start + 1 && written.charCodeAt(start) === ZERO;
  return mark === start || isPadded || mark === length - 1 || mark === length - 4 ? -1 : mark;
}

/** One of the commonest numbers, in SQL's notation. */
export function plainValue(written: string, mark = findMark(written)): string | undefined {
  if (mark === -1) return undefined;
  return mark < written.length && written.charCodeAt(mark) === COMMA ? written.replace(',', '.') : written;
}

export function plainNumber(written: string): WrittenNumber | undefined {
  const mark = findMark(written);
  const value = plainValue(written, mark);
  if (value === undefined) return undefined;
  const isComma = value !== written;
  return { '.': isComma ? undefined : value, ',': isComma || mark === written.length ? value : undefined };
}

/** Nothing for text, and for a code such as 007, whose zeros a number would lose. */
export function parseNumber(written: string): WrittenNumber | undefined {
  const plain = plainNumber(written);
  if (plain) return plain;
  if (written.length > MAX_VALUE_CHARS || PLAINLY_NOT.test(written)) return undefined;
  const text = written.replace(FULL_WIDTH, (char) => char.normalize('NFKC'));
  const bracketed = text.startsWith('(') && text.endsWith(')');
  const parts = DECORATED.exec(bracketed ? text.slice(1, -1) : text);
  if (!parts) return undefined;
  const [, sign, before, innerSign, digits = '', exponent = '', closing, after, trailingSign] = parts;
  const signs = [bracketed && '-', sign, innerSign, trailingSign].filter(Boolean);
  if (signs.length > 1 || (before && after) || (innerSign === '(') !== (closing === ')')) return undefined;
  const unit = before ?? after;
  const minus = signs.length > 0 && signs[0] !== '+' ? '-' : '';
  const [point, comma] = (['.', ','] as const).map((mark) => reading(digits, mark, exponent, unit === '%'));
  return point || comma ? { '.': point && minus + point, ',': comma && minus + comma, unit } : undefined;
}

const MAX_DIGITS = 38;
const DOUBLE_DIGITS = 17;
/** With more, a product of a few decimals would overflow. */
const MAX_EXACT_SCALE = 9;

/** How many digits a column's numbers have: before the point, after it, and in all where a double has too few. */
export interface Digits {
  whole: number;
  scale: number;
  longest: number;
  exponent: boolean;
}

export function countDigits(digits: Digits, value: string): void {
  let point = -1;
  for (let at = 0; at < value.length; at++) {
    const code = value.charCodeAt(at);
    if (code === POINT) point = at;
    else if (code > NINE) digits.exponent = true;
  }
  digits.whole = Math.max(digits.whole, (point === -1 ? value.length : point) - (value[0] === '-' ? 1 : 0));
  if (point !== -1) digits.scale = Math.max(digits.scale, value.length - point - 1);
  if (value.length > DOUBLE_DIGITS) digits.longest = Math.max(digits.longest, value.replace(/^[-0.]+|\./g, '').length);
}

/** The type that holds such numbers exactly. Those that were floating point to begin with stay so. */
export function numberType({ whole, scale, longest, exponent }: Digits): string {
  if (exponent) return 'DOUBLE';
  if (scale === 0) return whole <= 18 ? 'BIGINT' : whole <= MAX_DIGITS ? 'HUGEINT' : 'VARCHAR';
  const exact = whole + scale <= MAX_DIGITS && (scale <= MAX_EXACT_SCALE || longest > DOUBLE_DIGITS);
  return exact ? `DECIMAL(${MAX_DIGITS},${scale})` : 'DOUBLE';
}
