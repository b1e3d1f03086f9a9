// What is read back from a run's history, beyond its result.
import { z } from 'zod';
import { OPEN_STATUSES, STEP_KINDS } from './names.js';
import {
  approvalSchema,
  budgetSchema,
  fieldsNamed,
  resultSchema,
  standingSchema,
  statusSchema,
  totalsSchema,
} from './result.js';
import { surveyProgressSchema } from './survey.js';

const callSchema = z.object({
  /** `STEP.POSITION`, as in `3.1`. */
  id: z.string(),
  tool: z.string(),
  args: z.unknown(),
  /** What the model was told. Absent if the call has not ended. */
  result: z.object({ text: z.string(), isError: z.boolean() }).optional(),
  /** What a paid tool or a sub-agent cost. */
  usd: z.number().optional(),
});
export interface StepCall extends z.infer<typeof callSchema> {}

export const stepSchema = z.object({
  ts: z.string(),
  step: z.int(),
  kind: z.enum(STEP_KINDS),
  stopReason: z.string(),
  thinking: z.string(),
  text: z.string(),
  calls: z.array(callSchema),
  /** The size of the context: all input, cached or not. */
  inTokens: z.int(),
  outTokens: z.int(),
  /** What this model call cost, without its tool calls. Absent in a report that release 0.1 made. */
  usd: z.number().optional(),
  tokensTotal: z.int(),
  usdTotal: z.number(),
  latencySeconds: z.number(),
});
/** One model call that got a reply. */
export interface Step extends z.infer<typeof stepSchema> {}

const sourceReadSchema = z.object({
  /** A `file` or a `page` was opened. A `match` is a file of which only a search's lines were seen. */
  kind: z.enum(['file', 'page', 'match', 'tool']),
  /** A path, a URL, or a tool's name. */
  source: z.string(),
  /** Other addresses that led to this page, or the addresses that this tool was given as `url`. */
  aliases: z.array(z.string()).optional(),
  /** Its pages and pictures that a model looked at, as in `page 3` or `picture 2`. */
  viewed: z.array(z.string()).optional(),
  /** The number of calls that returned some of it. */
  calls: z.int(),
});
/** Something that the run or one of its sub-agents was shown. */
export interface SourceRead extends z.infer<typeof sourceReadSchema> {}

const unreadSchema = z.object({
  /** A path or a URL. */
  source: z.string(),
  reason: z.string(),
  /** Present if its text was read, but not the figures at these places, as in `page 3` or `picture 2`. */
  figures: z.array(z.string()).optional(),
});
/** A source that a call should have covered and could not. */
export type Unread = z.infer<typeof unreadSchema>;

const spendingSchema = z.object({
  ...fieldsNamed(STEP_KINDS, z.number()),
  tools: z.number(),
  subAgents: z.number(),
  /** Calls that may have been billed and gave no reply, mostly estimates. */
  lost: z.number(),
  /** Work that is not in this run's history: before a fork, abandoned by a reset, or removed by retention. */
  elsewhere: z.number(),
});
/** Dollars, by what they paid for. The parts add up to the run's `usd`. */
export type Spending = z.infer<typeof spendingSchema>;

const toldSchema = z.object({
  /** The last step before it. */
  step: z.int(),
  by: z.enum(['user', 'run']),
  text: z.string(),
});
/** What the model was told after the question. */
export interface ToldMessage extends z.infer<typeof toldSchema> {}

const subAgentFields = z.object({
  id: z.string(),
  /** The call that started it, as in `3.1`. */
  call: z.string(),
  question: z.string(),
  /** Null when its history has been deleted or has expired. Its totals include its own sub-agents'. */
  run: z.object({ ...standingSchema.shape, ...totalsSchema.shape, timeline: z.array(stepSchema) }).nullable(),
});
export interface SubAgentReport extends z.infer<typeof subAgentFields> {
  subAgents: SubAgentReport[];
}
// A declaration file cannot spell out an inferred type that holds itself.
export const subAgentSchema: z.ZodType<SubAgentReport> = subAgentFields.extend({
  subAgents: z.array(z.lazy(() => subAgentSchema)),
});

/** What a fork takes over from the report of the run that it came from. */
export interface Inheritance {
  sources: SourceRead[];
  unread: Unread[];
  subAgents: Pick<SubAgentReport, 'id' | 'call' | 'question'>[];
  /** How many entries of those lists did not fit. */
  leftOut?: number;
}

const queryResultSchema = z.object({
  query: z.string(),
  /** The numbers of the citations that quote it, from 1. */
  citations: z.array(z.int()),
  columns: z.array(z.string()),
  rows: z.array(z.array(z.string().nullable())),
  /** The query gave more than the run was shown. */
  partial: z.literal(true).optional(),
});
/** The rows that a cited query gave. */
export type QueryResult = z.infer<typeof queryResultSchema>;

export const reportSchema = statusSchema
  .partial({
    taskQueue: true,
    lastStep: true,
    lastAction: true,
    approvals: true,
    orders: true,
    served: true,
    retrying: true,
  })
  .extend({
    endedAt: z.string().nullable(),
    /** 1 for the first ending, and one more for each `extend`. */
    round: z.int(),
    /** The folder that the run read, on the machine of its worker. */
    root: z.string().optional(),
    timeline: z.array(stepSchema),
    sources: z.array(sourceReadSchema).optional(),
    /** What the run or its sub-agents tried to read and could not. */
    unread: z.array(unreadSchema).optional(),
    /** The web addresses in the answer that stood in a source's text. They stay links, as do the pages that were read. */
    links: z.array(z.string()).optional(),
    queries: z.array(queryResultSchema).optional(),
    spending: spendingSchema.optional(),
    subAgents: z.array(subAgentSchema).optional(),
    told: z.array(toldSchema).optional(),
  });
/**
 * A result with the story of how it came about. The fields of `RunStatus` are there while the run is open. A report
 * that release 0.1 made has none of the other optional ones.
 */
export interface Report extends z.infer<typeof reportSchema> {}

export const eventSchema = z.union([
  z.object({ type: z.literal('step'), step: stepSchema, budget: budgetSchema, totals: totalsSchema }),
  z.object({ type: z.literal('observation'), call: callSchema.required({ result: true }) }),
  z.object({ type: z.literal('writing'), text: z.string() }),
  z.object({ type: z.literal('progress'), text: z.string() }),
  toldSchema.omit({ step: true }).extend({ type: z.literal('told') }),
  standingSchema.extend({
    type: z.literal('status'),
    status: z.enum(OPEN_STATUSES),
    approvals: z.array(approvalSchema),
  }),
  z.object({ type: z.literal('survey'), progress: surveyProgressSchema, budget: budgetSchema, totals: totalsSchema }),
  z.object({ type: z.literal('notice'), text: z.string() }),
  z.object({ type: z.literal('end'), result: resultSchema }),
]);
/**
 * What following a run yields. Later releases may add types.
 * - `writing`: the last 4,000 characters of the reply in flight.
 * - `progress`: what a slow tool is doing, such as building the search index.
 * - `survey`: how far a survey has come.
 * - `told`: the model was given the user's words, or the run's own warning.
 */
export type RunEvent = z.infer<typeof eventSchema>;
