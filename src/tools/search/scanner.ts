import { type FSWatcher, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { currentVersion } from '../files/inspect.js';
import type { Root } from '../files/root.js';
import { type Tree, walk } from '../files/walk.js';
import type { Store } from './store.js';

/** A smaller tree is scanned for every search, which is quick and also right on a network drive. */
const WATCH_FROM_FILES = 3000;
/** Watchers miss what other machines write. */
const TRUST_MS = 60_000;
const NEVER = new AbortController().signal;
/** Watches are a limited resource of the user's, shared with editors. */
const MAX_FOLDERS = 5000;
/** File times can lag the clock by this much. */
const CLOCK_TICK_MS = 20;

/** Tells whether anything may have changed in some folders, so that a large tree need not be scanned for each search. */
class Watcher {
  #watchers: FSWatcher[] = [];
  mayHaveChanged = true;

  /** `listedAt` is when the listing of the folders began. One that cannot be watched counts as changed. */
  watch(root: string, folders: string[], listedAt: number): void {
    const changed = () => {
      this.mayHaveChanged = true;
    };
    for (const watcher of this.#watchers.splice(0)) watcher.close();
    this.mayHaveChanged = folders.length === 0 || folders.length > MAX_FOLDERS;
    if (this.mayHaveChanged) return;
    try {
      for (const folder of folders) {
        this.#watchers.push(watch(join(root, folder), changed).on('error', changed));
        if (statSync(join(root, folder)).ctimeMs > listedAt - CLOCK_TICK_MS) changed();
      }
    } catch {
      changed();
    }
  }
}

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
