// How a row differs from the rows of data, apart from what its amounts add up to.
import { type Cell, cellText, type Row } from '../grid.js';
import { cellKind, type Survey, usualKind } from '../survey.js';
import { type Label, rowLabel } from './labels.js';

export interface Look {
  label?: Label;
  /** Where rows of data have a name, a date or an id, it has none. */
  gap: boolean;
  /** It has no words and no date at all. */
  unlabelled: boolean;
  /** It has a date or an id of its own, as a payment to Total has. */
  keyed: boolean;
  /** A workbook computes its amounts from other rows. */
  formula?: 'sum' | 'other';
  /** The positions at which rows of data have something, and it has not. */
  lacking: number[];
  /** The same for rows that differ from the data in the same way, and empty for those that do not. */
  shape: string;
}

/** Rows that look alike, and how much that says, in bits. It says nothing unless most of them add up. */
export interface Kin {
  rows: Row[];
  bits: number;
}

/** A column is expected to be filled if this share of it is. Subtotals can be over half of a table. */
const FILLED = 0.4;
const BITS = { total: 12, unlabelled: 6, phrase: 6, gap: 3, all: 3, word: 2, other: 1 };

/** `amounts` are the positions of the columns that can be added up. */
export function readLooks(rows: Row[], surveys: Survey[], amounts: number[]): Map<Row, Look> {
  const expected = surveys.flatMap((survey, at) =>
    survey.filled >= rows.length * FILLED ? { at, kind: usualKind(survey), names: !amounts.includes(at) } : [],
  );
  const names = expected.filter(({ names }) => names);
  /** A note beside a whole row of data does not label it. */
  const width = (expected.at(-1)?.at ?? 0) + 1;
  const read = (row: Row, above: Row | undefined): Look => {
    const { cells } = row;
    const lacking = expected.filter(
      ({ at, kind }) => (cells[at] ?? null) === null || (kind !== 'text' && cellKind(cells[at]) === 'text'),
    );
    const gap = lacking.some(({ names }) => names);
    const isOwn = (at: number) => cellText(cells[at]) !== cellText(above?.cells[at]);
    const keyed = !gap && names.some(({ at, kind }) => kind !== 'text' && isOwn(at));
    const unlabelled =
      gap &&
      lacking.filter(({ names }) => names).length === names.length &&
      cells.every((cell) => cell === null || cellKind(cell) === 'number');
    // A formula in a column that is mostly empty stands beside the table, and not in it.
    const formulas = row.formulas?.filter(({ at }) => expected.some((column) => column.at === at)) ?? [];
    const formula = formulas.some(({ isSum }) => isSum) ? 'sum' : formulas[0] && 'other';
    const label = formula === 'sum' ? 'total' : rowLabel(gap ? row : { ...row, cells: cells.slice(0, width) });
    const positions = lacking.map(({ at }) => at);
    return { label, formula, gap, unlabelled, keyed, lacking: positions, shape: `${label ?? ''}${positions}` };
  };
  return new Map(rows.map((row, index) => [row, read(row, rows[index - 1])]));
}

export function groupBy<Key>(rows: Iterable<Row>, key: (row: Row) => Key): Map<Key, Row[]> {
  const groups = new Map<Key, Row[]>();
  for (const row of rows) {
    const name = key(row);
    if (!groups.get(name)?.push(row)) groups.set(name, [row]);
  }
  return groups;
}

const words = ({ cells }: Row) =>
  cells.flatMap((cell) => (cellKind(cell) === 'text' && cellText(cell).match(/\p{Ideographic}|[\p{L}\p{M}]+/gu)) || []);

function lookBits({ label, gap, unlabelled, keyed }: Look): number {
  if (label === 'total' || label === 'phrase') return keyed ? BITS.gap : BITS[label] + (gap ? BITS.gap : 0);
  return unlabelled ? BITS.unlabelled : (gap ? BITS.gap : BITS.other) + (label === 'all' ? BITS.all : 0);
}

export function findKin(looks: Map<Row, Look>): Kin[] {
  const rows = [...looks.keys()];
  const look = (row: Row) => looks.get(row) as Look;
  const odd = rows.filter((row) => look(row).shape);
  const shapes = [...groupBy(odd, (row) => `${look(row).shape} ${lookBits(look(row))}`).values()];
  // Subtotals in any language share a word, and one of them is at an end of the table, or next to the grand total.
  const sharing = new Map([...rows.slice(0, 2), ...rows.slice(-2)].flatMap(words).map((word) => [word, [] as Row[]]));
  for (const row of rows) for (const word of new Set(words(row))) sharing.get(word)?.push(row);
  const shared = [...sharing.values()].filter(({ length }) => length > 1 && length <= rows.length / 2 + 1);
  // A total lacks the id that the data has, whether or not it has a remark.
  const lacks = [...new Set(odd.flatMap((row) => look(row).lacking))].map((at) =>
    odd.filter((row) => look(row).lacking.includes(at)),
  );
  return [
    ...lacks.map((rows) => ({ rows, bits: 0 })),
    ...shapes.map((rows) => ({ rows, bits: lookBits(look(rows[0] as Row)) })),
    ...shared.map((rows) => ({ rows, bits: BITS.word })),
  ];
}

/** Whether its name is one of a series with all the others, as C is after A and B, or Q3 after Q1 and Q2. */
export function isInSeries(row: Row, rows: Row[]): boolean {
  const stem = (cell: Cell | undefined) => cellText(cell).replace(/\d+|\b[a-z]$/gi, '#');
  return row.cells.some(
    (cell, at) =>
      cellKind(cell) === 'text' &&
      stem(cell).includes('#') &&
      rows.every(({ cells }) => stem(cells[at]) === stem(cell)),
  );
}

/** Whether, in some column, every other row's name is of one pattern, or is repeated, and this row's is not. */
export function standsOut(row: Row, rows: Row[]): boolean {
  const pattern = (text: string) =>
    text
      .replace(/[\p{L}\p{M}]{2,}/gu, 'aa')
      .replace(/\p{L}/gu, 'a')
      .replace(/\d+/g, '0');
  return row.cells.some((cell, at) => {
    if (cellKind(cell) !== 'text') return false;
    const names = groupBy(rows, ({ cells }) => cellText(cells[at]));
    if (names.get(cellText(cell))?.length !== 1) return false;
    names.delete(cellText(cell));
    const patterns = new Set([...names.keys()].map(pattern));
    const othersRepeat = [...names.values()].every(({ length }) => length > 1);
    return othersRepeat || (patterns.size === 1 && !patterns.has(pattern(cellText(cell))));
  });
}
