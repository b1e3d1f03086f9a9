// A zod schema for `output`: the run gets its JSON Schema, and the client applies the rest.
import { z } from 'zod';
import { DoggedError } from '../schema/errors.js';
import type { RunResult } from '../schema/result.js';
import { oneLine } from '../workflows/rules/text.js';

export const isZod = <Output>(schema: unknown): schema is z.ZodType<Output> => schema instanceof z.ZodType;

export function toJsonSchema(schema: unknown): unknown {
  if (!isZod(schema)) return schema;
  try {
    // Zod gives most formats a pattern too, and has formats of its own that no other validator knows.
    return z.toJSONSchema(schema, {
      io: 'input',
      override: ({ jsonSchema }) => jsonSchema.pattern && delete jsonSchema.format,
    });
  } catch (cause) {
    throw new DoggedError('usage', `schema cannot be used: ${(cause as Error).message}.`, { cause });
  }
}

/** Applies the defaults, transforms and refinements that JSON Schema cannot express. */
export async function withTypedOutput<Output>(
  result: RunResult,
  schema?: z.ZodType<Output>,
): Promise<RunResult<Output>> {
  if (!schema || result.output === undefined || result.output === null) return result as RunResult<Output>;
  const parsed = await schema.safeParseAsync(result.output);
  if (parsed.success) return { ...result, output: parsed.data };
  const notice = `There is no output. The zod schema refused it: ${oneLine(z.prettifyError(parsed.error), 500)}`;
  return { ...result, output: null, notices: [...result.notices, notice] };
}
