// The replies, for the API's description. The compiler holds each to its type, and later releases may add fields.
import { z } from 'zod';
import { PRESETS } from '../../schema/options.js';
import type { Report, RunEvent, Step } from '../../schema/report.js';
import { REVIEWS, type RunStatus, type RunSummary, STATUSES } from '../../schema/result.js';
import type { ErrorBody, Receipt, ServerInfo, SourcePassage, Started } from '../contract.js';
import { HTTP_STATUS } from '../errors.js';

const [text, count, amount, flag] = [z.string(), z.int(), z.number(), z.boolean()];
const tags = z.record(text, text).optional();
const range = z.object({ from: count, to: count });
const budget = z.object({ steps: count, tokens: count.nullable(), usd: amount.nullable(), seconds: amount.nullable() });
const totals = z.object({
  steps: count,
  tokens: count,
  usd: amount,
  estimatedUsd: amount,
  seconds: amount,
  cacheShare: amount,
});
const standing = { status: z.enum(STATUSES), reason: text.nullable(), detail: text.nullable() };
const call = z.object({ id: text, tool: text, args: z.unknown() });
const approval = call.extend({ why: text.optional(), always: text.optional() });
const outcome = z.object({ text, isError: flag });
const teller = z.enum(['user', 'run']);

const citation = z.object({
  source: text,
  location: text.nullable(),
  quote: text,
  verified: flag,
  problem: text.optional(),
  context: text.optional(),
  highlight: range.optional(),
  page: count.optional(),
  sheet: text.optional(),
  row: count.optional(),
  heading: text.optional(),
  at: text.optional(),
  alsoAt: z.array(text).optional(),
  files: z.array(z.object({ path: text, hash: text.optional() })).optional(),
  inputs: z.array(text).optional(),
  notes: z.array(text).optional(),
  changed: z.literal(true).optional(),
  fetchedAt: text.optional(),
});

const byKind = <Schema extends z.ZodType>(each: Schema) => ({
  whole: each,
  partial: each,
  searched: each,
  unopened: each,
  unreadable: each,
});
const coverage = z.object({
  files: count,
  ...byKind(count),
  partialShare: amount.optional(),
  lists: z.object(byKind(z.array(text))).optional(),
  atLeast: z.literal(true).optional(),
});

const statement = z.object({
  text,
  range,
  citations: z.array(count),
  check: z.enum(['quoted', 'unquoted', 'flagged']),
  problem: text.optional(),
  review: z.enum(REVIEWS).optional(),
});

const result = totals.extend({
  id: text,
  question: text,
  followUps: z.array(text),
  model: text,
  ...standing,
  answer: text.nullable(),
  rawAnswer: text.nullable(),
  citations: z.array(citation),
  statements: z.array(statement).optional(),
  output: z.unknown().optional(),
  coverage: coverage.optional(),
  forkedFrom: z.object({ id: text, step: count }).optional(),
  budget,
  notices: z.array(text),
  withheld: z
    .array(z.object({ id: text, tool: text, call: text, to: text, reason: z.enum(['denied', 'unanswered']) }))
    .optional(),
  tags,
});

const step = z.object({
  ts: text,
  step: count,
  kind: z.enum(['step', 'compaction', 'wrap_up', 'review', 'format']),
  stopReason: text,
  thinking: text,
  text,
  calls: z.array(call.extend({ result: outcome.optional(), usd: amount.optional() })),
  inTokens: count,
  outTokens: count,
  usd: amount.optional(),
  tokensTotal: count,
  usdTotal: amount,
  latencySeconds: amount,
}) satisfies z.ZodType<Step>;

export const REPLIES = {
  RunStatus: result.extend({
    startedAt: text,
    taskQueue: text,
    lastStep: count,
    lastAction: text.nullable(),
    approvals: z.array(approval),
    served: flag.nullable(),
    retrying: text.nullable(),
  }) satisfies z.ZodType<RunStatus>,

  RunList: z.array(
    totals.pick({ steps: true, tokens: true, usd: true }).extend({
      id: text,
      question: text,
      ...standing,
      startedAt: text,
      lastAction: text.nullable(),
      tags,
      served: flag.optional(),
    }),
  ) satisfies z.ZodType<RunSummary[]>,

  Report: result.extend({
    startedAt: text,
    endedAt: text.nullable(),
    round: count,
    timeline: z.array(step),
  }) satisfies z.ZodType<Report>,

  RunEvent: z.union([
    z.object({ type: z.literal('step'), step, budget, totals }),
    z.object({ type: z.literal('observation'), call: call.extend({ result: outcome }) }),
    z.object({ type: z.enum(['writing', 'progress', 'notice']), text }),
    z.object({ type: z.literal('told'), by: teller, text }),
    z.object({
      type: z.literal('status'),
      ...standing,
      status: standing.status.extract(['running', 'paused', 'waiting']),
      approvals: z.array(approval),
    }),
    z.object({ type: z.literal('end'), result }),
  ]) satisfies z.ZodType<RunEvent>,

  SourcePassage: z.object({
    citation,
    text: text.nullable(),
    highlight: range.nullable(),
    line: count.optional(),
  }) satisfies z.ZodType<SourcePassage>,

  ServerInfo: z.object({
    version: text,
    root: text,
    taskQueue: text,
    model: text,
    presets: z.array(z.object({ name: z.enum(PRESETS), budget })),
    tools: z.array(text),
    worker: z.enum(['hosted', 'elsewhere', 'no_key']),
    advice: text.nullable(),
    temporalUrl: text.nullable(),
  }) satisfies z.ZodType<ServerInfo>,

  Started: z.object({ id: text, url: text.optional() }) satisfies z.ZodType<Started>,

  Receipt: z.object({ id: text, sent: text, call: call.optional() }) satisfies z.ZodType<Receipt>,

  Error: z.object({
    error: z.object({ code: z.enum(Object.keys(HTTP_STATUS) as (keyof typeof HTTP_STATUS)[]), message: text }),
  }) satisfies z.ZodType<ErrorBody>,
};
