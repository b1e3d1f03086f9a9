import type { Citation, Range, Statement } from '../schema/citation.js';
import type { Evidence, Source } from '../schema/tool-output.js';
import type { AnswerCheck } from '../workflows/rules/run/protocol.js';
import type { ReviewContext } from '../workflows/rules/run/review.js';
import { oneLine, plural } from '../workflows/rules/text.js';
import { chartReader, citeCharts } from './charts.js';
import { MAX_CITATIONS, QuoteChecker } from './citations.js';
import { parseAnswer } from './cite-tags.js';
import { keepEvidence } from './evidence.js';
import { vetComputed } from './figures/calculations.js';
import { Reading } from './figures/reading.js';
import { fitPayload } from './payload.js';
import { renderAnswer } from './render-answer.js';
import { requestRepair } from './repair.js';
import { reviewContexts } from './review-context.js';
import { findInRaw } from './splice.js';
import { judgeStatements } from './statements/standing.js';

export { showEvidence } from './evidence.js';

/** What an answer is checked against. */
export interface Material {
  sources: Source[];
  evidence: Evidence[];
  /** The user's own words: the question, follow-ups and steering. */
  asked: string[];
}

export interface CheckedAnswer {
  answer: string;
  citations: Citation[];
  statements: Statement[];
  /** What was left unchecked or shortened. */
  notices: string[];
  /** The request for the repair turn. Absent when nothing failed. */
  repair?: string;
  replaceable?: Range[];
  reviewContexts?: Record<number, ReviewContext>;
}

const LISTED_FAILURES = 10;
const ONLY_DATA = 'The answer is only JSON, with no quotes, so none of its figures was checked.';

/** An answer that is nothing but JSON is data for a program, with no statements in it. */
function isData(raw: string): boolean {
  try {
    return typeof JSON.parse(raw) === 'object';
  } catch {
    return false;
  }
}

/** Checks an answer's quotes and figures, and writes it out with numbered markers. */
export function checkAnswer(
  raw: string,
  { sources, evidence, asked }: Material,
  { splices, doubts, forReview }: Pick<AnswerCheck, 'splices' | 'doubts' | 'forReview'> = {},
): CheckedAnswer {
  const checker = new QuoteChecker(sources, evidence);
  const reading = new Reading(sources, evidence);
  const parts = citeCharts(parseAnswer(raw), sources);
  const checked = vetComputed(checker.checkAll(parts), reading, asked);
  const citations: Citation[] = checked.map(({ lines: _lines, ...citation }) => citation);
  if (!citations.length && isData(raw)) return { answer: raw, citations, statements: [], notices: [ONLY_DATA] };

  const rendered = renderAnswer(parts, citations, (label) => checker.name(label));
  let unchecked = 0;
  for (const { number = 0, ...place } of rendered.markers) {
    const citation = citations[number - 1];
    if (citation) {
      citation.markers ??= [];
      citation.markers.push(place);
    } else unchecked++;
  }
  const judged = judgeStatements(rendered, citations, reading, asked, chartReader(sources, citations, asked));
  const repair = requestRepair(citations, judged, {
    doubts,
    findElsewhere: (cite) => checker.findElsewhere(cite),
    findInRaw: splices && (() => findInRaw(raw, rendered)),
  });
  const limit = `An answer's first ${MAX_CITATIONS} distinct quotes are checked. This one has ${plural(unchecked, 'more citation')}, shown as [unverified].`;
  const fitted = fitPayload({
    answer: rendered.answer,
    citations,
    statements: judged.map(({ faults: _faults, ...statement }) => statement),
    notices: unchecked ? [limit] : [],
    ...repair,
  });
  return forReview
    ? { ...fitted, reviewContexts: reviewContexts(rendered, fitted.statements, citations, sources) }
    : fitted;
}

/** The evidence to keep over a compaction, and the lines to add to its summary about quotes that failed. */
export function checkSummary(
  raw: string,
  { sources, evidence, asked }: Material,
): { evidence: Evidence[]; warnings: string } {
  const checked = new QuoteChecker(sources, evidence).checkAll(parseAnswer(raw));
  const citations = vetComputed(checked, new Reading(sources, evidence), asked);
  const warnings = citations
    .filter(({ verified }) => !verified)
    .slice(0, LISTED_FAILURES)
    .map(({ quote }) => `\n(Unverified: "${oneLine(quote, 80)}" failed the check. Do not rely on it.)`);
  return { evidence: keepEvidence(evidence, citations), warnings: warnings.join('') };
}
