// What a caller can ask of a run. The library, the command and the API all check with these.
import { z } from 'zod';
import { anyText, durationSchema, oneOf, parseWith, textSchema, trueOrFalse, whole } from './fields.js';
import { fitsIn, MAX_QUESTION_BYTES, MAX_STEERING_BYTES, overLimit } from './limits.js';
import { EFFORTS, PROVIDERS } from './model.js';
import { PRESETS, STATUSES } from './names.js';
import { tagsSchema } from './tags.js';

const MAX_SCHEMA_BYTES = 50_000;

const names = z.array(z.string().trim().min(1).max(253), { error: 'must be a list of names' }).max(500);
const rate = z.number({ error: 'must be dollars for a million tokens' }).min(0);
const windowSchema = whole(4000);

export const modelIdSchema = z.string().trim().min(1, 'is empty').max(300);
export const steeringSchema = textSchema(MAX_STEERING_BYTES);
export const jsonSchema: z.ZodType = z.json();

export const idSchema = anyText
  .regex(/^[^\s\p{C}-][^\s\p{C}]*$/u, 'must have no spaces or control characters, and not start with "-"')
  .refine((id) => new TextEncoder().encode(id).length <= 200, overLimit(200));

export const memoryNameSchema = z
  .string()
  .normalize()
  .regex(/^[\p{L}\p{N}_. -]{1,100}$/u, 'must be 1 to 100 letters, digits, spaces, ".", "_" or "-"');

const priceEntrySchema = z.strictObject({
  input: rate,
  output: rate,
  cacheWrite: rate.optional(),
  cacheRead: rate.optional(),
  contextWindow: windowSchema.optional(),
  /** The most tokens that one reply can have. */
  maxOutput: whole(1024).optional(),
});
/** A user's entry for one model. A cache write defaults to 1.25 times `input`; a read to a tenth on Anthropic, and to all of it elsewhere. */
export type PriceEntry = z.input<typeof priceEntrySchema>;

export const pricesSchema = z.record(z.string(), priceEntrySchema);
export type PriceTable = z.input<typeof pricesSchema>;

const budgetOptionsSchema = z
  .strictObject({
    maxSteps: whole(1),
    maxUsd: z.number({ error: 'must be an amount of dollars' }).positive('must be more than 0'),
    /** All input, cached or not, plus output. */
    maxTokens: whole(1),
    /** Working time. */
    maxTime: durationSchema,
  })
  .partial();
export type BudgetOptions = z.input<typeof budgetOptionsSchema>;

export const modelChoiceSchema = z
  .strictObject({
    /** The API that serves the model. Default `anthropic`. */
    provider: oneOf(PROVIDERS),
    model: modelIdSchema,
    /** The tokens that the server gives the model. `openai-compatible` needs it for a model that is not built in. */
    contextWindow: windowSchema,
    effort: oneOf(EFFORTS),
    /** Overrides the worker's and the built-in prices. */
    prices: pricesSchema,
  })
  .partial();

const runOptionsSchema = z
  .strictObject({
    ...budgetOptionsSchema.shape,
    ...modelChoiceSchema.shape,
    preset: oneOf(PRESETS),
    /** Replaces the preset's system prompt. The rules for citing are added to it. */
    system: textSchema(100_000),
    /** The worker's tools that this run may use. */
    tools: names,
    /** Tools whose calls wait for approval. */
    approve: names,
    /** A call that waits longer than this is denied. */
    approvalTimeout: durationSchema,
    /** Narrows the domains that the worker allows. */
    domains: names,
    /** The name of a scratchpad shared with other runs. */
    memory: memoryNameSchema,
    /** Your own labels. `list` filters by them, and tools see them in their context. */
    tags: tagsSchema,
    /** The context size at which the conversation is compacted. */
    contextTokens: whole(1000),
    /** The length of one tool result. */
    resultChars: whole(500, 100_000),
    /** How many calls of one turn run at once. */
    parallelCalls: whole(1, 32),
    /** A call made `repeatLimit` times in the last `repeatWindow` with an unchanged result is refused. */
    repeatLimit: whole(1, 100),
    repeatWindow: whole(1, 100),
    /** Has the helper model judge each quoted statement against its evidence. On by default in the preset `deep`. */
    review: trueOrFalse,
    /** A JSON Schema. The result then has an `output` that fits it. */
    schema: z
      .record(z.string(), jsonSchema, { error: 'must be a JSON Schema object' })
      .refine(fitsIn(MAX_SCHEMA_BYTES), overLimit(MAX_SCHEMA_BYTES)),
  })
  .partial();
export interface RunOptions extends z.input<typeof runOptionsSchema> {}

export const inputSchema = runOptionsSchema.extend({ question: textSchema(MAX_QUESTION_BYTES) });
/** The input of the `research` workflow. */
export interface RunInput extends z.input<typeof inputSchema> {}

export const parseRunInput = (input: unknown): RunInput => parseWith(inputSchema, input, 'the input');
export const parseId = (id: unknown) => parseWith(idSchema, id, 'id');

export const extendOptionsSchema = budgetOptionsSchema.extend({
  ...modelChoiceSchema.shape,
  /** A follow-up question or a new instruction. */
  text: steeringSchema.optional(),
  /** Whether `text` is a new question, which titles the report. Default: if it ends in `?`, or extends a run that is done or refused. */
  followUp: trueOrFalse.optional(),
});
export interface ExtendOptions extends z.input<typeof extendOptionsSchema> {}

export const forkOptionsSchema = extendOptionsSchema.extend({
  /** The last step that the new run shares with this one. 0 is the start. */
  at: z.int({ error: 'must be the number of a step' }).min(0, 'must be the number of a step'),
  id: idSchema.optional(),
  /** Default: this run's. */
  taskQueue: anyText.optional(),
});
export interface ForkOptions extends z.input<typeof forkOptionsSchema> {}

export const listOptionsSchema = z
  .object({
    /** Only runs with one of these. */
    status: z.array(oneOf(STATUSES), { error: 'must be a list of statuses' }),
    /** Only runs with all of these. */
    tags: tagsSchema,
    /** Only runs with each of these words in their id, their tags, their question or its follow-ups. */
    words: anyText,
    /** Include sub-agents, whose steps and spend their parents also count. */
    subAgents: trueOrFalse,
    /** Put the runs that are waiting or paused before the others. */
    waitingFirst: trueOrFalse,
    /** At most this many. Default: all. */
    limit: whole(1),
    /** The `next` of the page before, which had the same options. */
    cursor: anyText,
  })
  .partial();
export interface ListOptions extends z.input<typeof listOptionsSchema> {}
