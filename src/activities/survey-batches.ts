// The activities of a shard that sends a Message Batch.

import { Context } from '@temporalio/activity';
import type { Metrics } from '../platform/monitoring/index.js';
import { readInput } from '../runs/surveys/shards.js';
import type { Batcher } from '../survey/batches.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';
import type { Booked } from '../workflows/rules/run/protocol.js';
import {
  type BatchCheck,
  CHECK_BATCH,
  SEND_BATCH,
  type Sending,
  type Ticket,
} from '../workflows/rules/survey/batch.js';
import type { ShardInput, Work } from '../workflows/rules/survey/protocol.js';
import { currentRun, type Heartbeat, withHeartbeat } from './heartbeat.js';
import type { Shutdown } from './model-call.js';
import { wasReset } from './resets.js';

type TakeItems = (listing: ShardInput['listing'], from: number) => Promise<{ work: Work[]; next: number }>;

export function batchActivities(
  open: () => Promise<Batcher>,
  takeItems: TakeItems,
  shutdown: Shutdown,
  metrics?: Metrics,
) {
  async function* workIn(listing: ShardInput['listing'], from: number): AsyncGenerator<Work> {
    for (let at = from; at < listing.items; ) {
      const { work, next } = await takeItems(listing, at);
      yield* work;
      at = next;
    }
  }

  /** The server holds the ticket before the creation leaves, so a worker's death cannot hide a batch. */
  async function send(batcher: Batcher, beat: Sending, heartbeat: Heartbeat): Promise<Sending> {
    const { signal } = heartbeat;
    const { listing, next, questions, budget, batches } = await readInput<ShardInput>(
      Context.current().client,
      currentRun(),
    );
    const { ids = [], until: fixed } = batches ?? {};
    if (budget.seconds !== null && budget.seconds <= 0)
      return { stretch: { next, until: next, short: 'time', notices: [] } };
    const until = fixed ?? listing.items;
    const work = workIn({ ...listing, items: until }, next);
    const plan = await batcher.plan(
      { work, next, until, isFixed: fixed !== undefined, questions, budget, ids },
      signal,
    );
    const stretch = { next: plan.next, until: plan.until, short: plan.short, notices: plan.notices };
    if (plan.requests.size === 0) return { stretch };
    const ticket = await batcher.ticketFor(plan, questions.model, fingerprint(currentRun().runId, 16), signal);
    if (shutdown.isDraining()) return {};
    Object.assign(beat, { stretch, ticket });
    await heartbeat.confirm({ always: true });
    try {
      return { stretch, ticket: { ...ticket, id: await batcher.create(plan, ticket, signal) } };
    } catch (error) {
      const { mayHaveLanded, ...trouble } = batcher.explain(error);
      return mayHaveLanded ? { stretch, ticket } : { trouble };
    }
  }

  return {
    [SEND_BATCH](request: Booked): Promise<Sending> {
      const beat: Sending = {};
      async function work(heartbeat: Heartbeat): Promise<Sending> {
        if (wasReset(request)) return { wasReset: true };
        const batcher = await open();
        return send(batcher, beat, heartbeat).catch((error) => ({ trouble: batcher.explain(error) }));
      }
      return withHeartbeat(work, { details: () => beat, halt: shutdown.halt });
    },

    [CHECK_BATCH]({ ticket, cancel }: { ticket: Ticket; cancel: boolean }): Promise<BatchCheck> {
      async function work({ signal }: Heartbeat): Promise<BatchCheck> {
        const batcher = await open();
        const check = await batcher.check(ticket, cancel, signal).catch((error) => batcher.explain(error));
        if (check.kind === 'ended') metrics?.countSpend(ticket.model.id, check.spend);
        return check;
      }
      return withHeartbeat(work, { halt: shutdown.halt });
    },
  };
}
