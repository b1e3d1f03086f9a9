// How wide a table must be, so that no word or number is split. Fonts are the reader's, so this errs on the wide side.
import type { Cell } from './parse.js';

const EMS_FOR_LETTER = 0.6;
const EMS_BETWEEN = 0.9;
/** A longer word, such as an address, may be split. */
const LONGEST_WORD = 22;
const FIGURE = /^(?=.*\d)(?!.*\p{L}{4}).{1,32}$/u;

/** A cell that is kept on one line, as `-1 200.50 EUR` or `2026-01-02` is. */
export const isFigure = (text: string) => FIGURE.test(text.trim());
export const hasLongWord = (text: string) => text.split(/\s/).some(({ length }) => length > LONGEST_WORD);

export const textOf = ({ runs }: Pick<Cell, 'runs'>) =>
  runs.map((run) => (run.kind === 'text' ? run.text : run.kind === 'break' ? ' ' : '')).join('');

/** What a cell takes room for. */
export interface Filling {
  text: string;
  /** How many letters its marks are as wide as. */
  marks?: number;
}

function leastLetters({ text, marks = 0 }: Filling): number {
  // A digit is wider than most letters, and what stands between digits is narrower.
  if (isFigure(text)) return 1.07 * text.length - 0.47 * (text.match(/[\s.,-]/g)?.length ?? 0) + marks;
  const longest = text.split(/[\s\u2e80-\ud7ff]/).reduce((most, { length }) => Math.max(most, length), 2);
  // Prose of a word a line is not readable either.
  return Math.min(LONGEST_WORD, Math.max(longest + marks, 1.7 * Math.sqrt(text.length)));
}

/** The least width of each column, in ems. */
export const leastWidths = (rows: Filling[][]): number[] =>
  (rows[0] ?? []).map(
    (_, column) =>
      EMS_BETWEEN +
      EMS_FOR_LETTER * rows.reduce((most, row) => Math.max(most, leastLetters(row[column] ?? { text: '' })), 0),
  );

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
