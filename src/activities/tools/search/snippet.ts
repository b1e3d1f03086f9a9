// Chooses the part of a passage that is shown.
import { DIVIDER } from '../../../core/tools/output.js';
import { markCuts, markRestOfWord, wordEnd } from '../files/cut.js';
import { indexedText, splitWords } from './words.js';

/** A line up to this long, such as a table row, is shown whole if there is room. */
const WHOLE_LINE_CHARS = 350;
/** A sentence that is longer is taken in parts. */
const PIECE_CHARS = 120;
/** How much is shown beyond the first and the last of the query's words. */
const CONTEXT_PIECES = 3;
const SENTENCE = /.+?(?:[.!?](?<!\b\p{L}\.)\s+(?!\p{Ll})|[。！？]|$)/gsu;

export interface Line {
  line: number;
  text: string;
  startsMidWord?: boolean;
  /** The part of `text` that is in the passage. It has more only to show what a cut goes through. */
  from: number;
  to: number;
}

interface Piece {
  of: Line;
  from: number;
  to: number;
  /** Those of the hit's words that it has. */
  words: string[];
  startsSentence: boolean;
}

/** Whether a line goes on with the sentence of the line above, as in a PDF. */
const isWrapped = (line: Line, above?: Line) =>
  /^\p{Ll}/u.test(line.text) && /[\p{L},]-?$/u.test(above?.text.slice(-3) ?? '');

function splitLine(of: Line, above: Line | undefined, sought: Set<string>, room: number): Piece[] {
  const piece = (from: number, to: number, startsSentence: boolean): Piece => {
    const words = splitWords(indexedText(of.text.slice(from, to))).filter((word) => sought.has(word));
    return { of, from, to, words, startsSentence: startsSentence && (from > 0 || !isWrapped(of, above)) };
  };
  if (of.to - of.from <= Math.min(WHOLE_LINE_CHARS, room)) return [piece(of.from, of.to, true)];
  const pieces: Piece[] = [];
  for (const { 0: sentence, index } of of.text.slice(of.from, of.to).matchAll(SENTENCE)) {
    const start = of.from + index;
    const end = start + sentence.length;
    for (let from = start, to = start; from < end; from = to) {
      to = end - from <= PIECE_CHARS ? end : wordEnd(of.text, from + PIECE_CHARS, from + 2);
      pieces.push(piece(from, to, from === start));
    }
  }
  return pieces;
}

/** Different words count most, and long ones more than short, which tend to be common. */
function score(pieces: Piece[]): number {
  const words = pieces.flatMap((piece) => piece.words);
  const lead = pieces.findIndex((piece) => piece.words.length > 0);
  const startsWell = Number(pieces[0]?.startsSentence && lead <= CONTEXT_PIECES) / 2 + 1 / (4 + Math.max(0, lead));
  return [...new Set(words)].reduce((sum, word) => sum + 4 + word.length, words.length + startsWell);
}

/** The run of sentences or lines that has most of the words, in about `room` characters with `perLine` for each line. */
export function bestSnippet(lines: Line[], words: string[], room: number, perLine: number) {
  const sought = new Set(words);
  const pieces = lines.flatMap((line, index) => splitLine(line, lines[index - 1], sought, room - perLine));
  const isBlank = ({ of, from, to, words }: Piece) =>
    words.length === 0 && (of.text.slice(from, to).trim() === '' || DIVIDER.test(of.text));
  let best: Piece[] = [];
  let bestScore = -1;
  for (const [start, first] of pieces.entries()) {
    if (isBlank(first)) continue;
    const run = [first];
    let used = perLine + first.to - first.from;
    for (let at = start + 1, next = pieces[at]; next; next = pieces[++at]) {
      used += next.to - next.from + (next.of === run.at(-1)?.of ? 0 : perLine);
      if (used > room) break;
      run.push(next);
    }
    const runScore = score(run);
    if (runScore > bestScore) [best, bestScore] = [run, runScore];
  }
  const lastMatch = best.findLastIndex((piece) => piece.words.length > 0);
  best = best.slice(0, Math.max(0, lastMatch) + 1 + CONTEXT_PIECES);
  const shown = new Map<Line, { from: number; to: number }>();
  for (const { of, from, to } of best.slice(0, best.findLastIndex((piece) => !isBlank(piece)) + 1)) {
    shown.set(of, { from: shown.get(of)?.from ?? from, to });
  }
  return Array.from(shown, ([{ line, text, startsMidWord }, { from, to }], index) => {
    const content = markCuts(text, from, to);
    return { line, content: index === 0 && startsMidWord ? markRestOfWord(content) : content };
  });
}
