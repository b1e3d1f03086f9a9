import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/fields.js';
import { type Timing, timingSchema } from '../schema/schedule.js';
import { parseCron } from './cron.js';
import { parseStart, type StartOptions } from './start-options.js';

export interface ScheduleOptions extends Omit<StartOptions, 'id'>, Timing {}

export const parseName = (name: unknown) => parseWith(timingSchema.shape.name, name, 'the name');

/** Checks all that can be checked with no server. */
export async function parseSchedule({ name, cron, timezone, ...options }: ScheduleOptions) {
  const when = {
    name: parseName(name),
    cron: parseCron(cron),
    timezone: parseWith(timingSchema.shape.timezone, timezone, '`timezone`'),
  };
  const { id, input } = await parseStart(options);
  if (id !== undefined)
    throw new DoggedError('usage', "A schedule takes no `id`: each run's is made from its name and the time.");
  return { ...when, input };
}
