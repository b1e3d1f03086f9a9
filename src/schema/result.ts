import type { Tags } from './tags.js';
import type { Provenance } from './tool-output.js';

export type OpenStatus = 'running' | 'paused' | 'waiting';
export type ClosedStatus = 'done' | 'exhausted' | 'stuck' | 'stopped' | 'refused' | 'cancelled' | 'failed';
export type Status = OpenStatus | ClosedStatus;

/** A part of `answer`, in UTF-16 units. `to` is exclusive. */
export interface Range {
  from: number;
  to: number;
}

export interface Citation extends Provenance {
  /** The label of the observation that was quoted, as in `S3`. */
  source: string;
  /** `src/tools.ts:31`, a URL, or a tool call. Null when the quote is not verified. */
  location: string | null;
  quote: string;
  /** The place that the answer named, of several that hold the words. */
  at?: string;
  verified: boolean;
  /** Why the quote is not verified. */
  problem?: string;
  /** The source's whole sentence or row around a verified quote. */
  context?: string;
  /** Where the quote's words stand in `context`. */
  highlight?: Range;
  /** For a quote that is not verified: what its label stands for, such as a path. */
  sourceName?: string;
  /** For a quote that is not verified: the passage of its source that is most like it. */
  nearest?: string;
  /** Only in a report, and where the files are at hand: one of its `files` is no longer as the run read it. */
  changed?: true;
  /** Where each of its `[n]` stands in `answer`. `quoteFrom` is the opening quote mark of a `<cite>`. */
  markers?: (Range & { quoteFrom?: number })[];
}

export const REVIEWS = ['supported', 'partly', 'unsupported', 'contradicted'] as const;
export type Review = (typeof REVIEWS)[number];

/** A sentence, list item or table row of the answer. */
export interface Statement {
  text: string;
  /** Where it stands in `answer`. */
  range: Range;
  /** Citation numbers, from 1. */
  citations: number[];
  /** `quoted`: its quotes are verified and hold its figures. `unquoted`: no evidence. `flagged`: something fails. */
  check: 'quoted' | 'unquoted' | 'flagged';
  problem?: string;
  /** The helper model's opinion of whether the evidence supports it. */
  review?: Review;
}

/** Ceilings for a run. Null means no limit. */
export interface Budget {
  steps: number;
  tokens: number | null;
  usd: number | null;
  seconds: number | null;
}

/** What a run has used. Sub-agents are included. */
export interface Totals {
  steps: number;
  /** All input, cached or not, plus output. */
  tokens: number;
  usd: number;
  /** The part of `usd` that is a safe estimate for attempts that died. */
  estimatedUsd: number;
  /** Working time. */
  seconds: number;
  /** The share of input tokens that was read from the prompt cache, from 0 to 1. */
  cacheShare: number;
}

export const COVERAGE_KINDS = ['whole', 'partial', 'searched', 'unopened', 'unreadable'] as const;
export type CoverageKind = (typeof COVERAGE_KINDS)[number];

/** How much of the root a run and its sub-agents were shown. The kinds add up to `files`. `searched` is seen only as hits. */
export interface Coverage extends Record<CoverageKind, number> {
  /** Ignored files count only if they were opened. */
  files: number;
  /** The share of their lines that was read, from 0 to 1, over the `partial` files whose length is known. */
  partialShare?: number;
  /** The first paths of each kind. Absent until the run has checked an answer. */
  lists?: Record<CoverageKind, string[]>;
  /** The root had too many files to list in time, or the run saw too many to remember, so these are lower bounds. */
  atLeast?: true;
}

/** Where a run stands. For a closed run, this is its result. */
export interface RunResult<Output = unknown> extends Totals {
  id: string;
  question: string;
  /** Questions added by `extend`, oldest first. The answer is to the last one. */
  followUps: string[];
  model: string;
  status: Status;
  /** One word for scripts, such as `steps`, `usd` or `approval`. */
  reason: string | null;
  /** The reason as a sentence for people. */
  detail: string | null;
  /** Markdown in which each quote is followed by `[n]` or `[n, unverified]`. Null while the run is open. */
  answer: string | null;
  /** The answer as the model wrote it, with its `<cite>` tags. */
  rawAnswer: string | null;
  /** Citation `[n]` is `citations[n - 1]`. */
  citations: Citation[];
  /** Absent while the run is open, and on a run that ended under release 0.1. */
  statements?: Statement[];
  /** With `schema`: the validated value, or null with a notice. */
  output?: Output | null;
  /** Absent for a run that has no file tools, or began before release 0.3. */
  coverage?: Coverage;
  /** The run that this one is a fork of, and the step after which it was taken. */
  forkedFrom?: { id: string; step: number };
  budget: Budget;
  /** Things that the user should know, such as a dollar cap that was dropped. */
  notices: string[];
  /** The first 50 calls that were not sent, because the run had read private material. `notices` tells of them too. */
  withheld?: Withheld[];
  /** As given when the run was started. */
  tags?: Tags;
}

export interface Withheld {
  /** As in `3.1`, or `3.1/2.1` for a sub-agent's. */
  id: string;
  tool: string;
  /** The call in one line, of at most 300 characters. */
  call: string;
  /** Where it would have sent text: a host, or words such as `the search engine`. */
  to: string;
  reason: 'denied' | 'unanswered';
}

export interface PendingApproval {
  /** What `approve` and `deny` take. A sub-agent's calls follow the call that started it, as in `3.1/2.1`. */
  id: string;
  tool: string;
  args: unknown;
  /** Present if the call could send private text out: a sentence for the person who decides. */
  why?: string;
  /** Present if it can be approved with `always`: what that would allow for the rest of the run. */
  always?: string;
}

export interface RunStatus extends RunResult {
  startedAt: string;
  taskQueue: string;
  /** The number of the run's own last step. It is below `steps` when sub-agents took some. */
  lastStep: number;
  lastAction: string | null;
  approvals: PendingApproval[];
  /** Whether a worker serves the run. Null once it is closed. */
  served: boolean | null;
  /** Why the call in flight is being tried again. */
  retrying: string | null;
}

/** One row of `list`. */
export interface RunSummary
  extends Pick<RunResult, 'id' | 'status' | 'reason' | 'detail' | 'steps' | 'tokens' | 'usd' | 'tags'> {
  /** Its first 120 characters. */
  question: string;
  startedAt: string;
  lastAction: string | null;
  /** On an open run: whether a worker serves its task queue. */
  served?: boolean;
}

export const isOpen = (status: Status): status is OpenStatus => ['running', 'paused', 'waiting'].includes(status);

export const STATUSES = [
  'running',
  'paused',
  'waiting',
  'done',
  'exhausted',
  'stuck',
  'stopped',
  'refused',
  'cancelled',
  'failed',
] as const satisfies Status[];

/** A status, or those that `open` or `closed` stands for. */
export const expandStatus = (name: string): Status[] =>
  STATUSES.filter((status) => [status, isOpen(status) ? 'open' : 'closed'].includes(name.toLowerCase()));
