import { parentPort } from 'node:worker_threads';
import type { Format } from './detect.js';
import type { Box } from './layout/geometry.js';

/** A document, and what is known of it besides its bytes. */
export interface Input {
  bytes: Uint8Array;
  /** What the name or the server says. The bytes decide where they say otherwise. */
  format: Format;
  name?: string;
  /** Where it was fetched from. */
  url?: string;
  /** The one that the server declared. */
  charset?: string;
}

/** What a conversion thread is asked for. With a `path`, the thread reads the bytes itself. */
export interface Job {
  want: 'text' | 'sheets' | 'picture';
  source: Input | { path: string };
  view?: View;
}

/** What to draw of a document. */
export interface View {
  /** From 1. */
  page?: number;
  /** The number in a figure's mark, where a document's pages cannot be drawn. By default, the first on `page`. */
  picture?: number;
  /** Asks for `words`. */
  withWords?: boolean;
  /** In fractions of the page, from its top left as a viewer shows it. */
  part?: Box;
  /** In pixels. */
  maxSide?: number;
  /** Asks for `marks`: a quote, and the words on its two sides. */
  find?: { before: string; quoted: string; after: string };
  /** Asks for a second copy of at most this size. */
  keepBytes?: number;
}

export interface Picture {
  type: 'image/png' | 'image/jpeg';
  bytes: Uint8Array;
  width: number;
  height: number;
}

export interface Rendered extends Picture {
  pages: number;
  /** What was drawn of a document. A picture that is in none of its pages has no `page`. */
  place: Pick<View, 'page' | 'picture'>;
  /** The file is this picture, and has no more to read. A PDF has its text too. */
  isWholeFile?: boolean;
  /** All that can be read on the whole page, in no order and however doubtful. */
  words?: string;
  /** Of the whole page: in points for a PDF, and otherwise in pixels. */
  pageSize: { width: number; height: number };
  kept?: Picture;
  /** Where the quote's lines stand on a PDF's page, in fractions of it. */
  marks?: Box[];
}

/** Why a document has no text. A `transient` problem may be due to the machine's load. */
export interface Problem {
  problem: string;
  transient?: true;
}

/** The text of a document, or why it has none. */
export type Outcome = { text: string } | Problem;

/** A cell's stored value. Dates and times are ISO 8601 with no zone; an error is as shown, such as `#DIV/0!`. */
export type Cell =
  | null
  | string
  | number
  | boolean
  | { type: 'date' | 'time' | 'timestamp' | 'error'; value: string }
  /** A number whose format gives it a currency or a unit. A duration is in `hours`. */
  | { type: 'amount'; value: number; unit: string };

export interface Sheet {
  name: string;
  hidden: boolean;
  /** `rows[0][0]` is A1. A row ends at its last value, and a merged range has its value in its first cell only. */
  rows: Cell[][];
  /** Inclusive, counted from 0. */
  merges: { top: number; left: number; bottom: number; right: number }[];
  hiddenRows?: number;
  /** Cells that may be no data: a formula adds up or summarizes a range of their own column, or they are struck out. */
  summaries: { row: number; column: number; isSum: boolean }[];
}

export const MAX_FILE_MB = 200;
export const MAX_EXPANDED_MB = 400;
export const TOO_EXPANDED = `the file expands to more than the limit of ${MAX_EXPANDED_MB} MB`;
export const MAX_TEXT_CHARS = 30_000_000;
export const ENCRYPTED = 'the file is encrypted and needs a password';

/** Thrown inside a converter. Its message is the whole reason that the user is given. */
export class Unreadable extends Error {}

export const PROGRESS = 'progress';

/** A converter calls this after each page, so that a long document is not taken for a stuck one. */
export function reportProgress(): void {
  parentPort?.postMessage(PROGRESS);
}
