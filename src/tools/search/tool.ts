import { z } from 'zod';
import { ToolError } from '../../schema/errors.js';
import { plural } from '../../workflows/rules/text.js';
import { type BuiltInContext, defineBuiltInTool, type Tool, toolOutput } from '../define.js';
import { refuseBinary } from '../files/file-text.js';
import { joinNotes } from '../files/page.js';
import type { Root } from '../files/root.js';
import { nameSome, noteRoom, type Skip, skippedNote, unreadSources } from '../files/skipped.js';
import { presentHits, type ReadHit, readHit } from './present.js';
import { describeProgress, type Progress, type Search } from './protocol.js';
import type { SearchIndex } from './search-index.js';
import { queryWords } from './words.js';

const BUILD_WAIT_MS = 60_000;
const MAX_PASSAGES = 100;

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
function absentNote(absent: string[], query: string, maxChars: number): string | false {
  const typed = new Set(query.match(/[\p{L}\p{N}\p{M}]+/gu));
  const words = [...typed].filter((word) => {
    const parts = queryWords(word);
    return parts.length > 0 && parts.every((part) => absent.includes(part));
  });
  const note = `No passage has: ${nameSome(words, 5)}.`;
  return words.length > 0 && note.length <= maxChars && note;
}

export function searchFilesTool(root: Root, index: SearchIndex, waitMs = BUILD_WAIT_MS): Tool {
  return defineBuiltInTool({
    name: 'search_files',
    usesRoot: true,
    description:
      'Find the passages most relevant to some words, in all text, code and documents under the root: the best of ' +
      'each file, best first, as PATH:LINE:text. Call it first, to learn which files matter. It matches words, not ' +
      "meaning, so use the files' language and try synonyms.",
    schema: z.object({
      query: z.string().min(1).max(10_000).describe('Plain words; no operators'),
      path: z.string().optional().describe('File or folder; default the root'),
      limit: z.int().min(1).max(MAX_PASSAGES).default(10).describe('Number of passages'),
    }),
    timeoutMs: waitMs + 180_000,
    async run({ query, path = '.', limit }, context) {
      const { signal, maxChars } = context;
      const target = await root.find(path, signal);
      refuseBinary(target);
      if (queryWords(query).length === 0) throw new ToolError('The query holds no words. Use grep to find symbols.');
      const search = { query, path: target.path, limit, waitMs };
      const { hits, absent, indexed, skipped } = await findPassages(root, index, search, context);
      const caveat = skippedNote(skipped, noteRoom(maxChars));
      const unread = unreadSources(skipped, target.path, query);
      const searched = target.path;
      if (hits.length === 0) {
        const note = joinNotes(`No matches in ${plural(indexed, 'indexed file')}.`, caveat);
        return toolOutput({ text: '', note, empty: true, unread, searched });
      }
      const notes = joinNotes(absentNote(absent, query, maxChars / 10), caveat);
      return toolOutput({ ...presentHits(hits, notes, maxChars), unread, searched });
    },
  });
}
