import { endsMidWord } from './cut.js';

/** Lines past an excerpt are counted only this far, so that the first page of a huge log comes at once. */
const COUNT_AHEAD_CHARS = 16_000_000;

/** Both count from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface Excerpt {
  /** From the position on. If its line is shorter than the column, from that line's end. */
  text: string;
  /** Absent when the file goes on for too long to count. */
  totalLines?: number;
  /** The line above ends in the first part of a word. */
  startsMidWord?: true;
}

/** The last few characters before `end`, which may reach back into the `tail` of earlier chunks. */
const tailAt = (tail: string, chunk: string, end: number) => (tail + chunk.slice(Math.max(0, end - 3), end)).slice(-3);

/** Takes `wanted` characters of a text from a position, holding one chunk in memory at a time. */
export async function excerptAt(chunks: AsyncIterable<string>, from: Position, wanted: number): Promise<Excerpt> {
  let text = '';
  let line = 1;
  let toSkip = from.column - 1;
  let countedAhead = 0;
  let tail = '';
  let startsMidWord: true | undefined;
  for await (const chunk of chunks) {
    if (chunk === '') continue;
    let start = line >= from.line ? 0 : chunk.length;
    for (let at = chunk.indexOf('\n'); at !== -1; at = chunk.indexOf('\n', at + 1)) {
      if (++line !== from.line) continue;
      start = at + 1;
      startsMidWord = endsMidWord(tailAt(tail, chunk, at)) || undefined;
    }
    tail = tailAt(tail, chunk, chunk.length);
    if (toSkip > 0) {
      const lineEnd = chunk.indexOf('\n', start);
      const skipped = Math.min(toSkip, (lineEnd === -1 ? chunk.length : lineEnd) - start);
      toSkip = lineEnd === -1 ? toSkip - skipped : 0;
      start += skipped;
    }
    if (text.length < wanted) text += chunk.slice(start, start + wanted - text.length);
    else countedAhead += chunk.length;
    if (countedAhead > COUNT_AHEAD_CHARS) return { text, startsMidWord };
  }
  return { text, startsMidWord, totalLines: /[^\n]$/.test(tail) ? line : line - 1 };
}

/** The first `maxChars` of each of these lines, by number. Lines past the end are absent. */
export async function pickLines(
  chunks: AsyncIterable<string>,
  wanted: Set<number>,
  maxChars: number,
): Promise<Map<number, Excerpt>> {
  const picked = new Map<number, Excerpt>();
  const last = Math.max(...wanted);
  let tail = '';
  let startsMidWord: true | undefined;
  let line = 1;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length; line++) {
      const end = chunk.indexOf('\n', start);
      if (wanted.has(line)) {
        const text = (picked.get(line)?.text ?? '') + chunk.slice(start, end === -1 ? undefined : end);
        picked.set(line, { text: text.slice(0, maxChars), startsMidWord });
      }
      if (end === -1) break;
      if (line === last) return picked;
      if (wanted.has(line + 1)) startsMidWord = endsMidWord(tailAt(tail, chunk, end)) || undefined;
      start = end + 1;
    }
    tail = tailAt(tail, chunk, chunk.length);
  }
  return picked;
}
