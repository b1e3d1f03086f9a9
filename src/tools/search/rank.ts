import type { Found, Hit, Search } from './protocol.js';
import { PASSAGE_BITS, type Store } from './store.js';
import { queryWords, splitWords } from './words.js';

const MAX_WORDS = 200;
const CANDIDATES = 500;
/** Words that stand together count for more. This is the ratio of Metzler and Croft's sequential dependence model. */
const PAIR_WEIGHT = 0.1 / 0.85;
/** Only English is stemmed. A word of another language is also sought without its last letters. */
const ENDING_LETTERS = 2;
const STEM_LETTERS = 5;
/** Question words are rare in documents, so BM25 would take them for telling ones. */
const STOP_WORDS = new Set(
  `a about an and are as at be been but by can could did do does for from had has have how i if in into is it its of on
  or s should so than that the their them then there these they this those to was we were what when where which who whom
  why will with would you`.split(/\s+/),
);

const FILE_ID = `(passages.rowid >> ${PASSAGE_BITS})`;
/** ?1 is an FTS5 expression, ?2 the path searched and ?3 a list of files to leave out. */
const MATCHING = `passages MATCH ?1
  AND (?2 = '.' OR ${FILE_ID} IN (SELECT id FROM files WHERE path = ?2 OR path > ?2 || '/' AND path < ?2 || '0'))
  AND (?3 = '[]' OR ${FILE_ID} NOT IN (SELECT value FROM json_each(?3)))`;

interface Scored {
  id: number;
  /** The lower the better. */
  score: number;
}

const fileOf = ({ id }: Scored) => Math.floor(id / 2 ** PASSAGE_BITS);
/** A word holds only letters and digits, so in quotes it is never syntax. */
const phrase = (...words: string[]) => `"${words.join(' ')}"`;

function withoutEnding(word: string): string[] {
  const letters = [...word];
  if (letters.length < STEM_LETTERS || /\p{N}/u.test(word)) return [];
  return [`${phrase(letters.slice(0, Math.max(STEM_LETTERS - 1, letters.length - ENDING_LETTERS)).join(''))}*`];
}

/** FTS5 expressions for the query's words and for its pairs of neighbours. */
function parseQuery(query: string, occurs: (expression: string) => boolean) {
  const all = queryWords(query);
  const telling = all.filter((word) => !STOP_WORDS.has(word));
  const words = [...new Set(telling.length > 0 ? telling : all)].slice(0, MAX_WORDS);
  const absent: string[] = [];
  const terms = words.flatMap((word) => {
    const isThere = occurs(phrase(word));
    if (!isThere) absent.push(word);
    const mayBeInflected = !/^[a-z]+$/.test(word) || (!isThere && word.length > STEM_LETTERS + ENDING_LETTERS);
    return [phrase(word), ...(mayBeInflected ? withoutEnding(word) : [])];
  });
  const pairs = all.flatMap((word, at) => {
    const next = all[at + 1] ?? '';
    return words.includes(word) && words.includes(next) ? phrase(word, next) : [];
  });
  return { terms: terms.join(' OR '), pairs: [...new Set(pairs)].slice(0, MAX_WORDS).join(' OR '), absent };
}

function describe(store: Store, { id }: Scored, terms: string): Hit[] {
  const sql = `SELECT path, version, line, col AS "column", length, highlight(passages, 0, char(1), char(2)) AS marked
    FROM passages CROSS JOIN files ON files.id = ${FILE_ID} WHERE passages MATCH ? AND passages.rowid = CAST(? AS INTEGER)`;
  return store.all<Hit & { marked: string }>(sql, terms, id).map(({ marked, ...hit }) => {
    const matched = marked.split('\x01').slice(1);
    return { ...hit, words: [...new Set(matched.flatMap((text) => splitWords(text.split('\x02', 1).join())))] };
  });
}

/** The best passage of each file by BM25, best first, and further passages if there are too few files. */
export function rank(store: Store, { query, path, limit }: Search): Pick<Found, 'hits' | 'absent'> {
  const occurs = (expression: string) =>
    store.all(`SELECT 1 FROM passages WHERE ${MATCHING} LIMIT 1`, expression, path, '[]').length > 0;
  const { terms, pairs, absent } = parseQuery(query, occurs);
  const bestOfFile = new Map<number, Scored>();
  const others: Scored[] = [];
  const best = (expression: string) =>
    store.all<Scored>(
      `SELECT rowid AS id, bm25(passages) AS score FROM passages WHERE ${MATCHING} ORDER BY 2 LIMIT ${CANDIDATES}`,
      expression,
      path,
      JSON.stringify([...bestOfFile.keys()]),
    );

  // A few long files can fill the list of candidates, so the search goes on without them.
  for (let mayBeMore = true; mayBeMore && bestOfFile.size < limit; ) {
    const bonus = new Map(pairs ? best(pairs).map(({ id, score }) => [id, PAIR_WEIGHT * score]) : []);
    const candidates = best(terms).map(({ id, score }) => ({ id, score: score + (bonus.get(id) ?? 0) }));
    for (const passage of candidates.sort((a, b) => a.score - b.score)) {
      if (bestOfFile.has(fileOf(passage))) others.push(passage);
      else bestOfFile.set(fileOf(passage), passage);
    }
    mayBeMore = candidates.length === CANDIDATES;
  }
  const chosen = [...bestOfFile.values(), ...others].slice(0, limit).sort((a, b) => a.score - b.score);
  return { hits: chosen.flatMap((passage) => describe(store, passage, terms)), absent };
}
