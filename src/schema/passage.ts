import type { Citation, Range } from './result.js';

/** What a run was shown around one of its quotes. */
export interface SourcePassage {
  citation: Citation;
  /** The lines that the run was shown around the quote, without markup. Null if history no longer has them. */
  text: string | null;
  /** Where the quote stands in `text`. Null if it is not there. */
  highlight: Range | null;
  /** In a file, the number of the first line of `text`. */
  line?: number;
}
