// What a caller can ask of a survey, and the grid that it gives.
import { z } from 'zod';
import { citationSchema } from './citation.js';
import { anyText, oneOf, parseWith, textSchema, trueOrFalse, whole } from './fields.js';
import { fitsIn, overLimit } from './limits.js';
import { CELL_CHECKS, COLUMN_TYPES, REVIEWS, ROW_STATUSES } from './names.js';
import { extendOptionsSchema, inputSchema } from './options.js';

const MAX_COLUMNS = 100;
const MAX_COLUMNS_BYTES = 100_000;

const columnSchema = z.object({
  name: z.string(),
  question: z.string(),
  type: z.enum(COLUMN_TYPES),
  /** What a `choice` can be, or the entries of a `list`. */
  choices: z.array(z.string()).optional(),
});
export interface SurveyColumn extends z.infer<typeof columnSchema> {}

const label = textSchema(300).transform((text) => text.normalize().replace(/\s+/g, ' '));

export const columnInputSchema = z
  .strictObject(
    {
      name: label.refine((name) => name !== '__proto__', 'must be another name'),
      question: textSchema(8000).optional(),
      type: oneOf(COLUMN_TYPES).optional(),
      choices: z.array(label, { error: 'must be a list of texts' }).min(1, 'is empty').optional(),
    },
    { error: ({ code }) => (code === 'invalid_type' ? 'must be an object with a name and a question' : undefined) },
  )
  .superRefine(({ type, choices }, context) => {
    if (type === 'choice' && !choices) context.addIssue('is of type choice, so it needs choices');
    if (choices && type && type !== 'choice' && type !== 'list')
      context.addIssue('has choices, so its type must be choice or list');
  })
  .transform(
    ({ name, question = name, choices, type = choices ? 'choice' : 'text' }): SurveyColumn => ({
      name,
      question,
      type,
      ...(choices && { choices }),
    }),
  );
/** `question` defaults to the name. `type` defaults to `choice` if there are choices, and otherwise to `text`. */
export type ColumnInput = z.input<typeof columnInputSchema>;

export const columnsSchema = z
  .array(columnInputSchema, { error: 'must be a list of columns' })
  .min(1, 'is empty')
  .max(MAX_COLUMNS, `is over the limit of ${MAX_COLUMNS} columns`)
  .refine(fitsIn(MAX_COLUMNS_BYTES), overLimit(MAX_COLUMNS_BYTES))
  .superRefine((columns, context) => {
    const names = columns.map(({ name }) => String(name).toLowerCase());
    const twice = columns.find((_, at) => names.indexOf(names[at] ?? '') !== at);
    if (twice) context.addIssue(`must have different names, and ${JSON.stringify(twice.name)} is there twice`);
  });

const paceSchema = z
  .object({
    /** Does this many items, drawn evenly. `extend` does the rest. */
    sample: whole(1),
    /** How many items are read at once, over all workers. Default 32. */
    concurrency: whole(1, 256),
  })
  .partial();

export const surveyInputSchema = inputSchema
  .pick({
    maxSteps: true,
    maxUsd: true,
    maxTokens: true,
    maxTime: true,
    provider: true,
    model: true,
    contextWindow: true,
    effort: true,
    prices: true,
    tags: true,
    review: true,
  })
  .extend({
    columns: columnsSchema,
    /** A glob of files under the root. Default: all. */
    files: anyText.trim().min(1, 'is empty').max(4000).optional(),
    /** A table under the root, each of whose rows is an item. */
    rows: anyText.trim().min(1, 'is empty').max(4000).optional(),
    /** What the survey is for. It is the run's title, and the model is told it. */
    question: textSchema(8000).optional(),
    ...paceSchema.shape,
    /** Uses Anthropic's Message Batches, at half the price. */
    batch: trueOrFalse.optional(),
  });
/** The input of the `survey` workflow. A step is one item, so `maxSteps` caps the items that are paid for. */
export interface SurveyInput extends z.input<typeof surveyInputSchema> {}
export interface ParsedSurvey extends z.output<typeof surveyInputSchema> {}

const oneSourceSchema = surveyInputSchema.refine(
  ({ files, rows }) => files === undefined || rows === undefined,
  'must have `files` or `rows`, not both',
);
export const parseSurveyInput = (input: unknown): ParsedSurvey => parseWith(oneSourceSchema, input, 'the input');

export const surveyExtensionSchema = extendOptionsSchema.omit({ text: true }).extend({
  /** Columns to add. One that has the name of an earlier column takes its place. */
  columns: columnsSchema.optional(),
  ...paceSchema.shape,
  batch: trueOrFalse.optional(),
});
/** What `extend` takes for a survey. */
export interface SurveyExtension extends z.input<typeof surveyExtensionSchema> {}

const valueSchema = z.union([z.string(), z.number(), z.boolean(), z.array(z.string()), z.null()]);

const cellSchema = z.object({
  /** A date is `YYYY-MM-DD`. Null if it is `not_found` or `unknown`. */
  value: valueSchema,
  /** `not_found` is said only of an item that was read whole. */
  check: z.enum(CELL_CHECKS),
  citations: z.array(citationSchema),
  /** Why it is `flagged` or `unknown`. */
  problem: z.string().optional(),
  /** The helper model's opinion of whether the quotes support the value. */
  review: z.enum(REVIEWS).optional(),
  /** The values that other parts of the item gave. Their quotes are among `citations`. */
  others: z.array(valueSchema).optional(),
});
export interface SurveyCell extends z.infer<typeof cellSchema> {}

export const surveyRowSchema = z.object({
  /** The path, or `PATH:ROW`. */
  item: z.string(),
  /** A `not_reached` row keeps the cells that were known before a column was added. */
  status: z.enum(ROW_STATUSES),
  reason: z.string().optional(),
  /** By column name. Each column has one. */
  cells: z.record(z.string(), cellSchema),
});
export interface SurveyRow extends z.infer<typeof surveyRowSchema> {}

export const surveyProgressSchema = z.object({
  /** The next four add up to it. It is 0 until the items have been listed. */
  items: z.int(),
  read: z.int(),
  partial: z.int(),
  unreadable: z.int(),
  notReached: z.int(),
  /** What the items that this round has yet to do will take, at the pace so far. Absent once the run is closed. */
  secondsLeft: z.number().optional(),
  usdLeft: z.number().optional(),
});
export interface SurveyProgress extends z.infer<typeof surveyProgressSchema> {}

export const surveySchema = z.object({
  columns: z.array(columnSchema),
  /** As they were given. */
  source: z.object({ files: z.string().optional(), rows: z.string().optional() }),
  progress: surveyProgressSchema,
  /** One for each item, in the order of their paths or rows. A report has them, and a status does not. */
  rows: z.array(surveyRowSchema).optional(),
});
/** The `survey` part of a status, a result or a report. */
export interface Survey extends z.infer<typeof surveySchema> {}

export const estimateSchema = z.object({
  model: z.string(),
  /** The items that would be read, with `sample` applied. */
  items: z.int(),
  /** Of those, the ones that cost nothing: identical to another, or not readable. */
  duplicates: z.int(),
  unreadable: z.int(),
  /** The likely tokens of the items' text. */
  tokens: z.int(),
  /** Null if the model's prices are not known. */
  likelyUsd: z.number().nullable(),
  worstUsd: z.number().nullable(),
  /** The cap that the survey would have. */
  maxUsd: z.number().nullable(),
  notices: z.array(z.string()),
});
/** What a survey would take. */
export interface SurveyEstimate extends z.infer<typeof estimateSchema> {}
