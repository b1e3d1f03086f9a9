import { figuresIn } from '../../documents/index.js';
import type { Unread } from '../../schema/report.js';
import type { Region } from '../../schema/tool-output.js';
import { IGNORED, NOT_READY, unseen } from '../../workflows/rules/calls/unread.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { joinNotes } from './page.js';

/** A file, or a folder with `/` at its end, that a search did not cover in full. */
export interface Skip {
  path: string;
  kind: 'failed' | 'pending' | 'not-utf8' | 'gap' | 'link' | 'binary' | 'picture' | 'secret' | 'ignored';
  /** For `failed`, `pending` and `gap`. */
  reason?: string;
}

/** In the order of the note. The report lists those that can hide an answer. */
const KINDS: Record<Skip['kind'], { label?: string; names: number; reported?: true }> = {
  pending: { names: 3, reported: true },
  failed: { names: 5, reported: true },
  'not-utf8': { label: 'not UTF-8, so only ASCII text can match', names: 5 },
  gap: { names: 3, reported: true },
  link: { label: 'links are not followed', names: 3, reported: true },
  binary: { label: 'binary', names: 3, reported: true },
  picture: { label: 'pictures without text', names: 1 },
  ignored: { label: 'in .gitignore or .ignore; grep can take one as path', names: 4, reported: true },
  secret: { label: 'may hold secrets', names: 0 },
};
const REPORTED_AS: Partial<Record<Skip['kind'], string>> = {
  pending: NOT_READY,
  ignored: IGNORED,
  binary: 'binary, or UTF-16 with no byte-order mark',
};
const MAX_REASONS = 8;
const MAX_UNREAD = 20;

interface Group {
  kind: Skip['kind'];
  reason: string;
  paths: string[];
}

export const isPartial = ({ kind }: Pick<Skip, 'kind'>) => kind === 'not-utf8' || kind === 'gap';

export const gapIn = (path: string, gap: string): Skip => ({
  path,
  kind: 'gap',
  reason: `a part was not read: ${gap}`,
});

export const describeSkip = ({ kind, reason }: Skip) =>
  oneLine(reason ?? KINDS[kind].label ?? '', 200).replace(/\.$/, '');

function groupByReason(skipped: Skip[]): Group[] {
  const groups = new Map<string, Group>();
  for (const skip of skipped) {
    let key = skip.reason ?? skip.kind;
    const overflows = skip.kind === 'failed' && !groups.has(key) && groups.size >= MAX_REASONS;
    if (overflows) key = 'unreadable; read_file tells why';
    const group = groups.get(key) ?? { kind: skip.kind, reason: overflows ? key : describeSkip(skip), paths: [] };
    groups.set(key, group);
    group.paths.push(skip.path);
  }
  const order = Object.keys(KINDS);
  return [...groups.values()].sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

/** The first few of some names, and how many more there are. */
export function nameSome(names: string[], most: number, noun = 'file'): string {
  if (most === 0) return plural(names.length, noun);
  const shown = names.slice(0, most).map((name) => (/\p{Cc}/u.test(name) ? JSON.stringify(name) : name));
  return shown.join(', ') + (names.length > most ? ` and ${(names.length - most).toLocaleString('en-US')} more` : '');
}

/** The part of a result that the note on skipped files may take. */
export const noteRoom = (maxChars: number) => Math.min(1500, Math.floor(maxChars / 4));

/** Names fewer files where there is little room, but never says nothing. */
export function skippedNote(skipped: Skip[], maxChars: number, lead = 'Not searched'): string | undefined {
  const groups = groupByReason(skipped);
  for (const most of [5, 3, 1, 0]) {
    const describe = ({ kind, paths, reason }: Group) =>
      `${nameSome(paths, Math.min(most, KINDS[kind].names))} (${reason})`;
    const whole = groups.filter((group) => !isPartial(group)).map(describe);
    const partly = groups.filter(isPartial).map(describe);
    const note = joinNotes(
      whole.length > 0 && `${lead}: ${whole.join('; ')}.`,
      partly.length > 0 && `Partly searched: ${partly.join('; ')}.`,
    );
    if ((note?.length ?? 0) <= maxChars) return note;
  }
  return `${lead}: ${plural(skipped.length, 'file')}.`;
}

/** What the report should list, after a search of `folder` for `sought`. */
export function unreadSources(skipped: Skip[], folder: string, sought: string): Unread[] | undefined {
  const needsUtf8 = /\P{ASCII}/u.test(sought);
  const missed = skipped.filter(({ kind }) => KINDS[kind].reported || (kind === 'not-utf8' && needsUtf8));
  if (missed.length === 0) return undefined;
  // Binary files come last, since there can be many and few of them hold text.
  const rank = ({ kind }: Skip) => ['ignored', 'binary'].indexOf(kind);
  const lasting = missed.filter(({ kind }) => kind !== 'pending').sort((a, b) => rank(a) - rank(b));
  const pending = missed.filter(({ kind }) => kind === 'pending');
  const unread = [...lasting, ...pending]
    .slice(0, MAX_UNREAD)
    .map((skip) => ({ source: skip.path, reason: REPORTED_AS[skip.kind] ?? describeSkip(skip) }));
  const more = missed.length - unread.length;
  const rest = `${plural(more, 'more file')} not searched${lasting.length <= MAX_UNREAD ? `: ${NOT_READY}` : ''}`;
  return more > 0 ? [...unread, { source: folder, reason: rest }] : unread;
}

/** What the report should list for the figures that are marked in some lines of a document. */
export function unseenFigures(
  source: string,
  text: string,
  regions: Region[],
  firstLine?: number,
): Unread[] | undefined {
  const figures = figuresIn(text, regions, firstLine);
  return figures.length > 0 ? [unseen(source, figures)] : undefined;
}

/** A logo or a photograph that holds no text is no gap in the research. */
export function failedConversion(path: string, kind: 'document' | 'picture', reason: string): Skip {
  return kind === 'picture' && /no (\w+ )?text/.test(reason) ? { path, kind } : { path, kind: 'failed', reason };
}
