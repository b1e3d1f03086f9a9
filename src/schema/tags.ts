import { z } from 'zod';
import { fitsIn, overLimit } from './limits.js';

/** A caller's own labels on a run, such as a customer or a project. */
export type Tags = Record<string, string>;

/** They ride in the memo and in every tool call. */
const MAX_TAG_BYTES = 4000;
const KEY = /^(?!__proto__$)[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:/-]{0,99}$/u;

/** A Map would be stored as no tags at all. */
const isRecord = (value: unknown) => Object.prototype.toString.call(value) === '[object Object]';

export const tagsSchema = z
  .custom<Tags>(isRecord, { error: 'must be an object of keys and texts', abort: true })
  .superRefine((tags, context) => {
    for (const [key, value] of Object.entries(tags)) {
      const name = JSON.stringify(key.slice(0, 110));
      if (!KEY.test(key)) context.addIssue(`must have keys of 1 to 100 letters, digits or _ . : / -, unlike ${name}`);
      else if (typeof value !== 'string') context.addIssue(`must have a text as the value of ${name}`);
    }
    if (!fitsIn(MAX_TAG_BYTES)(tags)) context.addIssue(overLimit(MAX_TAG_BYTES));
  })
  .meta({ type: 'object', additionalProperties: { type: 'string' } });

const normalized = (tags: Tags) =>
  new Map(Object.entries(tags).map(([key, value]) => [key.normalize(), value.normalize()]));

/** Whether a run has every one of the wanted tags. */
export function hasTags(tags: Tags = {}, wanted: Tags = {}): boolean {
  const own = normalized(tags);
  return [...normalized(wanted)].every(([key, value]) => own.get(key) === value);
}
