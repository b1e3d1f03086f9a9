import type { Source } from '../../schema/tool-output.js';
import { head } from '../rules/text.js';
import { type Cite, citeKey, MALFORMED, parseAnswer } from './cite-tags.js';
import { type CheckedCitation, type Evidence, keptPassages } from './evidence.js';
import { type Match, matchQuotes, passagesOf } from './quote-match.js';
import { isLongEnough, splitWords } from './quote-words.js';

export { parseAnswer } from './cite-tags.js';
export { renderAnswer } from './render-answer.js';

export const MAX_CITATIONS = 500;
const MAX_LOCATION_CHARS = 500;

/** Checks each distinct quote of an answer against its source, or against the quotes kept from that source. */
export function checkCitations(raw: string, sources: Source[], evidence: Evidence[]): CheckedCitation[] {
  const cites = distinctCites(raw);
  const checkers = new Map<string, (cite: Cite) => Match | string>();
  return cites.map((cite) => {
    const fromSource = ({ source }: Cite) => source === cite.source;
    const check =
      checkers.get(cite.source) ??
      checkerFor(
        cites.filter(fromSource),
        sources.find(({ id }) => id === cite.source),
        evidence.filter(fromSource),
      );
    checkers.set(cite.source, check);
    const outcome = check(cite);
    return typeof outcome === 'string'
      ? { ...cite, location: null, verified: false, problem: outcome }
      : { ...cite, ...outcome, location: head(outcome.location, MAX_LOCATION_CHARS), verified: true };
  });
}

function distinctCites(raw: string): Cite[] {
  const cites = new Map<string, Cite>();
  for (const part of parseAnswer(raw)) {
    if (cites.size === MAX_CITATIONS) break;
    if ('quote' in part && !cites.has(citeKey(part))) cites.set(citeKey(part), part);
  }
  return [...cites.values()];
}

/** Searches one source for all of its cites at once. The checker then gives a cite's match, or its problem. */
function checkerFor(cites: Cite[], source: Source | undefined, kept: Evidence[]): (cite: Cite) => Match | string {
  const keptWhole = new Map(kept.map((item) => [citeKey(item), item]));
  const quotes = cites.map(({ quote }) => quote);
  const matches = matchQuotes(quotes, source ? passagesOf(source) : kept.flatMap(keptPassages));
  return (cite) => {
    const whole = keptWhole.get(citeKey(cite));
    if (whole) return { location: whole.location, ...(whole.fetchedAt && { fetchedAt: whole.fetchedAt }) };
    return matches.get(cite.quote) ?? problemOf(cite, source, kept);
  };
}

function problemOf({ source: label, quote }: Cite, source: Source | undefined, kept: Evidence[]): string {
  if (label === MALFORMED) return 'the cite tag names no source, is not closed or holds another cite';
  if (!source && !kept.length) return `there is no source ${label}, or nothing was kept from it`;
  if (!isLongEnough(splitWords(quote).tokens)) return 'too short to check: a quote needs a whole phrase';
  if (!source) return `not within the quotes kept from ${label}`;
  if (source.origin.kind === 'quotes') return `not within the checked quotes of ${label}`;
  return /\.\.\.|…/.test(quote)
    ? `not in ${label} as one passage: a quote cannot leave words out`
    : `not in ${label} word for word`;
}
