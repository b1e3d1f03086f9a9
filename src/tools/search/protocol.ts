// What a worker and its index process say to each other.
import { plural } from '../../workflows/rules/text.js';
import type { Skip } from '../files/skipped.js';

export interface Search {
  query: string;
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
  /** The passage's own forms of the query's words. */
  words: string[];
}

export interface Coverage {
  /** Files whose text is in the index. */
  indexed: number;
  skipped: Skip[];
}

export interface Found extends Coverage {
  hits: Hit[];
  /** Words of the query that no passage has. */
  absent: string[];
}

export interface Progress {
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

export const describeProgress = ({ done, total }: Progress) =>
  `indexing: ${done.toLocaleString('en-US')} of ${plural(total, 'file')}`;
