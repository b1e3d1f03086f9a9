import { head, oneLine } from '../text.js';
import { pickProvenance } from '../tools/origin.js';
import type { HandedQuote, Source } from '../tools/output.js';
import { type Cite, citeKey, MALFORMED, parseAnswer } from './cite-tags.js';
import type { CheckedCitation, Evidence } from './evidence.js';
import { upgrade, upgradeQuote } from './older-origins.js';
import { isLongEnough, lineAt, type Match } from './quotes/attempt.js';
import { type Context, findContext } from './quotes/context.js';
import { Role } from './quotes/markup.js';
import { findNearest } from './quotes/nearest.js';
import { formatOfPath, isUrl, locate, type Passage, splitPassages } from './quotes/passages.js';
import { QuoteSearch } from './quotes/search.js';
import { splitLineNumbers } from './quotes/spellings.js';

export const MAX_CITATIONS = 500;
const MAX_LOCATION_CHARS = 500;
const MAX_NAME_CHARS = 200;
const CLAIM_CHARS = 200;

type Kept = HandedQuote & Pick<Evidence, 'lines'>;

/** What one label stands for: a tool's result, or the quotes that were kept from it or handed up by a sub-agent. */
interface Citable {
  source?: Source;
  kept: Map<string, Kept>;
  search: QuoteSearch;
}

/** Checks quotes against the sources in a conversation, and against the quotes kept from earlier ones. */
export class QuoteChecker {
  readonly #citables = new Map<string, Citable>();

  constructor(
    readonly sources: Source[],
    readonly evidence: Evidence[],
  ) {}

  /** Each distinct quote of a text, in order, up to the limit. */
  checkAll(raw: string): CheckedCitation[] {
    const citations = new Map<string, CheckedCitation>();
    let claim = '';
    for (const part of parseAnswer(raw)) {
      if (citations.size === MAX_CITATIONS) break;
      if ('text' in part) {
        claim = (claim + part.text).slice(-CLAIM_CHARS);
        claim = claim.slice(claim.lastIndexOf('\n') + 1);
      } else if (!citations.has(citeKey(part))) {
        citations.set(citeKey(part), this.#check({ source: part.source, quote: part.quote }, claim));
      }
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
      kept: new Map(kept.toReversed().map((item) => [oneLine(item.quote, Infinity), item])),
      search: new QuoteSearch([...(source ? splitPassages(source) : []), ...kept.map(keptPassage)]),
    };
    this.#citables.set(label, citable);
    return citable;
  }

  #check(cite: Cite, claim: string): CheckedCitation {
    const citable = this.#citable(cite.source);
    const whole = citable.kept.get(oneLine(cite.quote, Infinity));
    if (whole) {
      const { location, context = whole.quote, lines } = whole;
      const place = { location, ...pickProvenance(whole) };
      return { ...cite, verified: true, ...place, ...highlightIn(context, cite.quote), ...(lines && { lines }) };
    }
    const match = closestTo(claim, citable.search.find(cite.quote));
    if (match) {
      const { passage, view, from, to } = match;
      const place = locate(passage, lineAt(view, from), lineAt(view, to - 1));
      const kept = passage.kept?.context;
      const context = kept ? highlightIn(kept, cite.quote) : findContext(match, cite.quote);
      const location = head(place.location, MAX_LOCATION_CHARS);
      return { ...cite, verified: true, ...place, location, ...context, lines: matchedText(match) };
    }
    const [sourceName, nearest] = [this.name(cite.source), findNearest(citable.search, cite.quote)];
    const problem = explainFailure(cite, citable);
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

/** Of the places that hold a quote, such as a cell's value, the first whose line is most like the text that cites it. */
function closestTo(claim: string, matches: Match[]): Match | undefined {
  if (matches.length < 2) return matches[0];
  const words = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+(?:[.,]\d+)*/gu));
  const wanted = words(claim);
  const scores = matches.map(({ view, from, to }) => {
    const before = view.text
      .slice(Math.max(0, from - CLAIM_CHARS), from)
      .split('\n')
      .at(-1);
    const after = view.text.slice(to, to + CLAIM_CHARS).split('\n', 1)[0];
    return [...words(`${before} ${after}`)].filter((word) => wanted.has(word)).length;
  });
  return matches[scores.indexOf(Math.max(...scores))];
}

function explainFailure({ source: label, quote }: Cite, { source, kept }: Citable): string {
  if (label === MALFORMED) return 'the cite tag names no source, is not closed or holds another cite';
  if (!source && !kept.size) return `there is no source ${label}, or nothing was kept from it`;
  if (!isLongEnough(quote) && !/\p{Nd}/u.test(quote)) {
    return 'too short to check: a quote needs a whole phrase, cell or number';
  }
  if (!source) return `not within the quotes kept from ${label}`;
  if (source.origin.kind === 'quotes') return `not within the checked quotes of ${label}`;
  return /\S\s*(?:\.\.\.|…)\]?\s*[\p{L}\p{N}]/u.test(oneLine(quote, Infinity))
    ? `not in ${label} as one passage: a quote cannot leave words out`
    : `not in ${label} word for word`;
}
