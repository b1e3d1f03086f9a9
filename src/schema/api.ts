// The HTTP API. The server checks requests with this, OpenAPI is made from it, and the page imports its types.
import { z } from 'zod';
import { sourcePassageSchema } from './citation.js';
import { anyText, oneOf, trueOrFalse, whole } from './fields.js';
import { CELL_CHECKS, expandStatus, PRESETS, REPORT_FORMATS, STATUSES } from './names.js';
import { extendOptionsSchema, forkOptionsSchema, inputSchema, steeringSchema } from './options.js';
import { originalSchema } from './original.js';
import { eventSchema, reportSchema } from './report.js';
import { approvalSchema, budgetSchema, fieldsNamed, statusSchema, summarySchema } from './result.js';
import { estimateSchema, surveyExtensionSchema, surveyInputSchema, surveyRowSchema } from './survey.js';

export const HTTP_STATUS = {
  usage: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  wrong_state: 409,
  too_large: 413,
  too_many: 429,
  internal: 500,
  unavailable: 503,
} as const;
export type ErrorCode = keyof typeof HTTP_STATUS;

export const errorSchema = z.object({
  error: z.object({ code: z.enum(Object.keys(HTTP_STATUS) as ErrorCode[]), message: z.string() }),
});
/** The body of every reply that is not 2xx. */
export type ErrorBody = z.infer<typeof errorSchema>;

export const serverInfoSchema = z.object({
  version: z.string(),
  root: z.string(),
  taskQueue: z.string(),
  /** The model of a run that names none. */
  model: z.string(),
  /** The models that have a price, at the provider of that one. */
  models: z.array(z.string()),
  /** `budget.usd` is the most that a run can cost. It is null if the model has no known price. */
  presets: z.array(z.object({ name: z.enum(PRESETS), budget: budgetSchema })),
  /** The tools that a run can name in `tools` and `approve`. A worker elsewhere may have others. */
  tools: z.array(z.string()),
  /** `elsewhere`: the task queue is left to other workers. `no_key`: this server would host one, and cannot. */
  worker: z.enum(['hosted', 'elsewhere', 'no_key']),
  /** What to do for a worker, unless one is hosted. Commands stand in backticks. */
  advice: z.string().nullable(),
  /** The Temporal UI's page of all runs. A run's page is this, a slash and its encoded id. */
  temporalUrl: z.string().nullable(),
});
/** What a server is set up with. It is known while Temporal is away too. */
export type ServerInfo = z.infer<typeof serverInfoSchema>;

export const startedSchema = z.object({
  id: z.string(),
  /** The run's page in the Temporal UI, if its address is known. */
  url: z.string().optional(),
});
export type Started = z.infer<typeof startedSchema>;

export const receiptSchema = z.object({
  id: z.string(),
  sent: z.string(),
  /** For `approve` and `deny`. */
  call: approvalSchema.optional(),
});

export const runListSchema = z.array(summarySchema);

export const rowPageSchema = z.object({
  rows: z.array(surveyRowSchema),
  /** How many rows match, on all pages. */
  total: z.int(),
  /** How many cells of the whole grid have each check. */
  checks: z.object(fieldsNamed(CELL_CHECKS, z.int())),
});
export type RowPage = z.infer<typeof rowPageSchema>;

const fromText = <Schema extends z.ZodType>(convert: (text: string) => unknown, schema: Schema) =>
  z.preprocess((value) => (typeof value === 'string' ? convert(value) : value), schema);

export const numberParameter = (min: number, max?: number) =>
  fromText((text) => (/^\d+$/.test(text) ? Number(text) : text), whole(min, max));

const switchParameter = fromText(
  (text) => (/^(|1|true|0|false)$/.test(text) ? !/^(0|false)$/.test(text) : text),
  trueOrFalse,
);

/** A parameter that can be repeated. */
const listParameter = <Item extends z.ZodType>(item: Item) => fromText((text) => [text], z.array(item));

const PAGE_RUNS = 100;
const MAX_PAGE_RUNS = 1000;
export const MEDIA_TYPES = {
  json: 'application/json',
  md: 'text/markdown; charset=utf-8',
  html: 'text/html; charset=utf-8',
  docx: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  csv: 'text/csv; charset=utf-8',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  fragment: 'text/plain; charset=utf-8',
};

export const once = z.string({ error: 'must be given once' });
const round = numberParameter(1).optional().describe('An earlier report of an extended run, from 1.');
export const eventId = once
  .regex(/^\d{1,15}-\d{1,15}-\d{1,15}$/, 'must be the id of an event')
  .transform((id) => id.split('-').map(Number) as [number, number, number]);

const statuses = once
  .transform((names) => names.split(',').map((name) => expandStatus(name.trim())))
  .refine((named) => named.every(({ length }) => length > 0), `must be open, closed, or among ${STATUSES.join(', ')}`);

const tagPairs = listParameter(once.regex(/^[^=]+=/, 'must be KEY=VALUE'))
  .transform((pairs) => pairs.map((pair) => pair.split(/=(.*)/s, 2) as [string, string]))
  .refine((pairs) => new Map(pairs).size === pairs.length, 'must give each key once');

const listQuery = z
  .strictObject({
    status: listParameter(statuses).describe('Statuses, `open` or `closed`.'),
    tag: tagPairs.describe('KEY=VALUE. A run must have all.'),
    words: once.describe("Each must be in a run's id, its tags, its question or its follow-ups."),
    subAgents: switchParameter.describe('Include sub-agents.'),
    waitingFirst: switchParameter.describe('Put runs that are waiting or paused first.'),
    cursor: once.describe('The header `X-Next-Cursor` of the page before.'),
  })
  .partial()
  .extend({ limit: numberParameter(1, MAX_PAGE_RUNS).default(PAGE_RUNS) });

const rowsQuery = z
  .strictObject({
    item: once.describe('Only the row of this item.'),
    words: once.describe("Each must be in a row's item or values."),
    where: listParameter(once).describe(
      'COLUMN:TEXT, which its value must hold. `=` before the text asks for just that value, and `<`, `<=`, `>` and `>=` compare a number or a date.',
    ),
    check: oneOf(CELL_CHECKS).describe('Only rows with such a cell.'),
    column: once.describe('The column that `check` looks at. Default: any.'),
    sort: once.describe("A column's name. Default: the order of the items."),
    descending: switchParameter,
  })
  .partial()
  .extend({ offset: numberParameter(0).default(0), limit: numberParameter(1, MAX_PAGE_RUNS).default(PAGE_RUNS) });

const filePath = once.describe('As in the `files` of a citation.');
export const fileSchema = z.string().meta({ format: 'binary' });

const newId = anyText.optional().describe("The new run's id. Default: made from the question.");
const call = anyText.optional().describe('As in `3.1`. It can be left out when only one call waits.');

export interface Route {
  /** The operation's name in generated clients. */
  name: string;
  summary: string;
  query?: z.ZodObject;
  body?: z.ZodObject;
  reply: z.ZodType;
  status?: 201;
  /** The reply's media types, if it is not only JSON. `reply` describes the first. */
  types?: string[];
  /** It answers while Temporal is away. */
  offline?: boolean;
}

const order = (name: string, summary: string) => ({ name, summary, reply: receiptSchema });

/**
 * `:id` is a run's id under `encodeURIComponent`. No URL can hold `.` or `..` there, so `-` with `?id=` names any run
 * too. A body is JSON, and an empty one can be left out.
 */
export const ROUTES = {
  'GET /api/server': {
    name: 'server',
    summary: 'What this server is set up with.',
    reply: serverInfoSchema,
    offline: true,
  },
  'GET /api/runs': {
    name: 'list',
    summary: 'List runs, newest first. If there are more, the headers `Link` and `X-Next-Cursor` lead on.',
    query: listQuery,
    reply: runListSchema,
  },
  'GET /api/runs/:id': {
    name: 'status',
    summary: 'Where a run stands. For a closed run, this holds its result.',
    reply: statusSchema,
  },
  // The events have no `event:` name. `writing`, `progress` and notices of the present moment have no id.
  'GET /api/runs/:id/events': {
    name: 'events',
    summary: "A run's events as server-sent events, until `end`. `Last-Event-ID` resumes a stream.",
    query: z.strictObject({
      fromStep: numberParameter(0).optional().describe('Leave out what came before this step.'),
      after: eventId.optional().describe('As `Last-Event-ID`.'),
    }),
    reply: eventSchema,
    types: ['text/event-stream'],
  },
  'GET /api/runs/:id/report': {
    name: 'report',
    summary: "A run's report.",
    query: z.strictObject({
      format: oneOf([...REPORT_FORMATS, 'fragment'])
        .default('json')
        .describe("`fragment` is the markup of the HTML page's body, as plain text."),
      round,
      download: switchParameter.optional().describe('Send it as a file that is named after the run.'),
    }),
    reply: reportSchema,
    types: Object.values(MEDIA_TYPES),
  },
  'GET /api/runs/:id/citations/:number': {
    name: 'passage',
    summary: "What the run was shown around a footnote's quote.",
    query: z.strictObject({ round }),
    reply: sourcePassageSchema,
  },
  'GET /api/runs/:id/original': {
    name: 'original',
    summary:
      'A file that the run read, as it is now: whether it has changed, and a picture of a page or the rows of a sheet.',
    query: z.strictObject({
      path: filePath,
      quote: once.optional().describe("The console's key for one of the file's quotes, which chooses the place."),
      page: numberParameter(1).optional().describe("Default: the quote's page, or the first."),
      round,
    }),
    reply: originalSchema,
  },
  'GET /api/runs/:id/file': {
    name: 'file',
    summary:
      "Download a file that the run read, as it is now. It must be under this server's root, and hold no secret.",
    query: z.strictObject({ path: filePath, round }),
    reply: fileSchema,
    types: ['application/octet-stream'],
  },
  'GET /api/runs/:id/rows': {
    name: 'rows',
    summary: "A page of a survey's rows, as far as it has come.",
    query: rowsQuery,
    reply: rowPageSchema,
  },
  'POST /api/runs': {
    name: 'start',
    summary: 'Start a run. If the id is taken by a run of the same question, that run is returned.',
    body: inputSchema.extend({ id: newId }),
    reply: startedSchema,
    status: 201,
  },
  'POST /api/surveys': {
    name: 'survey',
    summary: 'Start a survey. If the id is taken by a survey of the same items and columns, that one is returned.',
    body: surveyInputSchema.extend({ id: newId }),
    reply: startedSchema,
    status: 201,
  },
  'POST /api/surveys/estimate': {
    name: 'estimate',
    summary: "What a survey of this server's root would take. It calls no model.",
    body: surveyInputSchema,
    reply: estimateSchema,
    offline: true,
  },
  'POST /api/demo': {
    name: 'demo',
    summary: 'Start the run of `dogged demo`, which needs no key.',
    reply: startedSchema,
    status: 201,
  },
  'POST /api/runs/:id/steer': {
    ...order('steer', 'Tell the model something before its next turn.'),
    body: z.strictObject({ text: steeringSchema }),
  },
  'POST /api/runs/:id/pause': order('pause', 'Let calls in flight finish, and start no more.'),
  'POST /api/runs/:id/resume': order('resume', 'End a pause, or make a parked run try again at once.'),
  'POST /api/runs/:id/wrap-up': order('wrapUp', 'Have the model report what it knows so far.'),
  'POST /api/runs/:id/cancel': order('cancel', 'Stop at once, with a report built without the model.'),
  'POST /api/runs/:id/approve': {
    ...order('approve', 'Let a waiting call run.'),
    body: z.strictObject({
      call,
      always: trueOrFalse.optional().describe('Also allows that host, or searching, for the rest of the run.'),
    }),
  },
  'POST /api/runs/:id/deny': {
    ...order('deny', 'Refuse a waiting call.'),
    body: z.strictObject({ call, reason: anyText.max(2000, 'is over the limit of 2,000 characters').optional() }),
  },
  'POST /api/runs/:id/extend': {
    ...order(
      'extend',
      "Continue a closed run, with a follow-up as `text` or a survey's new `columns`. Budgets add to the run's own.",
    ),
    body: extendOptionsSchema.extend(surveyExtensionSchema.shape),
  },
  'POST /api/runs/:id/fork': {
    name: 'fork',
    summary: "Start a new run from the state after step `at`. Budgets replace the run's own.",
    body: forkOptionsSchema.omit({ taskQueue: true }).extend({ id: newId }),
    reply: startedSchema,
    status: 201,
  },
} satisfies Record<string, Route>;

export type RouteName = keyof typeof ROUTES;
type Part = 'query' | 'body' | 'reply';
type SchemaOf<Name extends RouteName, Key extends Part> =
  (typeof ROUTES)[Name] extends Record<Key, infer Schema> ? Schema : never;
/** A part of a route as it is sent, and as its reader has it. */
export type Sent<Name extends RouteName, Key extends Part> = z.input<SchemaOf<Name, Key>>;
export type Parsed<Name extends RouteName, Key extends Part> = z.output<SchemaOf<Name, Key>>;
