import { plural } from '../../../../core/text.js';
import { MAX_COLUMNS, Problem, type ReadOptions } from '../protocol.js';
import { findNextTable, findRemarks, repeatsHeader } from './body.js';
import { type Heading, readColumns } from './columns.js';
import { cellText, describeRows, filledCount, type Grid, type Row, type Table, uniqueNames } from './grid.js';
import { findStart } from './header.js';
import { findTotals, hasTotalLabel } from './totals.js';

interface Parts {
  above: Row[];
  header?: Row;
  body: Row[];
}

function splitAtHeader(rows: Row[], { unit }: Grid, { header_row }: ReadOptions): Parts {
  const given = {
    index: header_row ? rows.findIndex(({ number }) => number === header_row) : 0,
    hasHeader: header_row !== 0,
  };
  if (given.index === -1) throw new Problem(`header_row is ${header_row}, but that ${unit} is empty`);
  const { index, hasHeader } = header_row === undefined ? findStart(rows) : given;
  return {
    above: rows.slice(0, index),
    header: hasHeader ? rows[index] : undefined,
    body: rows.slice(index + Number(hasHeader)),
  };
}

/** A delimiter inside an unquoted value moves every later value into the wrong column. */
function refuseExtraFields(first: Row, body: Row[], { delimiter, unit }: Grid): void {
  const width = first.cells.length;
  const row = body.find(({ cells }) => cells.length > width && cells.slice(width).some((cell) => cell !== null));
  if (!delimiter || !row) return;
  throw new Problem(
    `${describeRows([row], unit)} has ${row.cells.length} fields, but line ${first.number} has ${width}. ` +
      `A value with ${JSON.stringify(delimiter)} in it must be in quotes. ` +
      'If the table was misread, set header_row, last_row or delimiter',
  );
}

function findHeadings(header: Row | undefined, body: Row[]): Heading[] {
  const used = new Set<number>();
  for (const { cells } of header ? [header, ...body] : body) {
    for (let at = 0; at < cells.length; at++) if (cells[at] !== null) used.add(at);
  }
  if (used.size > MAX_COLUMNS) throw new Problem(`it has over ${MAX_COLUMNS} columns`);
  const positions = [...used].sort((a, b) => a - b);
  const names = uniqueNames(
    positions.map((at) => cellText(header?.cells[at]).replace(/\s+/g, ' ') || `column${at + 1}`),
  );
  return positions.map((at, index) => ({ at, name: names[index] ?? '' }));
}

function withoutTotals(headings: Heading[], body: Row[], grid: Grid, options: ReadOptions): Table {
  const read = (rows: Row[]) => readColumns(headings, rows, grid, options);
  if (options.keep_totals) return { columns: read(body), layout: [], warnings: [] };
  const labelled = new Set(body.filter(hasTotalLabel));
  const plain = body.filter((row) => !labelled.has(row));
  const columns = read(plain);
  const positions = headings.map(({ at }) => at);
  const { skipped, stale, doubtful } = findTotals([...labelled], plain, columns, positions);
  const leftOut = new Set(skipped);
  const isPlain = skipped.length === labelled.size && skipped.every((row) => labelled.has(row));
  const say = (rows: Row[], words: (list: string) => string) =>
    rows.length > 0 ? [words(describeRows(rows, grid.unit))] : [];
  return {
    columns: isPlain ? columns : read(body.filter((row) => !leftOut.has(row))),
    layout: say(skipped, (list) => `skipped as totals (keep_totals keeps them): ${list}`),
    warnings: [
      ...say(stale, (list) => `${list} was skipped as a total, but is not the sum of the rows above.`),
      ...say(doubtful, (list) => `${list} may be a total, and is counted as data. If it is one, filter it out.`),
    ],
  };
}

/** Finds the table among a file's cells, and says what else there was. */
export function tableIn(grid: Grid, options: ReadOptions): Table {
  const { unit } = grid;
  const rows = grid.rows.filter((row) => filledCount(row) > 0 && row.number <= (options.last_row ?? Infinity));
  if (rows.length === 0) throw new Problem('it is empty');
  const { above, header, body: below } = splitAtHeader(rows, grid, options);
  const nextTable = options.last_row ? undefined : findNextTable(below, header);
  const ours = below.filter((row) => row.number < (nextTable?.number ?? Infinity));
  const first = header ?? (ours[0] as Row);
  const remarks = findRemarks(ours, filledCount(first));
  const isSkipped = (row: Row) => remarks.has(row) || repeatsHeader(row, header);
  const body = ours.filter((row) => !isSkipped(row));
  const skipped = [...above, ...ours.filter(isSkipped)];
  refuseExtraFields(first, body, grid);
  const headings = findHeadings(header, body);
  const table = withoutTotals(headings, body, grid, options);
  const width = (headings.at(-1)?.at ?? 0) + 1;
  const short = grid.delimiter ? body.filter(({ cells }) => cells.length < width) : [];
  const blank = grid.rows.filter(
    (row) => row.number > (ours[0]?.number ?? 0) && row.number < (ours.at(-1)?.number ?? 0) && filledCount(row) === 0,
  ).length;
  const layout = [
    ...grid.layout,
    header ? `header on ${unit} ${header.number}` : 'no header',
    skipped.length > 0 && `skipped: ${describeRows(skipped, unit)}`,
    blank > 0 && `${plural(blank, `blank ${unit}`)} skipped`,
    ...table.layout,
    short.length > 0 && `filled up with NULL: ${describeRows(short, unit)}`,
  ].filter((part) => typeof part === 'string');
  const ending =
    nextTable &&
    `it ends before ${describeRows([nextTable], unit)}, which starts another table. Set header_row to read that one, or last_row to read on.`;
  const headless =
    !header &&
    options.header_row !== 0 &&
    `${describeRows([first], unit)} is counted as data. If it is the header, set header_row.`;
  const warnings = [ending, headless, ...table.warnings].filter((warning) => typeof warning === 'string');
  return { columns: table.columns, layout, warnings };
}
