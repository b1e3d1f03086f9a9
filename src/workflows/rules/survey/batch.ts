// A survey's Message Batches. A batch only fetches replies ahead: a shard sends one and waits for it, and ordinary shards
// then make the rows. Histories hold these types, so they can gain optional fields but never change.

import type { Model } from '../../../schema/model.js';
import { NO_SPEND, type Spend } from '../budget/ledger.js';
import type { BlockedReason } from '../run/protocol.js';
import type { ShardInput, ShardResult } from './protocol.js';

export const SEND_BATCH = 'dogged.sendBatch';
export const CHECK_BATCH = 'dogged.checkBatch';

/** A batch that may have been created. It is recorded before the creation leaves. */
export interface Ticket {
  /** Each request's id starts with it, which tells the batch from others of its size. */
  mark: string;
  model: Model;
  size: number;
  bytes: number;
  worst: Spend;
  /** The account's newest batch just before. */
  after?: { id: string; createdAt: number };
  /** Absent until the API has named it. */
  id?: string;
}

/** The batches of one stretch of the items. */
export interface Batches {
  /** Those that have ended, oldest first. */
  ids: string[];
  /** The position at which the stretch ends. */
  until?: number;
  /** How many this round has sent for it. Later ones hold repairs, and what expired or failed. */
  sent?: number;
  /** Nothing more is to be sent, and its rows can be made. */
  ready?: true;
  /** Its worst case is in the ledger, until it has ended. */
  open?: Ticket;
}

export type BatchTrouble =
  | { kind: 'blocked'; reason: BlockedReason; detail: string }
  | { kind: 'transient'; detail: string; afterMs?: number }
  | { kind: 'rejected'; detail: string };

/** The stretch that was planned. It starts at `next`, past any items that the budget cannot pay for. */
export type Stretch = Pick<ShardResult, 'next' | 'short' | 'notices'> & { until: number };

/** Also the heartbeat details of a sending. With no ticket, nothing was created. */
export interface Sending {
  stretch?: Stretch;
  ticket?: Ticket;
  trouble?: BatchTrouble;
  wasReset?: true;
}

export type BatchCheck =
  /** With no `id`, a batch is open that may be this one. */
  { kind: 'open'; id?: string } | { kind: 'absent' } | { kind: 'ended'; id: string; spend: Spend } | BatchTrouble;

export const needsBatchShard = ({ batch, batches }: ShardInput) =>
  batches?.open !== undefined || (batch === true && !batches?.ready);

/** What to book, given that a batch which an earlier shard left open is in the ledger at its worst. */
export function lessBooked(spend: Spend, { batches }: ShardInput): Spend {
  const rest = { ...spend };
  for (const key of Object.keys(NO_SPEND) as (keyof Spend)[]) rest[key] -= batches?.open?.worst[key] ?? 0;
  return rest;
}

/** For a shard that ends before its batch does. A later one goes on waiting for it. */
export function leftOpen(input: ShardInput, ticket: Ticket): Pick<ShardResult, 'spend' | 'batches'> {
  return { spend: lessBooked(ticket.worst, input), batches: { ids: [], ...input.batches, open: ticket } };
}
