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
export const RULES_BYTES = 2000;
export const FRAME_TOKENS = 300;
/** Bounds on what a repair says of each column, and on what a review is shown of it. */
export const FAULT_BYTES = 500;
const REVIEWED_BYTES = 4000;
const LIKELY_BYTES_PER_TOKEN = 4;
const LIKELY_CELL = { replyTokens: 80, reviewTokens: 250 };
const LIKELY_REPAIRS = 1.05;
const BATCH_SHARE = 0.5;

const prefixBytes = ({ columns, brief }: Questions) => RULES_BYTES + jsonBytes([columns, brief]);

/** The room for a reply to a text of this size. Thinking takes from it too. */
export function replyTokens({ columns, model, effort = 'low' }: Questions, bytes: number, factor = 1): number {
  const wanted = (effort === 'low' ? 1500 : 8000) + columns.length * Math.min(500, 100 + Math.ceil(bytes / 4));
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

/** What a request costs in a batch. */
export const batchPrice = (spend: Spend): Spend => ({
  ...spend,
  usd: spend.usd * BATCH_SHARE,
  estimatedUsd: spend.estimatedUsd * BATCH_SHARE,
});

export function itemCost(questions: Questions, { bytes }: Pick<Item, 'bytes'>, { batch = false } = {}): ItemCost {
  const { model, columns, review } = questions;
  const { count, size } = planWindows(bytes, windowBytes(questions));
  const total = (...parts: [times: number, Spend | undefined][]): Funds => {
    const sum = { tokens: 0, usd: 0 };
    for (const [times, spend] of parts) {
      if (!spend || bytes === 0) continue;
      const { tokens, usd } = toFunds(batch ? batchPrice(spend) : spend);
      sum.tokens += Math.ceil(times * tokens);
      sum.usd += times * usd;
    }
    return sum;
  };
  const input = prefixBytes(questions) + size + FRAME_TOKENS;
  const read = worstCase(model, { input, output: replyTokens(questions, size), cached: true });
  const faults = columns.length * FAULT_BYTES;
  const repair = worstCase(model, { input: input + faults, output: replyTokens(questions, size, 2), cached: true });
  const reviewed = prefixBytes(questions) + columns.length * Math.min(REVIEWED_BYTES, 2 * bytes + FAULT_BYTES);
  const worstReview = review && worstCase(review.model, { input: reviewed, output: verdictTokens(review.model) });

  const likelyTokens = (count: number) => Math.ceil(count / LIKELY_BYTES_PER_TOKEN);
  const likely = (by: Model, input: number, output: number) =>
    priced(by, { input, output, cacheRead: 0, cacheWrite: 0 });
  const likelyRead = likely(
    model,
    likelyTokens(prefixBytes(questions) + size),
    columns.length * LIKELY_CELL.replyTokens,
  );
  const likelyReviewed = likelyTokens(review?.instruction.length ?? 0) + columns.length * LIKELY_CELL.reviewTokens;
  return {
    tokens: likelyTokens(bytes),
    likely: total([count * LIKELY_REPAIRS, likelyRead], [1, review && likely(review.model, likelyReviewed, 100)]),
    least: total([count, read]),
    worst: total([count, read], [count, repair], [1, worstReview]),
  };
}
