import { contentHash } from '../../../platform/content-hash.js';
import { ToolError } from '../../../schema/errors.js';
import type { ToolOutput } from '../../../schema/tool-output.js';
import { largestThat } from '../../../workflows/rules/bisect.js';
import { HIT, marked } from '../../../workflows/rules/calls/seen.js';
import { plural } from '../../../workflows/rules/text.js';
import { showing } from '../../secrets/mask.js';
import { markRestOfWord } from '../cut.js';
import { type Excerpt, pickLines } from '../excerpt.js';
import { shownText } from '../file-text.js';
import { type FileLine, formatLine, hitsOrigin, NO_ROOM, ocrNote } from '../hits.js';
import { fitLines, joinNotes } from '../page.js';
import { explainingFaults, type Root } from '../root.js';
import { aroundMatch, type Hit, KEPT_CHARS, MATCH_CHARS, ripgrep } from './ripgrep.js';
import type { Searchable } from './scope.js';

export const PAGE_MATCHES = 50;
export const PAGE_FILES = 200;
const MIN_WIDTH = 10;
/** The note gives the columns of this many cut lines, and of those that read_file would not reach from their start. */
const CUTS_NAMED = 3;
/** A longer file is no hyphenated prose, and is not read again just to see how the line above a match ends. */
const PROSE_LINES = 1_000_000;

interface Results {
  /** From the offset on, and one more than a page if there is more. */
  hits: Hit[];
  offset: number;
  /** What the search did not cover. */
  caveat: string | undefined;
  maxChars: number;
}

/** By path and then by number. */
type NearbyLines = Map<string, Map<number, Excerpt>>;

const linesAround = (line: number, reach: number) =>
  Array.from({ length: 2 * reach + 1 }, (_, index) => line - reach + index);

async function readNearby(hits: Hit[], context: number, signal: AbortSignal): Promise<NearbyLines> {
  const nearby: NearbyLines = new Map();
  const needy = hits.filter(({ line }) => context > 0 || line <= PROSE_LINES);
  for (const file of new Set(needy.map(({ file }) => file))) {
    const { path } = file;
    const wanted = new Set(needy.flatMap((hit) => (hit.path === path ? linesAround(hit.line, context) : [])));
    const chunks = shownText(file.textPath, file, signal, showing(wanted));
    nearby.set(path, await explainingFaults(path, () => pickLines(chunks, wanted, KEPT_CHARS)));
  }
  return nearby;
}

function layOut(hits: Hit[], nearby: NearbyLines, context: number, width: number): (FileLine & { cutAt?: number })[] {
  const lines = new Map<string, FileLine>();
  for (const hit of hits) {
    const { path, regions } = hit.file;
    for (const line of linesAround(hit.line, context)) {
      const key = `${line} ${path}`;
      const after = nearby.get(path)?.get(line)?.text;
      if (line === hit.line) lines.set(key, { path, line, regions, ...aroundMatch(hit, width) });
      else if (after !== undefined && !lines.has(key)) {
        lines.set(key, { path, line, regions, content: aroundMatch({ before: '', after, column: 1 }, width).content });
      }
    }
  }
  return Array.from(lines.values(), (shown) => {
    const lacksStart =
      nearby.get(shown.path)?.get(shown.line)?.startsMidWord && !lines.has(`${shown.line - 1} ${shown.path}`);
    return lacksStart ? { ...shown, content: markRestOfWord(shown.content) } : shown;
  });
}

function render(results: Results, count: number, nearby: NearbyLines, context: number, width: number, remark?: string) {
  const { hits, offset, caveat, maxChars } = results;
  const lines = layOut(hits.slice(0, count), nearby, context, width);
  const text = lines.map((shown, index) => {
    const previous = lines[index - 1];
    const isApart = context > 0 && previous && (previous.path !== shown.path || previous.line + 1 !== shown.line);
    return (isApart ? '--\n' : '') + formatLine(shown);
  });
  const cuts = lines
    .filter(({ cutAt }) => cutAt)
    .filter(({ cutAt = 0 }, index) => index < CUTS_NAMED || cutAt > maxChars / 2)
    .map(({ line, cutAt }) => `offset=${line}, column=${cutAt}`);
  const note = joinNotes(
    count < hits.length && `More matches: grep with offset=${offset + count}.`,
    cuts.length > 0 && `Long lines are cut; read_file them, as at ${cuts.join('; ')}.`,
    remark,
    ocrNote(lines, maxChars / 10),
    caveat,
  );
  return { text: text.join('\n'), note, lines };
}

async function withHashes(root: Root, lines: FileLine[]): Promise<FileLine[]> {
  const hashes = new Map<string, string | undefined>();
  for (const { path } of lines) if (!hashes.has(path)) hashes.set(path, await contentHash(`${root.absolute}/${path}`));
  return lines.map((shown) => ({ ...shown, hash: hashes.get(shown.path) }));
}

export async function presentLines(
  root: Root,
  results: Results,
  wantedContext: number,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const page = results.hits.slice(0, PAGE_MATCHES);
  const nearby = await readNearby(page, wantedContext, signal);
  const fits = ({ text, note = '' }: ToolOutput) => text.length + 1 + note.length <= results.maxChars;
  // Context and then width are given up only when there is too little room for even one match.
  for (let context = wantedContext, width = MATCH_CHARS; width >= MIN_WIDTH; ) {
    const remark = context < wantedContext ? `Only context=${context} fits.` : undefined;
    const first = (count: number) => render(results, count, nearby, context, width, remark);
    const { lines, ...output } = first(largestThat(1, page.length, (count) => fits(first(count))));
    if (fits(output)) return { ...output, origin: hitsOrigin(await withHashes(root, lines)) };
    if (context > 0) context = Math.floor(context / 2);
    else width = Math.floor(width * 0.75);
  }
  throw new ToolError(NO_ROOM);
}

export function presentFiles({ hits, offset, caveat, maxChars }: Results): ToolOutput {
  const paths = hits.slice(0, PAGE_FILES).map(({ path }) => path);
  const page = fitLines(paths, maxChars, (count) =>
    joinNotes(count < hits.length && `More files: grep with offset=${offset + count}.`, caveat),
  );
  if (!page) throw new ToolError(NO_ROOM);
  return { text: page.text, note: page.note, seen: marked(paths.slice(0, page.count), HIT) };
}

// grep's `count`: a table of the matches in each file, under their total.

interface Count {
  path: string;
  matches: number;
  lines: number;
}

const HEADER = '| File | Matches | Matching lines |\n| --- | --- | --- |';

export async function countMatches(pattern: string, files: Searchable[], signal: AbortSignal): Promise<Count[]> {
  const counts: Count[] = [];
  let lastLine = 0;
  for await (const { path, line } of ripgrep({ pattern, everyMatch: true }, files, signal)) {
    const count = counts.at(-1);
    if (count?.path === path) {
      count.matches++;
      if (line !== lastLine) count.lines++;
    } else counts.push({ path, matches: 1, lines: 1 });
    lastLine = line;
  }
  return counts;
}

const row = ({ path, matches, lines }: Count) => `| ${path.replaceAll('|', '\\|')} | ${matches} | ${lines} |`;

/** The total comes first, so that every page has it. */
export function presentCounts(
  counts: Count[],
  searched: number,
  { offset, caveat, maxChars }: Omit<Results, 'hits'>,
): ToolOutput {
  const sum = (key: 'matches' | 'lines') => counts.reduce((total, count) => total + count[key], 0);
  const path = `Total: ${counts.length} of ${plural(searched, 'searched file')}`;
  const total = row({ path, matches: sum('matches'), lines: sum('lines') });
  const wanted = counts.slice(offset - 1, offset - 1 + PAGE_FILES);
  const page = fitLines([`${HEADER}\n${total}`, ...wanted.map(row)], maxChars, (rows) => {
    const next = offset + rows - 1;
    return joinNotes(next <= counts.length && `More files: grep with offset=${next}.`, caveat);
  });
  if (!page) throw new ToolError(NO_ROOM);
  const shown = wanted.slice(0, page.count - 1).map(({ path }) => path);
  return { text: page.text, note: page.note, seen: marked(shown, HIT) };
}
