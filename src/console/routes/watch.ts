// The routes that read.
import type { Context } from 'hono';
import { renderFile } from '../../report/index.js';
import { renderBody } from '../../report/page/index.js';
import type { Dogged } from '../../runs/dogged.js';
import { eventId, MEDIA_TYPES, numberParameter } from '../../schema/api.js';
import { parseWith } from '../../schema/fields.js';
import type { Report } from '../../schema/report.js';
import type { RunStatus } from '../../schema/result.js';
import type { SurveyRow } from '../../schema/survey.js';
import { attachment, REPORT_POLICY } from '../headers.js';
import { selectRows } from '../select-rows.js';
import { SharedReads } from '../shared-reads.js';
import type { Viewers } from '../viewers.js';
import type { Handlers } from './route.js';

/** A person sorts and filters the same grid again and again. */
const KEEP_ROWS_MS = 60_000;

async function sendReport(
  c: Context,
  report: Report,
  format: keyof typeof MEDIA_TYPES,
  download = /^(docx|xlsx|csv)$/.test(format),
) {
  const content = format === 'fragment' ? renderBody(report).markup : new Uint8Array(await renderFile(report, format));
  c.header('Content-Type', MEDIA_TYPES[format]);
  if (format === 'html') c.header('Content-Security-Policy', REPORT_POLICY);
  const name = report.round > 1 ? `${report.id}-round-${report.round}` : report.id;
  if (download) c.header('Content-Disposition', attachment(name, format === 'fragment' ? 'txt' : format));
  return c.body(content);
}

export function watchingRoutes(dogged: Dogged, viewers: Viewers) {
  const statusReads = new SharedReads<RunStatus>(dogged);
  const reportReads = new SharedReads<Report>(dogged);
  const rowReads = new SharedReads<{ rows: SurveyRow[] }>(dogged, KEEP_ROWS_MS);
  const kept = dogged.keepRuns();
  const readStatus = (id: string) => statusReads.read(id, 'status', () => dogged.get(id).status());
  const readReport = (id: string, round?: number) =>
    reportReads.read(id, round, () => dogged.get(id).report({ round }));

  return {
    async 'GET /api/runs'({ c, query: { status, tag, ...query } }) {
      const options = { ...query, status: status?.flat(2), tags: tag && Object.fromEntries(tag) };
      const { runs, next } = await dogged.listPage(options, undefined, kept);
      kept.warmUp();
      if (!next) return runs;
      const { searchParams } = new URL(c.req.url);
      searchParams.set('cursor', next);
      c.header('Link', `</api/runs?${searchParams}>; rel="next"`);
      c.header('X-Next-Cursor', next);
      return runs;
    },
    'GET /api/runs/:id': ({ id }) => readStatus(id),
    'GET /api/runs/:id/events'({ c, id, query: { fromStep = 0, after } }) {
      const last = c.req.header('last-event-id');
      return viewers.stream(c, id, { fromStep, after: last ? parseWith(eventId, last, 'Last-Event-ID') : after });
    },
    'GET /api/runs/:id/report': async ({ c, id, query }) =>
      sendReport(c, await readReport(id, query.round), query.format, query.download),
    async 'GET /api/runs/:id/rows'({ id, query }) {
      const [{ survey }, { rows }] = await Promise.all([
        readStatus(id),
        rowReads.read(id, 'rows', () => dogged.get(id).rows()),
      ]);
      return selectRows({ columns: survey?.columns ?? [], rows }, query);
    },
    async 'GET /api/runs/:id/citations/:number'({ c, id, query }) {
      const number = parseWith(numberParameter(1), c.req.param('number'), 'the footnote');
      return dogged.get(id).passageIn(await readReport(id, query.round), number);
    },
  } satisfies Partial<Handlers>;
}
