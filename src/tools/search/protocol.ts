// What a worker and its index process say to each other.
import { plural } from '../../workflows/rules/text.js';
import type { Skip } from '../files/skipped.js';

export interface Search {
  query: string;
  /** Other wordings of it. */
  also?: string[];
  /** A file or folder, from the root. */
  path: string;
  limit: number;
  /** How long a build may hold up its first search. */
  waitMs: number;
  /** A hit turned out to be out of date, so the folder watchers are not to be trusted. */
  rescan?: boolean;
}

export interface Hit {
  path: string;
  /** Of the file as it was indexed. */
  version: string;
  line: number;
  column: number;
  length: number;
  /** The passage's own forms of the query's words. One that was found by meaning alone has none. */
  words: string[];
  /** It is the piece of its passage that is nearest to the query. */
  isByMeaning: boolean;
}

/** How many pieces of text have their vector. */
export interface VectorCoverage {
  done: number;
  total: number;
  /** Why no more are being made, or why the query has none. */
  problem?: string;
  /** The share of the model that has arrived, while it is being fetched. */
  fetched?: number;
}

export interface Coverage {
  /** Files whose text is in the index. */
  indexed: number;
  skipped: Skip[];
  /** Unless embeddings are off. */
  vectors?: VectorCoverage;
}

export interface Found extends Coverage {
  hits: Hit[];
  /** Words of the query that no passage has. */
  absent: string[];
  /** With the number of files for each, the commonest first. */
  languages: [code: string, files: number][];
  /** Whether the query's meaning counted. */
  usedMeaning: boolean;
}

export interface Progress {
  /** By default, files are counted. */
  of?: 'model' | 'vectors';
  done: number;
  total: number;
}

/** Without a search, the index is brought up to date, however long that takes. */
export interface Request {
  id: number;
  search?: Search;
}

export type Reply = { id: number; result: Found | Coverage } | { id: number; error: string } | { progress: Progress };

/** The exit code of an index process that found its database damaged. */
export const DAMAGED = 65;

export function describeProgress({ of, done, total }: Progress): string {
  if (of === 'model') return 'fetching the embedding model';
  const [work, unit] = of ? ['embedding', 'piece'] : ['indexing', 'file'];
  return `${work}: ${done.toLocaleString('en-US')} of ${plural(total, unit)}`;
}
