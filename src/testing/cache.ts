import { LRUCache } from 'lru-cache';
import { Rejection } from './errors.js';
import type { Model } from './models.js';
import type { CacheMark } from './request.js';

/** How many blocks a breakpoint searches for an earlier write, its own included. */
export const LOOK_BACK = 20;
const MAX_BREAKPOINTS = 4;
const MAX_ENTRIES = 20_000;
const LIFETIME_MS = { '5m': 300_000, '1h': 3_600_000 };

type Ttl = keyof typeof LIFETIME_MS;

export interface Breakpoint {
  at: number;
  ttl: Ttl;
}

/** The prompt up to and including one block. */
export interface Position {
  key: string;
  tokens: number;
}

export interface CacheUse {
  read: number;
  written: Record<Ttl, number>;
}

export function findBreakpoints(
  parts: { path: string; mark: CacheMark | null | undefined }[],
  automatic: CacheMark | null | undefined,
  model: Model,
): Breakpoint[] {
  const found: Breakpoint[] = [];
  const add = (at: number, { ttl = '5m' }: CacheMark, path: string) => {
    const previous = found.at(-1);
    if (!model.claude && !model.openai) throw new Rejection(`${path}: not supported on ${model.id}`);
    if (previous?.at === at && previous.ttl !== ttl) {
      throw new Rejection(`${path}: its ttl differs from that of the last block`);
    }
    if (previous?.ttl === '5m' && ttl === '1h') {
      throw new Rejection(`${path}: a ttl='1h' cache_control block must not come after a ttl='5m' one`);
    }
    found.push({ at, ttl });
  };
  for (const [at, { path, mark }] of parts.entries()) if (mark) add(at, mark, `${path}.cache_control`);
  if (automatic) add(parts.length - 1, automatic, 'cache_control');
  if (found.length > MAX_BREAKPOINTS) {
    throw new Rejection(`A maximum of 4 blocks with cache_control may be provided. Found ${found.length}.`);
  }
  return found;
}

/** Remembers hashes only, and a bounded number of them. */
export class PromptCache {
  readonly #entries = new LRUCache<string, { ttl: Ttl; usedAt: number }>({ max: MAX_ENTRIES });

  /** Reads the longest live prefix and writes the breakpoints. `now` is when the request began. */
  use(breakpoints: Breakpoint[], positions: Map<number, Position>, minimum: number, now: number): CacheUse {
    const read = Math.max(0, ...breakpoints.map(({ at }) => this.#lookBack(at, positions, now)));
    const written = { '5m': 0, '1h': 0 };
    let covered = read;
    for (const { at, ttl } of breakpoints) {
      const position = positions.get(at);
      if (!position || position.tokens < minimum) continue;
      if (!this.#renew(position.key, now)) this.#entries.set(position.key, { ttl, usedAt: now });
      written[ttl] += Math.max(0, position.tokens - covered);
      covered = Math.max(covered, position.tokens);
    }
    return { read, written };
  }

  #lookBack(from: number, positions: Map<number, Position>, now: number): number {
    for (let at = from; at > from - LOOK_BACK; at--) {
      const position = positions.get(at);
      if (position && this.#renew(position.key, now)) return position.tokens;
    }
    return 0;
  }

  #renew(key: string, now: number): boolean {
    const entry = this.#entries.get(key);
    if (!entry || now - entry.usedAt > LIFETIME_MS[entry.ttl]) return false;
    entry.usedAt = Math.max(entry.usedAt, now);
    return true;
  }
}
