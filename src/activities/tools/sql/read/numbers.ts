export type DecimalMark = '.' | ',';

/** A number as it is written. It has a reading, in SQL's notation, for each decimal mark with which it makes sense. */
export interface WrittenNumber extends Partial<Record<DecimalMark, string>> {
  /** A currency or `%`. */
  unit?: string;
}

const CODES = 'USD EUR GBP CHF JPY CNY RMB INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN ZAR KRW SGD HKD TRY RUB';
const CURRENCY = `(?:[A-Z]{0,2}\\p{Sc}|${CODES.replaceAll(' ', '|')}|kr\\.?|zł|Kč|Ft|Fr\\.|Rs\\.?)`;
const SIGN = '[-+−–]';
const DECORATED = new RegExp(
  `^(${SIGN})?\\s*(${CURRENCY}|%)?\\s*(${SIGN}|\\()?\\s*([.,]?\\d[\\d.,'’\\s]*?)(e[-+]?\\d{1,3})?\\s*(\\))?\\s*(${CURRENCY}|%)?(-)?$`,
  'iu',
);
const PLAIN_INTEGER = /^-?(?:0|[1-9]\d*)$/;
/** Not with three decimals, which could be a group of thousands. */
const PLAIN_DECIMAL = /^-?(?:0|[1-9]\d*)[.,](?:\d\d?|\d{4,})$/;
/** No digit at all, or a date. */
const PLAINLY_NOT = /^[^\d０-９]*$|\d[-/]\d/;
const FULL_WIDTH = /[！-～]/g;
const MAX_CHARS = 80;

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

/** Nothing for text, and for a code such as 007, whose zeros a number would lose. */
export function parseNumber(written: string): WrittenNumber | undefined {
  if (PLAIN_INTEGER.test(written)) return { '.': written, ',': written };
  if (PLAIN_DECIMAL.test(written)) return written.includes('.') ? { '.': written } : { ',': written.replace(',', '.') };
  if (written.length > MAX_CHARS || PLAINLY_NOT.test(written)) return undefined;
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

/** The type that holds these numbers exactly. Those that were floating point to begin with stay so. */
export function numberType(values: (string | null)[]): string {
  let [whole, scale, longest] = [0, 0, 0];
  for (const value of values) {
    if (value === null) continue;
    if (value.includes('e') || value.includes('E')) return 'DOUBLE';
    const point = value.indexOf('.');
    whole = Math.max(whole, (point === -1 ? value.length : point) - (value.startsWith('-') ? 1 : 0));
    if (point !== -1) scale = Math.max(scale, value.length - point - 1);
    if (value.length > DOUBLE_DIGITS) longest = Math.max(longest, value.replace(/^[-0.]+|\./g, '').length);
  }
  if (scale === 0) return whole <= 18 ? 'BIGINT' : whole <= MAX_DIGITS ? 'HUGEINT' : 'VARCHAR';
  const exact = whole + scale <= MAX_DIGITS && (scale <= MAX_EXACT_SCALE || longest > DOUBLE_DIGITS);
  return exact ? `DECIMAL(${MAX_DIGITS},${scale})` : 'DOUBLE';
}
