import { PASSAGE_BREAK, type Source } from '../../schema/tool-output.js';
import { callOf, readLines } from '../rules/calls/origin.js';
import { findPhrases } from './phrase-search.js';
import { decodeEntities, isLongEnough, joinWords, splitWords, type Words, withoutMarkup } from './quote-words.js';

/** Unbroken text. A quote must lie within one passage. */
export interface Passage {
  text: string;
  /** A path when `line` is set. Otherwise the whole location. */
  place: string;
  line?: number;
  fetchedAt?: string;
  markdown?: boolean;
}

/** What is needed to find the line of a part of a quote, when the quote was not typed as the file has it. */
export interface Layout {
  /** The quote without line-number prefixes. */
  quote: string;
  /** Its words, broken into lines as in the file. */
  lines: string;
}

export interface Match {
  location: string;
  fetchedAt?: string;
  layout?: Layout;
}

/** One way to compare. Each side gives undefined where this way does not apply. */
interface Reading {
  quote(text: string): string | undefined;
  passage(passage: Passage): string | undefined;
}

const FILE_LINE = /^ *(\d+)\t(.*)$/s;
const MATCH_LINE = /^(.*?):(\d+):(.*)$/s;
const LINE_START = '\u0001';
/** No text splits into an empty token, so no quote can match across one. */
const GAP = '';

export function passagesOf({ origin, text }: Source): Passage[] {
  switch (origin.kind) {
    case 'lines':
      return readLines(origin, text).map(({ name, line, lines }) => ({ text: lines.join('\n'), place: name, line }));
    case 'file':
      return adjacentLines(text, (row) => [origin.path, ...(FILE_LINE.exec(row)?.slice(1) ?? [])]);
    case 'matches':
      return adjacentLines(text, (row) => MATCH_LINE.exec(row)?.slice(1) ?? []);
    case 'page':
      return text
        .split(PASSAGE_BREAK)
        .map((part) => ({ text: part, place: origin.url, fetchedAt: origin.fetchedAt, markdown: true }));
    case 'quotes':
      return origin.quotes.map(({ quote, location, fetchedAt }) => ({
        text: quote,
        place: location,
        fetchedAt,
        markdown: isUrl(location),
      }));
    case 'picture':
      return [];
    case 'computed':
    case 'tool':
      return text.split(PASSAGE_BREAK).map((part) => ({ text: part, place: callOf(origin) }));
  }
}

export function isUrl(location: string): boolean {
  return /^https?:\/\//i.test(location);
}

function adjacentLines(text: string, parse: (row: string) => string[]): Passage[] {
  const passages: Passage[] = [];
  let nextLine = -1;
  for (const row of text.split('\n')) {
    const [place, number, content] = parse(row);
    if (place === undefined || content === undefined) continue;
    const line = Number(number);
    const last = passages.at(-1);
    if (last?.place === place && line === nextLine) last.text += `\n${content}`;
    else passages.push({ text: content, place, line });
    nextLine = line + 1;
  }
  return passages;
}

/** Finds each quote in the passages of one source. A quote that is not there is absent from the result. */
export function matchQuotes(quotes: string[], passages: Passage[]): Map<string, Match> {
  const paths = new Set(passages.map((passage) => passage.place));
  const readings: Reading[] = [
    { quote: (text) => text, passage: ({ text }) => text },
    { quote: withoutMarkup, passage: ({ text, markdown }) => (markdown ? withoutMarkup(text) : undefined) },
    // A prefix counts as one only where a line starts in the source. Otherwise dropping it could hide a changed number.
    {
      quote(text) {
        const marked = markLines(text, (row) => afterPrefix(row, paths));
        return marked.includes(LINE_START) ? marked : undefined;
      },
      passage: ({ text, line }) => (line === undefined ? undefined : markLines(text, (row) => row)),
    },
  ];
  const split = new Map<string, Words>();
  const wordsOf = (text: string) => {
    const words = split.get(text) ?? splitWords(text);
    split.set(text, words);
    return words;
  };
  const matches = new Map<string, Match>();
  for (const reading of readings) {
    const missing = quotes.filter((quote) => !matches.has(quote));
    for (const [quote, match] of search(missing, passages, reading, wordsOf)) {
      if (!matches.has(quote)) matches.set(quote, match);
    }
  }
  return matches;
}

function afterPrefix(row: string, paths: Set<string>): string | undefined {
  const [, path = '', , content] = MATCH_LINE.exec(row) ?? [];
  return paths.has(path.trimStart()) ? content : /^ *\d+(?:\t|→|:| ?\|)(.*)$/s.exec(row)?.[1];
}

function markLines(text: string, contentOf: (row: string) => string | undefined): string {
  const mark = (row: string) => {
    const content = contentOf(row);
    if (content === undefined) return row;
    return content.trim() && `${LINE_START} ${content}`;
  };
  return text.split('\n').map(mark).join('\n');
}

function search(
  quotes: string[],
  passages: Passage[],
  reading: Reading,
  wordsOf: (text: string) => Words,
): [string, Match][] {
  const readQuotes = quotes.flatMap((quote) =>
    [...new Set([quote, decodeEntities(quote)].map(reading.quote))].flatMap((text) => (text ? [{ quote, text }] : [])),
  );
  if (!readQuotes.length) return [];

  const tokens: string[] = [];
  const starts: { passage: Passage; words: Words; at: number }[] = [];
  for (const passage of passages) {
    const text = reading.passage(passage);
    if (!text) continue;
    const words = wordsOf(text);
    starts.push({ passage, words, at: tokens.length });
    for (const token of words.tokens) tokens.push(token);
    tokens.push(GAP);
  }
  if (!starts.length) return [];

  const candidates = readQuotes.filter(({ text }) => isLongEnough(wordsOf(text).tokens));
  const phrases = candidates.map(({ text }) => wordsOf(text).tokens);
  const positions = findPhrases(phrases, tokens);
  return candidates.flatMap(({ quote, text }, index): [string, Match][] => {
    const position = positions[index] ?? -1;
    const start = position < 0 ? undefined : starts.findLast(({ at }) => at <= position);
    if (!start) return [];
    const words = wordsOf(text);
    const from = position - start.at;
    const lines = start.words.lines.slice(from, from + words.tokens.length);
    return [[quote, locate(start.passage, lines, { quote, text, words })]];
  });
}

/** `lines` holds the line within the passage of each word that was found. */
function locate(passage: Passage, lines: number[], found: { quote: string; text: string; words: Words }): Match {
  const { place, line, fetchedAt } = passage;
  if (line === undefined) return { location: place, ...(fetchedAt && { fetchedAt }) };
  const location = `${place}:${line + (lines[0] ?? 0)}`;
  const inFile = joinWords({ tokens: found.words.tokens, lines });
  const prefixed = found.text.includes(LINE_START);
  if (!prefixed && inFile === joinWords(found.words)) return { location };
  const unmarked = (text: string) => text.replaceAll(`${LINE_START} `, '').trim();
  return { location, layout: { quote: prefixed ? unmarked(found.text) : found.quote, lines: unmarked(inFile) } };
}
