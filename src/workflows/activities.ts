import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { RunResult } from '../schema/result.js';
import type { Ledger } from './rules/budget/ledger.js';
import type { Notification, Subject, Wait } from './rules/run/notification.js';
import type {
  AnswerCheck,
  CheckContext,
  CheckedAnswer,
  CheckedSummary,
  Conclusion,
  SummaryCheck,
  ToolOutcome,
} from './rules/run/protocol.js';
import type { RunState, Setup } from './rules/run/state.js';
import type { BatchCheck, Ticket } from './rules/survey/batch.js';
import type { Listing, ListRequest, ShardInput, ShardResult, SurveyCall, Work } from './rules/survey/protocol.js';

/** What every worker serves, besides model calls and tools. */
export interface Activities {
  prepare(input: unknown): Promise<RunState>;
  conclude(conclusion: Conclusion): Promise<void>;
  salvage(id: string): Promise<(RunResult & Partial<Pick<RunState, 'ledger' | 'privacy' | 'seen'>>) | undefined>;
  'dogged.checkAnswer'(request: AnswerCheck & CheckContext): Promise<CheckedAnswer>;
  'dogged.checkSummary'(request: SummaryCheck & CheckContext): Promise<CheckedSummary>;
  'dogged.checkOutput'(request: { schema: object; text: string }): Promise<{ value: unknown } | { problem: string }>;
  'dogged.audit'(
    parentId?: string,
  ): Promise<{ runId: string; ledger?: Ledger; steering?: string[]; orphaned: boolean }>;
  'dogged.planSurvey'(call: SurveyCall): Promise<RunState | { error: string }>;
  'dogged.presentSurvey'(id: string, maxChars: number): Promise<ToolOutcome>;
  'dogged.listItems'(request: ListRequest): Promise<Listing>;
  'dogged.takeItems'(listing: ShardInput['listing'], from: number): Promise<{ work: Work[]; next: number }>;
  'dogged.checkBatch'(request: { ticket: Ticket; cancel: boolean }): Promise<BatchCheck>;
  'dogged.recoverShard'(id: string, input: ShardInput): Promise<ShardResult>;
  'dogged.findStatusAttribute'(): Promise<boolean>;
  'dogged.describeWait'(wait: Wait): Promise<Notification>;
  'dogged.describeEnd'(subject: Subject): Promise<Notification | undefined>;
  'dogged.post'(id: string, message: Notification): Promise<void>;
}

/** For activities that heartbeat: this is how soon a dead worker is noticed. */
const HEARTBEAT_TIMEOUT_MS = 5000;

/** The short activities that keep a run's books. They cost nothing, so they are safe to try again. */
export const activities = (summary: string, maximumAttempts?: number) =>
  proxyActivities<Activities>({
    startToCloseTimeout: '5m',
    heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
    retry: { initialInterval: '200ms', maximumInterval: '10s', maximumAttempts },
    summary,
  });

/** For model calls and tools, whose cancellation is awaited because it says what they cost. */
const PAID_WORK = {
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  cancellationType: 'WAIT_CANCELLATION_COMPLETED',
} satisfies ActivityOptions;

export const paidWork = ({ heartbeatTimeoutMs }: Pick<Setup, 'heartbeatTimeoutMs'>) => ({
  ...PAID_WORK,
  heartbeatTimeout: heartbeatTimeoutMs ?? HEARTBEAT_TIMEOUT_MS,
});
