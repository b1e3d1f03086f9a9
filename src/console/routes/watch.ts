// The routes that read.
import type { Context } from 'hono';
import { z } from 'zod';
import { REPORT_FORMATS } from '../../report/formats.js';
import { renderDocx, renderReport } from '../../report/index.js';
import { renderBody } from '../../report/page/index.js';
import type { Dogged } from '../../runs/dogged.js';
import type { Position } from '../../runs/run-handle.js';
import { parseWith } from '../../schema/options.js';
import type { Report } from '../../schema/report.js';
import type { RunStatus } from '../../schema/result.js';
import { expandStatus, STATUSES } from '../../schema/result.js';
import { REPORT_POLICY } from '../headers.js';
import { SharedReads } from '../shared-reads.js';
import type { Viewers } from '../viewers.js';
import { REPLIES } from './replies.js';
import { listParameter, numberParameter, type Route, route, switchParameter } from './route.js';

const PAGE_RUNS = 100;
const MAX_PAGE_RUNS = 1000;
const FORMATS = [...REPORT_FORMATS, 'fragment'] as const;
const MEDIA_TYPES = {
  json: 'application/json',
  md: 'text/markdown; charset=utf-8',
  html: 'text/html; charset=utf-8',
  docx: 'application/vnd.openxmlformats-officedocument.wordprocessingml.document',
  fragment: 'text/plain; charset=utf-8',
};

const once = z.string({ error: 'must be given once' });
const round = numberParameter(1).optional().describe('An earlier report of an extended run, from 1.');
const eventId = once
  .regex(/^\d{1,15}-\d{1,15}-\d{1,15}$/, 'must be the id of an event')
  .transform((id) => id.split('-').map(Number) as Position);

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
    words: once.describe("Each must be in a run's id, its tags or the first 120 characters of its question."),
    subAgents: switchParameter.describe('Include sub-agents.'),
    waitingFirst: switchParameter.describe('Put runs that are waiting or paused first.'),
    limit: numberParameter(1, MAX_PAGE_RUNS).describe(`Default: ${PAGE_RUNS}.`),
    cursor: once.describe('The header `X-Next-Cursor` of the page before.'),
  })
  .partial();

/** A name that any file system takes, in ASCII and in full. */
function attachment({ id, round }: Report, format: string): string {
  const name = `${id.replace(/[^\p{L}\p{M}\p{N}_~-]+/gu, '_')}${round > 1 ? `-round-${round}` : ''}.${format}`;
  return `attachment; filename="${name.replace(/[^ -~]+/g, '_')}"; filename*=UTF-8''${encodeURIComponent(name)}`;
}

async function sendReport(c: Context, report: Report, format: (typeof FORMATS)[number], download = format === 'docx') {
  const content =
    format === 'docx'
      ? new Uint8Array(await renderDocx(report))
      : format === 'fragment'
        ? renderBody(report).markup
        : renderReport(report, format);
  c.header('Content-Type', MEDIA_TYPES[format]);
  if (format === 'html') c.header('Content-Security-Policy', REPORT_POLICY);
  if (download) c.header('Content-Disposition', attachment(report, format === 'fragment' ? 'txt' : format));
  return c.body(content);
}

export function watchingRoutes(dogged: Dogged, viewers: Viewers): Route[] {
  const statusReads = new SharedReads<RunStatus>(dogged);
  const reportReads = new SharedReads<Report>(dogged);
  const readReport = (id: string, round?: number) =>
    reportReads.read(id, round, () => dogged.get(id).report({ round }));

  return [
    route('GET /api/runs', {
      name: 'list',
      summary: 'List runs, newest first. If there are more, the headers `Link` and `X-Next-Cursor` lead on.',
      query: listQuery,
      reply: REPLIES.RunList,
      async handle({ c, query: { status, tag = [], limit = PAGE_RUNS, ...query } }) {
        const options = { ...query, limit, status: status?.flat(2), tags: Object.fromEntries(tag) };
        const { runs, next } = await dogged.listPage(options);
        if (!next) return runs;
        const { searchParams } = new URL(c.req.url);
        searchParams.set('cursor', next);
        c.header('Link', `</api/runs?${searchParams}>; rel="next"`);
        c.header('X-Next-Cursor', next);
        return runs;
      },
    }),
    route('GET /api/runs/:id', {
      name: 'status',
      summary: 'Where a run stands. For a closed run, this holds its result.',
      reply: REPLIES.RunStatus,
      handle: ({ id }) => statusReads.read(id, 'status', () => dogged.get(id).status()),
    }),
    route('GET /api/runs/:id/events', {
      name: 'events',
      summary: "A run's events as server-sent events, until `end`. `Last-Event-ID` resumes a stream.",
      query: z.strictObject({
        fromStep: numberParameter(0).optional().describe('Leave out what came before this step.'),
        after: eventId.optional().describe('As `Last-Event-ID`.'),
      }),
      reply: REPLIES.RunEvent,
      types: ['text/event-stream'],
      handle({ c, id, query: { fromStep = 0, after } }) {
        const last = c.req.header('last-event-id');
        return viewers.stream(c, id, { fromStep, after: last ? parseWith(eventId, last, 'Last-Event-ID') : after });
      },
    }),
    route('GET /api/runs/:id/report', {
      name: 'report',
      summary: "A run's report.",
      query: z.strictObject({
        format: z
          .enum(FORMATS, { error: `must be one of ${FORMATS.join(', ')}` })
          .default('json')
          .describe("`fragment` is the markup of the HTML page's body, as plain text."),
        round,
        download: switchParameter.optional().describe('Send it as a file that is named after the run.'),
      }),
      reply: REPLIES.Report,
      types: Object.values(MEDIA_TYPES),
      handle: async ({ c, id, query }) =>
        sendReport(c, await readReport(id, query.round), query.format, query.download),
    }),
    route('GET /api/runs/:id/citations/:number', {
      name: 'passage',
      summary: "What the run was shown around a footnote's quote.",
      query: z.strictObject({ round }),
      reply: REPLIES.SourcePassage,
      async handle({ c, id, query }) {
        const number = parseWith(numberParameter(1), c.req.param('number'), 'the footnote');
        return dogged.get(id).passageIn(await readReport(id, query.round), number);
      },
    }),
  ];
}
