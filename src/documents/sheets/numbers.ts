import { SSF } from '@e965/xlsx';

/** A format that moves a number by more than this share of it is followed by the stored number. */
const MAX_ROUNDING = 0.005;
const DAY_MS = 86_400_000;

/** To the 15 digits that a spreadsheet shows, which hides the noise of binary arithmetic. Whole numbers keep all. */
function inFull(value: number): string {
  return String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(15)));
}

/** A whole number with more digits than a floating-point number keeps. It is handled as text. */
export function isLongId(stored = ''): boolean {
  return /^-?\d{16,}$/.test(stored) && !Number.isSafeInteger(Number(stored));
}

/** A format's codes, without its literal text, colours and locale. */
const codesIn = (format: string) => format.replace(/"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|AM\/PM/gi, '');

interface Moment {
  type: 'date' | 'time' | 'timestamp';
  value: string;
}

/** A number that is formatted as a date or a time of day, in ISO 8601. A duration is neither. */
export function asMoment(serial: number, format: string, date1904 = false): Moment | undefined {
  if (!SSF.is_date(format)) return undefined;
  const codes = codesIn(format);
  if (codes.includes('[') || serial < 0 || serial >= 2_958_466) return undefined;
  // Excel counts a 29 February 1900, which never was.
  const epoch = date1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, serial < 60 ? 31 : 30);
  const step = /s\.0/i.test(codes) ? 1 : 1000;
  const iso = new Date(epoch + Math.round((serial * DAY_MS) / step) * step).toISOString().replace(/(\.000)?Z/, '');
  const [date = '', time = ''] = iso.split('T');
  const showsTime = /[hs]/i.test(codes);
  if (showsTime && !/[dy]/i.test(codes) && serial < 1) return { type: 'time', value: time };
  return showsTime || time !== '00:00:00'
    ? { type: 'timestamp', value: `${date} ${time}` }
    : { type: 'date', value: date };
}

/** `[h]:mm` counts hours past 24. */
export const isDuration = (format: string) => /\[(h+|m+|s+)\]/i.test(codesIn(format));

/** The currency or unit that a format writes beside a number. A word after scaling commas, as in `0,,"M"`, is none. */
export function unitIn(format: string): string | undefined {
  const [positive = ''] = format.replace(/[_*]./g, '').split(';');
  const written = positive.replace(/\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]/g, '"$1"').match(/"[^"]*"|\\.|\p{Sc}/gu) ?? [];
  const text = written.join('').replace(/["\\]/g, '');
  return unitShown(/[0#],+(?![0#,])/.test(codesIn(positive)) ? text.replace(/\P{Sc}/gu, '') : text);
}

/** The same, from a number as it is shown. */
export const unitShown = (text: string) => text.replace(/\[=.*|E[-+]\d|[^\p{L}\p{Sc}]/gu, '') || undefined;

function tryFormat(format: string, value: number, date1904: boolean): string | undefined {
  try {
    // 1.005 is stored as a hair less, and a spreadsheet still rounds it up.
    return SSF.format(format, Number.isInteger(value) ? value : value * (1 + 2 * Number.EPSILON), { date1904 });
  } catch {
    return undefined;
  }
}

function readsAs(shown: string, value: number): boolean {
  if (!/\d/.test(shown) || /\dE[-+]?\d/i.test(shown)) return value === 0 || Number(shown) === value;
  if (value < 0 && !/[-−(]/.test(shown)) return false;
  const size = Math.abs(value) * (shown.includes('%') ? 100 : 1);
  const digits = /\d([\d.,\s'’()-]*\d)?/.exec(shown.replace(/(?<![\d\p{L}])[.,]\d/u, '0$&'))?.[0] ?? '';
  const readings = [digits.replace(/[^\d.]/g, ''), digits.replace(/[^\d,]/g, '').replace(',', '.')];
  return readings.some((reading) => Math.abs(Number(reading) - size) <= size * MAX_ROUNDING);
}

/**
 * A number as its format shows it, and then as it is stored where that would mislead: `3 [=2.5]`. Dates are ISO 8601,
 * since 01/02/24 depends on the reader's country. `shown` is the file's own rendering, if it has one.
 */
export function displayNumber(value: number, format: string, date1904 = false, shown?: string): string {
  if (/^(general|@|)$/i.test(format)) return inFull(value);
  const text = (shown ?? tryFormat(format, value, date1904))?.trim().replace(/ +/g, ' ');
  const moment = asMoment(value, format, date1904);
  if (moment) {
    const showsPart = moment.type === 'date' && !/(?<!d)dd?(?!d)/i.test(codesIn(format));
    const iso = /s/i.test(codesIn(format)) ? moment.value : moment.value.replace(/(:\d\d):00$/, '$1');
    return text && showsPart ? `${text} [=${iso}]` : iso;
  }
  if (!text) return inFull(value);
  return SSF.is_date(format) || readsAs(text, value) ? text : `${text} [=${inFull(value)}]`;
}
