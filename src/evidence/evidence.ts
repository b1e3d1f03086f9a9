import type { Citation } from '../schema/citation.js';
import type { Evidence } from '../schema/tool-output.js';
import { pickProvenance } from '../workflows/rules/calls/origin.js';
import { headBytes, lastWithin, oneLine } from '../workflows/rules/text.js';
import { citeKey } from './cite-tags.js';

export interface CheckedCitation extends Citation {
  /** Only `keepEvidence` reads this. */
  lines?: string;
}

export const MAX_EVIDENCE_BYTES = 80_000;
export const MAX_EVIDENCE_QUOTES = 400;
export const MAX_KEPT_QUOTE_BYTES = 2_000;

/** Adds the verified citations, newest last, and evicts the oldest quotes past the bounds. */
export function keepEvidence(evidence: Evidence[], citations: CheckedCitation[]): Evidence[] {
  const kept = new Map(evidence.map((item) => [citeKey(item), item]));
  for (const citation of citations) {
    const fresh = toEvidence(citation);
    if (!fresh) continue;
    const key = citeKey(fresh);
    const item = kept.get(key) ?? fresh;
    kept.delete(key);
    kept.set(key, item);
  }
  const newest = [...kept.values()].slice(-MAX_EVIDENCE_QUOTES);
  return lastWithin(newest, MAX_EVIDENCE_BYTES - 1);
}

function toEvidence(citation: CheckedCitation): Evidence | undefined {
  const { source, at, location, verified, context } = citation;
  if (!verified || location === null) return undefined;
  const lines = citation.lines ?? citation.quote;
  const isWhole = opening(citation.quote) === citation.quote && opening(lines) === lines;
  const quote = isWhole ? citation.quote : opening(lines);
  if (!quote) return undefined;
  return {
    source,
    quote,
    ...(at && { at }),
    location,
    ...pickProvenance(citation),
    ...(isWhole && lines !== quote && { lines }),
    ...(isWhole && context && context !== quote && { context }),
  };
}

/** The start of an over-long quote, cut where no word or number is changed. */
function opening(quote: string): string {
  const start = headBytes(quote, MAX_KEPT_QUOTE_BYTES);
  return start === quote ? quote : (/^.*(?:[^\s-][ \n]|[。、])/s.exec(start)?.[0].trimEnd() ?? '');
}

/** The newest quotes that fit in `maxBytes` of a JSON string, one a line, as the model would cite them. */
export function showEvidence(evidence: Evidence[], maxBytes: number, tag: 'ref' | 'cite' = 'ref'): string {
  const lines = evidence.map(({ source, quote, at, location }) => {
    const place = oneLine(location, Infinity).replaceAll('<', '&lt;');
    return `- <${tag} src="${source}"${at ? ` at="${place}"` : ''}>${oneLine(quote, Infinity)}</${tag}> (${place})`;
  });
  return lastWithin(lines, maxBytes).join('\n');
}
