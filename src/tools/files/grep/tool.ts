import { posix } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../../schema/errors.js';
import type { Computed } from '../../../schema/tool-output.js';
import { oneLine, plural } from '../../../workflows/rules/text.js';
import { defineBuiltInTool, type Tool, toolOutput } from '../../define.js';
import { refuseBinary } from '../file-text.js';
import { joinNotes } from '../page.js';
import type { Entry, Root } from '../root.js';
import { noteRoom, type Skip, skippedNote, unreadSources } from '../skipped.js';
import { globMatcher, walk } from '../walk.js';
import { countMatches, PAGE_FILES, PAGE_MATCHES, presentCounts, presentFiles, presentLines } from './present.js';
import { checkPattern, type Hit, ripgrep } from './ripgrep.js';
import { Scope } from './scope.js';

const MAX_CONTEXT = 100;
/** `searchMs` holds for each of listing, inspecting and searching the files. */
const LIMITS = { searchMs: 30_000, conversionMs: 120_000 };

/** The files that the path and the glob take in, and what the walk left out of them. */
async function select(
  root: Root,
  target: Entry,
  glob: string | undefined,
  signal: AbortSignal,
): Promise<{ files: string[]; skipped: Skip[] }> {
  if (target.kind !== 'folder') return { files: [target.path], skipped: [] };
  const tree = await walk(root, target, signal);
  if (!glob) return tree;
  const matches = await globMatcher(glob, target.path);
  // A folder, or a link that may be one, can hold files that match.
  const mayMatch = ({ path, kind }: Skip) =>
    path.endsWith('/') || (kind === 'link' && !posix.extname(path)) || matches(path);
  return { files: tree.files.filter(matches), skipped: tree.skipped.filter(mayMatch) };
}

/** Gives undefined when the time runs out. */
async function within<Result>(
  ms: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result | undefined> {
  const deadline = AbortSignal.timeout(ms);
  try {
    return await work(AbortSignal.any([signal, deadline]));
  } catch (error) {
    signal.throwIfAborted();
    if (deadline.aborted) return undefined;
    throw error;
  }
}

export function grepTool(root: Root, limits = LIMITS): Tool {
  return defineBuiltInTool({
    name: 'grep',
    usesRoot: true,
    description:
      'Find every line that matches a pattern, in text, code and documents (PDF, Word, Excel and so on), as ' +
      'PATH:LINE:text, up to 50 at a time. Call it for an exact name, number or phrase, or to be sure of having ' +
      'seen every mention.',
    schema: z.object({
      pattern: z.string().min(1).max(4000).describe('ripgrep regular expression; start with (?i) to ignore case'),
      path: z.string().optional().describe('File or folder; default the root'),
      glob: z.string().max(1000).optional().describe('Only these files, such as *.pdf or src/**/*.{ts,js}'),
      context: z.int().min(0).max(MAX_CONTEXT).optional().describe('Lines to show before and after each match'),
      files_only: z.boolean().optional().describe('List the matching files, not their lines'),
      count: z
        .boolean()
        .optional()
        .describe('Count the matches in each file and in all. The result can be cited, also for none'),
      offset: z.int().min(0).optional().describe('First match, from 1'),
    }),
    timeoutMs: limits.conversionMs + 3 * limits.searchMs + 60_000,
    async run({ pattern, path = '.', glob, context = 0, files_only: filesOnly, count, offset: givenOffset }, call) {
      const { signal, maxChars } = call;
      const offset = givenOffset || 1;
      const query = { pattern, firstOnly: filesOnly };
      const target = await root.find(path, signal);
      refuseBinary(target);
      await checkPattern(query, signal);

      const selected = await within(limits.searchMs, signal, (stop) => select(root, target, glob, stop));
      if (!selected) throw new ToolError('The search timed out: there are too many files to list. Narrow the path.');
      const scope = new Scope(root, selected.files);
      await scope.inspect(signal, AbortSignal.timeout(limits.searchMs));
      await scope.convert(limits.conversionMs, call);
      const skipped = [...scope.skipped, ...selected.skipped];
      const failure = target.kind !== 'folder' && skipped.find(({ kind }) => kind === 'failed');
      if (failure) throw new ToolError(`"${target.path}" cannot be read: ${failure.reason}.`);

      const unread = unreadSources(skipped, target.path, pattern);
      const searched = glob ? undefined : target.path;
      const leftOut = skippedNote(skipped, noteRoom(maxChars));
      if (count) {
        const { files } = scope;
        const counts = await within(limits.searchMs, signal, (stop) => countMatches(pattern, files, stop));
        if (!counts) throw new ToolError('The count timed out. Narrow the path.');
        const call = `grep count "${oneLine(pattern, 1000)}" in ${target.path}${glob ? `, files ${glob}` : ''}`;
        const origin: Computed = {
          kind: 'computed',
          tool: 'grep',
          asked: pattern,
          call,
          files: [],
          ...(leftOut && { notes: [leftOut] }),
        };
        const page = presentCounts(counts, files.length, { offset, caveat: leftOut, maxChars });
        return toolOutput({ ...page, origin, unread, searched });
      }

      const hits: Hit[] = [];
      let seen = 0;
      const finished = await within(limits.searchMs, signal, async (stop) => {
        for await (const hit of ripgrep(query, scope.files, stop)) {
          if (++seen >= offset) hits.push(hit);
          if (hits.length > (filesOnly ? PAGE_FILES : PAGE_MATCHES)) break;
        }
        return true;
      });

      const caveat = joinNotes(!finished && 'Timed out before the end: narrow the path.', leftOut);
      if (hits.length > 0) {
        const results = { hits, offset, caveat, maxChars };
        return toolOutput({
          ...(filesOnly ? presentFiles(results) : await presentLines(root, results, context, signal)),
          unread,
          searched,
        });
      }
      if (!finished) throw new ToolError('The search timed out with no match so far. Narrow the path.');
      const total = plural(seen, filesOnly ? 'matching file' : 'matching line');
      if (seen > 0) throw new ToolError(`offset ${offset} is past the end: there are ${total}.`);
      const nothing = glob && selected.files.length === 0 ? 'No file matches the glob.' : 'No matches.';
      return toolOutput({ text: '', note: joinNotes(nothing, caveat), empty: true, unread, searched });
    },
  });
}
