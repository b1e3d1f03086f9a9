// A model's opinion of whether each statement's evidence supports it.

import type { Statement } from '../../../schema/citation.js';
import { REVIEWS, type Review } from '../../../schema/names.js';
import { fingerprint } from '../fingerprint.js';
import { jsonBytes } from '../text.js';
import type { CheckedAnswer } from './protocol.js';

type Reviewable = Pick<CheckedAnswer, 'statements' | 'citations' | 'reviewContexts'>;

export const REVIEW_REPLY_TOKENS = 4096;
const BATCH_STATEMENTS = 25;
const BATCH_BYTES = 40_000;
/** Far above any real statement and its evidence. One that is longer is left unreviewed. */
const MAX_ITEM_BYTES = 100_000;
const VERDICT = new RegExp(String.raw`(?<!\d)(\d{1,6})\W{1,8}(${REVIEWS.join('|')})\b`, 'gi');

/** Starts the notice of a review that missed statements, which a report puts first. */
export const REVIEW_GAP = 'The review left out';

export const isReviewGap = (notice: string) => notice.startsWith(REVIEW_GAP);

/** What stands around a statement in the answer, and around its evidence in the sources. */
export interface ReviewContext {
  /** The headings above it, and its table's header or its list's opening line. */
  under?: string[];
  previous?: string;
  sources?: { title: string; heading?: string; before?: string; after?: string }[];
}

/** One line of a review's prompt. */
export interface ReviewItem extends ReviewContext {
  /** The statement's place in the answer, from 1. */
  n: number;
  statement: string;
  evidence: string[];
}

/** The quoted statements of an answer. */
export function reviewItems({ statements = [], citations, reviewContexts }: Reviewable): ReviewItem[] {
  return statements.flatMap(({ check, text, range, citations: numbers }, index) => {
    if (check !== 'quoted' && check !== 'seen') return [];
    const passages = numbers.flatMap((number) => citations[number - 1]?.context ?? citations[number - 1]?.quote ?? []);
    return { n: index + 1, statement: text, evidence: [...new Set(passages)], ...reviewContexts?.[range.from] };
  });
}

/** Equal for a statement that a repair left as it was, wherever it now stands. */
export const reviewKey = ({ statement, evidence, under = [] }: ReviewItem) =>
  fingerprint([statement, evidence, under], 16);

/** Batches that each fit one call. A byte for each token of a small window fills about a third of it. */
export function reviewBatches(items: ReviewItem[], window = Infinity): ReviewItem[][] {
  const batches: ReviewItem[][] = [];
  let bytes = Infinity;
  for (const item of items) {
    const size = jsonBytes(item);
    if (size > Math.min(MAX_ITEM_BYTES, 2 * window)) continue;
    if (bytes + size > Math.min(BATCH_BYTES, window) || batches.at(-1)?.length === BATCH_STATEMENTS) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(item);
    bytes += size;
  }
  return batches;
}

export function withVerdict(statement: Statement, review: Review | undefined): Statement {
  const problem = "a model's review found that its evidence contradicts it";
  return { ...statement, review, ...(review === 'contradicted' && { check: 'flagged', problem }) };
}

/** The verdicts that call for a repair, by where each statement starts. */
export function doubtsAbout(statements: Statement[] = []): Record<number, Review> | undefined {
  const doubts = statements.flatMap(({ range, review }) =>
    review === 'contradicted' || review === 'unsupported' ? [[range.from, review] as const] : [],
  );
  return doubts.length > 0 ? Object.fromEntries(doubts) : undefined;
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
