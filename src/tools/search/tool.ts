import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { notice } from '../../platform/monitoring/notices.js';
import { ToolError } from '../../schema/errors.js';
import { plural } from '../../workflows/rules/text.js';
import { type BuiltInContext, defineBuiltInTool, type Tool, toolOutput } from '../define.js';
import { refuseBinary } from '../files/file-text.js';
import { joinNotes } from '../files/page.js';
import type { Root } from '../files/root.js';
import { nameSome, noteRoom, type Skip, skippedNote, unreadSources } from '../files/skipped.js';
import { presentHits, type ReadHit, readHit } from './present.js';
import { describeProgress, type Found, type Progress, type Search } from './protocol.js';
import type { SearchIndex } from './search-index.js';
import { queryWords } from './words.js';

const BUILD_WAIT_MS = 60_000;
const MAX_PASSAGES = 100;
const MAX_OTHER_WORDINGS = 10;
const MAX_NAMED_LANGUAGES = 8;
const REMEMBERED_RUNS = 10_000;
const FETCHING = 'Fetching the model for search by meaning (23 MB), once. Until then, search goes by words.';

/** Searches once more if a file turns out to have changed. One that keeps changing, such as a live log, is named. */
async function findPassages(root: Root, index: SearchIndex, search: Search, context: BuiltInContext) {
  const { signal } = context;
  const onProgress = (progress: Progress) => context.progress(describeProgress(progress));
  for (let rescan = false; ; rescan = true) {
    const found = await index.search({ ...search, rescan }, { signal, onProgress });
    const hits: ReadHit[] = [];
    const lost = new Map<string, Skip>();
    for (const hit of found.hits) {
      const read = await readHit(root, hit, signal).catch((error) => {
        if (!(error instanceof ToolError)) throw error;
      });
      if (read) hits.push(read);
      else lost.set(hit.path, { path: hit.path, kind: 'failed', reason: 'matches, but is changing; try grep' });
    }
    if (lost.size === 0 || rescan) return { ...found, hits, skipped: [...lost.values(), ...found.skipped] };
  }
}

/** Only words as they were typed are named, and not the pairs of characters or the parts that were made of them. */
function absentNote(absent: string[], query: string): string | false {
  const typed = new Set(query.match(/[\p{L}\p{N}\p{M}]+/gu));
  const words = [...typed].filter((word) => {
    const parts = queryWords(word);
    return parts.length > 0 && parts.every((part) => absent.includes(part));
  });
  return words.length > 0 && `No passage has: ${nameSome(words, 5)}.`;
}

function languagesNote(languages: Found['languages'], knowsAll: boolean): string | false {
  if (languages.every(([code]) => code === 'eng')) return false;
  const names = new Intl.DisplayNames('en', { type: 'language' });
  const counts = languages.map(([code, files]) => `${names.of(code)} (${plural(files, 'file')})`);
  const advice = knowsAll ? 'Translations in `also` help.' : 'To search them all, give translations in `also`.';
  return `Languages here: ${nameSome(counts, MAX_NAMED_LANGUAGES)}. ${advice}`;
}

/** Says how much was searched by meaning. That none could be is said once to each run, and its cause once to the user. */
function meaningNotes() {
  const told = new LRUCache<string, true>({ max: REMEMBERED_RUNS });
  const isNews = (key: string) => !told.get(key) && Boolean(told.set(key, true));
  return ({ vectors, usedMeaning }: Pick<Found, 'vectors' | 'usedMeaning'>, runId: string): string | false => {
    if (!vectors) return false;
    const { done, total, problem, fetched } = vectors;
    if (problem && isNews(problem)) notice(`Search goes on by words where it cannot by meaning. ${problem}`, 'warn');
    if (fetched !== undefined && isNews(FETCHING)) notice(FETCHING, 'info');
    if (!usedMeaning && (problem || fetched !== undefined)) {
      const cause = problem ? 'is not available' : 'is still being fetched';
      return isNews(runId) && `Searched by words only, as the embedding model ${cause}. Try synonyms in \`also\`.`;
    }
    return done < total && `Search by meaning covers ${Math.floor((100 * done) / total)}% of the text so far.`;
  };
}

export function searchFilesTool(root: Root, index: SearchIndex, waitMs = BUILD_WAIT_MS): Tool {
  const meaningNote = meaningNotes();
  const knowsAllLanguages = index.embeddings !== undefined && index.embeddings.source !== 'local';
  return defineBuiltInTool({
    name: 'search_files',
    usesRoot: true,
    description:
      'Find the passages most relevant to some words, in all text, code and documents under the root: the best of ' +
      'each file, best first, as PATH:LINE:text. Call it first, to learn which files matter. It matches words' +
      (index.embeddings ? ' and meaning.' : ', not meaning.'),
    schema: z.object({
      query: z.string().min(1).max(10_000).describe('Plain words; no operators'),
      also: z
        .array(z.string().max(10_000))
        .max(MAX_OTHER_WORDINGS)
        .optional()
        .describe("Other wordings, and translations into the files' languages"),
      path: z.string().optional().describe('File or folder; default the root'),
      limit: z.int().min(1).max(MAX_PASSAGES).default(10).describe('Number of passages'),
    }),
    timeoutMs: waitMs + 180_000,
    async run({ query, also = [], path = '.', limit }, context) {
      const { signal, maxChars } = context;
      const target = await root.find(path, signal);
      refuseBinary(target);
      if (queryWords(query).length === 0) throw new ToolError('The query holds no words. Use grep to find symbols.');
      const others = also.filter((wording) => queryWords(wording).length > 0);
      const search = { query, also: others, path: target.path, limit, waitMs };
      const { hits, absent, indexed, skipped, ...found } = await findPassages(root, index, search, context);
      const wordings = [query, ...others].join(' ');
      const remarks = [
        hits.length > 0 && absentNote(absent, wordings),
        meaningNote(found, context.runId),
        others.length === 0 && languagesNote(found.languages, knowsAllLanguages),
      ].filter((remark) => remark && remark.length <= maxChars / 10);
      const caveat = joinNotes(...remarks, skippedNote(skipped, noteRoom(maxChars)));
      const unread = unreadSources(skipped, target.path, wordings);
      const searched = target.path;
      if (hits.length === 0) {
        const note = joinNotes(`No matches in ${plural(indexed, 'indexed file')}.`, caveat);
        return toolOutput({ text: '', note, empty: true, unread, searched });
      }
      return toolOutput({ ...presentHits(hits, caveat, maxChars), unread, searched });
    },
  });
}
