// Plans, sends, finds and reads a survey's Message Batches.
import { LRUCache } from 'lru-cache';
import { classify } from '../models/errors.js';
import type { Gateway } from '../models/gateway.js';
import type { BatchApi, BatchResult } from '../models/provider.js';
import type { Model } from '../schema/model.js';
import type { Budget } from '../schema/result.js';
import type { Root } from '../tools/files/root.js';
import { minus, overdrawn, toFunds } from '../workflows/rules/budget/ceilings.js';
import { book, NO_SPEND, priced, type Spend } from '../workflows/rules/budget/ledger.js';
import type { BatchCheck, BatchTrouble, Stretch, Ticket } from '../workflows/rules/survey/batch.js';
import { batchPrice } from '../workflows/rules/survey/cost.js';
import type { Work } from '../workflows/rules/survey/protocol.js';
import { itemName, type Questions, type Reply } from '../workflows/rules/survey/reading.js';
import { questionsFor } from '../workflows/rules/survey/tally.js';
import { jsonBytes, oneLine } from '../workflows/rules/text.js';
import { openItem } from './items.js';
import { readRounds } from './reading.js';
import { type Request, toReply } from './requests.js';

/** Well inside the API's 100,000 requests and 256 MB, since a worker holds a batch in memory. */
const MAX_ITEMS = 10_000;
const MAX_BYTES = 50e6;
const MAX_PASSED = 20;
const NO_BATCHES = "This API has no Message Batches, which only Anthropic's own has. Leave out `batch`.";

/** A reply, or the lack of one that another batch may make up for. */
type Fetched = Reply & { again?: true };

interface Results {
  replies: Map<string, Fetched>;
  /** Of the results' usage. Absent if any is not credible. */
  spend?: Spend;
}

export interface Plan extends Stretch {
  /** By id. Items that differ can have the same text. */
  requests: Map<string, Request>;
  worst: Spend;
  bytes: number;
}

interface Planning {
  work: AsyncIterable<Work>;
  next: number;
  until: number;
  /** An earlier batch has set `until`. */
  isFixed: boolean;
  questions: Questions;
  budget: Budget;
  ids: string[];
}

class Unusable extends Error {}

function toFetched({ outcome }: BatchResult, redact: (text: string) => string): Fetched {
  if (outcome.kind === 'canceled' || outcome.kind === 'expired')
    return {
      problem: `its batch ${outcome.kind === 'expired' ? 'expired' : 'was cancelled'}`,
      passing: true,
      again: true,
    };
  const meaning =
    outcome.kind === 'error' ? classify(outcome) : (outcome as Extract<typeof outcome, { kind: 'reply' }>);
  if (meaning.kind === 'refused') return { problem: `the model refused (${meaning.category})` };
  if (meaning.kind === 'reply') return toReply({ ...meaning, spend: NO_SPEND }) as Reply;
  const detail = oneLine(redact(meaning.detail), 400);
  return toReply({ ...meaning, detail, spend: NO_SPEND }) ?? { problem: detail, passing: true, again: true };
}

function costOf({ outcome, usage }: BatchResult, model: Model): Spend | undefined {
  if (!usage || ('unbilled' in outcome && outcome.unbilled)) return NO_SPEND;
  const counts = [usage.input, usage.cacheWrite ?? 0, usage.cacheRead ?? 0, usage.output];
  const [input = 0, cacheWrite = 0, cacheRead = 0, output = 0] = counts.map(Number);
  if (
    !counts.every((count) => Number.isSafeInteger(count) && Number(count) >= 0) ||
    input + cacheWrite + cacheRead === 0
  )
    return undefined;
  return batchPrice(priced(model, { input, cacheWrite, cacheRead, output }, { usInference: usage.regional }));
}

/** One for each worker. `explain` reads what its methods throw. */
export class Batcher {
  readonly #results = new LRUCache<string, Results, Model>({
    max: 16,
    ttl: 600_000,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    ignoreFetchAbort: true,
    fetchMethod: (id, _stale, { context }) => this.#download(id, context),
  });

  constructor(
    private readonly root: Root,
    private readonly gateway: Gateway,
  ) {}

  get #api(): BatchApi {
    const api = this.gateway.batches();
    if (!api) throw new Unusable(NO_BATCHES);
    return api;
  }

  /** With `mayHaveLanded`, the API may have done what was asked. */
  explain(error: unknown): BatchTrouble & { mayHaveLanded?: boolean } {
    if (error instanceof Unusable) return { kind: 'rejected', detail: error.message };
    const fault = this.#api.explain(error);
    const failure = classify(fault);
    const detail = oneLine(this.gateway.redact('detail' in failure ? failure.detail : failure.category), 400);
    if (failure.kind === 'blocked') return { kind: 'blocked', reason: failure.reason, detail };
    if (failure.kind !== 'transient' && failure.kind !== 'lost') return { kind: 'rejected', detail };
    const mayHaveLanded = fault.kind === 'error' ? (fault.status ?? 0) !== 429 : fault.kind === 'broken';
    return { kind: 'transient', detail, afterMs: failure.afterMs, mayHaveLanded };
  }

  async #download(id: string, model: Model): Promise<Results> {
    const results: Results = { replies: new Map(), spend: { ...NO_SPEND } };
    for await (const result of this.#api.results(id)) {
      results.replies.set(
        result.id.replace(/^\w+-/, ''),
        toFetched(result, (text) => this.gateway.redact(text)),
      );
      const cost = costOf(result, model);
      if (cost && results.spend) book(results.spend, cost);
      else results.spend = undefined;
    }
    return results;
  }

  /** Looks a request's reply up in some batches that have ended. Those that the API no longer has hold none. */
  async #repliesIn(ids: string[], model: Model): Promise<(id: string) => Fetched | undefined> {
    const all: Results[] = [];
    for (const id of ids) {
      const results = await this.#results.forceFetch(id, { context: model }).catch((error) => {
        if (this.explain(error).kind !== 'rejected') throw error;
        return { replies: new Map() };
      });
      this.#results.set(id, results);
      all.unshift(results);
    }
    return (id) => all.find(({ replies }) => replies.has(id))?.replies.get(id);
  }

  /** For reading an item. It gives what is in the way, and does not throw. */
  lookUpIn(ids: string[], model: Model) {
    return this.#repliesIn(ids, model).catch(
      (error) => this.explain(error) as Exclude<BatchTrouble, { kind: 'rejected' }>,
    );
  }

  /** The first round of an item's requests that lacks replies. A review is cheap, and would cost another wait. */
  async #wantedBy(work: Work, questions: Questions, fetched: (id: string) => Fetched | undefined, signal: AbortSignal) {
    // A batch is held in memory, so an item with pictures is left to single calls.
    if (work.item.looks) return [];
    const text = await openItem(this.root, work.item, signal);
    if ('problem' in text) return [];
    const rounds = readRounds(text, { ...questionsFor(questions, work), review: undefined });
    for (let round = await rounds.next(); !round.done; ) {
      const replies = round.value.map(({ id }): Fetched | undefined => work.replies?.[id] ?? fetched(id));
      const wanted = round.value.filter((_, at) => !replies[at] || replies[at].again);
      if (wanted.length > 0) return wanted;
      round = await rounds.next(replies as Reply[]);
    }
    return [];
  }

  /** The requests of as many items as the budget covers at their worst. */
  async plan(
    { work: all, next, until, isFixed, questions, budget, ids }: Planning,
    signal: AbortSignal,
  ): Promise<Plan> {
    const fetched = await this.#repliesIn(ids, questions.model);
    const plan: Plan = { next, until, notices: [], requests: new Map(), worst: { ...NO_SPEND }, bytes: 0 };
    const funds = { tokens: budget.tokens ?? Infinity, usd: budget.usd ?? Infinity };
    let [taken, passed] = [0, 0];
    for await (const work of all) {
      if (taken >= budget.steps)
        return { ...plan, until: work.at, ...(taken === 0 && { next: work.at, short: 'steps' }) };
      const wanted = (await this.#wantedBy(work, questions, fetched, signal)).filter(
        ({ id }) => !plan.requests.has(id),
      );
      const worst = { ...plan.worst };
      for (const request of wanted) book(worst, batchPrice(request.worst));
      const bytes = wanted.reduce((sum, { prompt }) => sum + jsonBytes([prompt.system, prompt.messages]), plan.bytes);
      const short = wanted.length > 0 ? overdrawn(minus(funds, toFunds(worst))) : undefined;
      if (!isFixed && taken > 0 && (short || bytes > MAX_BYTES || taken === MAX_ITEMS))
        return { ...plan, until: work.at };
      if (!isFixed && short) {
        if (passed++ === 0)
          plan.notices.push(`${itemName(work.item)} was passed over: it needs more set aside than was left.`);
        Object.assign(plan, { next: work.at + 1, short });
        if (passed === MAX_PASSED) break;
        continue;
      }
      taken++;
      if (short || (isFixed && bytes > 2 * MAX_BYTES)) continue;
      Object.assign(plan, { worst, bytes });
      for (const request of wanted) plan.requests.set(request.id, request);
    }
    return taken > 0 ? plan : { ...plan, until: plan.next };
  }

  /** All that is needed to find the batch again, should the answer to its creation be lost. */
  async ticketFor({ requests, worst, bytes }: Plan, model: Model, mark: string, signal: AbortSignal): Promise<Ticket> {
    const ticket = { mark, model, size: requests.size, bytes, worst };
    try {
      for await (const { id, createdAt } of this.#api.list(signal)) return { ...ticket, after: { id, createdAt } };
      return ticket;
    } catch (error) {
      throw this.explain(error).kind === 'rejected' ? new Unusable(NO_BATCHES) : error;
    }
  }

  async create({ requests }: Plan, { mark }: Ticket, signal: AbortSignal): Promise<string> {
    const marked = [...requests].map(([id, { prompt }]) => ({ id: `${mark}-${id}`, prompt }));
    return (await this.#api.create(marked, signal)).id;
  }

  /** A list shows only sizes, so a batch is known to be the ticket's only by its results, once it has ended. */
  async #find(
    { mark, size, after }: Ticket,
    signal: AbortSignal,
  ): Promise<string | Extract<BatchCheck, { kind: 'open' | 'absent' }>> {
    let isAnyOpen = false;
    for await (const batch of this.#api.list(signal)) {
      if (after && (batch.id === after.id || batch.createdAt < after.createdAt)) break;
      if (batch.size !== size) continue;
      isAnyOpen ||= !batch.hasEnded;
      for await (const { id } of batch.hasEnded ? this.#api.results(batch.id, signal) : []) {
        if (id.startsWith(`${mark}-`)) return batch.id;
        break;
      }
    }
    return { kind: isAnyOpen ? 'open' : 'absent' };
  }

  /** A batch that is not known to be the ticket's is never cancelled. */
  async check(ticket: Ticket, cancel: boolean, signal: AbortSignal): Promise<BatchCheck> {
    const id = ticket.id ?? (await this.#find(ticket, signal));
    if (typeof id !== 'string') return id;
    const { hasEnded, isCancelled } = await this.#api.get(id, signal);
    // It fails if the batch has just ended.
    if (!hasEnded && cancel && !isCancelled) await this.#api.cancel(id, signal).catch(() => {});
    if (!hasEnded) return { kind: 'open', id };
    const { spend = ticket.worst } = await this.#results.forceFetch(id, { context: ticket.model });
    return { kind: 'ended', id, spend };
  }
}
