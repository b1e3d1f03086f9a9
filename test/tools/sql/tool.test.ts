import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import * as XLSX from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { Root } from '../../../src/tools/files/root.js';
import { Engine } from '../../../src/tools/sql/engine.js';
import { openSqlTool } from '../../../src/tools/sql/tool.js';
import { contextWith, folderWith, toolError } from '../support.js';
import { cite, toolboxAt } from '../toolbox-support.js';

const SALES = 'Umsatz 2024\n\nOrt;Betrag;Tag\nKöln;0,10;01/02/2024\nBonn;1.000,20;03/04/2024\nSumme;1.000,30;\n';
const tables = [{ name: 'sales', path: 'sales.csv' }];
const rows = ({ text }) => text.split('\n').slice(2);

test('a sum is exact, can be quoted, and comes with how the table was read', async () => {
  const folder = folderWith({ 'sales.csv': SALES });
  const { sql } = await toolboxAt(folder);
  const query = 'SELECT count(*) AS places, sum(Betrag) AS total FROM sales;';
  const result = await sql({ tables, query });
  expect(result.text).toBe('| places | total |\n| --- | --- |\n| 2 | 1000.30 |');
  expect(result.note).toMatch(/2 rows, delimiter ";", header on line 3, skipped: line 1 .*line 6 "Summe 1.000,30"/);
  expect(result.note).toContain('Betrag DECIMAL (decimal comma)');
  expect(cite(result, '| 2 | 1000.30 |')).toMatchObject({
    verified: true,
    location: `sql "${query}" on sales.csv as sales`,
  });

  await expect(sql({ tables, query: 'SELECT max(tag) FROM sales' })).rejects.toMatchObject(
    toolError(/Set the table's dates/),
  );
  await expect(sql({ tables, query: 'SELECT amount FROM sales' })).rejects.toMatchObject(
    toolError(/Columns of sales: Ort/),
  );
  writeFileSync(join(folder, 'sales.csv'), 'Betrag\n5\n');
  expect(rows(await sql({ tables, query }))).toEqual(['| 1 | 5 |']);
});

test('workbooks, nested JSON and Parquet are joined', async () => {
  const book = XLSX.utils.book_new();
  XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet([['Read me first']]), 'Cover');
  const sheet = XLSX.utils.aoa_to_sheet([['Costs'], [], ['team', 'id', 'cost'], ['Red', 1, 0.1 + 0.2], [null, 2, 4]]);
  XLSX.utils.book_append_sheet(book, { ...sheet, '!merges': [XLSX.utils.decode_range('A4:A5')] }, 'Data');
  const folder = folderWith({
    'a.xlsx': XLSX.write(book, { type: 'buffer', bookType: 'xlsx' }),
    'a.ods': XLSX.write(book, { type: 'buffer', bookType: 'ods' }),
    'b.jsonl': '{"id":1,"usage":{"tokens":5,"x":null},"tags":[]}\n{"id":2,"usage":{"tokens":6},"tags":[]}\n',
  });
  const connection = await (await DuckDBInstance.create()).connect();
  await connection.run(`COPY (SELECT range AS id, 0.1::FLOAT AS f FROM range(3)) TO '${folder}/c[1].parquet'`);
  await connection.run(`COPY (SELECT 1 AS other) TO '${folder}/c1.parquet'`);
  const { sql } = await toolboxAt(folder);
  const result = await sql({
    tables: [
      { name: 'a', path: 'a.xlsx' },
      { name: 'o', path: 'a.ods', sheet: 'data' },
      { name: 'b', path: 'b.jsonl' },
      { name: 'c', path: 'c[1].parquet' },
    ],
    query: `SELECT a.team, sum(a.cost), sum(o.cost), sum(usage.tokens), max(f)
      FROM a JOIN o USING (id) JOIN b USING (id) JOIN c USING (id) GROUP BY 1`,
  });
  expect(rows(result)).toEqual(['| Red | 4.3 | 4.3 | 11 | 0.1 |']);
  expect(result.note).toContain(
    'header on row 3, sheet "Data" (not read: "Cover"), merged labels repeated in each row',
  );
});

test('a result that does not fit is cut with a mark', async () => {
  const { sql } = await toolboxAt(folderWith({ 'sales.csv': SALES }));
  for (const maxChars of [200, 1000]) {
    const many = await sql({ tables, query: 'FROM range(5000) ORDER BY 1 DESC' }, { maxChars });
    expect(many.text).toMatch(/^\| range \|\n.*\n\| 4999 \|\n.* \|\n\[…\]$/s);
    expect(many.note).toContain(`Showing ${rows(many).length - 1} of 5,000 rows`);
    const long = await sql({ tables, query: "SELECT 'a|b' AS x, repeat('9', 5000) AS y" }, { maxChars });
    expect(long.text).toMatch(/\| a\\\|b \| 9+\[…\] \|$/);
  }
});

test('a query changes nothing, and reaches no file that was not listed', async () => {
  const folder = folderWith({ 'sales.csv': SALES, 'other.csv': 'a\n1\n', '.env': 'A,B\n1,2\n' });
  const { sql } = await toolboxAt(folder);
  const refused = [
    ['DELETE FROM sales', /Only one read-only SELECT/],
    ['WITH gone AS (DELETE FROM sales RETURNING *) FROM gone', /Only one read-only SELECT/],
    ['SELECT 1; DROP TABLE sales', /Only one read-only SELECT/],
    [`COPY sales TO '${folder}/copy.csv'`, /Only one read-only SELECT/],
    ['SET enable_external_access = true', /Only one read-only SELECT/],
    ['LOAD spatial', /Only one read-only SELECT/],
    [`FROM read_csv('${folder}/other.csv')`, /read_csv\(\) is not available/],
    [`FROM '${folder}/other.csv'`, /disabled by configuration/],
  ];
  for (const [query, message] of refused)
    await expect(sql({ tables, query })).rejects.toMatchObject(toolError(message));
  for (const [path, message] of [
    ['.env', /may hold secrets/],
    ['../x.csv', /outside the root/],
  ]) {
    await expect(sql({ tables: [{ name: 't', path }], query: 'FROM t' })).rejects.toMatchObject(toolError(message));
  }
  expect(rows(await sql({ tables, query: 'SELECT count(*) FROM sales' }))).toEqual(['| 2 |']);
  expect(readdirSync(folder)).toHaveLength(3);
});

test('a query that runs too long, or is cancelled, is stopped, and the next one works', async () => {
  const { tool, close } = openSqlTool(new Root(folderWith({}), false), new Engine(2));
  const call = (query, overrides) => tool.call({ tables: [], query }, contextWith(overrides));
  const endless = 'SELECT sum(hash(range)) FROM range(1000000000000000)';
  try {
    await expect(call(endless)).rejects.toMatchObject(toolError(/The query was stopped: it took over 2 s/));
    await expect(call(endless, { signal: AbortSignal.timeout(200) })).rejects.toMatchObject({ name: 'TimeoutError' });
    expect(rows(await call('SELECT count(*) FROM range(42)'))).toEqual(['| 42 |']);
  } finally {
    close();
  }
});
