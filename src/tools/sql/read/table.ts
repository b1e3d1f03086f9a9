import { plural } from '../../../workflows/rules/text.js';
import { MAX_COLUMNS, Problem, type ReadOptions } from '../protocol.js';
import { type Heading, markSpanningLabels, readColumns } from './columns.js';
import { Digest } from './digest.js';
import { cellText, describeRows, type Grid, present, type Row, type Table, uniqueNames } from './grid.js';
import { Body, findHeader, Tally } from './scan.js';
import { newSurvey, type Survey } from './survey.js';
import { markTotalColumns } from './totals/columns.js';
import { readLabel } from './totals/labels.js';
import { judgeRows, keepOptions, numbersOf } from './verdict.js';

/** A delimiter inside an unquoted value moves every later value into the wrong column. */
function refuseExtraFields(row: Row, first: Row, { delimiter, unit }: Grid): void {
  const width = first.cells.length;
  if (row.cells.slice(width).every((cell) => cell === null)) return;
  throw new Problem(
    `${describeRows([row], unit)} has ${row.cells.length} fields, but line ${first.number} has ${width}. ` +
      `A value with ${JSON.stringify(delimiter)} in it must be in quotes. ` +
      'If the table was misread, set header_row, last_row, skip_rows or delimiter',
  );
}

function findHeadings(header: Row | undefined, surveys: Survey[], { names }: Grid): Heading[] {
  const texts = names ?? header?.cells.map((cell) => cellText(cell).replace(/\s+/g, ' ')) ?? [];
  while (surveys.length < texts.length) surveys.push(newSurvey());
  const positions = [...surveys.keys()].filter((at) => names || texts[at] || surveys[at]?.filled);
  if (positions.length === 0) throw new Problem('it is empty');
  if (positions.length > MAX_COLUMNS) throw new Problem(`it has over ${MAX_COLUMNS} columns`);
  const unique = uniqueNames(positions.map((at) => texts[at] || `column${at + 1}`));
  return positions.map((at, index) => ({ at, name: unique[index] ?? '' }));
}

/** Finds the table among a file's cells, and says what else there was. It reads them once, and keeps few. */
export async function tableIn(grid: Grid, options: ReadOptions): Promise<Table> {
  const { unit } = grid;
  const start = await findHeader(grid, options);
  const { above, header, first } = start;
  const short = new Tally();
  const width = first.cells.findLastIndex((cell) => cell !== null) + 1;
  const checkFields = (row: Row) => {
    if (!grid.delimiter || grid.names) return;
    if (row.cells.length > first.cells.length) refuseExtraFields(row, first, grid);
    if (row.cells.length < width) short.add(row);
  };
  const body = new Body(grid, start, options.last_row);
  for (const row of above) body.skipped.add(row);
  const digest = new Digest(new Set(options.skip_rows), checkFields);
  for await (const rows of body.batches()) digest.add(rows);
  digest.end();
  const { held, remarks, asked, totals, kept, doubt } = judgeRows(digest, body, grid, options);
  for (const row of remarks) body.skipped.add(row);
  const leftOut = new Set(numbersOf([...remarks, ...asked, ...totals]));
  const data = held.filter(({ number }) => !leftOut.has(number));
  for (const row of data) {
    checkFields(row);
    digest.survey(row);
  }
  const columns = readColumns(findHeadings(header, digest.surveys, grid), digest.surveys, grid, options);
  markTotalColumns(columns, data, (name) => !!readLabel(name));
  if (!grid.names) markSpanningLabels(columns, data);
  const say = (words: string, rows: Row[], count = rows.length) =>
    count > 0 && `${words}: ${describeRows(rows, unit, count)}`;
  const { skipped, nextTable, blank } = body;
  return {
    columns,
    async *batches() {
      for await (const rows of new Body(grid, start, options.last_row).batches())
        yield rows.filter(({ number }) => !leftOut.has(number));
    },
    layout: present([
      ...grid.layout,
      !grid.names && (header ? `header on ${unit} ${header.number}` : 'no header'),
      blank > 0 && `${plural(blank, `blank ${unit}`)} skipped`,
    ]),
    notes: present([
      ...grid.notes,
      say('skipped', skipped.rows, skipped.count),
      say('skipped as totals', totals),
      say('left out on request', asked),
      say('counted as data, though like totals or remarks', kept),
      say('filled up with NULL', short.rows, short.count),
    ]),
    warnings: present([
      nextTable && {
        fact: `it ends before ${describeRows([nextTable], unit)}, which starts another table.`,
        advice: 'Set header_row to read that one, or last_row to read on.',
      },
      !header &&
        !grid.names &&
        options.header_row !== 0 && {
          fact: `${describeRows([first], unit)} is counted as data.`,
          advice: 'If it is the header, set header_row.',
        },
    ]),
    doubt,
    leftOut,
    keepColumns: options.keep_totals ? undefined : keepOptions(numbersOf([...asked, ...totals])),
    partial: !!nextTable || options.last_row !== undefined,
  };
}
