// The parts of an item that a model is shown, and the lines that their quotes are checked against.
import { formatOfPath } from '../evidence/quotes/passages.js';
import { countLines } from '../tools/sql/read/text.js';
import { planWindows } from '../workflows/rules/survey/cost.js';
import { utf8Bytes } from '../workflows/rules/text.js';
import type { ItemText } from './items.js';

export interface Window {
  text: string;
  /** Where it starts in the item's text. */
  from: number;
  /** As in `part 2 of 3`. Absent if it is the whole item. */
  part?: string;
}

/** Adjacent lines, of which the first has this number. */
interface Stretch {
  text: string;
  line: number;
}

/** How far a window's edge moves to fall between lines or words. It is small beside the overlap. */
const EDGE_SHARE = 1 / 8;
/** More than a quote's context can reach, so that a window's edge hides no "not" from the check. */
const MARGIN_CHARS = 4000;

/** Overlapping windows of at most `most` bytes. */
export function splitText(whole: Window, most: number): Window[] {
  const { count, size, overlap } = planWindows(utf8Bytes(whole.text), most);
  if (count === 1) return [whole];
  const bytes = Buffer.from(whole.text);
  const reach = Math.floor(overlap * EDGE_SHARE);
  /** Moves inwards, so that no window grows. */
  const edge = (at: number, way: 1 | -1) => {
    const near = Array.from({ length: reach }, (_, step) => at + way * step);
    const after = (char: string) => near.find((place) => bytes[place - 1] === char.charCodeAt(0));
    return after('\n') ?? after(' ') ?? near.find((place) => (bytes[place] ?? 0) >> 6 !== 0b10) ?? at;
  };
  let [before, from] = [0, whole.from];
  return Array.from({ length: count }, (_, index) => {
    const planned = index * (size - overlap);
    const start = index && edge(planned, 1);
    from += bytes.toString('utf8', before, start).length;
    before = start;
    const text = bytes.toString('utf8', start, index === count - 1 ? undefined : edge(planned + size, -1));
    return { text, from, part: whole.part ?? `part ${index + 1} of ${count}` };
  });
}

const stretchOf = (text: string, from: number, to: number): Stretch => ({
  text: text.slice(from, to).toWellFormed(),
  line: countLines(text.slice(0, from)) + 1,
});

/** The header of the table that a place is in, if it ends before that place. */
export function headerAbove({ text, name }: ItemText, at: number): Stretch | undefined {
  const isCsv = formatOfPath(name) === 'csv';
  const rule = isCsv ? -1 : text.lastIndexOf('\n| --- |', at);
  const end = text.indexOf('\n', rule + 1);
  if (end < 0 || end >= at || (!isCsv && (rule < 0 || /\n[^|]/.test(text.slice(end, at + 1))))) return undefined;
  return stretchOf(text, isCsv ? 0 : text.lastIndexOf('\n', rule - 1) + 1, end);
}

/** A window with what stands around it. The whole of a very long item would hold the worker up for seconds. */
export function stretchesAround(item: ItemText, { from, text: { length } }: Window): Stretch[] {
  const { text } = item;
  const lineStart = from > MARGIN_CHARS ? text.lastIndexOf('\n', from - MARGIN_CHARS) + 1 : 0;
  const lineEnd = text.indexOf('\n', from + length + MARGIN_CHARS) >>> 0;
  const start = Math.max(lineStart, from - 2 * MARGIN_CHARS);
  const header = headerAbove(item, start);
  return [...(header ? [header] : []), stretchOf(text, start, Math.min(lineEnd, from + length + 2 * MARGIN_CHARS))];
}
