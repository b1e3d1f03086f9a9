// What a survey reads: listing its items, and opening one.
import { createHash } from 'node:crypto';
import { findRegions } from '../documents/dividers.js';
import { convertFile } from '../documents/index.js';
import { contentHash } from '../platform/content-hash.js';
import { DoggedError, ToolError } from '../schema/errors.js';
import type { Region } from '../schema/tool-output.js';
import { byteChunks } from '../tools/files/content.js';
import { shownText, versionOf } from '../tools/files/file-text.js';
import { type Entry, type Root, reasonFor } from '../tools/files/root.js';
import { nameSome } from '../tools/files/skipped.js';
import { globMatcher, walk } from '../tools/files/walk.js';
import type { Item, ItemSource } from '../workflows/rules/survey/reading.js';
import { oneLine, utf8Bytes } from '../workflows/rules/text.js';
import { findUnseen, unreadPages } from './looks.js';
import { HASH_DIGITS, openRows } from './rows.js';

/** Some 3,000 pages. */
const MAX_ITEM_MB = 10;
const TOO_LONG = `it holds over ${MAX_ITEM_MB} MB of text, the limit for one item`;
const CHANGED = 'it changed after the survey had listed it';
const AT_ONCE = 8;
const NOT_DRAWN = { hash: '', bytes: 0 };
/** `Root` words its refusals for a model. */
const ADVICE = /\. (Go on|Find the|Call) .*/s;

type Wanted = ItemSource & { sample?: number };

/** An item, ready to be read. */
export interface ItemText {
  text: string;
  regions: Region[];
  /** A name that tells its format and nothing else, since identical items share their cells. */
  name: string;
  version?: string;
  /** Why the text is not all of the item. */
  gap?: string;
  isRow?: true;
  /** The pages that a model has to look at. */
  looks?: { file: Entry; pages: number[] };
  /** Where its text marks figures, which a survey does not look at. */
  figures?: string[];
}

export interface Listing {
  total: number;
  /** What was left out or assumed, such as ignored files and other sheets. */
  notices: string[];
  /** In the order of their paths or rows. Documents are converted on the way. */
  items: AsyncIterable<Item> | Iterable<Item>;
}

const digest = (hash: ReturnType<typeof createHash>) => hash.digest('hex').slice(0, HASH_DIGITS);

/** The same bytes read differently as `a.html` and as `a.txt`. */
async function hashOf({ absolute, kind }: Entry, signal: AbortSignal): Promise<string> {
  const hash = createHash('sha256').update(kind);
  for await (const bytes of byteChunks(absolute, signal, 64 * 1024)) hash.update(bytes);
  return digest(hash);
}

async function fileText(file: Entry, signal: AbortSignal): Promise<ItemText> {
  const item = await ownText(file, signal).catch(async (error): Promise<ItemText> => {
    const text = await unreadPages(file, error, signal);
    return { text, regions: findRegions(text), name: 'item.pdf' };
  });
  return file.kind === 'text' ? item : { ...item, ...(await findUnseen(file, item, signal)) };
}

async function ownText(file: Entry, signal: AbortSignal): Promise<ItemText> {
  if (file.kind === 'binary') throw new ToolError('it is a binary file, and no known kind of document or text');
  const converted = file.kind === 'text' ? undefined : await convertFile(file.absolute, signal);
  let [text, bytes] = ['', 0];
  for await (const chunk of shownText(converted?.path ?? file.absolute, file, signal)) {
    bytes += Buffer.byteLength(chunk);
    if (bytes > MAX_ITEM_MB * 1e6) throw new ToolError(TOO_LONG);
    text += chunk;
  }
  if (!text.trim()) throw new ToolError('it holds no text');
  const gap = converted
    ? converted.gap && `a part was not read: ${converted.gap}`
    : text.includes('\ufffd') && 'some of it is not UTF-8, and could not be read';
  const name = `item${/\.\w+$/.exec(file.path)?.[0] ?? ''}`;
  return { text: text.toWellFormed(), regions: converted?.regions ?? [], name, ...(gap && { gap }) };
}

/** Without the path, which the row has already. */
function problemWith(path: string, error: unknown): string {
  const reason = reasonFor(error, path).replace(`"${oneLine(path, 200)}" `, 'it ');
  return oneLine(reason.replace(ADVICE, '').replace(/\.$/, ''), 300);
}

async function describeFile(root: Root, path: string, signal: AbortSignal): Promise<Item> {
  let file: Entry | undefined;
  try {
    file = await root.findFile(path, signal);
    const { text, looks } = await fileText(file, signal);
    return {
      path,
      hash: await hashOf(file, signal),
      bytes: utf8Bytes(text),
      ...(looks && { looks: looks.pages.length }),
    };
  } catch (error) {
    signal.throwIfAborted();
    const problem = problemWith(path, error);
    return {
      path,
      hash: digest(createHash('sha256').update(`${problem} ${file && versionOf(file)}`)),
      bytes: 0,
      problem,
    };
  }
}

async function findFiles(root: Root, glob: string | undefined, signal: AbortSignal) {
  const tree = await walk(root, await root.find('.', signal), signal);
  const isGlobbed = glob === undefined ? () => true : await globMatcher(glob, '.');
  // A name such as `Lease [signed].pdf` or a folder's is meant as it stands.
  const named = glob && (await root.findIfAllowed(glob, signal))?.path;
  const matches = (path: string) =>
    isGlobbed(path) || (!!named && (named === '.' || `${path}/`.startsWith(`${named}/`)));
  const skipped = tree.skipped.filter(({ path }) => path.endsWith('/') || matches(path));
  const reasons = {
    ignored: '.gitignore or .ignore lists them',
    link: 'links are not followed',
    failed: 'they cannot be opened',
  };
  const notices = Object.entries(reasons).flatMap(([kind, reason]) => {
    const paths = skipped.flatMap((skip) => (skip.kind === kind ? skip.path : []));
    return paths.length > 0 ? `Left out, since ${reason}: ${oneLine(nameSome(paths, 10), 2000)}.` : [];
  });
  const paths = tree.files.filter(matches).sort();
  if (paths.length > 0) return { paths, notices };
  const none = glob === undefined ? 'There are no files under the root.' : `No file under the root matches "${glob}".`;
  throw new ToolError([none, ...notices].join(' '));
}

/** Tells whether a place in a list is the middle of one of `count` equal parts. */
function evenDraw(total: number, count = total): (place: number) => boolean {
  if (count >= total) return () => true;
  const drawn = new Set(Array.from({ length: count }, (_, part) => Math.floor(((part + 0.5) * total) / count)));
  return (place) => drawn.has(place);
}

async function listFiles(root: Root, { files, sample }: Wanted, signal: AbortSignal): Promise<Listing> {
  const { paths, notices } = await findFiles(root, files, signal);
  const isDrawn = evenDraw(paths.length, sample);
  async function* items() {
    for (let from = 0; from < paths.length; from += AT_ONCE) {
      const some = paths.slice(from, from + AT_ONCE);
      yield* await Promise.all(
        some.map((path, at) => (isDrawn(from + at) ? describeFile(root, path, signal) : { path, ...NOT_DRAWN })),
      );
    }
  }
  return { total: paths.length, notices, items: items() };
}

async function listRows(file: Entry, sample?: number): Promise<Listing> {
  const { all, notices } = await openRows(file);
  const isDrawn = evenDraw(all.length, sample);
  function* items() {
    for (const [at, { row, hash, bytes }] of all.entries()) {
      const size = bytes > MAX_ITEM_MB * 1e6 ? { bytes: 0, problem: TOO_LONG } : { bytes };
      yield { path: file.path, row, ...(isDrawn(at) ? { hash, ...size } : NOT_DRAWN) };
    }
  }
  return { total: all.length, notices, items: items() };
}

/** With `sample`, only that many are opened, drawn evenly. The others have an empty hash. */
export async function listItems(root: Root, wanted: Wanted, signal: AbortSignal): Promise<Listing> {
  const { rows, sample } = wanted;
  try {
    return await (rows === undefined
      ? listFiles(root, wanted, signal)
      : listRows(await root.findFile(rows, signal), sample));
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new DoggedError('usage', error.message.replace(ADVICE, '.'));
  }
}

/** The text of an item as it was listed, or why that cannot be had. */
export async function openItem(root: Root, item: Item, signal: AbortSignal): Promise<ItemText | { problem: string }> {
  if (item.problem) return { problem: item.problem };
  try {
    const file = await root.findFile(item.path, signal);
    if (item.row === undefined) {
      const [text, version] = [await fileText(file, signal), await contentHash(file.absolute)];
      return (await hashOf(file, signal)) === item.hash ? { ...text, version } : { problem: CHANGED };
    }
    const { byHash, textOf, sheet, version } = await openRows(file);
    const row = byHash.get(item.hash);
    if (!row) return { problem: CHANGED };
    const text = textOf(row);
    const regions = findRegions(text).map(({ line, heading }) => ({ line, heading, ...(sheet && { sheet }) }));
    return { text, regions, name: 'item.md', version, isRow: true };
  } catch (error) {
    signal.throwIfAborted();
    return { problem: problemWith(item.path, error) };
  }
}
