// A figure is from the wrong cell when its statement names another column or row of the table, and not its own.

import type { Range } from '../../schema/citation.js';
import { oneLine } from '../../workflows/rules/text.js';
import { type Figure, isPercent } from '../figures/read.js';
import type { Block } from '../figures/reading.js';
import { add } from '../figures/support.js';
import { type Cell, cellTexts, findValue, isRow, splitCells } from '../figures/tables.js';
import { findCurrency, unitsAgree } from '../figures/units.js';
import { FUNCTION_WORD, MONTHS, PERCENT, SCALE_LETTERS, SCALES } from '../figures/words.js';
import { remember } from '../remember.js';

/** The words of a statement: those that speak of one of its figures, and all of them. */
export interface Scope {
  near: string[];
  /** Those that follow the figure and say what it counts. */
  noun: string[];
  all: string[];
}

const TOKEN =
  /\b[QH][1-4]\b|[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}]|\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+|\d+(?:[.,]\d+)*/gu;
const FILLER = /^(?:no|not|yes|it|its|that|this|per|number|fy|s|us|inc|ltd|llc)$/;
const BREAK =
  /(?<!\d)[,;]|[,;](?! ?\d{4}\b|\d)|\b(?:and|but|while|whereas|from|to|against|versus|vs|than|compared|after)\b/;
/** How far from a figure the words that speak of it can be. */
const REACH = 400;
const MAX_LABEL_WORDS = 8;
const STEM_LETTERS = 5;

/** A text's words, in one case and number. Scales, currencies and small words name nothing. */
function splitWords(text: string): string[] {
  return (text.replace(/\[\d+\]|\^\d+/g, ' ').match(TOKEN) ?? []).flatMap((written) => {
    const word = written.toLowerCase();
    const month = MONTHS.get(written);
    if (month) return `#${month}`;
    if (/^[A-Z]$/.test(written)) return written;
    const isUnit =
      SCALES.has(word) ||
      SCALE_LETTERS.has(word) ||
      PERCENT.test(word) ||
      (/^[A-Z]{3}$/.test(written) && findCurrency(written));
    return isUnit || FUNCTION_WORD.test(word) || FILLER.test(word) ? [] : word.replace(/(?<=\p{L}{3})s$/u, '');
  });
}

const without = (words: string[], others: string[]) => words.filter((word) => !others.includes(word));
/** "Employs" is near enough to "Employees" to clear a statement, though not to flag one. */
const hints = (words: string[], word: string) =>
  words.some((other) => other === word || (/^\p{L}{5}/u.test(word) && other.startsWith(word.slice(0, STEM_LETTERS))));
const isPeriod = (words: string[]) => words.some((word) => /^(?:(?:19|20)\d\d|[qh]\d|#\d+)$/.test(word));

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
    return { near, noun: [], all: [...all, ...heading] };
  }
  const amounts = claims
    .filter(({ from, to }) => from >= start && to <= end)
    .filter((figure) => figure === claim || (figure.kind === 'quantity' && !figure.exact && !figure.isDay));
  const gap = (index: number) => text.slice(amounts[index - 1]?.to ?? start, amounts[index]?.from ?? end);
  const isListed = (index: number) =>
    index > 0 && index < amounts.length && splitWords(gap(index).replace(BREAK, '')).length === 0;
  let [first, last] = [amounts.indexOf(claim), amounts.indexOf(claim)];
  while (isListed(first)) first--;
  while (isListed(last + 1)) last++;
  const [before, after] = [gap(first), gap(last + 1)];
  const from = (amounts[first]?.from ?? 0) - before.length + (first > 0 ? Math.max(0, before.search(BREAK)) : 0);
  const to = (amounts[last]?.to ?? 0) + (after.split(BREAK, 1)[0] ?? '').length;
  return { near: own({ from, to }), noun, all };
}

/** The rows of one file or result, by the words of each of their labels. */
export class Tables {
  readonly #words = remember(splitWords);
  readonly #index = remember((blocks: Block[]) => {
    const index = new Map<string, { row: string[]; label: string; header: string }[]>();
    for (const { text, above } of blocks.filter((block) => isRow(block.text))) {
      const row = cellTexts(text);
      const header = cellTexts(above.trimEnd().split('\n').at(-1) ?? '')[0] ?? '';
      for (const label of this.#labels(row)) add(index, this.#words(label).join(' '), { row, label, header });
    }
    return index;
  });

  /** The cells that name a row: its first, and those that hold a few words or a year. */
  #labels(row: string[]): string[] {
    return row.filter((cell, column) => {
      const words = this.#words(cell);
      const isName = column === 0 || /^(?:19|20)\d\d$/.test(cell) || (/^\p{L}/u.test(cell) && !findValue(cell));
      return isName && words.length > 0 && words.length <= MAX_LABEL_WORDS;
    });
  }

  namesRow({ row }: Cell, { all }: Scope): boolean {
    return this.#labels(row).some((label) => this.#words(label).every((word) => all.includes(word)));
  }

  /** How a statement puts a figure somewhere other than in this cell, if it does. */
  findMisplacement(claim: Figure, found: Figure, scope: Scope, blocks: Block[]): string | undefined {
    const { cell } = found;
    // A date's day and year are judged with its month.
    if (!cell || (claim.kind !== 'quantity' && !claim.moment)) return undefined;
    if (found.moment && !claim.moment) return undefined;
    const column = this.#findColumn(claim, found, cell, scope);
    if (column) return `stands under "${oneLine(cell.headings[cell.column] ?? '', 40)}", not "${oneLine(column, 40)}"`;
    const row = this.#findRow(cell, scope, blocks);
    return row && `is in the row of "${oneLine(row.own, 40)}", not "${oneLine(row.named, 40)}"`;
  }

  #findColumn(claim: Figure, found: Figure, { headings, column, values }: Cell, { near, noun, all }: Scope) {
    const own = this.#words(headings[column] ?? '');
    const [claimed, real] = [claim.values[0], found.values[0]];
    const rivals = headings.filter((heading, index) => {
      const words = this.#words(heading);
      const [theirs, ours] = [without(words, own), without(own, words)];
      const isNamed = (scope: string[]) => theirs.some((word) => scope.includes(word));
      if (!own.length || !isNamed(near) || !theirs.every((word) => all.includes(word))) return false;
      if (ours.some((word) => hints(without(near, theirs), word))) return false;
      const rival = values[index];
      if (isPeriod(theirs) && isPeriod(ours)) return true;
      if (!rival || Boolean(rival.moment) !== Boolean(found.moment)) return false;
      if (claim.cell && !found.exact && `${this.#words(claim.cell.headings[claim.cell.column] ?? '')}` === `${words}`)
        return true;
      // A statement may name "Sales" and give their change, a share of them, or a count of something else.
      const unit = rival.values[0]?.unit;
      if (claim.role === 'by' || (isPercent(claimed) && !isPercent(rival.values[0]))) return false;
      if (claimed?.unit && (real?.unit ? real.unit.family !== unit?.family : !unitsAgree(claimed.unit, unit)))
        return false;
      if (!found.moment && (index === 0 || column === 0 || rival.exact) && rival.exact !== found.exact) return false;
      return (
        Boolean(claimed?.unit) || !noun.length || isPeriod(theirs) || isNamed(noun) || theirs.length < words.length
      );
    });
    // A total over two years names both.
    return rivals.length > 1 && !isPeriod(own) && rivals.every((rival) => isPeriod(this.#words(rival)))
      ? undefined
      : rivals[0];
  }

  #findRow({ headings, row, column }: Cell, { near, all }: Scope, blocks: Block[]) {
    const ours = [...row, ...headings].flatMap(this.#words);
    const labels = this.#labels(row.toSpliced(column, 1, ''));
    const fresh = without(near, ours);
    if (!fresh.length || !labels.length) return undefined;
    const phrases = all.flatMap((_, from) =>
      all.slice(from, from + MAX_LABEL_WORDS).map((_, more) => all.slice(from, from + more + 1)),
    );
    const named = new Set(
      phrases.filter((words) => words.some((word) => fresh.includes(word))).map((words) => words.join(' ')),
    );
    for (const rival of [...named].flatMap((phrase) => this.#index(blocks).get(phrase) ?? [])) {
      const words = this.#words(rival.label);
      if (rival.row.length !== row.length || (rival.header && headings[0] && rival.header !== headings[0])) continue;
      const theirs = rival.row.flatMap(this.#words);
      const isOursNamed = without(labels.flatMap(this.#words), theirs).some((word) =>
        hints(without(near, words), word),
      );
      const [own = '', value = ''] = [row[rival.row.indexOf(rival.label)], rival.row[column]];
      if (!isOursNamed && labels.includes(own) && value !== row[column] && findValue(value))
        return { own, named: rival.label };
    }
    return undefined;
  }
}
