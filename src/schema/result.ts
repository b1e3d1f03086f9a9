// Where a run stands. Stored runs hold these, so they can gain optional fields but never change.
import { z } from 'zod';
import { citationSchema, statementSchema } from './citation.js';
import { COVERAGE_KINDS, STATUSES } from './names.js';
import { surveyProgressSchema, surveySchema } from './survey.js';
import { tagsSchema } from './tags.js';

export const budgetSchema = z.object({
  steps: z.int(),
  tokens: z.int().nullable(),
  usd: z.number().nullable(),
  seconds: z.number().nullable(),
});
/** Ceilings for a run. Null means no limit. */
export type Budget = z.infer<typeof budgetSchema>;

export const totalsSchema = z.object({
  steps: z.int(),
  /** All input, cached or not, plus output. */
  tokens: z.int(),
  usd: z.number(),
  /** The part of `usd` that is a safe estimate for attempts that died. */
  estimatedUsd: z.number(),
  /** Working time. */
  seconds: z.number(),
  /** The share of input tokens that was read from the prompt cache, from 0 to 1. */
  cacheShare: z.number(),
});
/** What a run has used. Sub-agents are included. */
export type Totals = z.infer<typeof totalsSchema>;

/** The fields of an object that has the same kind of value under each of these names. */
export const fieldsNamed = <Name extends string, Value>(names: readonly Name[], value: Value) =>
  Object.fromEntries(names.map((name) => [name, value])) as Record<Name, Value>;

const coverageSchema = z.object({
  /** Ignored files count only if they were opened. */
  files: z.int(),
  ...fieldsNamed(COVERAGE_KINDS, z.int()),
  /** The share of their lines that was read, from 0 to 1, over the `partial` files whose length is known. */
  partialShare: z.number().optional(),
  /** The first paths of each kind. Absent until the run has checked an answer. */
  lists: z.object(fieldsNamed(COVERAGE_KINDS, z.array(z.string()))).optional(),
  /** The root had too many files to list in time, or the run saw too many to remember, so these are lower bounds. */
  atLeast: z.literal(true).optional(),
});
/** How much of the root a run and its sub-agents were shown. The kinds add up to `files`. `searched` is seen only as hits. */
export interface Coverage extends z.infer<typeof coverageSchema> {}

const withheldSchema = z.object({
  /** As in `3.1`, or `3.1/2.1` for a sub-agent's. */
  id: z.string(),
  tool: z.string(),
  /** The call in one line, of at most 300 characters. */
  call: z.string(),
  /** Where it would have sent text: a host, or words such as `the search engine`. */
  to: z.string(),
  reason: z.enum(['denied', 'unanswered']),
});
export interface Withheld extends z.infer<typeof withheldSchema> {}

export const standingSchema = z.object({
  status: z.enum(STATUSES),
  /** One word for scripts, such as `steps`, `usd` or `approval`. */
  reason: z.string().nullable(),
  /** The reason as a sentence for people. */
  detail: z.string().nullable(),
});

export const resultSchema = z.object({
  id: z.string(),
  question: z.string(),
  /** Questions added by `extend`, oldest first. The answer is to the last one. */
  followUps: z.array(z.string()),
  model: z.string(),
  ...standingSchema.shape,
  /** Markdown in which each quote is followed by `[n]` or `[n, unverified]`. Null while the run is open. */
  answer: z.string().nullable(),
  /** The answer as the model wrote it, with its `<cite>` tags. */
  rawAnswer: z.string().nullable(),
  /** Citation `[n]` is `citations[n - 1]`. */
  citations: z.array(citationSchema),
  /** Absent while the run is open, and on a run that ended under release 0.1. */
  statements: z.array(statementSchema).optional(),
  output: z.unknown().optional(),
  /** Absent for a run that has no file tools, or began before release 0.3. */
  coverage: coverageSchema.optional(),
  /** Present if the run is a survey. Its report has the rows. */
  survey: surveySchema.optional(),
  /** The run that this one is a fork of, and the step after which it was taken. */
  forkedFrom: z.object({ id: z.string(), step: z.int() }).optional(),
  ...totalsSchema.shape,
  budget: budgetSchema,
  /** Things that the user should know, such as a dollar cap that was dropped. */
  notices: z.array(z.string()),
  /** The first 50 calls that were not sent, because the run had read private material. `notices` tells of them too. */
  withheld: z.array(withheldSchema).optional(),
  /** As given when the run was started. */
  tags: tagsSchema.optional(),
});
/** Where a run stands. For a closed run, this is its result. */
export interface RunResult<Output = unknown> extends z.infer<typeof resultSchema> {
  /** With `schema`: the validated value, or null with a notice. */
  output?: Output | null;
}

export const approvalSchema = z.object({
  /** What `approve` and `deny` take. A sub-agent's calls follow the call that started it, as in `3.1/2.1`. */
  id: z.string(),
  tool: z.string(),
  args: z.unknown(),
  /** Present if the call could send private text out: a sentence for the person who decides. */
  why: z.string().optional(),
  /** Present if it can be approved with `always`: what that would allow for the rest of the run. */
  always: z.string().optional(),
});
export interface PendingApproval extends z.infer<typeof approvalSchema> {}

const orderSchema = z.object({
  order: z.enum(['steer', 'wrap-up', 'cancel', 'approve', 'deny']),
  /** The steering, or the reason for a denial. */
  text: z.string().optional(),
  call: z.string().optional(),
});
export interface PendingOrder extends z.infer<typeof orderSchema> {}

export const statusSchema = resultSchema.extend({
  startedAt: z.string(),
  taskQueue: z.string(),
  /** The number of the run's own last step. It is below `steps` when sub-agents took some. */
  lastStep: z.int(),
  lastAction: z.string().nullable(),
  approvals: z.array(approvalSchema),
  /** Accepted, and not yet carried out. A run that is stopping also has `cancel` or `wrap-up` as its `reason`. */
  orders: z.array(orderSchema),
  /** From 1. Each `extend` begins another. */
  round: z.int(),
  /** Whether a worker serves the run. Null once it is closed. */
  served: z.boolean().nullable(),
  /** Why the call in flight is being tried again. */
  retrying: z.string().nullable(),
});
export interface RunStatus extends z.infer<typeof statusSchema> {}

export const summarySchema = standingSchema.extend({
  ...statusSchema.pick({ id: true, steps: true, tokens: true, usd: true, startedAt: true, lastAction: true }).shape,
  /** Absent or 0 if all of `usd` is known. */
  estimatedUsd: z.number().optional(),
  /** Its first 120 characters. */
  question: z.string(),
  tags: tagsSchema.optional(),
  /** Present if the run is a survey. */
  survey: surveyProgressSchema.optional(),
  /** On an open run: whether a worker serves its task queue. */
  served: z.boolean().optional(),
});
/** One row of `list`. */
export interface RunSummary extends z.infer<typeof summarySchema> {}
