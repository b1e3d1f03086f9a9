// Puts words, meaning and the wordings of a query together. No weight here is fitted to a collection.
import { type Scores, WordSearch } from './by-words.js';
import type { Matches } from './meaning/index.js';
import type { Found, Hit, Search } from './protocol.js';
import { fileOf, type Store } from './store.js';

/** Scores are scaled between those of the first file and of this one. */
const DEPTH = 100;
/** More than words and meaning can add up to. */
const EXACT = 3;

const inOrder = (scores: Scores) => [...scores].sort((a, b) => b[1] - a[1]).map(([id]) => id);

/** The best passage of each file, best first, and the others. */
function byFile(scores: Scores): [best: number[], others: number[]] {
  const best = new Map<number, number>();
  const others = inOrder(scores).filter((id) => best.has(fileOf(id)) || !best.set(fileOf(id), id));
  return [[...best.values()], others];
}

/** From 0 to 1. `low` is 0 in a short list, and `high` is 1 if no score reaches it. */
function scaled(scores: Scores, [low, high]: readonly [number, number]): Scores {
  const [best] = byFile(scores);
  const top = Math.max(high, scores.get(best[0] ?? -1) ?? 0);
  const base = scores.get(best[DEPTH] ?? -1) ?? low;
  const scale = (score: number) => (top > base ? Math.max(0, (score - base) / (top - base)) : Number(score >= top));
  return new Map(inOrder(scores).map((id) => [id, scale(scores.get(id) ?? 0)]));
}

/** The scores for one wording, and the piece to show of each passage that owes more to meaning than to words. */
function fuse(search: WordSearch, matches: Matches | undefined) {
  const raw = search.scores();
  const pieces = new Map<number, number>();
  if (!matches) return { scores: raw, pieces };
  const [words, meaning] = [scaled(raw, [0, 0]), scaled(matches.scores, matches.range)];
  const [exact, literal] = [search.exact(raw), search.literal()];
  const scores: Scores = new Map();
  for (const id of new Set([...words.keys(), ...meaning.keys()])) {
    const [byWords, byMeaning] = [words.get(id) ?? 0, meaning.get(id) ?? 0];
    // Words count for both where a vector is missing, or says nothing of what is sought.
    const stoodIn = literal.has(id) || !matches.covers(id) ? byWords : 0;
    scores.set(id, exact.has(id) ? EXACT + byWords : byWords + Math.max(byMeaning, stoodIn));
    const isByMeaning = !words.has(id) || (byMeaning > byWords && !exact.has(id) && !literal.has(id));
    if (isByMeaning) pieces.set(id, matches.pieces.get(id) ?? 0);
  }
  return { scores, pieces };
}

function locate(store: Store, id: number, piece: number | undefined): Omit<Hit, 'words' | 'isByMeaning'>[] {
  const sql = `SELECT path, version, line, col AS "column", length FROM files, ${piece ? 'pieces' : 'passages'} AS part
    WHERE files.id = ? AND part.rowid = CAST(? AS INTEGER)`;
  return store.all(sql, fileOf(id), piece ?? id);
}

/** The best passage of each file, best first, and further passages if there are too few files. */
export function rank(
  store: Store,
  { path, limit }: Search,
  wordings: string[],
  matches: Matches[] = [],
): Pick<Found, 'hits' | 'absent'> {
  const searches = wordings.map((query) => new WordSearch(store, { query, path, limit }));
  const lists = searches.map((search, at) => fuse(search, matches[at]));
  // Wordings are joined by place, so that the one translation that fits is not outvoted.
  const places: Scores = new Map();
  for (const { scores } of lists) {
    const order = byFile(scores).flat();
    for (const [place, id] of order.entries()) places.set(id, (places.get(id) ?? 0) + 1 / (1 + place));
  }
  const chosen = new Set(byFile(places).flat().slice(0, limit));
  const hits = inOrder(lists.length === 1 && lists[0] ? lists[0].scores : places)
    .filter((id) => chosen.has(id))
    .flatMap((id) => {
      const best = lists.reduce((a, b) => ((b.scores.get(id) ?? -1) > (a.scores.get(id) ?? -1) ? b : a));
      const piece = best.pieces.get(id);
      const words = [...new Set(searches.flatMap((search) => search.wordsIn(id)))];
      return locate(store, id, piece).map((place) => ({ ...place, words, isByMeaning: piece !== undefined }));
    });
  return { hits, absent: searches.flatMap(({ absent }) => absent) };
}
