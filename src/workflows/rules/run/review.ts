// A model's opinion of whether each statement's evidence supports it.

import type { Citation, Statement } from '../../../schema/citation.js';
import { REVIEWS, type Review } from '../../../schema/names.js';
import { jsonBytes } from '../text.js';

export const REVIEW_REPLY_TOKENS = 4096;
const BATCH_STATEMENTS = 25;
const BATCH_BYTES = 40_000;
/** Far above any real statement and its evidence. One that is longer is left unreviewed. */
const MAX_ITEM_BYTES = 100_000;
const VERDICT = new RegExp(String.raw`(?<!\d)(\d{1,6})\W{1,8}(${REVIEWS.join('|')})\b`, 'gi');

/** One line of a review's prompt. */
export interface ReviewItem {
  /** The statement's place in the answer, from 1. */
  n: number;
  statement: string;
  evidence: string[];
}

/** The quoted statements, in batches that each fit one call. */
export function reviewBatches(statements: Statement[], citations: Citation[]): ReviewItem[][] {
  const batches: ReviewItem[][] = [];
  let bytes = Infinity;
  for (const [index, { check, text, citations: numbers }] of statements.entries()) {
    if (check !== 'quoted') continue;
    const passages = numbers.flatMap((number) => citations[number - 1]?.context ?? citations[number - 1]?.quote ?? []);
    const item = { n: index + 1, statement: text, evidence: [...new Set(passages)] };
    const size = jsonBytes(item);
    if (size > MAX_ITEM_BYTES) continue;
    if (bytes + size > BATCH_BYTES || batches.at(-1)?.length === BATCH_STATEMENTS) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(item);
    bytes += size;
  }
  return batches;
}

export const reviewPrompt = (instruction: string, batch: ReviewItem[]) =>
  `${instruction}\n\n${batch.map((item) => JSON.stringify(item)).join('\n')}`;

/** The verdicts in a reply, by statement number. Any for a statement outside the batch is ignored. */
export function parseReviews(reply: string, batch: ReviewItem[]): Map<number, Review> {
  const given = [...reply.matchAll(VERDICT)].map(
    ([, n, word = '']) => [Number(n), word.toLowerCase() as Review] as const,
  );
  return new Map(given.filter(([n]) => batch.some((item) => item.n === n)));
}
