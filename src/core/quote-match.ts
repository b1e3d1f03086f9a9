import { findPhrases } from './phrase-search.js';
import { decodeEntities, isLongEnough, joinWords, splitWords, withoutMarkup } from './quote-words.js';
import { PASSAGE_BREAK, type Source } from './tool-output.js';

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

/** One way to compare. `passage` gives undefined where this way does not apply. */
interface Reading {
  quote(text: string): string;
  passage(passage: Passage): string | undefined;
}

const FILE_LINE = /^ *(\d+)\t(.*)$/s;
const MATCH_LINE = /^(.*?):(\d+):(.*)$/s;
const LINE_START = '\u0001';
/** No text splits into an empty token, so no quote can match across one. */
const GAP = '';

export function passagesOf({ origin, text }: Source): Passage[] {
  switch (origin.kind) {
    case 'file':
      return adjacentLines(text, (row) => [origin.path, ...(FILE_LINE.exec(row)?.slice(1) ?? [])]);
    case 'matches':
      return adjacentLines(text, (row) => MATCH_LINE.exec(row)?.slice(1) ?? []);
    case 'page':
      return text
        .split(PASSAGE_BREAK)
        .map((part) => ({ text: part, place: origin.url, fetchedAt: origin.fetchedAt, markdown: true }));
    case 'quotes':
      return origin.quotes.map(({ quote, location }) => ({ text: quote, place: location, markdown: isUrl(location) }));
    case 'tool':
      return text.split(PASSAGE_BREAK).map((part) => ({ text: part, place: origin.call }));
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
      quote: (text) => markLines(text, (row) => afterPrefix(row, paths)),
      passage: ({ text, line }) => (line === undefined ? undefined : markLines(text, (row) => row)),
    },
  ];
  const matches = new Map<string, Match>();
  for (const reading of readings) {
    const missing = quotes.filter((quote) => !matches.has(quote));
    if (missing.length) search(missing, passages, reading, matches);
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

function search(quotes: string[], passages: Passage[], reading: Reading, matches: Map<string, Match>): void {
  const tokens: string[] = [];
  const lines: number[] = [];
  const starts: { passage: Passage; at: number }[] = [];
  for (const passage of passages) {
    const text = reading.passage(passage);
    if (!text) continue;
    starts.push({ passage, at: tokens.length });
    const words = splitWords(text);
    for (const token of words.tokens) tokens.push(token);
    for (const line of words.lines) lines.push(line);
    tokens.push(GAP);
    lines.push(0);
  }
  if (!starts.length) return;

  const candidates = quotes
    .flatMap((quote) =>
      [...new Set([quote, decodeEntities(quote)].map(reading.quote))].map((text) => ({
        quote,
        text,
        ...splitWords(text),
      })),
    )
    .filter((candidate) => isLongEnough(candidate.tokens));
  const phrases = candidates.map((candidate) => candidate.tokens);
  const positions = findPhrases(phrases, tokens);

  candidates.forEach((candidate, index) => {
    const from = positions[index] ?? -1;
    if (from < 0 || matches.has(candidate.quote)) return;
    const passage = starts.findLast(({ at }) => at <= from)?.passage;
    if (!passage) return;
    const { place, line, fetchedAt } = passage;
    if (line === undefined) {
      matches.set(candidate.quote, { location: place, ...(fetchedAt && { fetchedAt }) });
      return;
    }
    const inFile = joinWords({ tokens: candidate.tokens, lines: lines.slice(from, from + candidate.tokens.length) });
    const prefixed = candidate.text.includes(LINE_START);
    const unmarked = (text: string) => text.replaceAll(`${LINE_START} `, '').trim();
    const layout = { quote: prefixed ? unmarked(candidate.text) : candidate.quote, lines: unmarked(inFile) };
    matches.set(candidate.quote, {
      location: `${place}:${line + (lines[from] ?? 0)}`,
      ...((prefixed || inFile !== joinWords(candidate)) && { layout }),
    });
  });
}
