import { z } from 'zod';
import { fitsIn, overLimit } from './limits.js';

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
  .refine(fitsIn(150), overLimit(150));

/** What a schedule takes besides the options of its runs. */
export const timingSchema = z.object({
  /** Each run's id is this and the time that it was due. */
  name: nameSchema,
  /** Five fields, as in `0 9 * * MON-FRI`, or a shorthand such as `@daily` or `@every 6h`. */
  cron: z.string(),
  /** An IANA name. Default: this machine's. */
  timezone: timeZoneSchema,
});
export type Timing = z.input<typeof timingSchema>;
