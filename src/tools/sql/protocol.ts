/** What the model can say of a file where it does not speak for itself. */
export interface ReadOptions {
  sheet?: string;
  /** As a viewer counts. 0 means that there is none. */
  header_row?: number;
  last_row?: number;
  delimiter?: string;
  encoding?: string;
  decimal?: '.' | ',';
  dates?: 'dmy' | 'mdy';
  /** Lines or rows to leave out, as a viewer counts. */
  skip_rows?: number[];
  /** No row is left out as a total, and none is in doubt. */
  keep_totals?: boolean;
}

export interface TableSource extends ReadOptions {
  name: string;
  /** From the root. */
  path: string;
  absolute: string;
  /** The file that holds its text, if it is a document other than a workbook. */
  converted?: string;
  allowSecrets?: boolean;
  /** Changes when the file does. */
  version: string;
}

/** What the engine's process is asked: first to load, and then any number of queries. */
export type Request = { tables: TableSource[] } | { query: string; maxChars: number };

/** How a table was read. */
export interface TableReport {
  name: string;
  /** Where its rows came from, and which were left out. */
  layout: string;
  /** Each as `name TYPE`, with how its values were read. */
  columns: string[];
  /** What could make a result wrong. */
  warnings: string[];
  /** The file holds more than this table. */
  partial?: boolean;
}

export interface Result {
  columns: string[];
  /** Only as many as could be shown. A value is cut only if it is longer than the room. */
  rows: (string | null)[][];
  count: number;
  /** Counting stopped before the end. */
  more: boolean;
}

export interface Inputs {
  /** The numbers and strings that can flow into a value, and do not only choose, order, limit or round. */
  literals: string[];
  /** The names of the tables that the query reads, in lower case. */
  tables: string[];
}

export interface Rows extends Result, Inputs {
  /** By table, for the footnote: what was skipped or assumed. */
  notes: Record<string, string[]>;
}

export type Reply<Value> = { result: Value } | { problem: string };

export const MAX_FILE_GB = 4;
/** For what cannot be read in pieces: a line, a JSON array, a page. */
export const MAX_WHOLE_MB = 200;
export const MAX_QUOTED_MB = 10;
export const MAX_COLUMNS = 2000;
export const LOAD_SECONDS = 900;
export const QUERY_SECONDS = 30;
export const DATABASE_MB = 1024;
export const HEAP_MB = 1536;
export const PROCESS_MB = 3072;

/** Its message is the whole reason that the model is given. */
export class Problem extends Error {}
