// A date is one figure: the 12 of 2026-12-26 is neither the day of "12 November" nor a count of anything.
import type { Range } from '../../run/result.js';

export interface CalendarDate {
  month: number;
  day?: number;
  year?: number;
}

const REACH = 16;
const DAY_BEFORE = /(?<![\d.,])([0-3]?\d)(?:st|nd|rd|th|er|\.)? (?:of |de )?$/;
const DAY_AND_YEAR_AFTER = /^(?:\.? ([0-3]?\d)(?:st|nd|rd|th)?(?![.,]?\d))?(?:\.?,? (?:de )?(\d{4})(?!\d))?/;

/** The date around the name of a month, if it has a day or a year. */
export function dateAround(text: string, { from, to }: Range, month: number) {
  const [before = '', dayBefore] = DAY_BEFORE.exec(text.slice(Math.max(0, from - REACH), from)) ?? [];
  const [after = '', dayAfter, year] = DAY_AND_YEAR_AFTER.exec(text.slice(to, to + REACH)) ?? [];
  const day = dayBefore ?? dayAfter;
  if (!day && !year) return undefined;
  const written = before + text.slice(from, to) + after;
  return { month, day: Number(day) || undefined, year: Number(year) || undefined, written };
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
export const dateKey = ({ year, month, day }: CalendarDate) =>
  `${year === undefined ? '' : year % 100}-${month}-${day ?? ''}`;

/** The keys of a date, of its month and of its day in any year. */
export const dateKeys = (date: CalendarDate) =>
  [date, { ...date, day: undefined }, { ...date, year: undefined }].map(dateKey);
