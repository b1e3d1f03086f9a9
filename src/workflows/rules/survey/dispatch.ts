// Which item a shard starts next, with what funds, and what it makes of each outcome.

import { type Funds, minus, overdrawn } from '../budget/ceilings.js';
import { tokensOf } from '../budget/ledger.js';
import { MAX_LOSSES } from '../calls/rules.js';
import { formatTokens, formatUsd } from '../format.js';
import { jsonBytes, lastWithin } from '../text.js';
import { itemCost } from './cost.js';
import type { ItemOutcome, ItemRequest, ShardInput, ShardResult, Work } from './protocol.js';
import { itemName } from './reading.js';
import { countOutcome, newTally, questionsFor } from './tally.js';

/** Then an item is given up. It runs alone well before, so that one which kills workers takes no other with it. */
const MAX_ITEM_LOSSES = { dropped: MAX_LOSSES + 1, died: 8 };
const SHARED_LOSSES = 3;
/** An item that the budget cannot pay for is passed over. After this many in a row, the budget is spent. */
const MAX_PASSED = 20;
/** When this many new items in a row get no reply at all, the fault is in the settings, as with a wrong model's name. */
const MAX_REFUSED = 50;
const FIRST_WAIT_MS = 250;
const LAST_WAIT_MS = 60_000;
/** Of the replies that begun items take to the next shard. */
const CARRIED_BYTES = 700_000;
const MAX_NOTICES = 10;

export type Dispatch = Omit<ItemRequest, 'booked'>;

const each = (value: (name: keyof Funds) => number): Funds => ({ tokens: value('tokens'), usd: value('usd') });

export class Dispatcher {
  readonly tally = newTally();
  /** Nothing is started before this time. */
  restsUntil = 0;
  private readonly queue: Work[];
  private readonly flying = new Map<Dispatch, { wave: number }>();
  /** Why each item's last call was lost, once that was one too many. */
  private readonly hopeless = new Map<number, string>();
  /** The first position that has not been loaded, and the first that has not been begun. */
  private loaded: number;
  private next: number;
  /** How many items may be in flight. Failures halve it, and replies bring it back. */
  private lanes: number;
  /** Calls that were in flight together fail together, and count as one failure. */
  private wave = 0;
  private misses = 0;
  private passed = 0;
  private refused = 0;
  private bookedUntil = 0;
  private readonly ending: Pick<
    ShardResult,
    'short' | 'end' | 'refusal' | 'losses' | 'answered' | 'notices' | 'notifies'
  >;

  constructor(private readonly input: ShardInput) {
    this.queue = [...input.begun];
    this.loaded = this.next = input.next;
    this.lanes = input.wary ? 1 : input.concurrency;
    this.ending = { losses: input.losses, notices: [] };
  }

  get isIdle(): boolean {
    return this.flying.size === 0;
  }

  /** It will start nothing more. */
  get isOver(): boolean {
    return this.ending.end !== undefined || (this.queue.length === 0 && this.loaded >= this.input.listing.items);
  }

  /** Where to load more work from, if that is due. */
  get wanted(): number | undefined {
    const isLow = !this.ending.end && this.queue.length < this.input.concurrency;
    return isLow && this.loaded < this.input.listing.items ? this.loaded : undefined;
  }

  load({ work, next }: { work: Work[]; next: number }): void {
    this.queue.push(...work);
    this.loaded = next;
  }

  /** The next item to start, with its funds set aside. Nothing, if there is none for now. */
  take(now: number): Dispatch | undefined {
    for (let [work] = this.queue; work && this.hasRoomFor(work, now); [work] = this.queue) {
      const { steps, seconds } = this.input.budget;
      const ms = seconds === null ? undefined : Math.floor(seconds * 1000 - this.tally.spend.ms);
      if (ms !== undefined && ms <= 0) return this.giveOut('time');
      if (this.tally.done.items + this.flying.size >= steps) return this.isIdle ? this.giveOut('steps') : undefined;

      const terms = this.termsFor(work);
      if (!terms) return undefined;
      this.queue.shift();
      this.next = Math.max(this.next, work.at + 1);
      if (typeof terms === 'string') {
        this.ending.short = terms;
        if (++this.passed >= MAX_PASSED) return this.giveOut(terms);
        continue;
      }
      this.passed = 0;
      const dispatch = { ...work, ...terms, ms, givenUp: this.hopeless.get(work.at) };
      this.flying.set(dispatch, { wave: this.wave });
      return dispatch;
    }
    return undefined;
  }

  private hasRoomFor(work: Work, now: number): boolean {
    const isAlone = [work, ...this.flying.keys()].some(({ losses = 0 }) => losses >= SHARED_LOSSES);
    return !this.ending.end && now >= this.restsUntil && this.flying.size < (isAlone ? 1 : Math.floor(this.lanes));
  }

  private costOf(work: Work) {
    return itemCost(questionsFor(this.input.questions, work), work.item);
  }

  private giveOut(short: ShardResult['short']): undefined {
    Object.assign(this.ending, { short, end: { kind: 'finished' } });
  }

  /** What is left, counting nothing for the calls in flight. */
  private get left(): Funds {
    const { budget } = this.input;
    const { spend } = this.tally;
    return { tokens: (budget.tokens ?? Infinity) - tokensOf(spend), usd: (budget.usd ?? Infinity) - spend.usd };
  }

  /**
   * An item gets what its calls can cost at most, or a lane's share if that is less, and comes back for more. Gives the
   * budget that will never pay for it, or nothing while it must wait for others to end.
   */
  private termsFor(work: Work): Pick<Dispatch, 'grant' | 'funds'> | 'tokens' | 'usd' | undefined {
    const { left } = this;
    const { least, worst } = this.costOf(work);
    const short = work.replies || this.input.batches?.ready ? undefined : overdrawn(minus(left, least));
    if (short && !this.ending.short) {
      const amount = short === 'usd' ? formatUsd(least.usd) : `${formatTokens(least.tokens)} tokens`;
      this.note(`${itemName(work.item)} was passed over: it needs ${amount} set aside, more than was left.`);
    }
    if (short) return short;
    const need = each((name) => Math.max(0, Math.min((work.needs ?? least)[name], left[name])));
    const most = each((name) => Math.max(worst[name], work.needs?.[name] ?? 0));
    const spare = [...this.flying.keys()].reduce((rest, { grant }) => minus(rest, grant), left);
    if (!this.isIdle && overdrawn(minus(spare, need))) return undefined;
    const share = (name: keyof Funds) => Math.min(worst[name], left[name] / this.input.concurrency, spare[name]);
    return {
      grant: each((name) => Math.max(need[name], share(name))),
      funds: overdrawn(minus(left, most)) && each((name) => Math.max(0, Math.min(most[name], left[name]))),
    };
  }

  settle(dispatch: Dispatch, outcome: ItemOutcome, now: number): void {
    const { tally, ending } = this;
    const { grant: _grant, funds, ms: _ms, givenUp: _givenUp, ...work } = dispatch;
    const isNews = this.flying.get(dispatch)?.wave === this.wave;
    this.flying.delete(dispatch);
    countOutcome(tally, this.input.questions, work, outcome);
    // Time in which no worker was reading is not working time.
    const msLeft = (this.input.budget.seconds ?? Infinity) * 1000 - tally.spend.ms;
    tally.spend.ms += Math.max(0, Math.min(outcome.spend.ms, now - this.bookedUntil, Math.round(msLeft)));
    if (outcome.spend.ms > 0) this.bookedUntil = now;
    ending.notifies ??= outcome.notifies;

    const hadReply = Object.keys(outcome.replies ?? {}).length > Object.keys(work.replies ?? {}).length;
    if (hadReply) work.losses = undefined;
    work.replies = outcome.replies ?? work.replies;
    if (outcome.kind === 'row') {
      if (outcome.spend.output > 0 || outcome.row.status !== 'unreadable') this.noteReply();
      else if (outcome.row.unfinished && outcome.row.status === 'unreadable' && !funds) {
        ending.refusal = outcome.row.reason;
        if (!work.was && ++this.refused >= MAX_REFUSED) ending.end = { kind: 'refused' };
      }
      if (outcome.notice) this.note(outcome.notice);
      if (outcome.row.unfinished && funds) ending.short = overdrawn(minus(funds, this.costOf(work).worst)) ?? 'usd';
      return;
    }
    if (outcome.kind === 'more') {
      if (hadReply) this.noteReply();
      work.needs = outcome.needs ?? work.needs;
    }
    if (outcome.kind === 'blocked') ending.end = { kind: 'blocked', reason: outcome.reason, detail: outcome.detail };
    if (outcome.kind === 'lost') this.noteLoss(work, outcome, isNews);
    if (outcome.kind === 'transient' || (outcome.kind === 'lost' && outcome.dropped))
      this.slowDown(outcome, isNews, now);
    // Others go before one that was lost, to show whose fault it was.
    this.queue.splice(outcome.kind === 'lost' && outcome.dropped ? this.input.concurrency : 0, 0, work);
  }

  private note(notice: string): void {
    this.ending.notices = [...new Set([...this.ending.notices, notice])].slice(0, MAX_NOTICES);
  }

  private noteReply(): void {
    const { ending, input } = this;
    this.lanes = input.wary && !ending.answered ? input.concurrency : Math.min(input.concurrency, this.lanes + 0.5);
    this.misses = this.refused = 0;
    this.tally.retrying = undefined;
    Object.assign(ending, { losses: 0, answered: true });
    for (const work of this.queue) if (work.losses) work.doubted = true;
  }

  private noteLoss(work: Work, { dropped, detail }: { dropped?: true; detail: string }, isNews: boolean): void {
    work.losses = (work.losses ?? 0) + 1;
    if (work.losses >= MAX_ITEM_LOSSES[dropped ? 'dropped' : 'died']) this.hopeless.set(work.at, detail);
    else if (dropped && isNews && !work.doubted && ++this.ending.losses >= MAX_LOSSES)
      this.ending.end ??= { kind: 'lost', detail };
  }

  private slowDown({ afterMs = 0, detail }: { afterMs?: number; detail: string }, isNews: boolean, now: number): void {
    const wait = isNews ? Math.min(LAST_WAIT_MS, FIRST_WAIT_MS * 2 ** this.misses) : 0;
    this.restsUntil = Math.max(this.restsUntil, now + Math.max(wait, afterMs));
    this.tally.retrying = detail;
    if (!isNews) return;
    this.lanes = this.misses++ > 0 ? 1 : Math.max(1, this.lanes / 2);
    this.wave++;
  }

  /** Whether the begun items' replies fit one payload, so that ending now would lose none. */
  get canHandOver(): boolean {
    return jsonBytes(this.queue.filter(({ replies }) => replies)) <= CARRIED_BYTES;
  }

  result(): ShardResult {
    const { retrying: _retrying, ...tally } = this.tally;
    const begun = this.queue.filter(({ at }) => at < this.next);
    return {
      ...this.ending,
      end: this.isOver ? (this.ending.end ?? { kind: 'finished' }) : undefined,
      ...tally,
      next: this.next,
      begun: withinPayload(begun),
    };
  }
}

/** Replies that do not fit are left in history, and paid for again. */
export function withinPayload<Holder extends Pick<Work, 'replies'>>(holders: Holder[]): Holder[] {
  const bySize = holders.filter(({ replies }) => replies).sort((one, other) => jsonBytes(other) - jsonBytes(one));
  const kept = new Set(lastWithin(bySize, CARRIED_BYTES));
  return holders.map((holder) => (!holder.replies || kept.has(holder) ? holder : { ...holder, replies: undefined }));
}
