import { StringDecoder } from 'node:string_decoder';
import { markCuts, wordEnd, wordStart } from '../cut.js';

/** The most that is shown of one matching line. */
export const MATCH_CHARS = 400;
/** Enough to tell that a line is longer than that, and what lies just beyond a cut. */
export const KEPT_CHARS = MATCH_CHARS + 8;
const LINE_FEED = 10;

export interface Match {
  path: string;
  line: number;
  /** Where the match starts, in characters from 1. */
  column: number;
  /** The nearest part of the line before that place. */
  before: string;
  /** The nearest part from that place on. */
  after: string;
}

/** Reads one `PATH<nul>LINE:BYTE_COLUMN:content` record piece by piece, keeping only what is near the match. */
class MatchReader {
  readonly #decoder = new StringDecoder('utf8');
  #header = Buffer.alloc(0);
  #bytesToMatch = 0;
  match: Match | undefined;

  read(piece: Buffer): void {
    const content = this.match ? piece : this.#readHeader(piece);
    if (!this.match || !content) return;
    const lead = content.subarray(0, this.#bytesToMatch);
    this.#bytesToMatch -= lead.length;
    const before = this.#decoder.write(lead);
    this.match.column += before.length;
    this.match.before = (this.match.before + before).slice(-KEPT_CHARS);
    if (this.match.after.length < KEPT_CHARS) {
      this.match.after += this.#decoder.write(content.subarray(lead.length, lead.length + 4 * KEPT_CHARS));
    }
  }

  #readHeader(piece: Buffer): Buffer | undefined {
    this.#header = Buffer.concat([this.#header, piece]);
    const pathEnd = this.#header.indexOf(0);
    const numbers = pathEnd !== -1 && /^(\d+):(\d+):/.exec(this.#header.toString('latin1', pathEnd + 1, pathEnd + 40));
    if (!numbers) return undefined;
    const path = this.#header.toString('utf8', 0, pathEnd);
    this.match = { path, line: Number(numbers[1]), column: 1, before: '', after: '' };
    this.#bytesToMatch = Number(numbers[2]) - 1;
    return this.#header.subarray(pathEnd + 1 + numbers[0].length);
  }
}

export async function* parseMatches(output: AsyncIterable<Buffer>): AsyncGenerator<Match> {
  let reader = new MatchReader();
  for await (const chunk of output) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      reader.read(chunk.subarray(start, end));
      if (reader.match) yield reader.match;
      reader = new MatchReader();
      start = end + 1;
    }
    reader.read(chunk.subarray(start));
  }
}

/** At most `width` characters of the line around the match, with cuts marked. `cutAt` is then their column. */
export function aroundMatch(
  { before, after, column }: Omit<Match, 'path' | 'line'>,
  width: number,
): { content: string; cutAt?: number } {
  const text = (before + after).replace(/\r$/, '');
  if (text.length <= width) return { content: text };
  const lead = Math.max(Math.floor(width / 4), width - (text.length - before.length));
  const from = wordStart(text, Math.max(0, before.length - lead), before.length);
  const to = wordEnd(text, from + width, before.length + Math.floor(width / 2));
  return { content: markCuts(text, from, to), cutAt: column - before.length + from };
}
