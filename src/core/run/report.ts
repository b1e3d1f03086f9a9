// What is read back from a run's history, beyond its result.
import type { Budget, OpenStatus, PendingApproval, RunResult, Totals } from './result.js';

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
  kind: 'step' | 'compaction' | 'wrap_up' | 'review' | 'format';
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
