import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { currentVersion } from '../files/inspect.js';
import type { Root } from '../files/root.js';
import { type Tree, walk } from '../files/walk.js';
import type { Store } from './store.js';
import { Watcher } from './watcher.js';

/** A smaller tree is scanned for every search, which is quick and also right on a network drive. */
const WATCH_FROM_FILES = 3000;
/** Watchers miss what other machines write. */
const TRUST_MS = 60_000;
const NEVER = new AbortController().signal;

export interface Scan extends Tree {
  /** Files that the index lacks, or has in another version. */
  changed: string[];
  /** Files to take out of the index: deleted, changed or now ignored. */
  stale: string[];
}

/** Compares the root with the index. */
export class Scanner {
  readonly #root: Root;
  readonly #store: Store;
  readonly #watcher = new Watcher();
  readonly #oneAtATime = pLimit(1);
  #scannedAt = -Infinity;

  constructor(root: Root, store: Store) {
    this.#root = root;
    this.#store = store;
  }

  /** Calls `apply` unless nothing can have changed since the last scan. */
  refresh(force: boolean, apply: (scan: Scan) => void): Promise<void> {
    return this.#oneAtATime(async () => {
      // The event for a change made just before this call may be waiting for the next turn of the loop.
      await nextTurn();
      await nextTurn();
      if (!force && !this.#watcher.mayHaveChanged && performance.now() - this.#scannedAt < TRUST_MS) return;
      this.#scannedAt = -Infinity;
      apply(await this.#scan());
      this.#scannedAt = performance.now();
    });
  }

  async #scan(): Promise<Scan> {
    const { absolute } = this.#root;
    const startedAt = Date.now();
    const tree = await walk(this.#root, await this.#root.find('.', NEVER), NEVER);
    const folders = tree.files.length >= WATCH_FROM_FILES ? tree.folders : [];
    this.#watcher.watch(absolute, folders, startedAt);
    const stale = this.#store.versions();
    const changed = tree.files.filter((path) => {
      const isCurrent = stale.has(path) && stale.get(path) === currentVersion(`${absolute}/${path}`);
      if (isCurrent) stale.delete(path);
      return !isCurrent;
    });
    return { ...tree, changed, stale: [...stale.keys()] };
  }
}
