import type { FileVersion, KeptPicture, Place, Provenance } from './citation.js';
import type { Unread } from './report.js';

/** A place that holds from `line` until the next region of the same path. Its `row` counts on with the lines. */
export interface Region extends Place {
  /** Only in `matches`. */
  path?: string;
  /** The number shown with the line. In a `page`, whose lines show none, the line of the text, from 1. */
  line: number;
}

/** A file that a value was worked out from. */
export interface FileInput extends FileVersion {
  /** What the query calls it. */
  as?: string;
  /** The part that the call asked for, as in `sheet Q1, header at 3`. */
  part?: string;
  /** The file holds more than was read: other sheets, or the text around a table. */
  partial?: true;
  /** For the footnote: what was skipped or assumed in reading it, a sentence each. */
  notes?: string[];
}

/** The `path` of a survey's grid, which is no file, with the label of the result that told of it. */
export const GRID_PATH = /^survey:(S\d+)$/;

/** A grid as `sql` reads it, with what a reader of any count over it must know. */
export interface GridTable {
  records: object[];
  notes: string[];
  seen?: string[];
}

/** In `seen`, for the pages that a survey looked at. It keeps no copy of them. */
export const SURVEYED_PAGES = 'survey';

/** A value that a tool worked out. History holds this twice for each call, so leave out what is empty. */
export interface Computed {
  kind: 'computed';
  /** For people: the location reads `TOOL "ASKED" on FILES`. No rule may depend on it. */
  tool: string;
  /** The expression, query or pattern, whole. */
  asked: string;
  /**
   * Each literal of `asked` that can flow into the result, and so needs a source of its own: a number as in `-12.5`,
   * or a text without its quote marks. Not among them are those that only choose, order or round rows.
   */
  inputs?: string[];
  /** Absent when the value comes from `inputs` alone. */
  files?: FileInput[];
  /** For a query: how many rows it gave. The text may hold fewer. */
  rows?: number;
  /** For the footnote: what was left out, beyond what `files` tell. */
  notes?: string[];
  /** The location, where it cannot be put together as above. */
  call?: string;
  /** As a citation's: a table of it holds what a model read from pictures. */
  seen?: string[];
}

/**
 * The lines of one file, in the order of their rows. History holds this twice for each file of each search, hence the
 * short form, which `linesOrigin` writes and `readLines` reads.
 */
export type ShownFile = [
  /** The path, or its length if each row starts with it. */
  path: string | number,
  /** Empty if unknown. Null for what is no file, such as a commit's message. */
  hash: string | null,
  /** A line's number, a run of them, or the place of those that follow. */
  ...(number | [first: number, last: number] | Place)[],
];

/** Rows of the form `PATH:NUMBER:content`, which can be quoted. Any other row is a heading or a separator. */
export interface Lines {
  kind: 'lines';
  files: ShownFile[];
  /** One file was opened, and the rows are `NUMBER<tab>content`. */
  numbered?: true;
  /** The number of that file's lines, if it is known. */
  total?: number;
  /** Its one row is a piece of a line. The end is exclusive, and absent if it is the line's. */
  columns?: [from: number, to?: number];
}

/** The text is what a model read from a picture. */
export interface Viewed {
  kind: 'picture';
  /** That of the picture that is kept with the result. */
  id: string;
  /** A path, or with `fetchedAt` an address. */
  source: string;
  hash?: string;
  fetchedAt?: string;
  page?: number;
  /** The number in a figure's mark. */
  picture?: number;
  /** A `page` is also a whole picture in a document, and a `file` is no more than this one picture. */
  shows: 'part' | 'page' | 'file';
}

/** Where a tool's text came from. Stored runs hold these, so they can gain optional fields but never change. */
export type Origin =
  | Lines
  /** Every line of the text is `NUMBER<tab>content`. */
  | { kind: 'file'; path: string; regions?: Region[] }
  /** Lines of the form `PATH:NUMBER:content` can be quoted. Any other line is a heading or a separator. */
  | { kind: 'matches'; regions?: Region[] }
  /** The text is Markdown or plain text. Passages that are apart in the page are joined by `PASSAGE_BREAK`. */
  | { kind: 'page'; url: string; fetchedAt: string; hash?: string; regions?: Region[] }
  /** A sub-agent's report: only its checked quotes can be cited. */
  | { kind: 'quotes'; quotes: HandedQuote[] }
  | Computed
  | Viewed
  /** Any other tool. `call` describes the call, as in `weather "Oslo"`. `survey` is the id of one that it made. */
  | { kind: 'tool'; call: string; commit?: string; survey?: string };

/** A quote that a sub-agent's own check verified. */
export interface HandedQuote extends Provenance {
  quote: string;
  location: string;
  context?: string;
}

/**
 * Stands wherever a tool left text out. A quote never runs across it. A word that touches it may be only part of one,
 * so it cannot be quoted; a tool that cuts between words leaves a space on that side.
 */
export const CUT = '[…]';

/** Starts the note on a result that was cut by a general limit, after the tool had returned it. */
export const CUT_NOTE = 'cut: ';

export const PASSAGE_BREAK = `\n\n${CUT}\n\n`;

/** Starts a line of a converted document that holds a running head, a footer or a page number. */
export const MARGIN = '[margin] ';

/** A line that a converter adds, such as `--- page 3 of 9, OCR ---`, `--- slide 2 of 5 ---` or `--- sheet Q1 ---`. */
export const DIVIDER = /^--- (?:page|slide|sheet) .* ---$/;

/** The part of a resource that a call returned, so that reading it again at another offset is noticed. */
export interface Span {
  /** Names the resource and its version: it changes when the content does. */
  resource: string;
  from: number;
  /** Exclusive. */
  to: number;
}

export interface ToolOutput {
  /** What the tool found. Only this can be quoted. */
  text: string;
  /** The tool's own remark, shown after the text: what was left out and how to get it, or that nothing matched. */
  note?: string;
  origin?: Origin;
  span?: Span;
  /** The call worked and found nothing. */
  empty?: boolean;
  /** For the report. The note tells the model. */
  unread?: Unread[];
  /** The file or folder that it searched in full, so that what earlier searches left out there is made up for. */
  searched?: string;
  /** @internal What it shows of files beyond what its origin tells, as when it only names those that match. */
  seen?: Seen;
  /** @internal For the reader. It stays in the activity's result, and enters neither the conversation nor the state. */
  picture?: KeptPicture;
}

/** A successful observation that the model can cite. */
export interface Source {
  /** As in `S3`. */
  id: string;
  origin: Origin;
  text: string;
}

/** A checked quote, kept so that it can be cited after its source has left the conversation. */
export interface Evidence extends HandedQuote {
  source: string;
  at?: string;
  /** The quote as the source has it, if that differs. A part of the quote is checked against this. */
  lines?: string;
}

/** The ranges of lines that were read of one version. An end is exclusive, and a fraction is a column. */
export interface Ranges {
  hash: string;
  total?: number;
  read: [from: number, to: number][];
}

export type Mark = 0 | 1 | 2 | 3 | Ranges;
/** By `fileKey`, which is shorter than a path. */
export type Seen = Record<string, Mark>;
