import { Attempt, type Match } from './attempt.js';
import { findMarks, type Layer, type Mark } from './markup.js';
import type { Passage } from './passages.js';
import { spellings } from './spellings.js';
import { buildView, UNKNOWN, type View } from './view.js';

/** The layers to hide, in the order tried: first the text as its reader sees it, last as the tool gave it. */
const READINGS: Layer[][] = [['furniture', 'markup'], ['furniture', 'markup', 'footnotes'], ['furniture'], []];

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

  /** The first places that hold the quote, in order. `isWanted` and `fromLine` reach those that come later. */
  find(quote: string, isWanted = (_passage: Passage) => true, fromLine?: number): Match[] {
    for (const spelling of spellings(quote, this.#paths)) {
      const { letters } = spelling.view;
      if (!letters || letters.includes(UNKNOWN)) continue;
      const attempt = new Attempt(spelling, fromLine);
      for (const [reading, hidden] of READINGS.entries()) {
        // In `un<b>safe</b>`, the tag would pass for the edge of a word.
        if (attempt.brokeWord && !hidden.includes('markup')) break;
        for (const { passage, view } of this.views(reading)) if (isWanted(passage)) attempt.search(passage, view);
        const matches = attempt.cells.length ? attempt.cells : attempt.matches;
        if (matches.length) return matches;
      }
    }
    return [];
  }
}
