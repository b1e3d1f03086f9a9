import type { Column, Row } from '../grid.js';

const ROWS_EXAMINED = 200;
const MAX_PARTS = 60;

/** Marks each column that, in every row, adds up the columns beside it. */
export function markTotalColumns(columns: Column[], rows: Row[], isCalledTotal: (name: string) => boolean): void {
  const numeric = columns.filter(({ type }) => /INT|DECIMAL|DOUBLE/.test(type));
  const sample = rows.slice(0, ROWS_EXAMINED);
  const values = new Map(numeric.map((column) => [column, sample.map((row) => Number(column.read(row)))]));
  const findParts = (total: Column, beside: Column[]): Column[] | undefined => {
    const wanted = values.get(total) ?? [];
    const left = [...wanted];
    const [parts, used] = [[] as Column[], wanted.map(() => 0)];
    for (const part of beside.slice(0, MAX_PARTS)) {
      parts.push(part);
      for (const [at, value] of (values.get(part) ?? []).entries()) {
        left[at] = (left[at] ?? 0) - value;
        used[at] = (used[at] ?? 0) + (value ? 1 : 0);
      }
      const room = (at: number) => Math.min(Math.abs(wanted[at] ?? 0) * 0.02, parts.length / 2);
      const addsUp = left.filter((off, at) => Math.abs(off) <= room(at)).length >= sample.length * 0.9;
      if (addsUp && used.filter((count) => count > 1).length >= (isCalledTotal(total.name) ? 1 : 3)) return parts;
    }
    return undefined;
  };
  // Twice, as a grand total adds up the columns that are left once the subtotals are known.
  for (const column of [...numeric, ...numeric]) {
    const others = numeric.filter((other) => other === column || !other.parts);
    const at = others.indexOf(column);
    const parts =
      findParts(column, others.slice(0, at).reverse())?.reverse() ?? findParts(column, others.slice(at + 1));
    if (parts) column.parts ??= parts.map(({ name }) => name);
  }
}
