// What a run has been shown of each file. The state holds it, so it lasts through summaries, forks and follow-ups.

import type { CoverageKind } from '../../../schema/names.js';
import type { Coverage } from '../../../schema/result.js';
import type { Lines, Mark, Origin, Ranges, Seen } from '../../../schema/tool-output.js';
import { GRID_PATH } from '../../../schema/tool-output.js';
import { fingerprint } from '../fingerprint.js';
import { jsonBytes, plural } from '../text.js';
import { readLines, viewOf } from './origin.js';

/** In rising order. A file that a call `FAILED` on may yet be readable: the call may have been at fault. */
export const [FAILED, HIT, PART, WHOLE] = [0, 1, 2, 3] as const;

/** About 10,000 files. */
const MAX_SEEN_BYTES = 160_000;
/** Of one sub-agent's, as part of a step's results. */
export const MAX_HANDED_BYTES = 40_000;
/** Is present once something has been forgotten. */
const OVERFLOW = 'overflow';
const COLUMN = 2 ** -30;

export const fileKey = (path: string) => fingerprint(path, 10);
export const marked = (paths: string[], mark: Mark): Seen =>
  Object.fromEntries(paths.map((path) => [fileKey(path), mark]));
/** Is present, with a mark that counts for nothing, once that page or picture of a file has been looked at. */
export const viewKey = (path: string, view: string) => fileKey(`${path}\0${view}`);
const rank = (mark: Mark) => (typeof mark === 'number' ? mark : PART + 0.5);

function joinRanges({ hash, total }: Ranges, all: Ranges['read']): Mark {
  const read: Ranges['read'] = [];
  for (const [from, to] of all.toSorted(([a], [b]) => a - b)) {
    const last = read.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else read.push([from, to]);
  }
  const [from, to = 0] = read[0] ?? [];
  return total !== undefined && from === 1 && to >= total + 1 ? WHOLE : { hash, total, read };
}

/** Parts of two versions of a file do not add up to either. */
function merge(known: Mark | undefined, mark: Mark): Mark {
  if (typeof mark === 'object' && typeof known === 'object' && known.hash === mark.hash) {
    return joinRanges({ ...mark, total: mark.total ?? known.total }, [...known.read, ...mark.read]);
  }
  return known !== undefined && rank(known) > rank(mark) ? known : mark;
}

function markOfOpened(origin: Lines, text: string, wasCut: boolean): Mark {
  const { files, total, columns } = origin;
  const hash = files[0]?.[1];
  const [stretch] = readLines(origin, text);
  if (total === 0) return WHOLE;
  if (!hash || !stretch || (wasCut && stretch.lines.length === 1)) return PART;
  const { line, lines } = stretch;
  const [first = 1, end] = columns ?? [];
  const to = end ? line + (end - 1) * COLUMN : line + lines.length - Number(wasCut);
  return joinRanges({ hash, total, read: [] }, [[line + (first - 1) * COLUMN, to]]);
}

/** What one result shows of the root. */
export function seenIn(origin: Origin, text: string, wasCut: boolean): Seen {
  if (origin.kind === 'file') return marked([origin.path], PART);
  if (origin.kind === 'picture' && !origin.fetchedAt) {
    const views = viewOf(origin).map((view) => [viewKey(origin.source, view), FAILED]);
    return { ...marked([origin.source], origin.shows === 'file' ? WHOLE : PART), ...Object.fromEntries(views) };
  }
  if (origin.kind === 'computed') {
    const files = (origin.files ?? [])
      .filter(({ path }) => !GRID_PATH.test(path))
      .toSorted((a, b) => Number(!a.partial) - Number(!b.partial));
    return Object.fromEntries(files.map(({ path, partial }) => [fileKey(path), partial ? PART : WHOLE]));
  }
  if (origin.kind !== 'lines') return {};
  if (origin.numbered) return marked([`${origin.files[0]?.[0]}`], markOfOpened(origin, text, wasCut));
  const stretches = readLines(origin, text);
  return Object.fromEntries(
    stretches.flatMap(({ file, regions }) => (file ? [[fileKey(file.path), regions[0]?.commit ? PART : HIT]] : [])),
  );
}

/** Past the limit, what was seen least is forgotten first, so that coverage is never overstated. */
export function within(seen: Seen, maxBytes = MAX_SEEN_BYTES): Seen {
  if (jsonBytes(seen) <= maxBytes) return seen;
  const kept: Seen = { [OVERFLOW]: FAILED };
  let room = maxBytes * 0.95;
  for (const [key, mark] of Object.entries(seen).sort(([, a], [, b]) => rank(b) - rank(a))) {
    room -= jsonBytes([key, mark]);
    if (room > 0) kept[key] = mark;
  }
  return kept;
}

export function addSeen(seen: Seen, more: Seen[]): Seen {
  const marks = more.flatMap((each) => Object.entries(each));
  for (const [key, mark] of marks) seen[key] = merge(seen[key], mark);
  return marks.length > 0 ? within(seen) : seen;
}

export function kindOf(mark: Mark | undefined): CoverageKind {
  if (typeof mark === 'object') return 'partial';
  return (['unopened', 'searched', 'partial', 'whole'] as const)[mark ?? FAILED];
}

/** The coverage of a root of so many files, if `marks` are theirs. */
export function countSeen(seen: Seen, files: number, marks = Object.values(seen)): Coverage {
  const counts = { whole: 0, partial: 0, searched: 0, unopened: 0, unreadable: 0 };
  let [read, total] = [0, 0];
  for (const mark of marks) {
    counts[kindOf(mark)]++;
    if (typeof mark === 'number' || mark.total === undefined) continue;
    read += mark.read.reduce((sum, [from, to]) => sum + Math.max(0, Math.floor(to) - Math.ceil(from)), 0);
    total += mark.total;
  }
  const shown = counts.whole + counts.partial + counts.searched;
  return {
    files: Math.max(files, shown),
    ...counts,
    unopened: Math.max(0, files - shown),
    ...(total > 0 && { partialShare: Math.floor((read / total) * 1000) / 1000 }),
    ...(OVERFLOW in seen && { atLeast: true as const }),
  };
}

/** For the model. It names no file. The conversation's hash covers these words, so they cannot change. */
export function describeSeen({ files, whole, partial, searched, unopened }: Coverage): string {
  const kinds = `${whole} read whole, ${partial} in part, ${searched} seen only as search hits, ${unopened} not read`;
  return `[Coverage so far, of ${plural(files, 'file')}: ${kinds}.]`;
}
