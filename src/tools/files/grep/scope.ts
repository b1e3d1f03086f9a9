// Decides which files a grep covers, and converts the documents among them.

import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type ConvertedFile, cachedConversion, convertFile } from '../../../documents/index.js';
import type { Region } from '../../../schema/tool-output.js';
import type { BuiltInContext } from '../../define.js';
import { createPacer, currentVersion, fileVersion, inspectText, withFile } from '../inspect.js';
import { type Root, reasonFor } from '../root.js';
import { failedConversion, gapIn, type Skip } from '../skipped.js';

/** Enough to keep the converter busy, and few enough that another call's document does not wait behind a folder. */
const CONVERSIONS_AT_ONCE = 3;
const LOOKUPS_AT_ONCE = 8;
/** OCR is slow, and most pictures in a folder are not of text, so they get this share of the wait. */
const PICTURE_SHARE = 1 / 6;
const PENDING = 'not converted to text yet; call again to go on';
const NOT_REACHED = 'not reached in time; call again or narrow the path';

/** The versions of files that need no special care, so that the next search need not open them to know it. */
const plainFiles = new LRUCache<string, string>({ maxSize: 100_000, sizeCalculation: () => 1 });

export interface Searchable {
  /** From the root. */
  path: string;
  /** The file itself, or a document's text in the cache. */
  textPath: string;
  needsDecoding?: boolean;
  allowSecrets?: boolean;
  regions: Region[];
}

interface Document {
  path: string;
  absolute: string;
  size: number;
  kind: 'document' | 'picture';
}

/** The files of one search, as they are sorted into those that can be searched and those that cannot. */
export class Scope {
  readonly skipped: Skip[] = [];
  readonly #root: Root;
  readonly #paths: string[];
  readonly #ready = new Map<string, Searchable>();
  readonly #documents: Document[] = [];

  constructor(root: Root, paths: string[]) {
    this.#root = root;
    this.#paths = paths;
  }

  /** In the order given. */
  get files(): Searchable[] {
    const { allowSecrets } = this.#root;
    return this.#paths.flatMap((path) => this.#ready.get(path) ?? []).map((file) => ({ ...file, allowSecrets }));
  }

  /** Files that are not reached before `deadline` count as pending. */
  async inspect(signal: AbortSignal, deadline: AbortSignal): Promise<void> {
    const pace = createPacer(AbortSignal.any([signal, deadline]));
    for (const path of this.#paths) {
      try {
        if (!deadline.aborted) await this.#inspectFile(path, pace);
      } catch (error) {
        signal.throwIfAborted();
        if (!deadline.aborted) this.skipped.push({ path, kind: 'failed', reason: reasonFor(error, path) });
      }
      if (deadline.aborted && !this.#ready.has(path)) this.skipped.push({ path, kind: 'pending', reason: NOT_REACHED });
    }
  }

  async #inspectFile(path: string, pace: () => Promise<void>): Promise<void> {
    await pace();
    const absolute = `${this.#root.absolute}/${path}`;
    const searchable = { path, textPath: absolute, regions: [] };
    if (plainFiles.has(absolute) && plainFiles.get(absolute) === currentVersion(absolute)) {
      this.#ready.set(path, searchable);
      return;
    }
    await withFile(absolute, async (file) => {
      const { kind, stats, isSecret } = file;
      if (isSecret && !this.#root.allowSecrets) this.skipped.push({ path, kind: 'secret' });
      else if (kind === 'binary') this.skipped.push({ path, kind });
      else if (kind !== 'text') this.#documents.push({ path, absolute, size: stats.size, kind });
      else {
        const { isUnicode, needsDecoding } = await inspectText(file, pace);
        this.#ready.set(path, { ...searchable, needsDecoding });
        if (!isUnicode) this.skipped.push({ path, kind: 'not-utf8' });
        else if (!needsDecoding && !isSecret) plainFiles.set(absolute, fileVersion(stats));
      }
    });
  }

  /** Converts what the cache lacks, the smallest first, for at most `waitMs`. */
  async convert(waitMs: number, { signal, progress }: BuiltInContext): Promise<void> {
    const results = new Map<Document, ConvertedFile | { problem: string } | undefined>();
    const lookUp = pLimit(LOOKUPS_AT_ONCE);
    await Promise.all(
      this.#documents.map((it) => lookUp(async () => results.set(it, await cachedConversion(it.absolute)))),
    );
    const missing = this.#documents.filter((document) => !results.get(document)).sort((a, b) => a.size - b.size);
    const onlyPictures = this.#paths.length === this.#documents.filter(({ kind }) => kind === 'picture').length;
    const deadline = AbortSignal.timeout(waitMs);
    const inTurn = pLimit(CONVERSIONS_AT_ONCE);
    let done = 0;

    async function convertAll(kind: Document['kind'], stop: AbortSignal): Promise<void> {
      const convertOne = async (document: Document) => {
        if (stop.aborted) return;
        progress(`converting documents: ${done} of ${missing.length}`);
        const failure = (error: unknown) => (stop.aborted ? undefined : { problem: reasonFor(error, document.path) });
        results.set(document, await convertFile(document.absolute, stop).catch(failure));
        done++;
      };
      await Promise.all(missing.filter((it) => it.kind === kind).map((it) => inTurn(convertOne, it)));
    }

    await convertAll('document', AbortSignal.any([signal, deadline]));
    const pictureDeadline = onlyPictures ? deadline : AbortSignal.timeout(Math.ceil(waitMs * PICTURE_SHARE));
    await convertAll('picture', AbortSignal.any([signal, deadline, pictureDeadline]));
    signal.throwIfAborted();

    for (const document of this.#documents) {
      const { path, kind } = document;
      const result = results.get(document);
      if (!result) this.skipped.push({ path, kind: 'pending', reason: PENDING });
      else if ('problem' in result) this.skipped.push(failedConversion(path, kind, result.problem));
      else {
        this.#ready.set(path, { path, textPath: result.path, regions: result.regions });
        if (result.gap) this.skipped.push(gapIn(path, result.gap));
      }
    }
  }
}
