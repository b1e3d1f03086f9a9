import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { convertFile } from '../../documents/index.js';
import { decode } from '../files/content.js';
import { fileVersion, withFile } from '../files/inspect.js';
import { type Root, reasonFor } from '../files/root.js';
import { failedConversion, gapIn, isPartial, type Skip } from '../files/skipped.js';
import { isBelow } from '../files/walk.js';
import { maskSecrets } from '../secrets/mask.js';
import type { Meaning } from './meaning/index.js';
import type { Coverage, Found, Progress, Search } from './protocol.js';
import { rank } from './rank.js';
import { type Scan, Scanner } from './scanner.js';
import type { FileRecord, Store } from './store.js';

const MAX_TEXT_MB = 50;
const TOO_LONG = `over ${MAX_TEXT_MB} MB of text, which only grep searches`;
const NEVER = new AbortController().signal;
/** Matches no file, so the next scan tries again. The converter keeps its own record of failures. */
const TRY_AGAIN = '';

interface Document {
  path: string;
  version: string;
  size: number;
  kind: 'document' | 'picture';
}

/** Reads a plain file. A document is only recognised, since converting it takes far longer. */
function extractFile(root: string, path: string): Promise<FileRecord | Document> {
  return withFile<FileRecord | Document>(`${root}/${path}`, async ({ descriptor, stats, kind, isSecret, isUtf16 }) => {
    const file = { path, version: fileVersion(stats) };
    // Whatever this worker allows, others share the index.
    if (isSecret) return { ...file, skip: { path, kind: 'secret' } };
    if (kind === 'binary') return { ...file, skip: { path, kind } };
    if (kind !== 'text') return { ...file, size: stats.size, kind };
    if (stats.size > MAX_TEXT_MB * 1e6) return { ...file, skip: { path, kind: 'failed', reason: TOO_LONG } };
    const bytes = readFileSync(descriptor);
    const text = await maskSecrets(decode(bytes).replace(/\r\n?/g, '\n'));
    return isUtf16 || isUtf8(bytes) ? { ...file, text } : { ...file, text, skip: { path, kind: 'not-utf8' } };
  }).catch((error) => ({ path, version: TRY_AGAIN, skip: { path, kind: 'failed', reason: reasonFor(error, path) } }));
}

async function extractDocument(root: string, { path, version, kind }: Document): Promise<FileRecord> {
  try {
    const { path: textPath, gap } = await convertFile(`${root}/${path}`, NEVER);
    const bytes = await readFile(textPath);
    if (bytes.length > MAX_TEXT_MB * 1e6) return { path, version, skip: { path, kind: 'failed', reason: TOO_LONG } };
    return { path, version, text: await maskSecrets(bytes.toString()), ...(gap && { skip: gapIn(path, gap) }) };
  } catch (error) {
    const skip = failedConversion(path, kind, reasonFor(error, path));
    return { path, version: skip.kind === 'failed' ? TRY_AGAIN : version, skip };
  }
}

/** One transaction. Searches, and other workers' writes, get their turns in between. */
const BATCH_FILES = 500;
const BATCH_CHARS = 2_000_000;
const CONVERSIONS_AT_ONCE = 3;
const POLL_MS = 10;
/** A build that has outlasted its wait still holds a search up for this share of it, to take in fresh changes. */
const LATER_WAIT_SHARE = 0.1;
const PENDING = 'not indexed yet; indexing goes on, so search again later';

/** Keeps a root's index up to date, and searches it. Plain files are indexed while documents are being converted. */
export class Indexer {
  readonly #root: Root;
  readonly #store: Store;
  readonly #scanner: Scanner;
  readonly #meaning: Meaning | undefined;
  readonly #onFailure: (error: unknown) => void;
  #tree: Pick<Scan, 'files' | 'skipped'> = { files: [], skipped: [] };
  /** A file that is not indexed yet is in one of these three. */
  #unread = new Set<string>();
  #documents: Document[] = [];
  readonly #converting = new Set<string>();
  #isReading = false;
  /** A document that was in line at the last scan may have changed since it was recognised. */
  #needsScan = false;
  #buildStarted = 0;
  /** What the last search covered, which is indexed first. */
  #wanted = '.';

  /** `onFailure` gets the errors of work that no call is waiting for. */
  constructor(root: Root, store: Store, meaning: Meaning | undefined, onFailure: (error: unknown) => void) {
    this.#root = root;
    this.#store = store;
    this.#meaning = meaning;
    this.#scanner = new Scanner(root, store);
    this.#onFailure = onFailure;
  }

  get progress(): Progress {
    const total = this.#tree.files.length;
    return { done: Math.max(0, total - this.#unread.size - this.#documents.length - this.#converting.size), total };
  }

  get isBuilding(): boolean {
    const { done, total } = this.progress;
    return done < total;
  }

  async build(): Promise<Coverage> {
    await this.#scanner.refresh(true, (scan) => this.#apply(scan));
    while (this.isBuilding) await sleep(POLL_MS);
    return { ...this.#coverage('.'), vectors: await this.#meaning?.finish() };
  }

  async search(search: Search): Promise<Found> {
    const { path, waitMs } = search;
    this.#wanted = path;
    this.#orderDocuments();
    await this.#scanner.refresh(search.rescan || this.#needsScan, (scan) => this.#apply(scan));
    const until = Math.max(this.#buildStarted + waitMs, performance.now() + waitMs * LATER_WAIT_SHARE);
    while (performance.now() < until && !this.#pending(path).next().done) await sleep(POLL_MS);
    const wordings = [...new Set([search.query, ...(search.also ?? [])])];
    const queries = await this.#meaning?.embedQueries(wordings);
    if (!this.isBuilding) this.#meaning?.dropUnusedOnce();
    return this.#store.snapshot(() => {
      const meaning = queries && this.#meaning?.search(queries, path);
      return {
        ...rank(this.#store, search, wordings, meaning?.matches),
        ...this.#coverage(path),
        vectors: meaning?.coverage,
        usedMeaning: Boolean(meaning?.matches.length),
        languages: this.#store.namedLanguages(path),
      };
    });
  }

  *#pending(folder: string): Generator<string> {
    for (const path of this.#converting) if (isBelow(folder, path)) yield path;
    for (const { path } of this.#documents) if (isBelow(folder, path)) yield path;
    for (const path of this.#unread) if (isBelow(folder, path)) yield path;
  }

  #coverage(folder: string): Coverage {
    const pending = Array.from(this.#pending(folder), (path): Skip => ({ path, kind: 'pending', reason: PENDING }));
    const covers = ({ path }: Skip) => isBelow(folder, path) || (path.endsWith('/') && `${folder}/`.startsWith(path));
    const skips = this.#store.skips().filter(covers);
    const listed = this.#tree.files.filter((path) => isBelow(folder, path)).length;
    const indexed = listed - pending.length - skips.filter((skip) => !isPartial(skip)).length;
    skips.sort((a, b) => (a.path < b.path ? -1 : 1));
    return { indexed: Math.max(0, indexed), skipped: [...pending, ...skips, ...this.#tree.skipped.filter(covers)] };
  }

  #apply({ files, skipped, changed, stale }: Scan): void {
    if (!this.isBuilding) this.#buildStarted = performance.now();
    const unread = new Set(changed.filter((path) => !this.#converting.has(path)));
    this.#tree = { files, skipped };
    // Documents that wait for their turn need not be looked at again, but ones that have gone must not be converted.
    this.#documents = this.#documents.filter(({ path }) => unread.delete(path));
    this.#unread = unread;
    this.#needsScan = this.#documents.length + this.#converting.size > 0;
    for (let start = 0; start < stale.length; start += BATCH_FILES) {
      this.#store.remove(stale.slice(start, start + BATCH_FILES));
    }
    if (!this.#isReading) this.#readFiles().catch(this.#onFailure);
  }

  #nextBatch(): string[] {
    for (const folder of [this.#wanted, '.']) {
      const batch: string[] = [];
      for (const path of this.#unread) if (isBelow(folder, path) && batch.push(path) === BATCH_FILES) break;
      if (batch.length > 0) return batch;
    }
    return [];
  }

  async #readFiles(): Promise<void> {
    this.#isReading = true;
    while (this.#unread.size > 0) {
      const records: FileRecord[] = [];
      let chars = 0;
      for (const path of this.#nextBatch()) {
        const extracted = await extractFile(this.#root.absolute, path);
        this.#unread.delete(path);
        if ('kind' in extracted) this.#documents.push(extracted);
        else records.push(extracted);
        chars += 'text' in extracted ? (extracted.text?.length ?? 0) : 0;
        if (chars > BATCH_CHARS) break;
      }
      this.#store.add(records);
      this.#orderDocuments();
      this.#convertDocuments();
      await nextTurn();
    }
    this.#isReading = false;
    this.#meaning?.wake();
  }

  /** The last is converted first: what is being searched, pictures after other documents, and small before large. */
  #orderDocuments(): void {
    const group = ({ path, kind }: Document) => (isBelow(this.#wanted, path) ? 0 : 2) + Number(kind === 'picture');
    this.#documents.sort((a, b) => group(b) - group(a) || b.size - a.size);
  }

  #convertDocuments(): void {
    while (this.#converting.size < CONVERSIONS_AT_ONCE) {
      const document = this.#documents.pop();
      if (!document) return;
      this.#converting.add(document.path);
      extractDocument(this.#root.absolute, document)
        .then((record) => {
          if (this.#tree.files.includes(document.path)) this.#store.add([record]);
          this.#converting.delete(document.path);
          this.#meaning?.wake();
          this.#convertDocuments();
        })
        .catch(this.#onFailure);
    }
  }
}
