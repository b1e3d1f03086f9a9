import type { Citation } from '../../schema/citation.js';
import { headBytes, lastWithin, oneLine } from '../rules/text.js';
import { citeKey } from './cite-tags.js';
import { isUrl, type Layout, type Passage } from './quote-match.js';
import { decodeEntities, isLongEnough, splitWords } from './quote-words.js';

/** A checked quote, kept so that it can be cited after its source has left the conversation. */
export interface Evidence {
  source: string;
  quote: string;
  location: string;
  fetchedAt?: string;
  /** The quote's words on the file's lines, if the quote breaks its lines elsewhere. */
  lines?: string;
}

export interface CheckedCitation extends Citation {
  /** Only `keepEvidence` reads this. */
  layout?: Layout;
}

export const MAX_EVIDENCE_BYTES = 80_000;
export const MAX_EVIDENCE_QUOTES = 400;
export const MAX_KEPT_QUOTE_BYTES = 2_000;

/** Adds the verified citations, newest last, and evicts the oldest quotes past the bounds. */
export function keepEvidence(evidence: Evidence[], citations: CheckedCitation[]): Evidence[] {
  const kept = new Map(evidence.map((item) => [citeKey(item), item]));
  for (const { source, quote, location, verified, fetchedAt, layout } of citations) {
    if (!verified || location === null) continue;
    const fresh: Evidence = {
      source,
      quote: opening(layout?.quote ?? quote),
      location,
      ...(fetchedAt && { fetchedAt }),
      ...(layout && { lines: opening(layout.lines) }),
    };
    if (!isLongEnough(splitWords(fresh.quote).tokens)) continue;
    const key = citeKey(fresh);
    const item = kept.get(key) ?? fresh;
    kept.delete(key);
    kept.set(key, item);
  }
  const newest = [...kept.values()].slice(-MAX_EVIDENCE_QUOTES);
  return lastWithin(newest, MAX_EVIDENCE_BYTES - 1);
}

/** The start of an over-long quote, cut where no word or number is changed. */
function opening(quote: string): string {
  const start = headBytes(quote, MAX_KEPT_QUOTE_BYTES);
  return start === quote ? quote : (/^.*[\s。、]/s.exec(start)?.[0].trimEnd() ?? '');
}

/** The newest quotes that fit in `maxBytes` of a JSON string, one a line, as the model would cite them. */
export function showEvidence(evidence: Evidence[], maxBytes: number): string {
  const lines = evidence.map(({ source, quote, location }) => {
    const place = oneLine(location, Infinity).replaceAll('<', '&lt;');
    return `- <cite src="${source}">${oneLine(quote, Infinity)}</cite> (${place})`;
  });
  return lastWithin(lines, maxBytes).join('\n');
}

/** A kept quote as text to match against, so that a part of it can be cited too. */
export function keptPassages({ quote, location, fetchedAt, lines }: Evidence): Passage[] {
  const markdown = isUrl(location);
  const [, path, line] = (!markdown && /^(.*):(\d+)$/s.exec(location)) || [];
  const place = path === undefined ? { place: location, fetchedAt, markdown } : { place: path, line: Number(line) };
  const texts = lines === undefined ? new Set([quote, decodeEntities(quote)]) : [lines];
  return [...texts].map((text) => ({ text, ...place }));
}
