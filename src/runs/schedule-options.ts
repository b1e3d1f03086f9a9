import { z } from 'zod';
import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/options.js';
import { parseCron } from './cron.js';
import { parseStart, type StartOptions } from './start-options.js';

export interface ScheduleOptions extends Omit<StartOptions, 'id'> {
  /** Each run's id is this and the time that it was due. */
  name: string;
  /** Five fields, as in `0 9 * * MON-FRI`, or a shorthand such as `@daily` or `@every 6h`. */
  cron: string;
  /** An IANA name. Default: this machine's. */
  timezone?: string;
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** Intl takes a name in any case, and Temporal does not. */
function spelled(timeZone: string): string {
  const known = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
}

export const ZONE_RULE = 'must be an IANA time zone, such as Europe/Paris or UTC';

const timeZoneSchema = z
  .string({ error: ZONE_RULE })
  .refine(isTimeZone, { error: ZONE_RULE, abort: true })
  .transform(spelled)
  .prefault(() => new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC');

const NAME_RULE = 'must be 1 to 100 letters, digits, ".", "_" or "-", and start with a letter or digit';
const nameSchema = z
  .string({ error: NAME_RULE })
  .normalize()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,99}$/u, NAME_RULE)
  .refine((name) => Buffer.byteLength(name) <= 150, 'is over the limit of 150 bytes');

export const parseName = (name: unknown) => parseWith(nameSchema, name, 'the name');

/** Checks all that can be checked with no server. */
export async function parseSchedule({ name, cron, timezone, ...options }: ScheduleOptions) {
  const when = {
    name: parseName(name),
    cron: parseCron(cron),
    timezone: parseWith(timeZoneSchema, timezone, '`timezone`'),
  };
  const { id, input } = await parseStart(options);
  if (id !== undefined)
    throw new DoggedError('usage', "A schedule takes no `id`: each run's is made from its name and the time.");
  return { ...when, input };
}
