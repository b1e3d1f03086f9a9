import { CUT } from '../../schema/tool-output.js';
import { head } from '../../workflows/rules/text.js';
import type { Match } from './attempt.js';
import { findContext } from './context.js';
import { UNSPACED } from './gaps.js';
import type { QuoteSearch } from './search.js';

const MAX_NEAREST_CHARS = 600;
const MAX_QUOTE_WORDS = 80;
/** The share of a quote's words that a passage must hold to be worth showing. */
const MIN_SHARE = 0.3;
const WORD = new RegExp(
  String.raw`(?:[a-zA-Z\d]+|(?=[^\0-\x7f])(?!${UNSPACED.source})[\p{L}\p{M}\p{N}])+|${UNSPACED.source}`,
  'gu',
);

interface Words {
  ids: Map<string, number>;
  sequence: number[];
  places: Match[];
}

const indexed = new WeakMap<QuoteSearch, Words>();

function indexWords(search: QuoteSearch): Words {
  const words: Words = { ids: new Map(), sequence: [], places: [] };
  for (const { passage, view } of search.views()) {
    for (const { index, 0: found } of view.text.matchAll(WORD)) {
      const word = found.toLowerCase();
      if (!words.ids.has(word)) words.ids.set(word, words.ids.size);
      words.sequence.push(words.ids.get(word) ?? 0);
      words.places.push({ passage, view, from: index, to: index + found.length });
    }
  }
  indexed.set(search, words);
  return words;
}

/** The sentence or row of a source that shares the most words with a quote that is not in it. */
export function findNearest(search: QuoteSearch, quote: string): string | undefined {
  const { ids, sequence, places } = indexed.get(search) ?? indexWords(search);
  const words = (quote.toLowerCase().match(WORD) ?? []).slice(0, MAX_QUOTE_WORDS);
  const wanted = new Int32Array(ids.size + 1);
  for (const word of words) wanted[ids.get(word) ?? ids.size] = (wanted[ids.get(word) ?? ids.size] ?? 0) + 1;

  const width = words.length + 2;
  const missing = wanted.slice();
  let [shared, most, last] = [0, 0, 0];
  for (let index = 0; index < sequence.length; index++) {
    if (index >= width && ++(missing[sequence[index - width] as number] as number) > 0) shared--;
    if ((missing[sequence[index] as number] as number)-- > 0) shared++;
    if (shared > most) [most, last] = [shared, index];
  }
  const end = places[last];
  if (!end || most === 0 || most < words.length * MIN_SHARE) return undefined;

  // The window's first words may belong to the sentence before, and match by chance.
  let first = last;
  for (let index = last - 1, seen = 1; index >= 0 && seen < most && places[index]?.view === end.view; index--) {
    if (wanted[sequence[index] ?? 0]) [first, seen] = [index, seen + 1];
  }
  const { context, highlight } = findContext({ ...end, from: places[first]?.from ?? end.from }, quote);
  if (context.length <= MAX_NEAREST_CHARS) return context;
  const from = Math.max(0, highlight.from - MAX_NEAREST_CHARS / 6);
  const rest = context.slice(from).toWellFormed();
  return `${from ? CUT : ''}${head(rest, MAX_NEAREST_CHARS)}${rest.length > MAX_NEAREST_CHARS ? CUT : ''}`;
}
