// Kinds of value that users give, and the one way in which a bad one is refused.
import { z } from 'zod';
import { DoggedError } from './errors.js';
import { fitsIn, overLimit } from './limits.js';

/** Seconds, or a text such as `90s`, `30m` or `1h30m`. */
export type Duration = number | string;

const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION_PART = /(?<![\d.])(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/gi;
const MAX_DURATION_SECONDS = 3650 * 86_400;

/** NaN for a text that is not a duration. */
export function durationSeconds(duration: Duration): number {
  if (typeof duration === 'number') return duration;
  if (duration.replace(DURATION_PART, '').trim() !== '') return Number.NaN;
  const parts = [...duration.matchAll(DURATION_PART)];
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit.toLowerCase()] ?? 0), 0);
}

const isDuration = (value: unknown) =>
  (typeof value === 'number' || typeof value === 'string') &&
  durationSeconds(value) >= 0.001 &&
  durationSeconds(value) <= MAX_DURATION_SECONDS;

export const durationSchema = z
  .custom<Duration>(isDuration, 'must be a duration such as 90s, 30m or 2h')
  .meta({ type: ['string', 'number'], description: 'Seconds, or a text such as `90s` or `1h30m`.' });

export const anyText = z.string({ error: 'must be a text' });
export const trueOrFalse = z.boolean({ error: 'must be true or false' });

export function whole(min: number, max?: number) {
  const error = `must be a whole number ${max === undefined ? `of at least ${min}` : `from ${min} to ${max}`}`;
  const atLeast = z.int({ error }).min(min, { error });
  return max === undefined ? atLeast : atLeast.max(max, { error });
}

export function textSchema(maxBytes: number) {
  return anyText
    .transform((text) => text.toWellFormed().replace(/\r\n?/g, '\n').trim())
    .refine((text) => text !== '', 'is empty')
    .refine(fitsIn(maxBytes), overLimit(maxBytes));
}

export const oneOf = <const Values extends readonly string[]>(values: Values) =>
  z.enum(values, { error: `must be one of ${values.join(', ')}` });

/** Checks a user's value, and throws one line that names each bad field. */
export function parseWith<Schema extends z.ZodType>(schema: Schema, value: unknown, subject: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map((issue) => {
    const name = issue.path.join('.') || subject;
    if (issue.code === 'unrecognized_keys') return `${name} has no setting named ${issue.keys.join(', ')}`;
    return /^(must|is) /.test(issue.message) ? `${name} ${issue.message}` : `${name}: ${issue.message}`;
  });
  throw new DoggedError('usage', `${[...new Set(problems)].join('; ')}.`);
}
