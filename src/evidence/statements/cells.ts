// A figure is from the wrong cell when its statement names another column or row of the table, and not its own.
import { oneLine } from '../../workflows/rules/text.js';
import { type Figure, isPercent } from '../figures/read.js';
import type { Block } from '../figures/reading.js';
import { add } from '../figures/support.js';
import { type Cell, cellTexts, findValue, isRow } from '../figures/tables.js';
import { findUnit, unitsAgree } from '../figures/units.js';
import { remember } from '../remember.js';
import { hints, isPeriod, type Scope, splitWords, without } from './scope.js';

const MAX_LABEL_WORDS = 8;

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
      // "Weight (kg)" is named without its unit.
      const isUnit = (word: string) => word === words.at(-1) && findUnit(word).length > 0;
      if (!own.length || !isNamed(near) || !theirs.every((word) => all.includes(word) || isUnit(word))) return false;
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
    // "North" is a row of its own beside "North East".
    const partial = labels.map(this.#words).filter((words) => without(words, all).length > 0);
    const naming = [...without(near, ours), ...partial.flat().filter((word) => near.includes(word))];
    if (!naming.length || !labels.length) return undefined;
    const phrases = all.flatMap((_, from) =>
      all.slice(from, from + MAX_LABEL_WORDS).map((_, more) => all.slice(from, from + more + 1)),
    );
    const named = new Set(
      phrases.filter((words) => words.some((word) => naming.includes(word))).map((words) => words.join(' ')),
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
