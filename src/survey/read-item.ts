// Reads one item with single calls, inside what was reserved for it.
import type { Gateway } from '../models/gateway.js';
import type { Root } from '../tools/files/root.js';
import { type Funds, minus, overdrawn, toFunds } from '../workflows/rules/budget/ceilings.js';
import { book, NO_SPEND, type Spend } from '../workflows/rules/budget/ledger.js';
import type { BlockedReason } from '../workflows/rules/run/protocol.js';
import type { Item, Questions, ReadRow, Replies, Reply } from '../workflows/rules/survey/reading.js';
import { unreadRow } from '../workflows/rules/survey/rows.js';
import { jsonBytes } from '../workflows/rules/text.js';
import { openItem } from './items.js';
import { lookAndRead } from './looks.js';
import { type Request, toReply } from './requests.js';

export interface ItemJob {
  item: Item;
  questions: Questions;
  /** The most that this try may spend. */
  funds: Funds;
  /** From earlier tries. */
  replies?: Replies;
}

export interface ItemProgress {
  /** The most that this try can have cost. */
  spend: Spend;
  replies: Replies;
}

export interface ItemMeans {
  root: Root;
  gateway: Gateway;
  signal: AbortSignal;
  /** A request's reply, if a batch has fetched it. */
  fetched?(id: string): Reply | undefined;
  /** With `isSending`, a request leaves once this has returned, and not if it throws. */
  onProgress?(progress: ItemProgress, isSending: boolean): void | Promise<void>;
}

type Interruption =
  | { kind: 'blocked'; reason: BlockedReason; detail: string }
  /** After a `lost` call, which may have been billed, `spend` has its bound. */
  | { kind: 'transient' | 'lost'; detail: string; afterMs?: number; dropped?: true };

export type ItemOutcome = { spend: Spend } & (
  | { kind: 'row'; row: ReadRow; notice?: string; replies?: undefined }
  | (Interruption & { replies: Replies })
);

/** Replies travel in heartbeats. Those past this, of an item of thousands of pages, are paid for again after a failure. */
const MAX_KEPT_BYTES = 400_000;
export const NO_FUNDS: Reply = { problem: 'the budget had no room for it', passing: true };

/** It makes one call at a time and retries none. It rejects only on a fault of the worker's own. */
export async function readItem(
  job: ItemJob,
  { root, gateway, signal, fetched, onProgress }: ItemMeans,
): Promise<ItemOutcome> {
  const { item, questions, funds } = job;
  const spend = { ...NO_SPEND };
  const replies = { ...job.replies };
  let notice: string | undefined;

  function report(inFlight: Spend, isSending = false) {
    const bound = { ...spend };
    book(bound, inFlight);
    return onProgress?.({ spend: bound, replies }, isSending);
  }

  async function send({ id, prompt, worst, draw }: Request): Promise<Reply | Interruption> {
    if (overdrawn(minus(minus(funds, toFunds(spend)), toFunds(worst)))) return NO_FUNDS;
    const picture = await draw?.(signal).catch(({ message }: Error) => ({ problem: message }));
    if (picture && 'problem' in picture)
      return signal.aborted ? { kind: 'transient', detail: 'The call was not sent.' } : picture;
    const sent = await gateway
      .send({
        prompt: { ...prompt, picture },
        worst,
        signal,
        onSend: () => report(worst, true),
        onSpend: (known) => void report(known),
      })
      .catch(({ message }) => ({
        kind: 'transient' as const,
        detail: `The call was not sent: ${gateway.redact(message)}`,
        spend: NO_SPEND,
      }));
    book(spend, sent.spend);
    const reply = toReply(sent);
    if (reply && jsonBytes([replies, reply]) <= MAX_KEPT_BYTES) replies[id] = reply;
    await report(NO_SPEND);
    if ('notice' in sent) notice ??= sent.notice;
    return reply ?? (sent as Interruption);
  }

  const text = await openItem(root, item, signal);
  if ('problem' in text)
    return { kind: 'row', row: { ...unreadRow(text.problem, questions.columns.length), unfinished: true }, spend };
  const rounds = lookAndRead(text, questions);
  for (let round = await rounds.next(); ; ) {
    if (round.done) return { kind: 'row', row: round.value, spend, notice };
    const given: Reply[] = [];
    for (const request of round.value) {
      const reply = replies[request.id] ?? fetched?.(request.id) ?? (await send(request));
      if ('kind' in reply) return { ...reply, spend, replies };
      given.push(reply);
    }
    round = await rounds.next(given);
  }
}
