import type { Range } from '../../../schema/citation.js';
import type { Effort, Model } from '../../../schema/model.js';
import type { ClosedStatus, Review } from '../../../schema/names.js';
import type { Budget, RunResult } from '../../../schema/result.js';
import type { Tags } from '../../../schema/tags.js';
import type { Evidence, Seen } from '../../../schema/tool-output.js';
import { type Ledger, NO_SPEND } from '../budget/ledger.js';
import { type Detector, newDetector, type RepeatRule } from '../calls/loop-detector.js';
import { type Conversation, openConversation, tell } from '../conversation/conversation.js';
import { openingMessage } from '../conversation/prompts.js';
import { fingerprint } from '../fingerprint.js';
import type { SurveyState } from '../survey/protocol.js';
import { lastWithin } from '../text.js';
import { firstPrivacy, type Privacy } from './privacy.js';

export const STATE_VERSION = 1;

/** The most that a tool's use of the helper model can cost. The run sets it aside before the call. */
export interface HelperUse {
  /** Only calls that have this argument use the helper. */
  whenArgument?: string;
  inputTokens: number;
  outputTokens: number;
  searches: number;
  /** The run's own model is asked, in place of the helper. */
  byMainModel?: true;
}

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  timeoutMs?: number;
  retry?: { attempts: number; initialDelayMs?: number };
  approval?: boolean;
  sideEffects?: boolean;
  polling?: boolean;
  sendsOut?: boolean;
  /** A run whose budget is very small goes without it, unless it names it. */
  optional?: boolean;
  /** It lists, searches or reads the root. A run with no such tool is told nothing of the root. */
  usesRoot?: true;
  /** The argument that names the one source that it reads. If the call fails, the report lists that as unread. */
  reads?: 'path' | 'url';
  helperUse?: HelperUse;
  /** It is the built-in `survey`, which is a child workflow. A user's tool can have that name too. */
  surveys?: true;
  /** It reads the root, or else fetches its `url`. `never`, in a run that may not fetch freely. */
  alsoFetches?: true | 'never';
}

/** The OpenTelemetry span that stands for a run. */
export interface TraceLink {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  /** When the span began, if not with the run. */
  since?: string;
}

/** Fixed by a run's first activity, so that a deploy never changes a run in flight. */
export interface Setup {
  system: string;
  /** The system prompt of sub-agents is its first `sharedChars`, then `brief`, then their own budget. */
  subAgents?: { sharedChars: number; brief: string };
  compaction?: { instruction: string };
  /** Present if the helper model is to judge the statements. */
  review?: {
    instruction: string;
    /** What is kept for it inside the budget. Before release 0.3 nothing was, and its verdicts led to no repair. */
    reserve?: { tokens: number; usd: number; ms: number };
  };
  /** A repair replaces single statements. Before release 0.3 it was a whole new answer. */
  splices?: true;
  /** Present if the result is to have an `output`. */
  output?: { instruction: string; schema: Record<string, unknown> };
  tools: ToolSpec[];
  model: Model;
  helperModel: Model;
  effort?: Effort;
  /** The least room that a wrap-up asks for. */
  reportTokens?: number;
  contextTokens: number;
  resultChars: number;
  parallelCalls: number;
  repeats: RepeatRule;
  approvalTimeoutMs?: number;
  /** How long a call may go without a heartbeat before its worker counts as dead. */
  heartbeatTimeoutMs?: number;
  domains?: string[];
  /** Present if the run keeps account of its coverage. The model is never shown the path. */
  root?: { path: string; files: number; atLeast?: true };
  tags?: Tags;
  memory?: { name: string; notes: string };
  /** Present when the worker that began the run exports OpenTelemetry traces. */
  trace?: TraceLink;
  /** The run began on a worker that posts notifications. */
  notifies?: true;
}

/** What people have asked of the run through signals. */
export interface Controls {
  /** Steering that the model has not been given yet. */
  inbox: string[];
  paused: boolean;
  stop: 'wrap-up' | 'cancel' | null;
}

/** Why a run ends. */
export interface Verdict {
  status: ClosedStatus;
  reason: string | null;
  detail: string | null;
}

/** What the loop has learnt from failed model calls and unusable replies. */
export interface Trouble {
  /** Replies in a row that could not be used. */
  strikes: number;
  /** Calls in a row that were lost or blocked. */
  misses: number;
  /** Grows when a reply is cut off. */
  maxTokens: number;
  /** Shrinks when the API says that the prompt is too long. */
  window: number;
  /** The API will not take the conversation as it is. */
  overflowed: boolean;
  /** Calls in a row that the API lost. */
  losses?: number;
  /** The same for the helper model, and when it may next be called. */
  helper?: { losses: number; restsUntil: number };
}

/** A run's whole state: one JSON value that always fits one Temporal payload. */
export interface RunState {
  version: typeof STATE_VERSION;
  question: string;
  followUps: string[];
  startedAt: string;
  round: number;
  /** The Temporal run that `extend` continued. Continue-as-new has a link of its own. */
  extends?: string;
  /** What idempotency keys began with in the first round. Present once the run has been extended. */
  keyPrefix?: string;
  /** Present on a sub-agent. */
  parent?: { id: string; call: string; depth: number /** That call's idempotency key. */; key?: string };
  setup: Setup;
  budget: Budget;
  ledger: Ledger;
  conversation: Conversation;
  detector: Detector;
  controls: Controls;
  trouble: Trouble;
  /** What the user has said since the question. It is repeated after each compaction. */
  steering: string[];
  /** The keys of the latest orders that came with one. */
  orderKeys?: string[];
  summary: string | null;
  /** The number of steps taken when the conversation last started afresh. */
  compactedAt: number;
  evidence: Evidence[];
  seen?: Seen;
  forkedFrom?: RunResult['forkedFrom'];
  /** The ids of the surveys that its calls made, by their results' labels. */
  grids?: Record<string, string>;
  /** How many source labels have been given out. */
  sources: number;
  /** An answer whose failed quotes the model has been asked to repair. */
  draft: string | null;
  /** Where the statements that it was asked to replace stand in `draft`. */
  replaceable?: Range[];
  /** The verdicts on the last answer, by `reviewKey`, so that none is paid for twice. */
  reviews?: Record<string, Review>;
  notices: string[];
  /** Absent on a run that began before release 0.3, so read it with `privacyOf`. */
  privacy?: Privacy;
  /** Present if the run is a survey, whose conversation stays empty. */
  survey?: SurveyState;
}

const KEPT_STEERING_BYTES = 64_000;
/** Thinking uses it too. A call that dies is booked at this, so it is no larger than an effort usually needs. */
const FIRST_MAX_TOKENS: Record<Effort, number> = {
  low: 8192,
  medium: 16_384,
  high: 32_768,
  xhigh: 64_000,
  max: 128_000,
};
const MAX_NOTICES = 30;

export const newControls = (): Controls => ({ inbox: [], paused: false, stop: null });

export function noTrouble({ model: { maxOutput, window }, effort = 'medium' }: Setup): Trouble {
  return { strikes: 0, misses: 0, maxTokens: Math.min(FIRST_MAX_TOKENS[effort], maxOutput), window, overflowed: false };
}

export function newState(start: Pick<RunState, 'question' | 'setup' | 'budget' | 'startedAt'>): RunState {
  return {
    version: STATE_VERSION,
    ...start,
    followUps: [],
    round: 1,
    ledger: { ...NO_SPEND, steps: 0, subAgentSteps: 0 },
    conversation: openConversation(openingMessage({ question: start.question, notes: start.setup.memory?.notes })),
    detector: newDetector(),
    controls: newControls(),
    trouble: noTrouble(start.setup),
    steering: [],
    summary: null,
    compactedAt: 0,
    evidence: [],
    sources: 0,
    draft: null,
    notices: [],
    privacy: firstPrivacy(start.setup),
  };
}

/** Gives the work from now on a span of its own, under the run's current one. */
export function childSpan(trace: TraceLink | undefined, label: string): TraceLink | undefined {
  if (!trace) return undefined;
  const spanId = fingerprint([trace.spanId, label], 16);
  return { traceId: trace.traceId, spanId, parentSpanId: trace.spanId, since: new Date().toISOString() };
}

export function addNotice(state: RunState, notice: string): void {
  state.notices = [...new Set([...state.notices, notice])].slice(-MAX_NOTICES);
}

/** Gives the model the user's words. A new direction is a fresh start for the loop detector. */
export function steer(state: RunState, text: string): void {
  tell(state.conversation, 'steering', text);
  state.steering = lastWithin([...state.steering, text], KEPT_STEERING_BYTES);
  state.detector = newDetector();
  state.draft = null;
}

export function takeSteering(state: RunState): void {
  for (const text of state.controls.inbox.splice(0)) steer(state, text);
}
