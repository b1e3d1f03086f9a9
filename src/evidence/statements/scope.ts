// Which words of a sentence or a row speak of which of its figures.

import type { Range } from '../../schema/citation.js';
import type { Figure } from '../figures/read.js';
import { splitCells } from '../figures/tables.js';
import { findCurrency } from '../figures/units.js';
import { FUNCTION_WORD, MONTHS, NUMBER_LIKE, PERCENT, SCALE_LETTERS, SCALES } from '../figures/words.js';

/** The words of a statement: those that speak of one of its figures, and all of them. */
export interface Scope {
  near: string[];
  /** Those that follow the figure and say what it counts. */
  noun: string[];
  all: string[];
  /** Those of its clause that stand before it and after it, the nearest first. */
  sides: string[][];
}

const TOKEN =
  /\b[QH][1-4]\b|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}]|\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+|\d+(?:[.,]\d+)*/gu;
const PART_OF_YEAR = /\b(first|second|third|fourth)[ -](quarter|half)\b/gi;
const FILLER = /^(?:no|not|yes|it|its|that|this|per|number|fy|s|us|inc|ltd|llc|plc|co|corp|gmbh)$/;
const BREAK =
  /(?<!\d)[,;]|[,;](?! ?\d{4}\b|\d)|[\n|]|\((?=[^()]{1,20}:)|\b(?=\d{4}['’]s)|\b(?:and|but|while|whereas|from|to|against|versus|vs|than|compared|after)\b/;
/** After these, as in "450 since 2019", a period is not the figure's own. */
const RELATION = /^(?:since|before|between|until|above|below|beat|exceeded)$/;
/** How far from a figure the words that speak of it can be. */
export const REACH = 400;
const STEM_LETTERS = 5;

/** A text's words, in one case and number. Scales, currencies and small words name nothing. */
export function splitWords(text: string): string[] {
  const plain = text
    .replace(/\[\d+\]|\^\d+|(?<=\b[mck]?m)[23]\b/g, ' ')
    .replace(PART_OF_YEAR, (_, ordinal, part) => `${part[0].toUpperCase()}${NUMBER_LIKE.get(ordinal.toLowerCase())}`);
  return (plain.match(TOKEN) ?? []).flatMap((written) => {
    const word = written.toLowerCase();
    const month = MONTHS.get(written);
    if (month) return `#${month}`;
    if (/^[A-Z]$/.test(written)) return written;
    const isUnit =
      SCALES.has(word) || SCALE_LETTERS.has(word) || PERCENT.test(word) || (word.length === 3 && findCurrency(written));
    return isUnit || FUNCTION_WORD.test(word) || FILLER.test(word) ? [] : word.replace(/(?<=\p{L}{3})s$/u, '');
  });
}

export const without = (words: string[], others: string[]) => words.filter((word) => !others.includes(word));
/** "Employs" is near enough to "Employees" to clear a statement, though not to flag one. */
export const hints = (words: string[], word: string) =>
  words.some((other) => other === word || (/^\p{L}{5}/u.test(word) && other.startsWith(word.slice(0, STEM_LETTERS))));
export const isPeriod = (words: string[]) => words.some((word) => /^(?:(?:19|20)\d\d|[qh]\d|#\d+)$/.test(word));

/**
 * What a statement says of each of its figures. In a sentence that is the figure's clause, which a list of figures
 * shares. In a row it is the figure's cell, the first cell and the heading.
 */
export function findScope(text: string, claim: Figure, claims: Figure[]): Scope {
  const [start, end] = [Math.max(0, claim.from - REACH), claim.to + REACH];
  const own = ({ from, to }: Range) =>
    splitWords(`${text.slice(Math.max(start, from), claim.from)} ${text.slice(claim.to, Math.min(end, to))}`);
  const all = claim.exact ? splitWords(text.slice(start, end)) : own({ from: start, to: end });
  const noun = claim.counts ? splitWords(text.slice(claim.to, end).split(BREAK, 1)[0] ?? '').slice(0, 2) : [];
  if (claim.cell) {
    const { headings, row, column } = claim.cell;
    const { index: from = 0, 0: cell = '' } = splitCells(text)[column] ?? {};
    const heading = splitWords(headings[column] ?? '');
    const near = [
      ...splitWords(column > 0 ? (row[0] ?? '') : ''),
      ...heading,
      ...own({ from, to: from + cell.length }),
    ];
    return { near, noun: [], all: [...all, ...heading], sides: [] };
  }
  const amounts = claims
    .filter(({ from, to }) => from >= start && to <= end)
    .filter((figure) => figure === claim || (figure.kind === 'quantity' && !figure.exact && !figure.isDay));
  const gap = (index: number) => text.slice(amounts[index - 1]?.to ?? start, amounts[index]?.from ?? end);
  const isListed = (index: number) =>
    index > 0 &&
    index < amounts.length &&
    splitWords(gap(index).replace(BREAK, '').replace(' out of ', '')).length === 0;
  let [first, last] = [amounts.indexOf(claim), amounts.indexOf(claim)];
  while (isListed(first)) first--;
  while (isListed(last + 1)) last++;
  const [before, after] = [gap(first), gap(last + 1)];
  const opening = first > 0 ? before.search(BREAK) : 0;
  const [lead, tail = ''] = [before.slice(Math.max(0, opening)), after.split(BREAK, 1)[0]];
  const [from, to] = [(amounts[first]?.from ?? 0) - lead.length, (amounts[last]?.to ?? 0) + tail.length];
  if (/\brespectively\b/.test(text.slice(start, end))) return { near: all, noun, all, sides: [] };
  // With no break between two figures, the words between them are the first one's.
  const sides = [splitWords(opening < 0 ? '' : lead.replace(new RegExp(BREAK, 'g'), ' ')).reverse(), splitWords(tail)];
  const near = own({ from, to });
  const isRelative = near.some((word) => RELATION.test(word));
  return { near: isRelative ? near.filter((word) => !isPeriod([word])) : near, noun, all, sides };
}
