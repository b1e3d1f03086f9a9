import { type FSWatcher, statSync, watch } from 'node:fs';
import { join } from 'node:path';

/** Watches are a limited resource of the user's, shared with editors. */
const MAX_FOLDERS = 5000;
/** File times can lag the clock by this much. */
const CLOCK_TICK_MS = 20;

/** Tells whether anything may have changed in some folders, so that a large tree need not be scanned for each search. */
export class Watcher {
  #watchers: FSWatcher[] = [];
  #mayHaveChanged = true;

  get mayHaveChanged(): boolean {
    return this.#mayHaveChanged;
  }

  /** `listedAt` is when the listing of the folders began. One that cannot be watched counts as changed. */
  watch(root: string, folders: string[], listedAt: number): void {
    const changed = () => {
      this.#mayHaveChanged = true;
    };
    for (const watcher of this.#watchers.splice(0)) watcher.close();
    this.#mayHaveChanged = folders.length === 0 || folders.length > MAX_FOLDERS;
    if (this.#mayHaveChanged) return;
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
