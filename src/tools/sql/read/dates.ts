export type DateOrder = 'dmy' | 'mdy';

/** A date as it is written. It has a reading, in ISO 8601, for each order in which it is a real date. */
export interface WrittenDate extends Partial<Record<DateOrder, string>> {
  /** As in 01.02.2024, which nobody writes month first. */
  dotted?: boolean;
  shortYear?: boolean;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const TIME = /(?:T|,? +)(\d\d?):(\d\d)(:\d\d(?:\.\d+)?)? ?([ap]m)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)$/;
const DAY_THEN_NAME = /^(?<day>\d\d?)\.?[- ](?<month>[a-z]{3,9})\.?,?[- ](?<year>\d{4}|\d\d)$/i;
const NAME_THEN_DAY = /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})$/i;
/** As spreadsheets read a year of two digits. */
export const FIRST_SHORT_YEAR = 1930;
const MAX_CHARS = 48;

const pad = (value: number | string) => String(value).padStart(2, '0');

function isoDate(year: string, month: number, day: number): string | undefined {
  const full =
    year.length > 2 ? Number(year) : FIRST_SHORT_YEAR + ((Number(year) + 100 - (FIRST_SHORT_YEAR % 100)) % 100);
  const isReal =
    month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= new Date(Date.UTC(full, month, 0)).getUTCDate());
  return isReal ? `${String(full).padStart(4, '0')}-${pad(month)}-${pad(day)}` : undefined;
}

function isoTime([, hours, minutes, seconds = ':00', half, zone = '']: RegExpExecArray): string | undefined {
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const isReal = hour < 24 && Number(minutes) < 60 && Number(seconds.slice(1)) < 60;
  return isReal ? ` ${pad(hour)}:${minutes}${seconds}${zone.replace(/z|utc/i, '+00')}` : undefined;
}

function parseDay(text: string): WrittenDate {
  const iso = YEAR_FIRST.exec(text);
  if (iso) {
    const date = isoDate(iso[1] ?? '', Number(iso[3]), Number(iso[4]));
    return { dmy: date, mdy: date };
  }
  const [, first, separator, second, year] = YEAR_LAST.exec(text) ?? [];
  if (year) {
    const [dotted, shortYear] = [separator === '.', year.length === 2];
    // 1.2.10 is a version.
    if (dotted && shortYear && text.length < 8) return {};
    const [a, b] = [Number(first), Number(second)];
    return { dmy: isoDate(year, b, a), mdy: isoDate(year, a, b), dotted, shortYear };
  }
  const named = (DAY_THEN_NAME.exec(text) ?? NAME_THEN_DAY.exec(text))?.groups;
  if (!named) return {};
  const month = MONTHS.findIndex((name) => name.startsWith(named.month?.toLowerCase() ?? '')) + 1;
  const date = isoDate(named.year ?? '', month, Number(named.day));
  return { dmy: date, mdy: date, shortYear: named.year?.length === 2 };
}

export function parseDate(text: string): WrittenDate | undefined {
  if (text.length > MAX_CHARS || text.length < 6 || !/\d/.test(text)) return undefined;
  const clock = TIME.exec(text);
  const time = clock ? isoTime(clock) : '';
  const date = parseDay(clock ? text.slice(0, clock.index) : text);
  if (time === undefined || !(date.dmy || date.mdy)) return undefined;
  return time ? { ...date, dmy: date.dmy && date.dmy + time, mdy: date.mdy && date.mdy + time } : date;
}
