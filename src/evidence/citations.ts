import type { Evidence, HandedQuote, Source } from '../schema/tool-output.js';
import { pickProvenance } from '../workflows/rules/calls/origin.js';
import { head, oneLine } from '../workflows/rules/text.js';
import { type AnswerPart, type Cite, citeKey, MALFORMED } from './cite-tags.js';
import type { CheckedCitation } from './evidence.js';
import { upgrade, upgradeQuote } from './older-origins.js';
import { isLongEnough, lineAt, type Match } from './quotes/attempt.js';
import { type Candidate, choosePlace, isPath, splitPlace } from './quotes/choose-place.js';
import { type Context, findContext } from './quotes/context.js';
import { Role } from './quotes/markup.js';
import { findNearest } from './quotes/nearest.js';
import { formatOfPath, isUrl, locate, type Passage, splitPassages } from './quotes/passages.js';
import { QuoteSearch } from './quotes/search.js';
import { splitLineNumbers } from './quotes/spellings.js';
import { remember } from './remember.js';

export const MAX_CITATIONS = 500;
const MAX_LOCATION_CHARS = 500;
const MAX_NAME_CHARS = 200;
const CLAIM_CHARS = 200;

type Kept = HandedQuote & Pick<Evidence, 'lines'>;

/** What one label stands for: a tool's result, or the quotes that were kept from it or handed up by a sub-agent. */
interface Citable {
  source?: Source;
  kept: Kept[];
  search: QuoteSearch;
}

interface Found extends Candidate {
  citation(): Omit<CheckedCitation, keyof Cite | 'verified'>;
}

/** Checks quotes against the sources in a conversation, and against the quotes kept from earlier ones. */
export class QuoteChecker {
  readonly #citables = new Map<string, Citable>();

  constructor(
    readonly sources: Source[],
    readonly evidence: Evidence[],
  ) {}

  /** Each distinct quote, in order, up to the limit. A tag that means another place than its like before it gains an `at`. */
  checkAll(parts: AnswerPart[]): CheckedCitation[] {
    const citations = new Map<string, CheckedCitation>();
    const places = new Map<string, Found[]>();
    let claim = '';
    for (const part of parts) {
      if (citations.size === MAX_CITATIONS) break;
      if ('text' in part) {
        claim = (claim + part.text).slice(-CLAIM_CHARS);
        claim = claim.slice(claim.lastIndexOf('\n') + 1);
        continue;
      }
      const { source, quote, at } = part;
      const cite = { source, quote, ...(at && { at }) };
      const key = citeKey(cite);
      const found = places.get(key) ?? this.#findPlaces(cite);
      places.set(key, found);
      const choice = choosePlace(found, claim, at);
      const earlier = citations.get(key);
      if (!choice) {
        if (!earlier) citations.set(key, this.#fail(cite, found));
        continue;
      }
      const { chosen, rivals } = choice;
      const location = head(chosen.location, MAX_LOCATION_CHARS);
      if (earlier && earlier.location !== location) part.at = cite.at = chosen.location;
      const citation = citations.get(citeKey(cite)) ?? { ...cite, verified: true, ...chosen.citation(), location };
      if (rivals.length > 0) citation.alsoAt = rivals.map((rival) => head(rival, MAX_NAME_CHARS));
      citations.set(citeKey(cite), citation);
    }
    return [...citations.values()];
  }

  /** What a reader would call the source with this label. */
  name(label: string): string | undefined {
    const { source, search } = this.#citable(label);
    if (source?.origin.kind === 'quotes') return "a sub-agent's report";
    const [first, ...others] = new Set(search.passages.map(({ place }) => place));
    if (first === undefined) return source && (openedFile(source) ?? 'a search of files');
    return oneLine(first, MAX_NAME_CHARS) + (others.length ? ` and ${others.length} more` : '');
  }

  /** The label of another source that holds a quote which its own does not. */
  findElsewhere({ source, quote }: Cite): string | undefined {
    if (!isLongEnough(quote)) return undefined;
    const longest = (quote.match(/\p{L}{1,20}/gu) ?? []).reduce((a, b) => (b.length > a.length ? b : a), '');
    const holds = ({ id, text }: Source) => text.includes(longest) && this.#citable(id).search.find(quote).length > 0;
    return this.sources.find((other) => other.id !== source && holds(other))?.id;
  }

  #citable(label: string): Citable {
    const known = this.#citables.get(label);
    if (known) return known;
    const source = this.sources.find(({ id }) => id === label);
    const handed = source?.origin.kind === 'quotes' ? source.origin.quotes.map(withSourceWords) : [];
    const kept: Kept[] = [...handed, ...this.evidence.filter((item) => item.source === label)].map(upgradeQuote);
    const citable = {
      source,
      kept,
      search: new QuoteSearch([...(source ? splitPassages(source) : []), ...kept.map(keptPassage)]),
    };
    this.#citables.set(label, citable);
    return citable;
  }

  #findPlaces({ source: label, quote, at = '' }: Cite): Found[] {
    const { kept, search } = this.#citable(label);
    const words = oneLine(quote, Infinity);
    const whole = kept.filter((item) => oneLine(item.quote, Infinity) === words).map((item) => keptPlace(item, quote));
    const { path, line } = splitPlace(at);
    const isNamed = (found: Candidate) => !at || (isPath(found.path ?? path, path) && (found.line ?? line) === line);
    if (whole.some(isNamed)) return whole;
    const inFile = (passage: Passage) => passage.line !== undefined && isPath(passage.place, path);
    const named = at ? search.find(quote, inFile, line) : [];
    const matches = [...named, ...search.find(quote)];
    return matches.length > 0 ? matches.map((match) => matchedPlace(match, quote)) : whole;
  }

  #fail(cite: Cite, elsewhere: Found[]): CheckedCitation {
    const citable = this.#citable(cite.source);
    const [sourceName, nearest] = [this.name(cite.source), findNearest(citable.search, cite.quote)];
    const problem = elsewhere[0]
      ? `not at ${oneLine(cite.at ?? '', MAX_NAME_CHARS)}, but at ${oneLine(elsewhere[0].location, MAX_NAME_CHARS)}`
      : explainFailure(cite, citable);
    return {
      ...cite,
      verified: false,
      location: null,
      problem,
      ...(sourceName && { sourceName }),
      ...(nearest && { nearest }),
    };
  }
}

/** The path of a file that was opened and showed no line. */
function openedFile(source: Source): string | undefined {
  const { origin } = upgrade(source);
  return origin.kind === 'lines' && origin.numbered ? oneLine(`${origin.files[0]?.[0]}`, MAX_NAME_CHARS) : undefined;
}

/** A sub-agent's quote is as its model typed it, where `non - toxic` would pass for two words. Its context is not. */
function withSourceWords(handed: HandedQuote): Kept {
  const { context, highlight } = highlightIn(handed.context ?? '', handed.quote);
  return highlight ? { ...handed, lines: context.slice(highlight.from, highlight.to) } : handed;
}

/** A kept quote as text to match against, so that a part of it can be cited too. */
function keptPassage(item: Kept): Passage {
  const { quote, location, context, lines } = item;
  const [, path, number] = (!isUrl(location) && /^(.*):(\d+)$/s.exec(location)) || [];
  const line = number === undefined ? undefined : Number(number);
  const rows = splitLineNumbers(quote, new Set([path ?? '']));
  const isNumbered = rows.some((row, index) => line !== undefined && row.line === line + index);
  const format = path === undefined ? 'prose' : formatOfPath(path);
  return {
    text: lines ?? (isNumbered ? rows.map(({ content }) => content).join('\n') : quote),
    format: format === 'csv' ? 'prose' : format,
    place: path ?? location,
    line,
    regions: [{ line: line ?? 1, ...pickProvenance(item) }],
    kept: { context },
  };
}

/** A match as its source has it. A delimiter becomes a bar, since a few cells do not show which sign is one. */
function matchedText({ passage, view, from, to }: Match): string {
  const text = view.text.slice(from, to).replaceAll('\f', '\n');
  if (passage.format !== 'csv') return text;
  return text.replace(/[,;|\t]/g, (sign, at) => (view.roles[from + at] === Role.bar ? ' | ' : sign));
}

function highlightIn(context: string, quote: string): Context {
  const search = new QuoteSearch([{ text: context, format: 'prose', place: '' }]);
  const match = search.find(quote).find(({ view }) => view.text === context);
  const from = match?.from ?? context.indexOf(quote);
  return from < 0 ? { context } : { context, highlight: { from, to: match?.to ?? from + quote.length } };
}

function keptPlace(item: Kept, quote: string): Found {
  const { location, context = item.quote, lines } = item;
  const { place, line } = keptPassage(item);
  const citation = () => ({
    location,
    ...pickProvenance(item),
    ...highlightIn(context, quote),
    ...(lines && { lines }),
  });
  return { ...(line && { path: place, line }), location, around: context, context: () => context, citation };
}

function matchedPlace(match: Match, quote: string): Found {
  const { passage, view, from, to } = match;
  const [first, last] = [lineAt(view, from), lineAt(view, to - 1)];
  const place = locate(passage, first, last);
  const kept = passage.kept?.context;
  const context = remember(() => (kept ? highlightIn(kept, quote) : findContext(match, quote)));
  const before = view.text
    .slice(Math.max(0, from - CLAIM_CHARS), from)
    .split('\n')
    .at(-1);
  const after = view.text.slice(to, to + CLAIM_CHARS).split('\n', 1)[0];
  return {
    ...(passage.line !== undefined && {
      path: passage.place,
      line: passage.line + first,
      lastLine: passage.line + last,
    }),
    location: place.location,
    around: `${before} ${after}`,
    context: () => context(match).context,
    citation: () => ({ ...place, ...context(match), lines: matchedText(match) }),
  };
}

function explainFailure({ source: label, quote }: Cite, { source, kept }: Citable): string {
  if (label === MALFORMED) return 'the cite tag names no source, is not closed or holds another cite';
  if (!source && !kept.length) return `there is no source ${label}, or nothing was kept from it`;
  if (!isLongEnough(quote) && !/\p{Nd}/u.test(quote)) {
    return 'too short to check: a quote needs a whole phrase, cell or number';
  }
  if (!source) return `not within the quotes kept from ${label}`;
  if (source.origin.kind === 'quotes') return `not within the checked quotes of ${label}`;
  return /\S\s*(?:\.\.\.|…)\]?\s*[\p{L}\p{N}]/u.test(oneLine(quote, Infinity))
    ? `not in ${label} as one passage: a quote cannot leave words out`
    : `not in ${label} word for word`;
}
