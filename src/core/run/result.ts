export type OpenStatus = 'running' | 'paused' | 'waiting';
export type ClosedStatus = 'done' | 'exhausted' | 'stuck' | 'stopped' | 'refused' | 'cancelled' | 'failed';
export type Status = OpenStatus | ClosedStatus;

export interface Citation {
  /** The label of the observation that was quoted, as in `S3`. */
  source: string;
  /** `src/tools.ts:31`, a URL, or a tool call. Null when the quote is not verified. */
  location: string | null;
  quote: string;
  verified: boolean;
  /** When the page was fetched, for a quote from the web. */
  fetchedAt?: string;
  /** Why the quote is not verified. */
  problem?: string;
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

/** Where a run stands. For a closed run, this is its result. */
export interface RunResult extends Totals {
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
  budget: Budget;
  /** Things that the user should know, such as a dollar cap that was dropped. */
  notices: string[];
}

export interface StepCall {
  /** `STEP.POSITION`, as in `3.1`. */
  id: string;
  tool: string;
  args: unknown;
  /** What the model was told. Absent if the call has not ended. */
  result?: { text: string; isError: boolean };
}

/** One model call that got a reply. */
export interface Step {
  ts: string;
  step: number;
  kind: 'step' | 'compaction' | 'wrap_up';
  stopReason: string;
  thinking: string;
  text: string;
  calls: StepCall[];
  /** The size of the context: all input, cached or not. */
  inTokens: number;
  outTokens: number;
  tokensTotal: number;
  usdTotal: number;
  latencySeconds: number;
}

/** A result with the story of how it came about. */
export interface Report extends RunResult {
  startedAt: string;
  endedAt: string | null;
  /** 1 for the first ending, and one more for each `extend`. */
  round: number;
  timeline: Step[];
}

export interface PendingApproval {
  /** What `approve` and `deny` take. A sub-agent's calls follow the call that started it, as in `3.1/2.1`. */
  id: string;
  tool: string;
  args: unknown;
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
  extends Pick<RunResult, 'id' | 'status' | 'reason' | 'detail' | 'steps' | 'tokens' | 'usd'> {
  /** Its first 120 characters. */
  question: string;
  startedAt: string;
  lastAction: string | null;
}

/** What following a run yields. Later releases may add types. */
export type RunEvent =
  | { type: 'step'; step: Step; budget: Budget; totals: Totals }
  | { type: 'observation'; call: Required<StepCall> }
  /** What the model has written of the reply in flight: its last 4,000 characters. */
  | { type: 'writing'; text: string }
  /** The model was given the user's words, or the run's own warning. */
  | { type: 'told'; by: 'user' | 'run'; text: string }
  | { type: 'status'; status: OpenStatus; reason: string | null; detail: string | null; approvals: PendingApproval[] }
  | { type: 'notice'; text: string }
  | { type: 'end'; result: RunResult };

export const isOpen = (status: Status): status is OpenStatus => ['running', 'paused', 'waiting'].includes(status);
