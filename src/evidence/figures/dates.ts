// A date or a time is one figure: the 12 of 2026-12-26 is neither the day of "12 November" nor a count of anything.
import type { Range } from '../../schema/citation.js';
import { MONTHS } from './words.js';

export interface CalendarDate {
  month: number;
  day?: number;
  year?: number;
}

const REACH = 16;
const DAY_BEFORE = /(?<![\d.,])([0-3]?\d)\^?(?:st|nd|rd|th|er|\.)? (?:[Dd]ay )?(?:of |de )?$/;
const DAY_AND_YEAR_AFTER = /^(?:\.? ([0-3]?\d)(?:\^?(?:st|nd|rd|th))?(?![.,]?\d))?(?:\.?,? (?:de )?(\d{4})(?!\d))?/;

/** The date around the name of a month, if it has a day or a year. */
export function dateAround(text: string, { from, to }: Range, month: number) {
  const [before = '', dayBefore] = DAY_BEFORE.exec(text.slice(Math.max(0, from - REACH), from)) ?? [];
  const [after = '', dayAfter, year] = DAY_AND_YEAR_AFTER.exec(text.slice(to, to + REACH)) ?? [];
  const day = dayBefore ?? dayAfter;
  if (!day && !year) return undefined;
  const written = before + text.slice(from, to) + after;
  return dateMoment([{ month, day: Number(day) || undefined, year: Number(year) || undefined }], written);
}

/** Each date that digits such as `03/05/2023` can be. None for a time or a version. */
export function readNumericDate(whole: string): CalendarDate[] {
  const [, first = '', second, last = ''] = /^(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})$/.exec(whole) ?? [];
  const [a, b, c] = [Number(first), Number(second), Number(last)];
  const hasShortYear = whole.includes('/') && last.length === 2;
  const yearFirst = first.length === 4 || hasShortYear ? [{ year: a, month: b, day: c }] : [];
  const yearLast = [
    { year: c, month: b, day: a },
    { year: c, month: a, day: b },
  ];
  return [...yearFirst, ...(last.length === 4 || hasShortYear ? yearLast : [])].filter(
    ({ month, day }) => month >= 1 && month <= 12 && day >= 1 && day <= 31,
  );
}

/** Equal for two dates that agree in what the first one gives. A year's century may be left out. */
const dateKey = ({ year, month, day }: CalendarDate) => `${year === undefined ? '' : year % 100}-${month}-${day ?? ''}`;

/** A date or a time of day, as keys that are equal however it is written. */
export interface Moment {
  kind: 'date' | 'time';
  written: string;
  /** One for each reading. */
  keys: string[];
  /** What it also bears out: a date its month, and its day in any year; a time its minute. */
  implies: string[];
  dates?: CalendarDate[];
}

export function dateMoment(dates: CalendarDate[], written: string): Moment | undefined {
  const implied = dates.flatMap((date) => [
    { ...date, day: undefined },
    { ...date, year: undefined },
  ]);
  return dates[0] && { kind: 'date', written, keys: dates.map(dateKey), implies: implied.map(dateKey), dates };
}

/**
 * In "from 3 to 5 March" and "5 March of that year", the parts of a date stand apart. They cannot be taken from
 * dates that give the day another month, or the month another year.
 */
export function mayBeInParts({ year, month, day }: CalendarDate, given: CalendarDate[]): boolean {
  const inMonth = given.filter(
    (date) => date.month === month && (!year || !date.year || date.year % 100 === year % 100),
  );
  const onDay = given.filter((date) => day && date.day === day);
  return inMonth.length > 0 && (!onDay.length || onDay.some((date) => inMonth.includes(date)));
}

/** The time that a text starts with, as in `14:30`, `2:30 pm` or `2pm`. */
export function readTime(text: string): Moment | undefined {
  const [written = '', digits = '', sign, minute = '00', second = '', half] =
    /^(\d\d?)(?:([:.])(\d\d)(:\d\d)?)?(?: ?([ap])\.?m\b)?/i.exec(text) ?? [];
  if (!half && sign !== ':') return undefined;
  const hour = Number(digits);
  const isOpen = hour < 12 && !digits.startsWith('0');
  const hours = half ? [(hour % 12) + (/p/i.test(half) ? 12 : 0)] : isOpen ? [hour, hour + 12] : [hour];
  const minutes = hours.map((each) => `${each}:${minute}`);
  return { kind: 'time', written, keys: minutes.map((time) => time + second.replace(':00', '')), implies: minutes };
}

/** A file's name or an address with its dates as a text would write them: `minutes_20240305`, `2024/03/05`. */
export function spellDates(name: string): string {
  const inWords = (_: string, year: string, month: string, day = '') => ` ${day} ${monthName(month)} ${year} `;
  return name
    .replace(/(?<!\d)(\d\d?)[-_.](\d\d?)[-_.]((?:19|20)\d\d)(?!\d)/g, ' $1/$2/$3 ')
    .replace(/(?<!\d)((?:19|20)\d\d)[-_./ ]?(0[1-9]|1[0-2])[-_./ ]?([0-3]\d)(?!\d)/g, inWords)
    .replace(/(?<!\d)((?:19|20)\d\d)[-_./](0[1-9]|1[0-2])()(?!\d)/g, inWords)
    .replace(/[-_.]|%20|(?<=\p{L}{2})(?=\d)|(?<=\d)(?=\p{L}{3})|(?<!\d)\/|\/(?!\d)/gu, ' ')
    .replace(/\p{L}+/gu, (word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase());
}

const monthName = (month: string) => [...MONTHS.keys()][Number(month) - 1];
