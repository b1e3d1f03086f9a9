import { Problem, type ReadOptions } from '../protocol.js';
import { isComment, repeatsHeader, startsTable } from './body.js';
import { filledCount, type Grid, ROWS_NAMED, type Row } from './grid.js';
import { findStart, ROWS_EXAMINED } from './header.js';

export interface Start {
  above: Row[];
  header?: Row;
  /** The header, or else the first row of data. */
  first: Row;
}

/** Rows that are counted, of which the first few are named. */
export class Tally {
  readonly rows: Row[] = [];
  count = 0;

  add(row: Row): void {
    if (this.count++ < ROWS_NAMED) this.rows.push(row);
  }
}

export async function findHeader(
  grid: Grid,
  { header_row, last_row = Infinity, skip_rows = [] }: ReadOptions,
): Promise<Start> {
  let rows: Row[] = [];
  for await (const batch of grid.batches()) {
    rows = rows.concat(batch.filter((row) => filledCount(row) > 0 && row.number <= last_row));
    if (rows.length > ROWS_EXAMINED && (rows.at(-1) as Row).number >= (header_row ?? 0)) break;
  }
  if (!rows[0]) throw new Problem('it is empty');
  if (grid.names || header_row === 0) return { above: [], first: rows[0] };
  let { index, hasHeader } = header_row
    ? { index: rows.findIndex(({ number }) => number === header_row), hasHeader: true }
    : findStart(rows);
  if (index === -1) throw new Problem(`header_row is ${header_row}, but that ${grid.unit} is empty`);
  const wanted = rows.filter(({ number }) => !skip_rows.includes(number));
  if (!header_row && hasHeader && wanted.length > 0 && !wanted.includes(rows[index] as Row)) {
    ({ index, hasHeader } = findStart(wanted));
    index = rows.indexOf(wanted[index] as Row);
  }
  const first = rows[index] as Row;
  return { above: rows.slice(0, index), header: hasHeader ? first : undefined, first };
}

/** The rows below the header, without those that a glance shows to be no data. */
export class Body {
  readonly skipped = new Tally();
  nextTable?: Row;
  blank = 0;

  constructor(
    private readonly grid: Grid,
    readonly start: Start,
    private readonly lastRow = Infinity,
  ) {}

  async *batches(): AsyncGenerator<Row[]> {
    const { header, first } = this.start;
    const width = filledCount(first);
    const mayEnd = this.lastRow === Infinity && !this.grid.names;
    // A row is held back until the next shows that it starts no other table.
    let [top, above, held]: (Row | undefined)[] = [];
    let blank = 0;
    for await (const batch of this.grid.batches()) {
      const rows: Row[] = [];
      for (const row of batch) {
        if (row.number < first.number + (header ? 1 : 0) || row.number > this.lastRow) continue;
        if (filledCount(row) === 0 && !this.grid.names) blank++;
        else if (repeatsHeader(row, header) || (!this.grid.names && isComment(row, width))) {
          this.skipped.add(row);
          // It leaves no gap between the rows around it.
          if (held) rows.push(held);
          [above, held] = [row, undefined];
        } else if (mayEnd && top && above && held && startsTable(above, held, row, top)) {
          this.nextTable = held;
          yield rows;
          return;
        } else {
          if (top) this.blank += blank;
          if (held) rows.push(held);
          top ??= row;
          above = held ?? above;
          held = row;
          blank = 0;
        }
      }
      yield rows;
      if ((batch.at(-1)?.number ?? 0) >= this.lastRow) break;
    }
    if (held) yield [held];
  }
}
