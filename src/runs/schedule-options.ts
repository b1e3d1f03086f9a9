import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/fields.js';
import { type Timing, timingSchema } from '../schema/schedule.js';
import type { SurveyInput } from '../schema/survey.js';
import { oneLine } from '../workflows/rules/text.js';
import { parseStart, parseSurvey, type StartOptions } from './start-options.js';

// Cron expressions. Temporal parses and runs them, but does not read all of them as cron does.

const FORM = 'Give minute, hour, day of month, month and day of week, in quotes, as in "0 9 * * MON-FRI"';
const UNIT_SECONDS: Record<string, number> = { d: 86_400, h: 3600, m: 60, s: 1, ms: 0.001 };

export const badCron = (cron: string, problem: string) =>
  new DoggedError('usage', `The cron expression "${oneLine(cron, 100)}" ${problem}. ${FORM}.`);

/** Refuses what Temporal would take and misread. */
function parseCron(given: unknown): string {
  if (typeof given !== 'string') throw new DoggedError('usage', `A schedule needs \`cron\`. ${FORM}.`);
  const cron = oneLine(given, Infinity);
  const fields = cron.split(' ');
  if (/^(CRON_)?TZ=/i.test(cron)) throw badCron(cron, 'names a time zone, which belongs in `timezone`');
  if (cron.length > 200 || cron.includes('#')) throw badCron(cron, 'must be at most 200 characters, with no "#"');
  if (cron.startsWith('@')) return cron;
  // Temporal takes a sixth field for the year. Most other tools take the first for seconds.
  if (![5, 7].includes(fields.length)) throw badCron(cron, 'does not have five fields');
  return cron;
}

/** When both kinds of day are named, cron fires on either and Temporal only on both. So each gets an expression. */
export function temporalExpressions(cron: string): string[] {
  const fields = cron.split(' ');
  const days = fields.length === 7 ? [3, 5] : [2, 4];
  const namesBoth = !cron.startsWith('@') && days.every((at) => /^[^*?]/.test(fields[at] ?? ''));
  return namesBoth ? days.map((at) => fields.with(at, '*').join(' ')) : [cron];
}

/** The most times that an expression fires in 24 hours. */
export async function mostInADay(cron: string): Promise<number> {
  const [first = '', ...rest] = cron.split(' ');
  if (first.toLowerCase() === '@every') {
    const parts = [...(rest.join('').split('/')[0] ?? '').matchAll(/([\d.]{1,20})(ms|[dhms])/g)];
    const seconds = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0), 0);
    if (!(seconds >= 1)) throw badCron(cron, 'is not valid: give an interval of a second or more, as in "@every 6h"');
    return Math.ceil(86_400 / seconds);
  }
  if (first.startsWith('@')) return first.toLowerCase() === '@hourly' ? 24 : 1;
  const times = rest.length === 6 ? [first, ...rest.slice(0, 2)] : ['0', first, rest[0]];
  const { CronExpressionParser } = await import('cron-parser');
  try {
    // Each part of a list is read alone, since the library refuses parts that overlap.
    const counts = (['second', 'minute', 'hour'] as const).map((unit, at) => {
      const read = (part: string) => CronExpressionParser.parse(`${['0', '0', '0'].with(at, part).join(' ')} * * *`);
      return new Set(times[at]?.split(',').flatMap((part) => read(part).fields[unit].values)).size;
    });
    return counts.reduce((product, count) => product * count);
  } catch (error) {
    throw badCron(cron, `is not valid: ${oneLine((error as Error).message, 200)}`);
  }
}

export interface ScheduleOptions extends Omit<StartOptions, 'id'>, Timing {}

/** Each time starts a new survey, which reads every item. */
export interface SurveyScheduleOptions extends SurveyInput, Timing {}

export const parseName = (name: unknown) => parseWith(timingSchema.shape.name, name, 'the name');

/** Checks all that can be checked with no server. */
export async function parseSchedule({ name, cron, timezone, ...options }: ScheduleOptions | SurveyScheduleOptions) {
  const when = {
    name: parseName(name),
    cron: parseCron(cron),
    timezone: parseWith(timingSchema.shape.timezone, timezone, '`timezone`'),
  };
  const { id, input } = 'columns' in options ? parseSurvey(options) : await parseStart(options);
  if (id !== undefined)
    throw new DoggedError('usage', "A schedule takes no `id`: each run's is made from its name and the time.");
  return { ...when, input };
}
