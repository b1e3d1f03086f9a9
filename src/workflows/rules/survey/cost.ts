// The sizes of a survey's requests, and so what an item costs. The reader keeps to them.

import type { Model } from '../../../schema/model.js';
import { type Funds, toFunds } from '../budget/ceilings.js';
import { priced, type Spend, worstCase } from '../budget/ledger.js';
import { jsonBytes } from '../text.js';
import type { Item, ItemCost, Questions } from './reading.js';

/** Some 40 pages. Models miss more in a longer text, whatever their window. */
const MAX_WINDOW_BYTES = 120_000;
const MIN_WINDOW_BYTES = 1000;
/** Longer than nearly any clause, so that each lies whole in some window. */
const MAX_OVERLAP_BYTES = 5000;
/** Bounds on the reader's own words, and on what the API adds to a request. */
export const RULES_BYTES = 1200;
export const FRAME_TOKENS = 300;
export const HEADER_BYTES = 1000;
/** Bounds on what a repair says of each column, and on what a review is shown of it. */
export const FAULT_BYTES = 500;
const REVIEWED_BYTES = 4000;
const REVIEW_RULES_BYTES = 1200;
const LIKELY_BYTES_PER_TOKEN = 4;
const LIKELY_CELL = { replyTokens: 50, reviewTokens: 100 };
const LIKELY_REPAIRS = 1.05;
const LIKELY_CACHED_TOKENS = 1024;
const BATCH_SHARE = 0.5;
/** Bounds on a look at a page: its picture and prompt, the reply, and the text that this puts in the item. */
const LOOK_TOKENS = { input: 5000, output: 4000 };
export const MAX_PAGE_BYTES = 16_000;
const PAGE_FRAME_BYTES = 200;
const LIKELY_LOOK = { tokens: 2500, bytes: 3000 };

const tokensIn = (bytes: number) => Math.ceil(bytes / LIKELY_BYTES_PER_TOKEN);
const prefixBytes = ({ columns, brief }: Questions) => RULES_BYTES + jsonBytes([columns, brief]);

/** The room for a reply to a text of this size. Thinking takes from it too. */
export function replyTokens({ columns, model, effort = 'low' }: Questions, bytes: number, factor = 1): number {
  const quoting = (most: number) => Math.min(most, Math.ceil(bytes / 3));
  const forLists = columns.some(({ type }) => type === 'list') ? quoting(4000) : 0;
  const wanted = (effort === 'low' ? 1500 : 8000) + columns.length * (50 + quoting(200)) + forLists;
  return Math.min(wanted * factor, model.maxOutput, Math.floor(model.window / 3));
}

export const verdictTokens = ({ maxOutput, window }: Model) => Math.min(1500, maxOutput, Math.floor(window / 3));

/** A text that is denser than two bytes a token overflows a small window, and is then split again. */
export function windowBytes(questions: Questions): number {
  const room = 2 * (questions.model.window - replyTokens(questions, MAX_WINDOW_BYTES)) - prefixBytes(questions);
  return Math.max(MIN_WINDOW_BYTES, Math.min(MAX_WINDOW_BYTES, room));
}

/** Equal windows of at most `most` bytes that cover a text, each starting `overlap` before the last one's end. */
export function planWindows(bytes: number, most: number): { count: number; size: number; overlap: number } {
  if (bytes <= most) return { count: 1, size: bytes, overlap: 0 };
  const overlap = Math.min(MAX_OVERLAP_BYTES, Math.floor(most / 8));
  const count = Math.ceil((bytes - overlap) / (most - overlap));
  return { count, size: Math.ceil((bytes - overlap) / count) + overlap, overlap };
}

/** What a request costs in a batch. A review is never in one. */
export const batchPrice = (spend: Spend): Spend => ({
  ...spend,
  usd: spend.usd * BATCH_SHARE,
  estimatedUsd: spend.estimatedUsd * BATCH_SHARE,
});

export function lookCost(model: Model): { likely: Spend; worst: Spend } {
  const output = Math.min(LOOK_TOKENS.output, model.maxOutput, Math.floor(model.window / 3));
  return {
    likely: priced(model, {
      input: LIKELY_LOOK.tokens,
      cacheRead: 0,
      cacheWrite: 0,
      output: tokensIn(LIKELY_LOOK.bytes),
    }),
    worst: worstCase(model, { ...LOOK_TOKENS, output }),
  };
}

function total(...parts: [times: number, Funds | undefined][]): Funds {
  const sum = { tokens: 0, usd: 0 };
  for (const [times, funds] of parts) {
    sum.tokens += Math.ceil(times * (funds?.tokens ?? 0));
    sum.usd += times * (funds?.usd ?? 0);
  }
  return sum;
}

/** An item with pages to look at is never in a batch. */
export function itemCost(
  questions: Questions,
  { bytes, looks = 0 }: Pick<Item, 'bytes' | 'looks'>,
  { batch = false } = {},
): ItemCost {
  if (looks === 0) return textCost(questions, bytes, batch);
  const look = lookCost(questions.model);
  const [likely, worst] = [toFunds(look.likely), toFunds(look.worst)];
  const usual = textCost(questions, bytes + looks * LIKELY_LOOK.bytes, false);
  const most = textCost(questions, bytes + looks * (MAX_PAGE_BYTES + PAGE_FRAME_BYTES), false);
  return {
    tokens: usual.tokens,
    likely: total([looks, likely], [1, usual.likely]),
    least: total([looks - 1, likely], [1, worst], [1, usual.least]),
    worst: total([looks, worst], [1, most.worst]),
  };
}

function textCost(questions: Questions, bytes: number, batch: boolean): ItemCost {
  if (bytes === 0) return { tokens: 0, likely: total(), least: total(), worst: total() };
  const { model, columns, review } = questions;
  const { count, size } = planWindows(bytes, windowBytes(questions));
  const billed = (spend: Spend) => (batch ? batchPrice(spend) : spend);
  const prefix = prefixBytes(questions);
  const worstFor = (more: number, factor: number) =>
    billed(
      worstCase(model, {
        input: prefix + size + FRAME_TOKENS + (count > 1 ? HEADER_BYTES : 0) + more,
        output: replyTokens(questions, size, factor),
        cached: true,
      }),
    );
  const [read, repair] = [worstFor(0, 1), worstFor(columns.length * FAULT_BYTES, 2)];
  const reviewed = prefix + REVIEW_RULES_BYTES + columns.length * Math.min(REVIEWED_BYTES, 2 * bytes + FAULT_BYTES);
  const worstReview = review && worstCase(review.model, { input: reviewed, output: verdictTokens(review.model) });

  const cacheRead = model.caches && tokensIn(prefix) >= LIKELY_CACHED_TOKENS ? tokensIn(prefix) : 0;
  const output = columns.length * LIKELY_CELL.replyTokens;
  const likelyRead = priced(model, { input: tokensIn(prefix + size) - cacheRead, cacheRead, cacheWrite: 0, output });
  const input = tokensIn(REVIEW_RULES_BYTES) + columns.length * LIKELY_CELL.reviewTokens;
  const likelyReview = review && priced(review.model, { input, cacheRead: 0, cacheWrite: 0, output: 100 });
  return {
    tokens: tokensIn(bytes),
    likely: total([count * LIKELY_REPAIRS, toFunds(billed(likelyRead))], [1, likelyReview && toFunds(likelyReview)]),
    least: total([count, toFunds(read)]),
    worst: total([count, toFunds(read)], [count, toFunds(repair)], [1, worstReview && toFunds(worstReview)]),
  };
}
