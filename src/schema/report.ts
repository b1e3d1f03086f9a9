// What is read back from a run's history, beyond its result.

import type { Budget, OpenStatus, PendingApproval, RunResult, RunStatus, Totals } from './result.js';
import type { Unread } from './tool-output.js';

export interface StepCall {
  /** `STEP.POSITION`, as in `3.1`. */
  id: string;
  tool: string;
  args: unknown;
  /** What the model was told. Absent if the call has not ended. */
  result?: { text: string; isError: boolean };
  /** What a paid tool or a sub-agent cost. */
  usd?: number;
}

/** One model call that got a reply. */
export interface Step {
  ts: string;
  step: number;
  kind: 'step' | 'compaction' | 'wrap_up' | 'review' | 'format';
  stopReason: string;
  thinking: string;
  text: string;
  calls: StepCall[];
  /** The size of the context: all input, cached or not. */
  inTokens: number;
  outTokens: number;
  /** What this model call cost, without its tool calls. Absent in a report that release 0.1 made. */
  usd?: number;
  tokensTotal: number;
  usdTotal: number;
  latencySeconds: number;
}

/** Something that the run or one of its sub-agents was shown. */
export interface SourceRead {
  /** A `file` or a `page` was opened. A `match` is a file of which only a search's lines were seen. */
  kind: 'file' | 'page' | 'match' | 'tool';
  /** A path, a URL, or a tool's name. */
  source: string;
  /** Other addresses that led to this page, or the addresses that this tool was given as `url`. */
  aliases?: string[];
  /** The number of calls that returned some of it. */
  calls: number;
}

/** Dollars, by what they paid for. The parts add up to the run's `usd`. */
export interface Spending extends Record<Step['kind'], number> {
  tools: number;
  subAgents: number;
  /** Calls that may have been billed and gave no reply, mostly estimates. */
  lost: number;
  /** Work that is not in this run's history: before a fork, abandoned by a reset, or removed by retention. */
  elsewhere: number;
}

/** What the model was told after the question. */
export interface ToldMessage {
  /** The last step before it. */
  step: number;
  by: 'user' | 'run';
  text: string;
}

export interface SubAgentReport {
  id: string;
  /** The call that started it, as in `3.1`. */
  call: string;
  question: string;
  /** Null when its history has been deleted or has expired. Its totals include its own sub-agents'. */
  run: (Totals & Pick<RunResult, 'status' | 'reason' | 'detail'> & { timeline: Step[] }) | null;
  subAgents: SubAgentReport[];
}

/** What a fork takes over from the report of the run that it came from. */
export interface Inheritance {
  sources: SourceRead[];
  unread: Unread[];
  subAgents: Pick<SubAgentReport, 'id' | 'call' | 'question'>[];
  /** How many entries of those lists did not fit. */
  leftOut?: number;
}

/**
 * A result with the story of how it came about. The fields of `RunStatus` are there while the run is open. A report
 * that release 0.1 made has none of the other optional ones.
 */
export interface Report extends RunResult, Partial<Pick<RunStatus, 'approvals' | 'served' | 'retrying' | 'taskQueue'>> {
  startedAt: string;
  endedAt: string | null;
  /** 1 for the first ending, and one more for each `extend`. */
  round: number;
  timeline: Step[];
  sources?: SourceRead[];
  /** What the run or its sub-agents tried to read and could not. */
  unread?: Unread[];
  /** The web addresses in the answer that stood in a source's text. They stay links, as do the pages that were read. */
  links?: string[];
  spending?: Spending;
  subAgents?: SubAgentReport[];
  told?: ToldMessage[];
}

/** What following a run yields. Later releases may add types. */
export type RunEvent =
  | { type: 'step'; step: Step; budget: Budget; totals: Totals }
  | { type: 'observation'; call: StepCall & Required<Pick<StepCall, 'result'>> }
  /** What the model has written of the reply in flight: its last 4,000 characters. */
  | { type: 'writing'; text: string }
  /** What a slow tool is doing, such as building the search index. */
  | { type: 'progress'; text: string }
  /** The model was given the user's words, or the run's own warning. */
  | { type: 'told'; by: 'user' | 'run'; text: string }
  | { type: 'status'; status: OpenStatus; reason: string | null; detail: string | null; approvals: PendingApproval[] }
  | { type: 'notice'; text: string }
  | { type: 'end'; result: RunResult };
