import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { contentHash } from '../../platform/content-hash.js';
import type { Citation } from '../../schema/citation.js';

/** Marks the quotes whose files are no longer as the run read them. Where the root is not at hand, nothing is known. */
export async function withChanges(citations: Citation[], root: string | undefined): Promise<Citation[]> {
  if (root === undefined || !existsSync(root)) return citations;
  const changed = new Set<Citation>();
  for (const citation of citations) {
    for (const { path, hash } of citation.files ?? []) {
      const absolute = join(root, path);
      const now = hash && (await contentHash(absolute));
      if (hash && (now ? now !== hash : isGone(absolute))) changed.add(citation);
    }
  }
  return citations.map((citation) => (changed.has(citation) ? { ...citation, changed: true } : citation));
}

/** A file that this account may not look at is not gone. */
function isGone(path: string): boolean {
  try {
    return !statSync(path, { throwIfNoEntry: false })?.isFile();
  } catch {
    return false;
  }
}
