/** Where a tool's text came from, so that a quote of it can be given a location. */
export type Origin =
  /** Every line of the text is `NUMBER<tab>content`. */
  | { kind: 'file'; path: string }
  /** Every line of the text is `PATH:NUMBER:content`. */
  | { kind: 'matches' }
  /** The text is Markdown or plain text. Passages that are apart in the page are joined by `PASSAGE_BREAK`. */
  | { kind: 'page'; url: string; fetchedAt: string }
  /** A sub-agent's report: only its checked quotes can be cited. */
  | { kind: 'quotes'; quotes: { quote: string; location: string; fetchedAt?: string }[] }
  /** Any other tool. `call` describes the call, as in `calculate "2 + 2"`. */
  | { kind: 'tool'; call: string };

export const PASSAGE_BREAK = '\n\n[…]\n\n';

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
}

/** A successful observation that the model can cite. */
export interface Source {
  /** As in `S3`. */
  id: string;
  origin: Origin;
  text: string;
}
