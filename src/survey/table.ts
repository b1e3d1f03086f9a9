// A table's rows as they stand. Unlike a query, a survey takes none for a total or a remark.
import { documentFormat, isWorkbook, readWorkbook } from '../documents/index.js';
import { ToolError } from '../schema/errors.js';
import { firstBytes } from '../tools/files/content.js';
import { Problem } from '../tools/sql/protocol.js';
import { delimitedGrid } from '../tools/sql/read/delimited.js';
import { cellText, filledCount, type Grid } from '../tools/sql/read/grid.js';
import { jsonTable } from '../tools/sql/read/json.js';
import { NEVER, readLines, readStart } from '../tools/sql/read/text.js';
import { chooseSheet, sheetGrid } from '../tools/sql/read/workbook.js';
import { TableMasker } from '../tools/sql/secrets.js';

export interface OpenTable extends Grid {
  sheet?: string;
}

/** In a CSV file a value can span lines, and a spreadsheet shows it as one row. */
function countingRows(grid: Grid): Grid {
  async function* batches() {
    let number = 0;
    for await (const rows of grid.batches()) yield rows.map((row) => ({ ...row, number: ++number }));
  }
  return { ...grid, batches, unit: 'row' };
}

export async function openTable(absolute: string, allowSecrets = false): Promise<OpenTable> {
  const masker = new TableMasker(allowSecrets);
  const format = documentFormat(absolute, await firstBytes(absolute, NEVER));
  if (isWorkbook(format)) {
    const sheets = await masker.sheets(await readWorkbook(absolute, NEVER));
    return { ...sheetGrid(sheets, undefined), sheet: chooseSheet(sheets, undefined).name };
  }
  if (format && format !== 'gzip') throw new Problem('it is a document, and not a CSV file, a workbook or JSON');
  const pieces = () => readLines(absolute, format === 'gzip', masker);
  const start = await readStart(pieces(), 1000);
  if (!/^\s*(\[\s*)?\{\s*"/.test(start)) return countingRows(await delimitedGrid(pieces, {}));
  const { batches, columns } = await jsonTable(pieces, /^\s*\[/.test(start), { keep_totals: true });
  return { batches, names: columns.map(({ name }) => name), unit: 'row', layout: [], notes: [] };
}

/** The rows that hold anything, as text. */
export async function* filledRows(grid: Grid): AsyncGenerator<{ number: number; texts: string[] }> {
  for await (const rows of grid.batches())
    for (const row of rows) if (filledCount(row) > 0) yield { number: row.number, texts: row.cells.map(cellText) };
}

/** What is wrong with a table, without the advice that names a query's options. Any other error is thrown again. */
export function tableProblem(error: unknown): string {
  if (!(error instanceof Problem || error instanceof ToolError)) throw error;
  const problem = error.message.replace(/(\. Set |: then set ).*|\.$/s, '');
  if (/ is not utf-|UTF-16 with no/.test(problem)) return `${problem}. Save it as "CSV UTF-8", or as a workbook`;
  return /may be a title/.test(problem) ? `${problem}. Remove the title, or put such values in quotes` : problem;
}
