import { largestThat } from '../../workflows/rules/bisect.js';
import {
  type Gap,
  gapBefore,
  gapsAgree,
  isCellEdge,
  matchEnd,
  matchStart,
  startsSuperscript,
  UNSPACED,
} from './gaps.js';
import type { Passage } from './passages.js';
import type { Spelling } from './spellings.js';
import type { View } from './view.js';

/** A stretch of a passage's view. */
export interface Match {
  passage: Passage;
  view: View;
  from: number;
  to: number;
}

const MIN_PHRASE_LETTERS = 8;
const MIN_LONE_WORD_LETTERS = 12;
const MAX_MATCHES = 50;
/** Bounds the units compared for one spelling, so that repetitive text cannot make the search quadratic. */
const MAX_EFFORT = 40_000;
const EDGE_REACH = 40;
const MAX_MARKUP_CHARS = 2000;

/** Whether finding these words anywhere shows something. A character of an unspaced script counts as two letters. */
export function isLongEnough(quote: string): boolean {
  const words = quote.slice(0, 2000).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const letters = [...words.join('')].reduce((sum, letter) => sum + (UNSPACED.test(letter) ? 2 : 1), 0);
  const isPhrase = words.length > 1 || UNSPACED.test(words[0] ?? '');
  return letters >= (isPhrase ? MIN_PHRASE_LETTERS : MIN_LONE_WORD_LETTERS);
}

const lineStarts = new WeakMap<View, number[]>();

/** The line of the passage, from 0, that holds a place in its view. */
export function lineAt(view: View, at: number): number {
  const starts = lineStarts.get(view) ?? [0, ...Array.from(view.text.matchAll(/[\n\f]/g), ({ index }) => index + 1)];
  lineStarts.set(view, starts);
  return largestThat(0, starts.length - 1, (line) => (starts[line] ?? 0) <= at);
}

function gapText({ text, starts, ends }: View, index: number): string {
  const from = ends[index - 1] ?? 0;
  const to = starts[index] ?? 0;
  return from > to ? '' : text.slice(from, to) + (startsSuperscript(text, to) ? '^' : '');
}

/** The PDF converter puts a broken word together at the end of its upper line, and has to guess about its hyphen. */
function wasRejoined({ isPdf }: Passage, { text, letters, starts }: View, index: number): boolean {
  const rest = text.slice(starts[index], (starts[index] ?? 0) + EDGE_REACH);
  return Boolean(isPdf) && /^\p{L}{2}/u.test(letters.slice(index - 2, index)) && /^\p{Ll}{2}\S*\n/u.test(rest);
}

/** The search for one spelling: its letters are looked up, and then what stands between them is compared. */
export class Attempt {
  readonly matches: Match[] = [];
  /** Matches of a short quote that fill a cell or a line. */
  readonly cells: Match[] = [];
  brokeWord = false;
  #effort = 0;
  readonly #start: Gap;
  readonly #end: Gap;
  readonly #isShort: boolean;

  constructor(
    readonly spelling: Spelling,
    /** Where to start in each passage: a line of its file. */
    readonly fromLine = 0,
  ) {
    const { view } = spelling;
    this.#start = gapBefore(view, 0);
    this.#end = gapBefore(view, view.letters.length);
    this.#isShort = !isLongEnough(view.text);
  }

  search(passage: Passage, view: View): void {
    const typed = this.spelling.view;
    const count = typed.letters.length;
    let first = -1;
    while (this.#effort < MAX_EFFORT + 4 * typed.text.length && this.matches.length < MAX_MATCHES) {
      first = view.letters.indexOf(typed.letters, first + 1);
      if (first < 0) return;
      const [from, to] = [view.starts[first] ?? 0, view.ends[first + count - 1] ?? 0];
      if (this.fromLine && (passage.line ?? Infinity) + lineAt(view, to - 1) < this.fromLine) continue;
      this.#effort += Math.max(to - from, 10);
      const splitsCharacter = view.starts[first - 1] === from || view.ends[first + count] === to;
      if (splitsCharacter || !this.#agreesInside(passage, view, first) || !this.#linesAgree(passage, view, first))
        continue;
      const before = gapBefore(view, first, (typed.starts[0] ?? 0) * 4 + EDGE_REACH, 'end');
      const after = gapBefore(view, first + count, (typed.text.length - (typed.ends.at(-1) ?? 0)) * 4 + EDGE_REACH);
      this.#effort += before.seen.length + after.seen.length;
      const [start, end] = [matchStart(before, this.#start, from), matchEnd(after, this.#end, to)];
      if (start === undefined || end === undefined) {
        this.brokeWord ||= !this.#start.signs.length && start === undefined;
        this.brokeWord ||= !/[\]>]/.test(this.#end.seen) && end === undefined;
        continue;
      }
      const match = { passage, view, from: start, to: end };
      if (this.#isShort && isCellEdge(view, first) && isCellEdge(view, first + count)) this.cells.push(match);
      if (!this.#isShort || /\p{Nd}/u.test(typed.letters)) this.matches.push(match);
    }
  }

  #agreesInside(passage: Passage, view: View, first: number): boolean {
    const typed = this.spelling.view;
    for (let index = 1; index < typed.letters.length; index++) {
      const real = gapText(view, first + index);
      const written = gapText(typed, index);
      if (real === written) continue;
      if (real.length > written.length + MAX_MARKUP_CHARS) return false;
      if (gapsAgree(gapBefore(view, first + index), gapBefore(typed, index))) continue;
      if (!/^- ?$/.test(real + written) || !wasRejoined(passage, view, first + index)) return false;
    }
    return true;
  }

  /** A number counts as a line's only if it is that line's. Otherwise dropping it could hide a changed figure. */
  #linesAgree({ line }: Passage, view: View, first: number): boolean {
    return this.spelling.lineNumbers.every(
      ([letter, number]) => line !== undefined && line + lineAt(view, view.starts[first + letter] ?? 0) === number,
    );
  }
}
