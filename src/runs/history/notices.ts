import type { Entry } from './journal.js';

/** Picks a run's notices out of its journal, each once, at the point where it was recorded. */
export class Notices {
  private readonly told = new Set<string>();

  newIn(entry: Entry): string[] {
    const holder = entry.type === 'state' ? entry.state : entry.type === 'checkpoint' ? entry.checkpoint : undefined;
    const fresh =
      (entry.type === 'ended' ? entry.result : holder)?.notices?.filter((notice) => !this.told.has(notice)) ?? [];
    for (const notice of fresh) this.told.add(notice);
    return fresh;
  }
}
