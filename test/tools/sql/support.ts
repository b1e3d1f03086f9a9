import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Database } from '../../../src/tools/sql/database.js';
import { delimitedGrid } from '../../../src/tools/sql/read/delimited.js';
import { tableIn } from '../../../src/tools/sql/read/table.js';
import { folderWith } from '../support.js';

/** A table with its rows read, and what is said of it as text. */
export async function filled(table) {
  const rows = [];
  for await (const batch of table.batches()) for (const row of batch) rows.push(row);
  const columns = table.columns.map((column) => ({ ...column, values: rows.map(column.read) }));
  return {
    ...table,
    rows,
    columns,
    values: Object.fromEntries(columns.map(({ name, values }) => [name, values])),
    layout: [...table.layout, ...table.notes].join(', '),
    warnings: [table.doubt ?? [], table.warnings].flat().map(({ fact }) => fact),
  };
}

export async function readCsv(text, options = {}) {
  async function* pieces() {
    yield text;
  }
  return filled(await tableIn(await delimitedGrid(pieces, options), options));
}

/** A function that queries one file as `t`, in this process. */
export async function openTable(content, options = {}, path = 'a.csv') {
  const absolute = join(folderWith({ [path]: content }), path);
  const { size, mtimeMs } = statSync(absolute);
  const database = await Database.open();
  await database.load([{ name: 't', path, absolute, version: `${size} ${mtimeMs} `, ...options }]);
  return (query) => database.query(query, 10_000);
}

/** The options that a refusal offers: if the rows are no data, and if they are. */
export function offered(message) {
  const [, ifTotals, ifData = '[]'] = /skip_rows: (\[.*?\])\. .*keep_totals: true(?: with skip_rows: (\[.*?\]))?/.exec(
    message,
  );
  return [{ skip_rows: JSON.parse(ifTotals) }, { keep_totals: true, skip_rows: JSON.parse(ifData) }];
}
