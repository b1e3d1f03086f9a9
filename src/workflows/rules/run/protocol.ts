// Names and payloads that cross Temporal. Histories hold them, so they can gain optional fields but never change.

import type { Range } from '../../../schema/citation.js';
import type { Model } from '../../../schema/model.js';
import type { Review, Status } from '../../../schema/names.js';
import type { RunInput } from '../../../schema/options.js';
import type { Inheritance, Step } from '../../../schema/report.js';
import type { PendingApproval, RunResult, Totals } from '../../../schema/result.js';
import type { SurveyProgress } from '../../../schema/survey.js';
import type { Tags } from '../../../schema/tags.js';
import type { Evidence, Seen, Source, ToolOutput } from '../../../schema/tool-output.js';
import type { CallPlan, Standalone } from '../budget/ceilings.js';
import type { Ledger, Spend } from '../budget/ledger.js';
import type { Delta } from '../conversation/conversation.js';
import type { Block, Message } from '../conversation/messages.js';
import type { Note } from './memory.js';
import type { Destination, Privacy } from './privacy.js';
import type { ReviewContext } from './review.js';
import type { HelperUse, RunState, Setup, TraceLink } from './state.js';

export const WORKFLOW_TYPE = 'research';

/** Continue-as-new, `extend`, `fork` and sub-agents all start from a state. */
export type WorkflowInput =
  RunInput | ({ state: RunState /** For the report of a fork. */; inheritance?: Inheritance } & Booked);

/** Shows up a reset, after which a Temporal run has a new id and a ledger that lacks the abandoned work. */
export interface Booked {
  /** The Temporal run whose spending the sender's ledger is known to cover. Release 0.1 sent none. */
  booked?: string;
}

/** Enough to rebuild the state from the one before it. */
export interface Checkpoint extends Delta {
  ledger: Ledger;
  /** Present if they have changed. */
  notices?: string[];
  /** Only in a sub-agent's result, for its parent. */
  seen?: Seen;
  /** Present if it has changed, and in a result. */
  privacy?: Privacy;
}

export interface WorkflowResult extends RunResult {
  /** For `extend`. Not part of the public result. */
  checkpoint: Checkpoint;
}

/** The failure type of a workflow whose input was refused. */
export const INVALID_INPUT = 'InvalidInput';

/** An activity whose name has a dot cannot clash with a user's tool, so every new one has one. */
export const MODEL_ACTIVITIES = {
  step: 'think',
  compaction: 'compact',
  wrap_up: 'wrapUp',
  review: 'dogged.review',
  format: 'dogged.format',
} as const;
export const DELEGATE = 'delegate';

const LIFECYCLE_ACTIVITIES = ['prepare', 'conclude', 'salvage'];

/** Tools are activities too, so they cannot have these names. Temporal sends unknown activities to `default`. */
export const RESERVED_NAMES = [...Object.values(MODEL_ACTIVITIES), ...LIFECYCLE_ACTIVITIES, DELEGATE, 'default'];

export const isToolActivity = (name: string) => !RESERVED_NAMES.includes(name) && !name.includes('.');

export interface ModelRequest extends Checkpoint, Booked {
  kind: Step['kind'];
  /** For people and traces. The request itself is built from the run's set-up. */
  model: string;
  /** Absent for Anthropic. */
  provider?: Model['provider'];
  plan: CallPlan;
  noTools?: true;
  /** Send a flat copy of the conversation, cut to this many bytes. */
  squeezeTo?: number;
  /** Send this in place of the conversation. */
  standalone?: Standalone;
  /** It only tests whether the API answers. Its outcome is never a reply. */
  probe?: true;
  trace?: TraceLink;
}

export type BlockedReason = 'credentials' | 'credit' | 'spend_limit' | 'permission';

/** `oversized` is ours, for a reply that is too large to keep. */
export type StopReason =
  | 'end_turn'
  | 'stop_sequence'
  | 'tool_use'
  | 'pause_turn'
  | 'max_tokens'
  | 'model_context_window_exceeded'
  | 'refusal'
  | 'oversized'
  | 'unknown';

export type ModelOutcome = {
  /** For people: how a reply begins, if thinking and its signature come before that in `content`. */
  said?: string;
  spend: Spend;
  /** For the report. With one, `spend` is an estimate. */
  notice?: string;
  /** The worker posts notifications. */
  notifies?: true;
  /** The API or the way to it lost the call, and not a worker's death or an order. */
  dropped?: true;
  /** It was a probe, and had its reply. */
  answered?: true;
} & (
  | { kind: 'reply'; stopReason: StopReason; content: Block[]; refusal?: string }
  /** The request may have been billed, and gave no reply. */
  | { kind: 'lost'; detail: string; afterMs?: number; wasReset?: true }
  /** The API will not take this conversation, but may take a shorter one. */
  | { kind: 'overflow'; detail: string; window?: number }
  /** The API will not take this conversation, whatever its size, as when a signature is broken. */
  | { kind: 'unusable'; detail: string }
  /** A person must fix something. */
  | { kind: 'blocked'; reason: BlockedReason; detail: string }
  | { kind: 'rejected'; detail: string }
);

/** The failure type of a model attempt that certainly cost nothing. */
export const UNBILLED = 'Unbilled';

/** The heartbeat details of a model call. */
export interface ModelBeat {
  attempt: number;
  /** The most that the attempt can have cost. Null once it is known to have cost nothing. */
  spend: Spend | null;
  /** The end of what the model has written so far. */
  text?: string;
}

export const CONVERSATION_QUERY = 'conversation';

export interface ConversationSlice {
  setup?: Setup;
  messages: Message[];
}

export interface ToolRequest extends Booked {
  args: unknown;
  call: string;
  /** The call's idempotency key. Release 0.1 sent none. */
  key?: string;
  /** False if nobody has approved the call. A worker whose tool needs approval then asks for it. */
  approved?: boolean;
  /** Present if the call may hold private text. It is held if it would send text anywhere else. */
  onlyTo?: string[];
  /** An outcome that is an error is to fail the activity. Release 0.1 took it only as a result. */
  failOnError?: true;
  maxChars: number;
  /** The run's working time that is left. */
  ms?: number;
  /** Present when the run has set money aside for the helper model. */
  helper?: { model: Model; use: HelperUse };
  /** No money is set aside, because the API keeps losing the helper's calls. */
  helperRests?: true;
  /** The tool may not fetch. */
  offline?: true;
  domains?: string[];
  grids?: RunState['grids'];
  tags?: Tags;
  trace?: TraceLink;
}

export type ToolOutcome = {
  spend?: Partial<Spend>;
  /** Whether it may hold private text. Absent if the tool did not run, and before release 0.3. */
  private?: boolean;
  /** The keys of the addresses that a search engine returned. */
  found?: string[];
  /** For the user. */
  notice?: string;
  /** True if the API lost its call to the helper model, and false if it replied. */
  dropped?: boolean;
  /** The helper model declined, and its fallback may not. */
  declined?: true;
} & (
  | (ToolOutput & { /** Of the whole result, when `text` is only its start. */ digest?: string })
  | { error: string /** Trying again later may work. */; passing?: true; refused?: true }
  /** A paid attempt died. The run must set money aside again before another. */
  | { error: string; passing: true; lost: true }
  /** The worker's tool needs an approval that the run did not know of. Nothing was run. */
  | { error: string; needsApproval: true /** Present if `onlyTo` held the call. */; destination?: Destination }
);

/** What a check reads besides its text. It reaches the conversation by reference, as a model call does. */
export interface CheckContext extends Pick<Delta, 'from' | 'hash'>, Booked {
  /** Results that no model call's input holds yet. */
  sources: Source[];
  evidence: Evidence[];
  /** What the user has said. A figure from there needs no evidence. */
  asked: string[];
}

export interface AnswerCheck {
  text: string;
  /** The text was put together without the model. It gets a list of the kept quotes, and has no statements. */
  salvaged?: boolean;
  /** Present if the coverage is to be measured. */
  seen?: Seen;
  /** A repair is to ask for single statements. */
  splices?: true;
  /** The answer under repair, if the text may hold replacements for these parts of it. */
  draft?: { text: string; replaceable: Range[] };
  /** A review will follow, and needs `reviewContexts`. */
  forReview?: true;
  /** The review's verdicts that call for a repair, by where each statement starts. */
  doubts?: Record<number, Review>;
}

export interface CheckedAnswer extends Pick<RunResult, 'citations' | 'statements' | 'notices' | 'coverage'> {
  answer: string;
  /** Present if it is not the text that was given. */
  rawAnswer?: string;
  /** What to tell the model, if a quote or a figure failed. */
  repair?: string;
  /** Where the statements that `repair` numbers stand in the raw answer. */
  replaceable?: Range[];
  /** The text held replacements, and `rawAnswer` is the draft with them put in. */
  spliced?: true;
  /** By where each statement starts. */
  reviewContexts?: Record<number, ReviewContext>;
  /** The worker posts notifications. */
  notifies?: true;
  wasReset?: true;
}

export interface SummaryCheck {
  summary: string;
  draft: string | null;
  shownBytes: number;
}

export interface CheckedSummary {
  evidence: Evidence[];
  /** Lines about the summary's failed quotes. */
  warnings: string;
  /** The evidence as the model is shown it. */
  shown: string;
}

/** What is done outside the run when it ends. */
export interface Conclusion {
  memory?: { name: string; note: Note };
  trace?: TraceLink &
    Totals & { startedAt: string; model: string; provider?: Model['provider']; status: Status; reason: string | null };
}

export const SIGNALS = {
  steer: 'steer',
  pause: 'pause',
  resume: 'resume',
  wrapUp: 'wrap-up',
  cancel: 'cancel',
  approve: 'approve',
  deny: 'deny',
  subAgentWaits: 'sub-agent-waits',
  consent: 'shared-consent',
} as const;

/** The memo, which lets `list` show every run with no worker and no search attributes. */
export interface Memo {
  /** `words` is for search: those of a question that is cut, and of follow-ups. Null if they are too many. */
  about?: { question: string; words?: string | null; startedAt?: string; subAgent?: true; tags?: Tags };
  progress?: Progress;
}

export interface Waiting {
  reason: string;
  detail: string;
  /** Call ids. A sub-agent's follow the id of the call that started it, as in `3.1/2.1`. */
  approvals?: string[];
}

export interface Progress extends Pick<Totals, 'steps' | 'tokens' | 'usd'>, Partial<Waiting> {
  status: Status;
  action?: string;
  /** Only once it has ended. */
  estimatedUsd?: number;
  survey?: SurveyProgress;
  /** By call id: the run's own waiting calls that could send private text out. */
  held?: Record<string, Pick<PendingApproval, 'why' | 'always'>>;
}

export const subAgentId = (parentId: string, call: string) => `${parentId}~${call}`;

/** Without `call`, it means the only call that waits. */
export interface Decision {
  call?: string;
  /** Tells the model why a call was denied. */
  reason?: string;
  /** With `approve`, in a private run: also allows that host, or searching, for the rest of the run. */
  always?: boolean;
}
