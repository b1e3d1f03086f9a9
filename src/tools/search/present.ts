import { contentHash } from '../../platform/content-hash.js';
import { ToolError } from '../../schema/errors.js';
import { DIVIDER, type Region, type ToolOutput } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { endsMidWord, MARKS_CHARS, markCuts, markRestOfWord, wordEnd } from '../files/cut.js';
import { excerptAt } from '../files/excerpt.js';
import { openText } from '../files/file-text.js';
import { formatLine, hitsOrigin, NO_ROOM, ocrNote } from '../files/hits.js';
import { fileVersion } from '../files/inspect.js';
import { fitLines, joinNotes } from '../files/page.js';
import { explainingFaults, type Root } from '../files/root.js';
import type { Hit } from './protocol.js';
import { indexedText, splitWords } from './words.js';

const SNIPPET_CHARS = 700;
/** Read on either side of a passage, to tell whether it starts or ends in mid-line. */
const MARGIN_CHARS = 4;
/** A document is converted again only if its text has been removed from the cache. */
const CONVERSION_WAIT_MS = 60_000;
/** A line up to this long, such as a table row, is shown whole if there is room. */
const WHOLE_LINE_CHARS = 350;
/** A sentence that is longer is taken in parts. */
const PIECE_CHARS = 120;
/** How much is shown beyond the first and the last of the query's words. */
const CONTEXT_PIECES = 3;
const SENTENCE = /.+?(?:[.!?](?<!\b\p{L}\.)\s+(?!\p{Ll})|[。！？]|$)/gsu;

interface Line {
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
function bestSnippet({ lines, words, isByMeaning }: ReadHit, room: number, perLine: number) {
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
  // What was found by meaning may be anywhere in it.
  if (!isByMeaning) best = best.slice(0, Math.max(0, lastMatch) + 1 + CONTEXT_PIECES);
  const shown = new Map<Line, { from: number; to: number }>();
  for (const { of, from, to } of best.slice(0, best.findLastIndex((piece) => !isBlank(piece)) + 1)) {
    shown.set(of, { from: shown.get(of)?.from ?? from, to });
  }
  return Array.from(shown, ([{ line, text, startsMidWord }, { from, to }], index) => {
    const content = markCuts(text, from, to);
    return { line, content: index === 0 && startsMidWord ? markRestOfWord(content) : content };
  });
}

export interface ReadHit extends Hit {
  lines: Line[];
  regions: Region[];
  hash?: string;
}

/** Passages are shown from the files, under the root's rules. Gives nothing for a file that is no longer as indexed. */
export async function readHit(root: Root, hit: Hit, signal: AbortSignal): Promise<ReadHit | undefined> {
  const file = await root.findIfAllowed(hit.path, signal);
  if (file?.path !== hit.path || fileVersion(file.stats) !== hit.version) return undefined;
  // The index, which workers share, counts its columns in the masked text.
  const willShow = (first: number, last: number) => last >= hit.line && first <= hit.line + hit.length + MARGIN_CHARS;
  const { chunks, regions } = await openText({ ...file, allowSecrets: false }, signal, CONVERSION_WAIT_MS, willShow);
  const behind = Math.min(MARGIN_CHARS, hit.column - 1);
  const start = { line: hit.line, column: hit.column - behind };
  const { text, startsMidWord } = await explainingFaults(hit.path, () =>
    excerptAt(chunks, start, behind + hit.length + MARGIN_CHARS),
  );
  const lines: Line[] = [];
  let left = behind + hit.length;
  for (const [index, content] of text.split('\n').entries()) {
    if (left <= 0) break;
    const above = lines.at(-1);
    lines.push({
      line: hit.line + index,
      text: content,
      startsMidWord: above ? endsMidWord(above.text) : startsMidWord,
      from: index ? 0 : behind,
      to: Math.min(left, content.length),
    });
    left -= content.length + 1;
  }
  return { ...hit, lines, regions, hash: await contentHash(file.absolute) };
}

export function presentHits(hits: ReadHit[], caveat: string | undefined, maxChars: number): ToolOutput {
  const share = (maxChars - (caveat?.length ?? 0) - maxChars / 20) / hits.length - MARKS_CHARS;
  const passages = hits.map((hit) => {
    const { path, hash, regions, line } = hit;
    const label = `${path}:${line}:\n`.length;
    const snippet = bestSnippet(hit, hit.isByMeaning ? share : Math.min(share, SNIPPET_CHARS + 4 * label), label);
    // A file of blank lines is found by its name.
    return (snippet.length > 0 ? snippet : [{ line, content: '' }]).map((shown) => ({ ...shown, path, hash, regions }));
  });
  // A blank line stands between passages.
  const blocks = passages.map((lines, index) => (index ? '\n' : '') + lines.map(formatLine).join('\n'));
  const page = fitLines(blocks, maxChars, (count) =>
    joinNotes(
      count < hits.length && `No room for ${plural(hits.length - count, 'more passage')}.`,
      ocrNote(passages.slice(0, count).flat(), maxChars / 10),
      caveat,
    ),
  );
  if (!page) throw new ToolError(NO_ROOM);
  return { text: page.text, note: page.note, origin: hitsOrigin(passages.slice(0, page.count).flat()) };
}
