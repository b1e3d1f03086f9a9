import type { Citation, Statement } from '../run/result.js';
import { oneLine } from '../text.js';
import type { Source } from '../tools/output.js';
import { checkCitations, renderAnswer } from './citations.js';
import { type Evidence, keepEvidence } from './evidence.js';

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
}

export function checkAnswer(raw: string, { sources, evidence }: Material): CheckedAnswer {
  const citations: Citation[] = checkCitations(raw, sources, evidence).map(({ layout: _, ...citation }) => citation);
  const answer = renderAnswer(raw, citations);
  const statements = [...answer.matchAll(/\S.*/g)].map(({ 0: text, index }): Statement => {
    const numbers = new Set<number>();
    for (const marker of text.matchAll(/(“[^“”]*” )?(\[(\d+)(?:, unverified)?\])/g)) {
      const citation = citations[Number(marker[3]) - 1];
      if (!citation) continue;
      const to = index + marker.index + marker[0].length;
      const place = { from: to - (marker[2]?.length ?? 0), to, ...(marker[1] && { quoteFrom: index + marker.index }) };
      citation.markers = [...(citation.markers ?? []), place];
      numbers.add(Number(marker[3]));
    }
    const problem = [...numbers].map((number) => citations[number - 1]?.problem).find(Boolean);
    const check = problem ? 'flagged' : numbers.size ? 'quoted' : 'unquoted';
    const range = { from: index, to: index + text.length };
    return { text, range, citations: [...numbers], check, ...(problem && { problem }) };
  });
  const lines = citations
    .filter(({ verified }) => !verified)
    .slice(0, 20)
    .map(({ source, quote, problem }) => `- ${oneLine(source, 20)}, "${oneLine(quote, 120)}": ${problem}`);
  const repair = `These quotes failed the check:\n${lines.join('\n')}\nWrite the whole answer again. Correct each from its source, or remove it and say that the claim is unverified.`;
  return { answer, citations, statements, notices: [], ...(lines.length > 0 && { repair }) };
}

/** The evidence to keep over a compaction, and the lines to add to its summary about quotes that failed. */
export function checkSummary(raw: string, { sources, evidence }: Material): { evidence: Evidence[]; warnings: string } {
  const citations = checkCitations(raw, sources, evidence);
  const warnings = citations
    .filter(({ verified }) => !verified)
    .slice(0, 10)
    .map(({ quote }) => `\n(Unverified: "${oneLine(quote, 80)}" failed the check. Do not rely on it.)`);
  return { evidence: keepEvidence(evidence, citations), warnings: warnings.join('') };
}
