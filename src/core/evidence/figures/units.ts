// Scales that stand apart from their numbers: in a table's header, a caption or the same sentence.

import { type Figure, readFigures, type Scale, scaled } from './read.js';
import * as words from './words.js';

/** The scales that a text gives apart from any number, as a header's "€m" or a caption's "in thousands" does. */
export function findUnits(text: string): Scale[] {
  const pattern =
    /(?<![\d.][ -]?|\p{L})(?:\p{L}{2,12}|%|[百千]?[千万萬億亿천만억](?=[円元원人명]))|(?<=\p{Sc} ?|(?:USD|EUR|GBP) ?|\()[kKmMB](?=\)|\p{Sc}|\s|$)|(?<=[('’$€£])000s?(?!\d)/gu;
  const scales = new Map<number, Scale>();
  for (const { 0: word, index } of text.matchAll(pattern)) {
    const factor = word.startsWith('000')
      ? 1e3
      : (words.SCALES.get(word.toLowerCase()) ?? words.SCALE_LETTERS.get(word));
    const isSpelledNumber = /\b(?:a|one|two|three|four|five|six|seven|eight|nine|ten|\w+ty) $/i.test(
      text.slice(Math.max(0, index - 9), index),
    );
    if (words.PERCENT.test(word)) scales.set(0, { factor: 1, percent: true });
    else if (factor && factor >= 1000 && !isSpelledNumber) scales.set(factor, { factor });
  }
  return [...scales.values()];
}

/** Adds to each figure without a scale of its own the values that it has under these. */
export function applyUnits(figures: Figure[], scales: Scale[]): Figure[] {
  if (!scales.length) return figures;
  return figures.map((figure) => ({
    ...figure,
    values: [...figure.values, ...(figure.scale || figure.whole ? [] : scaled(figure.values, scales))],
    pieces: figure.pieces && applyUnits(figure.pieces, scales),
  }));
}

export const shiftFigures = (figures: Figure[], by: number): Figure[] =>
  figures.map((figure) => ({ ...figure, from: figure.from + by, to: figure.to + by }));

const splitCells = (line: string) => [...line.matchAll(/(?<=^(?!\s*\|)|(?<!\\)\|)(?:\\\||[^|])*/g)];

/** Reads a table's rows. A figure takes the units of its column, or else those of its row's or the header's first cell. */
export function rowReader(header: string): (row: string) => Figure[] {
  const columns = splitCells(header).map(([heading]) => findUnits(heading));
  const isCommaTable = words.DECIMAL_COMMA.test(header);
  return (row) => {
    const decimalComma = isCommaTable || words.DECIMAL_COMMA.test(row);
    const cells = splitCells(row);
    const shared = [...findUnits(cells[0]?.[0] ?? ''), ...(columns[0] ?? [])];
    return cells.flatMap(({ index, 0: cell }, column) => {
      const units = columns[column]?.length ? columns[column] : shared;
      return applyUnits(shiftFigures(readFigures(cell, decimalComma), index), units);
    });
  };
}
