// A survey's state, and what crosses Temporal for it. Histories hold these, so they can gain optional fields but never change.

import type { Budget } from '../../../schema/result.js';
import type { SurveyProgress } from '../../../schema/survey.js';
import type { Funds } from '../budget/ceilings.js';
import type { Spend } from '../budget/ledger.js';
import { type BlockedReason, WORKFLOW_TYPE } from '../run/protocol.js';
import type { Setup } from '../run/state.js';
import type { Batches } from './batch.js';
import type { Item, ItemSource, Questions, ReadRow, Replies } from './reading.js';

export const SURVEY_TYPE = 'survey';
/** The workflow types that are runs. */
export const RUN_TYPES: string[] = [WORKFLOW_TYPE, SURVEY_TYPE];
export const IS_RUN = `WorkflowType IN ('${RUN_TYPES.join("', '")}')`;
export const SHARD_TYPE = 'doggedSurveyShard';
/** Its input is one page of a survey's items. It does nothing: it is how Temporal stores the page. */
export const PAGE_TYPE = 'doggedSurveyPage';
export const PAGE_ITEMS = 250;

export const LIST_ACTIVITY = 'dogged.listItems';
export const READ_ACTIVITY = 'dogged.readItem';
/** Reads the history of a shard that gave no result. */
export const RECOVER_ACTIVITY = 'dogged.recoverShard';

/** From a shard to its survey, with its `Tally`. */
export const TALLY_SIGNAL = 'shard-tally';
/** From a survey to its shard: start nothing more, and end. */
export const DRAIN_SIGNAL = 'drain';

export const pageId = (listing: string, page: number) => `${listing}.${page + 1}`;
export const shardId = (round: string, shard: number) => `${round}-shard-${shard + 1}`;

/** Rows, by their status. */
export type Counts = Pick<SurveyProgress, 'read' | 'partial' | 'unreadable' | 'notReached'>;

/** An amount of reading: the items that are paid for, and their likely tokens. */
export interface Load {
  items: number;
  tokens: number;
}

/** What a round has to do for an item, beyond reading it for every column. */
export interface Task {
  /** The positions of the columns that are missing. */
  columns?: number[];
  /** How many later items are identical. */
  copies?: number;
  /** The status of the row that it has from an earlier round. */
  was?: ReadRow['status'];
  replies?: Replies;
}

/** An entry of a page. */
export interface Listed extends Item {
  task?: Task;
}

/** An item on its way to a row. */
export interface Work extends Task {
  /** Its position in the listing. */
  at: number;
  item: Item;
  /** Its calls that were lost since it last had a reply. */
  losses?: number;
  /** Another item was answered after this one was lost, so the fault is not the API's. */
  doubted?: true;
  /** What its next call must have set aside. */
  needs?: Funds;
}

export interface Listing {
  /** What its pages' ids start with. */
  id: string;
  /** The `id` of the round that made it. */
  round: string;
  items: number;
  counts: Counts;
  todo: Load & { usd: number };
  notices: string[];
}

/** Where the work stands in a listing. */
export interface Position {
  /** No item from here on has been begun. */
  next: number;
  begun: Work[];
}

/** The shards that one round has had. */
export interface Round {
  /** What their ids start with. */
  id: string;
  shards: number;
}

/** What a shard, or a whole round, has done. */
export interface Tally {
  spend: Spend;
  done: Load;
  /** How the counts have changed. */
  moved: Counts;
  /** Why calls are being tried again. */
  retrying?: string;
  /** The Message Batch that it waits for. */
  awaited?: string;
}

export interface SurveyState {
  questions: Questions;
  source: ItemSource;
  sample?: number;
  concurrency: number;
  batch?: true;
  batches?: Batches;
  /** The step budget is the user's. Otherwise it follows the number of items. */
  capsSteps?: true;
  /** Oldest first. The rows are in their shards' histories. */
  rounds: Round[];
  /** The latest. It is an earlier round's until there is a `pass`. */
  listing?: Listing;
  /** This round's way through the listing. */
  pass?: Position & Tally & Pick<ShardResult, 'short' | 'refusal'>;
}

/** A call of the `survey` tool. */
export interface SurveyCall {
  args: unknown;
  /** What the survey takes over from the run. */
  setup: Partial<Setup>;
  review: boolean;
}

export interface ListRequest {
  /** What this round's ids start with. */
  id: string;
  survey: SurveyState;
}

export interface ShardInput extends Position, Pick<SurveyState, 'questions' | 'concurrency' | 'batch' | 'batches'> {
  listing: Pick<Listing, 'id' | 'items'>;
  /** What is left of the survey's. */
  budget: Budget;
  /** The last calls failed, so one item is tried before the others. */
  wary?: true;
  /** How many times in a row the API has lost its calls. */
  losses: number;
  heartbeatTimeoutMs?: number;
}

export interface ShardResult extends Position, Tally {
  /** Present if they have changed. */
  batches?: Batches;
  /** The budget that could not pay for an item, or for all of one. */
  short?: 'steps' | 'tokens' | 'usd' | 'time';
  /** Why no shard should follow at once. Without it, the shard was told to end, or its history was long. */
  end?:
    | { kind: 'finished' | 'refused' }
    | { kind: 'blocked'; reason: BlockedReason; detail: string }
    | { kind: 'lost'; detail: string };
  losses: number;
  /** Why the last item that cost nothing has no cells. */
  refusal?: string;
  /** The model gave a reply. */
  answered?: true;
  notices: string[];
  /** A worker that served it posts notifications. */
  notifies?: true;
}

export interface ItemRequest extends Work {
  /** What is set aside for it. A call that would not fit is not sent. */
  grant: Funds;
  /** What the whole survey has left, where that is less than the item could take. */
  funds?: Funds;
  /** The working time that is left. */
  ms?: number;
  /** The shard's Temporal run, unless that has been reset. */
  booked: string;
  /** Too many of its calls were lost, for this reason. It gets a row that says so. */
  givenUp?: string;
}

export type ItemOutcome = { spend: Spend; replies?: Replies; notifies?: true } & (
  | { kind: 'row'; row: ReadRow; notice?: string }
  /** It stopped between two calls, for want of funds or so that an order need not wait. */
  | { kind: 'more'; needs?: Funds }
  | { kind: 'blocked'; reason: BlockedReason; detail: string }
  /** A call was refused for now, and cost nothing. */
  | { kind: 'transient'; detail: string; afterMs?: number }
  /** A call may have been billed, and gave no reply. With `dropped`, it was the API that lost it. */
  | { kind: 'lost'; detail: string; afterMs?: number; dropped?: true }
  | { kind: 'reset' }
);

/** The heartbeat details of an item. They are stored before each call leaves, so with none nothing was spent. */
export type ItemBeat = Pick<ItemOutcome, 'spend' | 'replies'>;
