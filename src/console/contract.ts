// What the HTTP API and the console agree on. Types only, so that the browser's code can import it.

import type { ReportFormat } from '../report/formats.js';
import type { ReviveOptions } from '../runs/setup/extend-fork.js';
import type { Preset, RunInput } from '../schema/options.js';
import type { SourcePassage } from '../schema/passage.js';
import type { Report, RunEvent } from '../schema/report.js';
import type { Budget, PendingApproval, RunStatus, RunSummary } from '../schema/result.js';

/** The body of every reply that is not 2xx. */
export interface ErrorBody {
  error: {
    /** In this order: 400, 401, 403, 404, 409, 413, 429, 500 and 503. */
    code:
      | 'usage'
      | 'unauthorized'
      | 'forbidden'
      | 'not_found'
      | 'wrong_state'
      | 'too_large'
      | 'too_many'
      | 'internal'
      | 'unavailable';
    message: string;
  };
}

export interface PresetInfo {
  name: Preset;
  /** `budget.usd` is the most that a run can cost. It is null if the model has no known price. */
  budget: Budget;
}

/** What a server is set up with. It is known while Temporal is away too. */
export interface ServerInfo {
  version: string;
  root: string;
  taskQueue: string;
  /** The model of a run that names none. */
  model: string;
  presets: PresetInfo[];
  /** The tools that a run can name in `tools` and `approve`. A worker elsewhere may have others. */
  tools: string[];
  /** `elsewhere`: the task queue is left to other workers. `no_key`: this server would host one, and cannot. */
  worker: 'hosted' | 'elsewhere' | 'no_key';
  /** What to do for a worker, unless one is hosted. Commands stand in backticks. */
  advice: string | null;
  /** The Temporal UI's page of all runs. A run's page is this, a slash and its encoded id. */
  temporalUrl: string | null;
}

export interface ListQuery {
  /** Statuses, `open` or `closed`, with commas between them. */
  status?: string;
  /** `KEY=VALUE`. Repeat it for more. */
  tag?: string[];
  /** Each must be in the run's question, id or tags. */
  words?: string;
  subAgents?: boolean;
  /** Puts runs that are waiting or paused before the others. */
  waitingFirst?: boolean;
  /** 1 to 1,000. Default: 100. */
  limit?: number;
  /** The header `X-Next-Cursor` of the page before. The last page has none. */
  cursor?: string;
}

export type { SourcePassage };

export interface Started {
  id: string;
  /** The run's page in the Temporal UI, if its address is known. */
  url?: string;
}

export interface Receipt {
  id: string;
  sent: string;
  /** For `approve` and `deny`. */
  call?: PendingApproval;
}

/**
 * `:id` is a run's id under `encodeURIComponent`. No URL can hold `.` or `..` there, so `-` with `?id=` names any run
 * too. A body is JSON, and an empty one can be left out.
 */
export interface Routes {
  'GET /api/server': { reply: ServerInfo };
  'GET /api/runs': { query: ListQuery; reply: RunSummary[] };
  'POST /api/runs': { body: RunInput & { id?: string }; reply: Started };
  /** Starts the run of `dogged demo`, which needs no key. */
  'POST /api/demo': { reply: Started };
  'GET /api/runs/:id': { reply: RunStatus };
  /**
   * Server-sent events with no `event:` name, each with a `RunEvent` as its data. The stream closes after `end`, and if
   * it breaks, `Last-Event-ID` or `after` resumes it with nothing lost or repeated. `writing`, `progress` and notices
   * of the present moment have no id.
   */
  'GET /api/runs/:id/events': { query: { fromStep?: number; after?: string }; reply: RunEvent };
  /** `reply` is that of `json`, the default. `download` makes it an attachment, named after the run. */
  'GET /api/runs/:id/report': {
    query: { format?: ReportFormat | 'fragment'; round?: number; download?: boolean };
    reply: Report;
  };
  /** `:number` is a footnote's, from 1. */
  'GET /api/runs/:id/citations/:number': { query: { round?: number }; reply: SourcePassage };
  'POST /api/runs/:id/steer': { body: { text: string }; reply: Receipt };
  'POST /api/runs/:id/pause': { reply: Receipt };
  'POST /api/runs/:id/resume': { reply: Receipt };
  'POST /api/runs/:id/wrap-up': { reply: Receipt };
  'POST /api/runs/:id/cancel': { reply: Receipt };
  'POST /api/runs/:id/approve': { body: { call?: string; always?: boolean }; reply: Receipt };
  'POST /api/runs/:id/deny': { body: { call?: string; reason?: string }; reply: Receipt };
  'POST /api/runs/:id/extend': { body: ReviveOptions; reply: Receipt };
  /** The reply's id is the new run's. */
  'POST /api/runs/:id/fork': { body: ReviveOptions & { at: number; id?: string }; reply: Started };
}
