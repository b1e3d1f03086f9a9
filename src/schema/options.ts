import { z } from 'zod';
import { DoggedError } from './errors.js';
import { fitsIn, MAX_QUESTION_BYTES, overLimit } from './limits.js';
import { EFFORTS, type Effort, PROVIDERS, type PriceTable, type ProviderName } from './model.js';
import { type Tags, tagsSchema } from './tags.js';

/** Seconds, or a text such as `90s`, `30m` or `1h30m`. */
export type Duration = number | string;

export const PRESETS = ['research', 'code', 'plan', 'deep'] as const;
export type Preset = (typeof PRESETS)[number];

export interface BudgetOptions {
  maxSteps?: number;
  maxUsd?: number;
  /** All input, cached or not, plus output. */
  maxTokens?: number;
  /** Working time. */
  maxTime?: Duration;
}

export interface RunOptions extends BudgetOptions {
  /** The API that serves the model. Default `anthropic`. */
  provider?: ProviderName;
  model?: string;
  /** The tokens that the server gives the model. `openai-compatible` needs it for a model that is not built in. */
  contextWindow?: number;
  effort?: Effort;
  preset?: Preset;
  /** Replaces the preset's system prompt. The rules for citing are added to it. */
  system?: string;
  /** The worker's tools that this run may use. */
  tools?: string[];
  /** Tools whose calls wait for approval. */
  approve?: string[];
  /** A call that waits longer than this is denied. */
  approvalTimeout?: Duration;
  /** Narrows the domains that the worker allows. */
  domains?: string[];
  /** The name of a scratchpad shared with other runs. */
  memory?: string;
  /** Your own labels. `list` filters by them, and tools see them in their context. */
  tags?: Tags;
  /** The context size at which the conversation is compacted. */
  contextTokens?: number;
  /** The length of one tool result. */
  resultChars?: number;
  /** How many calls of one turn run at once. */
  parallelCalls?: number;
  /** A call made `repeatLimit` times in the last `repeatWindow` with an unchanged result is refused. */
  repeatLimit?: number;
  repeatWindow?: number;
  /** Has the helper model judge each quoted statement against its evidence. On by default in the preset `deep`. */
  review?: boolean;
  /** A JSON Schema. The result then has an `output` that fits it. */
  schema?: Record<string, unknown>;
  /** Overrides the worker's and the built-in prices. */
  prices?: PriceTable;
}

/** The input of the `research` workflow. */
export interface RunInput extends RunOptions {
  question: string;
}

const UNIT_SECONDS: Record<string, number> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };
const DURATION_PART = /(?<![\d.])(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/gi;
const MAX_SCHEMA_BYTES = 50_000;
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

export const durationSchema = z.custom<Duration>(isDuration, 'must be a duration such as 90s, 30m or 2h');

export function whole(min: number, max?: number) {
  const error = `must be a whole number ${max === undefined ? `of at least ${min}` : `from ${min} to ${max}`}`;
  const atLeast = z.int({ error }).min(min, { error });
  return max === undefined ? atLeast : atLeast.max(max, { error });
}

export function textSchema(maxBytes: number) {
  return z
    .string({ error: 'must be a text' })
    .transform((text) => text.toWellFormed().replace(/\r\n?/g, '\n').trim())
    .refine((text) => text !== '', 'is empty')
    .refine(fitsIn(maxBytes), overLimit(maxBytes));
}

const oneOf = <const Values extends readonly string[]>(values: Values) =>
  z.enum(values, { error: `must be one of ${values.join(', ')}` });

const names = z.array(z.string().trim().min(1).max(253), { error: 'must be a list of names' }).max(500);
const rate = z.number({ error: 'must be dollars for a million tokens' }).min(0);
const windowSchema = whole(4000);

export const pricesSchema = z.record(
  z.string(),
  z.strictObject({
    input: rate,
    output: rate,
    cacheWrite: rate.optional(),
    cacheRead: rate.optional(),
    contextWindow: windowSchema.optional(),
    maxOutput: whole(1024).optional(),
  }),
);

const modelId = z.string().trim().min(1, 'is empty').max(300);

/** One model for every run, or one for each provider. */
export type HelperModels = string | Partial<Record<ProviderName, string>>;
export const helperModelsSchema = z.union([modelId, z.partialRecord(oneOf(PROVIDERS), modelId)], {
  error: `must be a model's id, or an object of ids by provider (${PROVIDERS.join(', ')})`,
});

export const memoryNameSchema = z
  .string()
  .normalize()
  .regex(/^[\p{L}\p{N}_. -]{1,100}$/u, 'must be 1 to 100 letters, digits, spaces, ".", "_" or "-"');

export const budgetSchema = z
  .strictObject({
    maxSteps: whole(1),
    maxUsd: z.number({ error: 'must be an amount of dollars' }).positive('must be more than 0'),
    maxTokens: whole(1),
    maxTime: durationSchema,
  })
  .partial();

export const modelChoiceSchema = z
  .strictObject({
    provider: oneOf(PROVIDERS),
    model: modelId,
    contextWindow: windowSchema,
    effort: oneOf(EFFORTS),
    prices: pricesSchema,
  })
  .partial();

export const inputSchema = z
  .strictObject({
    ...budgetSchema.shape,
    ...modelChoiceSchema.shape,
    preset: oneOf(PRESETS),
    system: textSchema(100_000),
    tools: names,
    approve: names,
    approvalTimeout: durationSchema,
    domains: names,
    memory: memoryNameSchema,
    tags: tagsSchema,
    contextTokens: whole(1000),
    resultChars: whole(500, 100_000),
    parallelCalls: whole(1, 32),
    repeatLimit: whole(1, 100),
    repeatWindow: whole(1, 100),
    review: z.boolean({ error: 'must be true or false' }),
    schema: z
      .record(z.string(), z.json(), { error: 'must be a JSON Schema object' })
      .refine(fitsIn(MAX_SCHEMA_BYTES), overLimit(MAX_SCHEMA_BYTES)),
  })
  .partial()
  .extend({ question: textSchema(MAX_QUESTION_BYTES) });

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

export const parseRunInput = (input: unknown): RunInput => parseWith(inputSchema, input, 'the input');
