import type { z } from 'zod';
import { checkSchema } from '../evidence/output-schema.js';
import { parseId, parseRunInput, type RunInput } from '../schema/options.js';
import { parseSurveyInput, type SurveyInput } from '../schema/survey.js';
import { toJsonSchema } from './zod-output.js';

export interface StartOptions<Output = unknown> extends Omit<RunInput, 'schema'> {
  /** An id that exists never starts a second run. Default: made from the question. */
  id?: string;
  /** A zod schema or a JSON Schema. The result then has an `output` that fits it. */
  schema?: z.ZodType<Output> | RunInput['schema'];
}

export async function parseStart({ id, schema, ...options }: StartOptions) {
  const input = parseRunInput({ ...options, ...(schema !== undefined && { schema: toJsonSchema(schema) }) });
  await checkSchema(input.schema);
  return { id: id === undefined ? undefined : parseId(id), input };
}

export interface SurveyOptions extends SurveyInput {
  /** An id that exists never starts a second survey. Default: made from the question, or the items and the columns. */
  id?: string;
}

export const parseSurvey = ({ id, ...options }: SurveyOptions) => ({
  id: id === undefined ? undefined : parseId(id),
  input: parseSurveyInput(options),
});
