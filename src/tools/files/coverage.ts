// Sets what a run has seen against the files that are under the root.

import { readFile } from 'node:fs/promises';
import { cachedConversion, figuresIn, hasLastingGap } from '../../documents/index.js';
import { COVERAGE_KINDS, type CoverageKind } from '../../schema/names.js';
import type { Coverage } from '../../schema/result.js';
import type { Seen } from '../../schema/tool-output.js';
import { countSeen, FAILED, fileKey, kindOf, viewKey, WHOLE } from '../../workflows/rules/calls/seen.js';
import { lastWithin } from '../../workflows/rules/text.js';
import { createPacer, withFile } from './inspect.js';
import type { Root } from './root.js';
import { listFiles } from './walk.js';

const LIST_MS = 10_000;
/** In a larger root, only a file that a call failed on is opened to tell whether it can be read. */
const MAX_INSPECTED = 5000;
const LISTED_NAMES = 200;
const LISTED_BYTES = 12_000;

/** The files that no ignore file lists, or as many of them as are found in time. */
export async function listRoot(root: Root, signal: AbortSignal): Promise<{ paths: string[]; atLeast?: true }> {
  const paths: string[] = [];
  try {
    const stop = AbortSignal.any([signal, AbortSignal.timeout(LIST_MS)]);
    for await (const batch of listFiles(root, await root.find('.', signal), stop)) paths.push(...batch);
    return { paths };
  } catch {
    signal.throwIfAborted();
    return { paths, atLeast: true };
  }
}

/** A document that this worker has not tried to convert counts as readable, unless a call has failed on it. */
function isUnreadable(root: Root, path: string, hasFailed: boolean): Promise<boolean> {
  const absolute = `${root.absolute}/${path}`;
  return withFile(absolute, async ({ kind, isSecret }) => {
    if (kind === 'binary' || (isSecret && !root.allowSecrets)) return true;
    if (kind === 'text') return false;
    const converted = await cachedConversion(absolute);
    return converted ? 'problem' in converted : hasFailed;
  }).catch(() => true);
}

/** All of a document's text is not all of the document, if its converter left out a part that nobody has looked at. */
async function hasGap(root: Root, path: string, seen: Seen): Promise<boolean> {
  const converted = await cachedConversion(`${root.absolute}/${path}`);
  if (!converted || 'problem' in converted) return false;
  const text = await readFile(converted.path, 'utf8');
  return hasLastingGap(text) || figuresIn(text, converted.regions).some((view) => !(viewKey(path, view) in seen));
}

/** `opened` are paths that the run has read, which count even if an ignore file lists them. */
export async function measureCoverage(
  root: Root,
  seen: Seen,
  opened: string[],
  signal: AbortSignal,
): Promise<Coverage> {
  const { paths: listed, atLeast } = await listRoot(root, signal);
  const paths = new Set([...listed, ...opened]);
  const lists: Record<CoverageKind, string[]> = { whole: [], partial: [], searched: [], unopened: [], unreadable: [] };
  const marks: Seen[string][] = [];
  const pace = createPacer(signal);
  const isFresh = Object.keys(seen).length === 0;
  for (const path of paths) {
    await pace();
    const mark = isFresh ? undefined : seen[fileKey(path)];
    const kind = mark === WHOLE && (await hasGap(root, path, seen)) ? 'partial' : kindOf(mark);
    const inspects = kind === 'unopened' && (mark === FAILED || (!isFresh && paths.size <= MAX_INSPECTED));
    lists[inspects && (await isUnreadable(root, path, mark === FAILED)) ? 'unreadable' : kind].push(path);
    if (mark) marks.push(mark);
  }
  const coverage = { ...countSeen(seen, paths.size, marks), ...(atLeast && { atLeast }), lists };
  for (const kind of COVERAGE_KINDS) {
    coverage[kind] = lists[kind].length;
    lists[kind] = lastWithin(lists[kind].slice(0, LISTED_NAMES).reverse(), LISTED_BYTES).reverse();
  }
  return coverage;
}
