import { largestThat } from '../../bisect.js';
import { type Gap, gapBefore, gapsAgree, matchEnd, matchStart, startsSuperscript, UNSPACED } from './gaps.js';
import { findMarks, type Layer, type Mark } from './markup.js';
import type { Passage } from './passages.js';
import { type Spelling, spellings } from './spellings.js';
import { buildView, UNKNOWN, type View } from './view.js';

/** A stretch of a passage's view. */
export interface Match {
  passage: Passage;
  view: View;
  from: number;
  to: number;
}

/** The layers to hide, in the order tried: first the text as its reader sees it, last as the tool gave it. */
const READINGS: Layer[][] = [['furniture', 'markup'], ['furniture', 'markup', 'footnotes'], ['furniture'], []];

const MIN_PHRASE_LETTERS = 8;
const MIN_LONE_WORD_LETTERS = 12;
const MAX_MATCHES = 50;
/** Bounds the units compared for one spelling, so that repetitive text cannot make the search quadratic. */
const MAX_EFFORT = 40_000;
const EDGE_REACH = 40;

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

/** Finds quotes in the passages of one source. */
export class QuoteSearch {
  readonly #paths: Set<string>;
  readonly #marks = new Map<Passage, Mark[]>();
  readonly #views: { passage: Passage; view: View }[][] = [];

  constructor(readonly passages: Passage[]) {
    this.#paths = new Set(passages.map(({ place }) => place));
  }

  /** The passages under one reading. A passage that reads as it did under the first is left out. */
  views(reading = 0): { passage: Passage; view: View }[] {
    const hidden = READINGS[reading] ?? [];
    const differs = (mark: Mark) => 'layer' in mark && hidden.includes(mark.layer) !== (mark.layer !== 'footnotes');
    this.#views[reading] ??= this.passages.flatMap((passage) => {
      const text = passage.text.replaceAll('\f', ' ');
      const marks = this.#marks.get(passage) ?? findMarks({ ...passage, text });
      this.#marks.set(passage, marks);
      return reading === 0 || marks.some(differs) ? { passage, view: buildView(text, marks, hidden) } : [];
    });
    return this.#views[reading];
  }

  /** The first places that hold the quote, in order. */
  find(quote: string): Match[] {
    for (const spelling of spellings(quote, this.#paths)) {
      const { letters } = spelling.view;
      if (!letters || letters.includes(UNKNOWN)) continue;
      const attempt = new Attempt(spelling);
      for (const [reading, hidden] of READINGS.entries()) {
        // In `un<b>safe</b>`, the tag would pass for the edge of a word.
        if (attempt.brokeWord && !hidden.includes('markup')) break;
        for (const { passage, view } of this.views(reading)) attempt.search(passage, view);
        const matches = attempt.cells.length ? attempt.cells : attempt.matches;
        if (matches.length) return matches;
      }
    }
    return [];
  }
}

/** The search for one spelling: its letters are looked up, and then what stands between them is compared. */
class Attempt {
  readonly matches: Match[] = [];
  /** Matches of a short quote that fill a cell or a line. */
  readonly cells: Match[] = [];
  brokeWord = false;
  #effort = 0;
  readonly #start: Gap;
  readonly #end: Gap;
  readonly #isShort: boolean;

  constructor(readonly spelling: Spelling) {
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
      this.#effort += Math.max(to - from, 10);
      const splitsCharacter = view.starts[first - 1] === from || view.ends[first + count] === to;
      if (splitsCharacter || !this.#agreesInside(view, first) || !this.#linesAgree(passage, view, first)) continue;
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
      const isEdge = (gap: Gap, letter: string) => gap.hasBar || !letter || gap.seen.includes('\n');
      if (this.#isShort && isEdge(before, before.before) && isEdge(after, after.after)) this.cells.push(match);
      if (!this.#isShort || /\p{Nd}/u.test(typed.letters)) this.matches.push(match);
    }
  }

  #agreesInside(view: View, first: number): boolean {
    const typed = this.spelling.view;
    const gapText = ({ text, starts, ends }: View, index: number) => {
      const [from = 0, to = 0] = [ends[index - 1], starts[index]];
      return from > to ? '' : text.slice(from, to) + (startsSuperscript(text, to) ? '^' : '');
    };
    for (let index = 1; index < typed.letters.length; index++) {
      const [real, written] = [gapText(view, first + index), gapText(typed, index)];
      if (real === written) continue;
      if (real.length > written.length + 2000) return false;
      if (!gapsAgree(gapBefore(view, first + index), gapBefore(typed, index))) return false;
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
