// Makes the vectors in the background, and finds the passages nearest to a query among those that have one.
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { largestThat } from '../../../workflows/rules/bisect.js';
import { head } from '../../../workflows/rules/text.js';
import { maskSecrets } from '../../secrets/mask.js';
import type { Scores } from '../by-words.js';
import type { Progress, VectorCoverage } from '../protocol.js';
import { fileOf, PASSAGES_A_FILE, PIECES_A_PASSAGE, passageOf, type Store } from '../store.js';
import { LocalModel } from './local-model.js';
import { Refused, serverEmbedder } from './server.js';
import type { Embedder, Embeddings } from './settings.js';
import { isSameModel, SignTable, Vectors } from './vectors.js';

const MAX_QUERY_CHARS = 1200;
/** After a failure, the next search that comes this much later tries again. */
const RETRY_MS = 60_000;
/** Exact cosines are taken of the best pieces by their signs, and of the best piece of each of the best files. */
const CANDIDATE_PIECES = 1000;
const CANDIDATE_FILES = 300;
/** No model gives less to texts that are related. */
const LEAST_COSINE = 0.1;
const KEYS_AT_ONCE = 5000;
const UNSTEADY = new Error('The embeddings server gives different vectors for the same text.');

const NO_ROW = -1;

interface Piece {
  id: number;
  key: number;
  /** In the table of signs, once it has a vector. */
  row: number;
}

const hasVector = ({ row }: Piece) => row !== NO_ROW;

/** The passages that are near to one wording. */
export interface Matches {
  scores: Scores;
  /** The nearest piece of each. */
  pieces: Map<number, number>;
  /** The scores that count for nothing, and for as much as the best. */
  range: readonly [number, number];
  /** Whether all of a passage has vectors. */
  covers(passage: number): boolean;
}

/** A vector for each wording, or for none. */
type Queries = number[][];

/** The `count` highest, and some more. It sorts only the few that beat those so far. */
function highest(pieces: Piece[], count: number, score: (piece: Piece) => number): Piece[] {
  let [kept, least]: [Piece[], number] = [[], -Infinity];
  const trim = () => {
    kept = kept.sort((a, b) => score(b) - score(a)).slice(0, count);
    least = score(kept.at(-1) as Piece);
  };
  for (const piece of pieces) if (score(piece) > least && kept.push(piece) === 2 * count) trim();
  return kept;
}

function candidates(files: Piece[][], byRow: Float32Array): Piece[] {
  const pieces: Piece[] = [];
  const bests: Piece[] = [];
  const score = ({ row }: Piece) => byRow[row] as number;
  for (const file of files) {
    let best: Piece | undefined;
    for (const piece of file) {
      if (!hasVector(piece)) continue;
      pieces.push(piece);
      if (!best || score(piece) > score(best)) best = piece;
    }
    if (best) bests.push(best);
  }
  return [...highest(pieces, CANDIDATE_PIECES, score), ...highest(bests, CANDIDATE_FILES, score)];
}

export class Meaning {
  readonly #store: Store;
  readonly #vectors: Vectors;
  readonly #embedder: Embedder;
  readonly #onFailure: (error: unknown) => void;
  /** The index's pieces by file, as of `#stamp`. */
  readonly #files = new Map<number, Piece[]>();
  #signs = new SignTable();
  #stamp = '';
  #lastId = 0;
  /** The last is next. */
  #waiting: Piece[] = [];
  #working?: Promise<void>;
  #sample?: number[];
  #changedAt = -Infinity;
  #failure?: { problem: string; at: number };
  #refusal?: string;
  #hasDropped = false;

  /** `onFailure` gets the databases' errors, in work that no call is waiting for. */
  constructor(store: Store, embeddings: Embeddings, folder: string, onFailure: (error: unknown) => void) {
    this.#store = store;
    this.#vectors = new Vectors(folder);
    this.#embedder = embeddings.source === 'local' ? new LocalModel() : serverEmbedder(embeddings);
    this.#onFailure = onFailure;
  }

  /** While vectors are being made. */
  get progress(): Progress | undefined {
    if (!this.#working) return undefined;
    const { done, total, fetched } = this.#coverage([...this.#files.values()]);
    return fetched === undefined ? { of: 'vectors', done, total } : { of: 'model', done: fetched, total: 1 };
  }

  get #isFailing(): boolean {
    return this.#failure !== undefined && performance.now() - this.#failure.at < RETRY_MS;
  }

  /** Takes in the index's changes, and sets to work on them. */
  wake(): void {
    this.#follow();
    if (this.#waiting.length === 0 || this.#isFailing) return;
    this.#working ??= this.#work()
      .catch(this.#onFailure)
      .finally(() => {
        this.#working = undefined;
        this.wake();
      });
  }

  /** Resolves when all vectors are made, or no more can be. */
  async finish(): Promise<VectorCoverage> {
    this.wake();
    // With nothing to embed, the model may still have gone or changed.
    if (!this.#working && this.#files.size > 0) await this.#embed([]);
    this.wake();
    while (this.#working) await this.#working;
    this.dropUnusedOnce();
    return this.#coverage([...this.#files.values()]);
  }

  /** To be called when the index is complete. Until then the old vectors of a changed file can be used again. */
  dropUnusedOnce(): void {
    if (this.#hasDropped) return;
    this.#hasDropped = true;
    this.#vectors.keepOnly([...this.#files.values()].flat().map(({ key }) => key));
  }

  /** Gives none rather than wait for a download, for the first vectors, or for a server that has just failed. */
  async embedQueries(wordings: string[]): Promise<Queries> {
    this.wake();
    await nextTurn();
    const hasVectors = [...this.#files.values()].some((pieces) => pieces.some(hasVector));
    if (!hasVectors || this.#isFailing) return [];
    const texts = await Promise.all(wordings.map(async (text) => head(await maskSecrets(text), MAX_QUERY_CHARS)));
    const embedded = this.#embed(texts);
    embedded.catch(this.#onFailure);
    await nextTurn();
    const { fetched, queryWaitMs } = this.#embedder;
    if (fetched !== undefined) return [];
    const vectors = await Promise.race([embedded, sleep(queryWaitMs, 'late' as const, { ref: false })]);
    if (vectors === 'late') this.#fail(new Error(`The embedding model took over ${queryWaitMs / 1000} s.`));
    this.wake();
    return Array.isArray(vectors) ? vectors : [];
  }

  /** To be called within a snapshot of the index. */
  search(queries: Queries, path: string): { matches: Matches[]; coverage: VectorCoverage } {
    this.#follow();
    const files =
      path === '.' ? [...this.#files.values()] : this.#store.fileIds(path).map((id) => this.#files.get(id) ?? []);
    return { matches: queries.map((query) => this.#match(files, query)), coverage: this.#coverage(files) };
  }

  #match(files: Piece[][], query: number[]): Matches {
    const near = candidates(files, this.#signs.scores(query));
    const cosines = this.#vectors.cosines(query, [...new Set(near.map(({ key }) => key))]);
    const { range } = this.#embedder;
    const [scores, pieces] = [new Map<number, number>(), new Map<number, number>()];
    let lowest = 1;
    for (const { id, key } of near) {
      const cosine = cosines.get(key) ?? 0;
      lowest = Math.min(lowest, cosine);
      if (cosine <= (scores.get(passageOf(id)) ?? range?.[0] ?? LEAST_COSINE)) continue;
      scores.set(passageOf(id), cosine);
      pieces.set(passageOf(id), id);
    }
    const covers = (passage: number) => {
      const all = this.#files.get(fileOf(passage)) ?? [];
      const last = largestThat(0, all.length - 1, (at) => passageOf(all[at]?.id ?? 0) <= passage);
      const own = all
        .slice(Math.max(0, last - PIECES_A_PASSAGE), last + 1)
        .filter(({ id }) => passageOf(id) === passage);
      return own.length > 0 && own.every(hasVector);
    };
    return { scores, pieces, covers, range: range ?? [lowest, 0] };
  }

  #coverage(files: Piece[][]): VectorCoverage {
    let [done, total] = [0, 0];
    for (const pieces of files) {
      total += pieces.length;
      for (const piece of pieces) if (hasVector(piece)) done++;
    }
    const problem = this.#failure?.problem ?? (done < total ? this.#refusal : undefined);
    return { done, total, problem, fetched: this.#embedder.fetched };
  }

  #follow(): void {
    const stamp = this.#store.stamp();
    if (stamp === this.#stamp) return;
    this.#stamp = stamp;
    const rows = this.#store.piecesAfter(this.#lastId, this.#embedder.englishOnly);
    const added = rows.map(([id, key]): Piece => ({ id, key, row: NO_ROW }));
    for (const piece of added) {
      const file = fileOf(passageOf(piece.id));
      if (!this.#files.get(file)?.push(piece)) this.#files.set(file, [piece]);
      this.#lastId = piece.id;
    }
    const current = new Set(this.#store.fileIds('.'));
    for (const file of this.#files.keys()) if (!current.has(file)) this.#files.delete(file);
    const waiting = [...this.#waiting, ...this.#load(added)].filter(({ id }) => current.has(fileOf(passageOf(id))));
    // Every file's start comes first, so that a huge log holds up nothing. Workers that share a root go different ways.
    const turn = ({ id, key }: Piece) =>
      (passageOf(id) % PASSAGES_A_FILE) + (((key % 9973) * process.pid) % 9973) / 9973;
    this.#waiting = waiting.sort((a, b) => turn(b) - turn(a));
  }

  /** Returns those that have no vector yet. */
  #load(pieces: Piece[]): Piece[] {
    for (let start = 0; start < pieces.length; start += KEYS_AT_ONCE) {
      const some = pieces.slice(start, start + KEYS_AT_ONCE);
      const signs = this.#vectors.signs(some.map(({ key }) => key));
      for (const piece of some) {
        const hex = signs.get(piece.key);
        if (hex) piece.row = this.#signs.add(piece.key, hex);
      }
    }
    return pieces.filter((piece) => !hasVector(piece));
  }

  async #work(): Promise<void> {
    while (this.#waiting.length > 0 && !this.#isFailing) {
      // Another worker may have made them since.
      await this.#embedPieces(this.#load(this.#waiting.splice(-this.#embedder.batch)));
      await nextTurn();
    }
  }

  async #embedPieces(pieces: Piece[]): Promise<void> {
    const texts = new Map<number, string>();
    for (const { id, key } of pieces) {
      const text = this.#store.pieceText(id);
      if (text) texts.set(key, text);
    }
    if (texts.size === 0) return;
    const vectors = await this.#embed([...texts.values()]);
    if (Array.isArray(vectors)) {
      this.#vectors.add([...texts.keys()].map((key, at) => [key, vectors[at] ?? []]));
      this.#load(pieces);
    } else if (vectors instanceof Refused && Array.isArray(await this.#embed([]))) {
      // The server works, so it is one of the texts that it will not take.
      if (pieces.length === 1) this.#refusal = vectors.message;
      else for (const piece of pieces) await this.#embedPieces([piece]);
    } else this.#waiting.push(...pieces);
  }

  /** Returns the embedder's error, and throws only a database's. */
  async #embed(texts: string[]): Promise<number[][] | Error> {
    const reply = await this.#embedder.embed(texts).catch((error: Error) => error);
    if (reply instanceof Error) return this.#fail(reply);
    const { vectors, sample } = reply;
    if (sample && !isSameModel(sample, this.#sample)) {
      const hasChanged = this.#sample !== undefined;
      // Starting again each time would never end.
      if (hasChanged && performance.now() - this.#changedAt < RETRY_MS) return this.#fail(UNSTEADY);
      if (hasChanged) this.#changedAt = performance.now();
      this.#sample = sample;
      if (!this.#vectors.keepTo(sample) || hasChanged) this.#startAgain();
    }
    this.#failure = undefined;
    return vectors;
  }

  #startAgain(): void {
    this.#files.clear();
    this.#signs = new SignTable();
    [this.#stamp, this.#lastId, this.#waiting] = ['', 0, []];
    this.#follow();
  }

  #fail(error: Error): Error {
    this.#failure = { problem: error.message, at: performance.now() };
    return error;
  }
}
