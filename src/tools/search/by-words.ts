// Ranks passages by BM25.
import { stemsOf, wordsToStem } from './languages.js';
import type { Search } from './protocol.js';
import { fileOf, filesBelow, PASSAGES_A_FILE, PIECES_A_PASSAGE, STEMS_TAG, type Store } from './store.js';
import { indexedText, queryWords, splitWords } from './words.js';

const MAX_WORDS = 200;
const CANDIDATES = 500;
/** Words that stand together count for more. This is the ratio of Metzler and Croft's sequential dependence model. */
const PAIR_WEIGHT = 0.1 / 0.85;
/** Not every language has a stemmer, so a word that is not English is also sought without its last letters. */
const ENDING_LETTERS = 2;
const STEM_LETTERS = 5;
/** Question words are rare in documents, so BM25 would take them for telling ones. */
const STOP_WORDS = new Set(
  `a about an and are as at be been but by can could did do does for from had has have how i if in into is it its of on
  or s should so than that the their them then there these they this those to was we were what when where which who whom
  why will with would you`.split(/\s+/),
);

const FILE_ID = `(passages.rowid / ${PASSAGES_A_FILE})`;
/** ?1 is an FTS5 expression, ?2 the path searched and ?3 a list of files to leave out. */
const MATCHING = `passages MATCH ?1
  AND (?2 = '.' OR ${FILE_ID} IN (${filesBelow('?2')}))
  AND (?3 = '[]' OR ${FILE_ID} NOT IN (SELECT value FROM json_each(?3)))`;
const QUOTED = /["“„][^"“”„]+["“”]/g;
/** As in `max_retries`, `maxRetries`, `INV-0042` and `4.2.1`. */
const IDENTIFIER = /\w_\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]|\d[-./]\d|\d{5}/;
/** A name that more passages have is a topic, as `CO2` is. */
const MOST_WITH_IDENTIFIER = 10;

/** Scores by passage id. The higher the better. */
export type Scores = Map<number, number>;

/** A word holds only letters and digits, so in quotes it is never syntax. */
const phrase = (...words: string[]) => `"${words.join(' ')}"`;

function withoutEnding(word: string): string[] {
  const letters = [...word];
  if (letters.length < STEM_LETTERS || /\p{N}/u.test(word)) return [];
  return [`${phrase(letters.slice(0, Math.max(STEM_LETTERS - 1, letters.length - ENDING_LETTERS)).join(''))}*`];
}

/** One wording of a query, in the files at or below a path. */
export class WordSearch {
  /** Its words that no passage has. */
  readonly absent: string[] = [];
  readonly #store: Store;
  readonly #search: Pick<Search, 'query' | 'path' | 'limit'>;
  readonly #languages: string[];
  readonly #stems = new Set<string>();
  /** FTS5 expressions for its words, and for its pairs of neighbours. */
  readonly #terms: string;
  readonly #pairs: string;

  constructor(store: Store, search: Pick<Search, 'query' | 'path' | 'limit'>) {
    this.#store = store;
    this.#search = search;
    this.#languages = store.stemmedLanguages();
    const all = queryWords(search.query);
    const telling = all.filter((word) => !STOP_WORDS.has(word));
    const words = [...new Set(telling.length > 0 ? telling : all)].slice(0, MAX_WORDS);
    const typed = new Map(wordsToStem(search.query).map((word) => [indexedText(word), word]));
    const terms = words.flatMap((word) => {
      const stems = typed.has(word) ? this.#stemsOf(typed.get(word) ?? word) : [];
      for (const stem of stems) this.#stems.add(stem);
      const isThere = this.#occurs(phrase(word));
      if (!isThere && !this.#occurs(this.#amongStemmed(stems))) this.absent.push(word);
      const mayBeInflected = !/^[a-z]+$/.test(word) || (!isThere && word.length > STEM_LETTERS + ENDING_LETTERS);
      return [phrase(word), ...(mayBeInflected ? withoutEnding(word) : [])];
    });
    const pairs = all.flatMap((word, at) => {
      const next = all[at + 1] ?? '';
      return words.includes(word) && words.includes(next) ? phrase(word, next) : [];
    });
    this.#terms = terms.join(' OR ');
    this.#pairs = [...new Set(pairs)].slice(0, MAX_WORDS).join(' OR ');
  }

  #stemsOf(word: string): string[] {
    return stemsOf(word, this.#languages).flatMap((stem) => splitWords(indexedText(stem)));
  }

  /** A stem counts only in other languages than English, but is as common as it is in all passages. */
  #amongStemmed(stems: string[]): string {
    return stems.length > 0 ? `(${stems.map((stem) => phrase(stem)).join(' OR ')}) AND ${phrase(STEMS_TAG)}` : '';
  }

  #matching(expression: string, most: number): number[] {
    const sql = `SELECT DISTINCT rowid & ~1 AS id FROM passages WHERE ${MATCHING} LIMIT ${most}`;
    const rows = expression ? this.#store.all<{ id: number }>(sql, expression, this.#search.path, '[]') : [];
    return rows.map(({ id }) => id);
  }

  #occurs(expression: string): boolean {
    return this.#matching(expression, 1).length > 0;
  }

  /** Best first. A passage can come twice: for its words, and for its stems. */
  #best(expression: string, without: Iterable<number> = []): [id: number, score: number][] {
    if (!expression) return [];
    const sql = `SELECT rowid & ~1 AS id, -bm25(passages, 1, 0) AS score FROM passages WHERE ${MATCHING}
      ORDER BY 2 DESC LIMIT ${CANDIDATES}`;
    const values = [expression, this.#search.path, JSON.stringify([...without])];
    const rows = this.#store.all<{ id: number; score: number }>(sql, ...values);
    return rows.map(({ id, score }) => [id, score]);
  }

  scores(): Scores {
    const scores: Scores = new Map();
    const files = new Set<number>();
    // A few long files can fill the list of candidates, so the search goes on without them.
    for (let mayBeMore = true; mayBeMore && files.size < this.#search.limit; ) {
      const bonus = new Map(this.#best(this.#pairs, files).reverse());
      const found = [this.#terms, this.#amongStemmed([...this.#stems])].map((terms) => this.#best(terms, files));
      for (const [id, score] of found.flat()) {
        scores.set(id, Math.max(scores.get(id) ?? 0, score + PAIR_WEIGHT * (bonus.get(id) ?? 0)));
        files.add(fileOf(id));
      }
      mayBeMore = found.some(({ length }) => length === CANDIDATES);
    }
    return scores;
  }

  /** Those of its passages that have the whole query as it was typed. Any match will do for a lone word or name. */
  exact(scores: Scores): Set<number> {
    const { query } = this.#search;
    if (/^[!-~]+$/.test(query.trim())) return new Set(scores.keys());
    const matches = this.#best(phrase(...queryWords(query).slice(0, MAX_WORDS)));
    return new Set(matches.map(([id]) => id).filter((id) => scores.has(id)));
  }

  /** The passages that have one of its quoted phrases or identifiers. */
  literal(): Set<number> {
    const { query } = this.#search;
    const phrases = (texts: string[]) => texts.slice(0, MAX_WORDS).map((text) => phrase(...queryWords(text)));
    const quoted = this.#best(phrases(query.match(QUOTED) ?? []).join(' OR '));
    const named = phrases(query.split(/\s+/).filter((word) => IDENTIFIER.test(word)))
      .map((identifier) => this.#matching(identifier, MOST_WITH_IDENTIFIER + 1))
      .filter(({ length }) => length <= MOST_WITH_IDENTIFIER);
    return new Set([...quoted.map(([id]) => id), ...named.flat()]);
  }

  /** A passage's own forms of the query's words. */
  wordsIn(id: number): string[] {
    const sql = `SELECT highlight(passages, 0, char(1), char(2)) AS marked FROM passages
      WHERE passages MATCH ? AND rowid = CAST(? AS INTEGER)`;
    const [row] = this.#store.all<{ marked: string }>(sql, this.#terms, id);
    const marked = (row?.marked.split('\x01').slice(1) ?? []).map((text) => text.split('\x02', 1).join());
    const stemmed = `SELECT text FROM pieces WHERE id >= ?1 * ${PIECES_A_PASSAGE} AND id < (?1 + 1) * ${PIECES_A_PASSAGE}
      AND EXISTS (SELECT 1 FROM passages WHERE rowid = CAST(?1 + 1 AS INTEGER))`;
    const words = new Set(this.#store.all<{ text: string }>(stemmed, id).flatMap(({ text }) => wordsToStem(text)));
    const inflected = [...words].filter((word) => this.#stemsOf(word).some((stem) => this.#stems.has(stem)));
    return splitWords([...marked, ...inflected.map(indexedText)].join(' '));
  }
}
