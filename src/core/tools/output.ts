/** Where a quote stands in its document, beyond its file or address. */
export interface Place {
  /** The page or slide, counted from 1 as a viewer counts. */
  page?: number;
  /** The text was read from a picture, and may be misread. */
  ocr?: true;
  /** The git commit that the text is from. */
  commit?: string;
}

/** A place that holds from `line` until the next region of the same path. */
export interface Region extends Place {
  /** Only in `matches`. */
  path?: string;
  /** The number shown with the line. In a `page`, whose lines show none, the line of the text, from 1. */
  line: number;
}

/** Where a tool's text came from, so that a quote of it can be given a location. */
export type Origin =
  /** Every line of the text is `NUMBER<tab>content`. */
  | { kind: 'file'; path: string; regions?: Region[] }
  /** Lines of the form `PATH:NUMBER:content` can be quoted. Any other line is a heading or a separator. */
  | { kind: 'matches'; regions?: Region[] }
  /** The text is Markdown or plain text. Passages that are apart in the page are joined by `PASSAGE_BREAK`. */
  | { kind: 'page'; url: string; fetchedAt: string; regions?: Region[] }
  /** A sub-agent's report: only its checked quotes can be cited. */
  | { kind: 'quotes'; quotes: HandedQuote[] }
  /** Any other tool. `call` describes the call, as in `calculate "2 + 2"`. */
  | { kind: 'tool'; call: string; commit?: string };

/** A quote that a sub-agent's own check verified. */
export interface HandedQuote extends Place {
  quote: string;
  location: string;
  fetchedAt?: string;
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

/** A source that a call should have covered and could not. */
export interface Unread {
  /** A path or a URL. */
  source: string;
  reason: string;
}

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
}

/** A successful observation that the model can cite. */
export interface Source {
  /** As in `S3`. */
  id: string;
  origin: Origin;
  text: string;
}
