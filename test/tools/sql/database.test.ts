import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import * as XLSX from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { strToU8, unzipSync, zipSync } from 'fflate';
import { folderWith } from '../support.js';
import { offered, openTable } from './support.js';

const REGIONS = 'Region,Sales\nAll regions,600\nNorth,100\nSouth,200\nEast,300\n';
const value = async (result) => (await result).rows.join(' / ');

test('a doubt fails only the queries whose answer it changes, and the rows can be looked at', async () => {
  const query = await openTable(REGIONS);
  for (const text of ['SELECT count(*) FROM t', 'FROM t ORDER BY Sales DESC LIMIT 1', 'SUMMARIZE t'])
    await expect(query(text)).rejects.toThrow('line 2 "All regions 600" may be a total');
  expect(await value(query("SELECT sum(Sales) FROM t WHERE Region LIKE '%th'"))).toBe('300');
  const look = await query('SELECT * FROM t LIMIT 2');
  expect([look.rows.join(' / '), look.notes.t]).toEqual([
    'All regions,600 / North,100',
    ['Line 2 "All regions 600" may be a total or a remark, or data.'],
  ]);
  const total = 'SELECT sum(Sales) FROM t';
  const options = offered(await query(total).catch(({ message }) => message));
  const settled = await Promise.all(options.map(async (given) => (await openTable(REGIONS, given))(total)));
  expect(settled.map(({ rows, notes }) => [rows.join(), ...notes.t])).toEqual([
    ['600', 'Left out on request: line 2 "All regions 600".'],
    ['1200', 'Counted as data, though like totals or remarks: line 2 "All regions 600".'],
  ]);
});

test('a column of totals is not added to its parts', async () => {
  const text = 'Town,Q1,Q2,Guztira\nOslo,10,25,35\nBern,7,11,18\nGraz,40,2,42\n';
  const query = await openTable(text);
  const unpivot = (columns) => `SELECT sum(value) FROM (UNPIVOT t ON ${columns})`;
  for (const twice of [unpivot('COLUMNS(* EXCLUDE Town)'), 'SELECT sum(Q1 + Q2 + Guztira) FROM t'])
    await expect(query(twice)).rejects.toThrow(/"Guztira" is the sum of "Q1" to "Q2".*keep_totals: true/);
  for (const once of [
    unpivot("COLUMNS('Q.')"),
    unpivot('COLUMNS(* EXCLUDE (Town, Guztira))'),
    'SELECT sum(Guztira) FROM t',
  ])
    expect(await value(query(once))).toBe('95');
  expect(await value((await openTable(text, { keep_totals: true }))(unpivot('COLUMNS(* EXCLUDE Town)')))).toBe('190');
});

test('a table too large to hold is read as a small one is', async () => {
  const group = (name) => Array.from({ length: 20_000 }, (_row, at) => `${name},x,${(at * 7919) % 1000}\n`).join('');
  const groups = ['a', 'b', 'c', 'd', 'e'].map((name) => `${group(name)},,9990000\n`);
  const query = await openTable(`group,name,n\n${groups.join('')}f,x,"1,000.5"\nf,y,2\n,,1002.5\nTotal,,49951002.5\n`);
  const { rows, notes } = await query('SELECT count(*), sum(n) FROM t');
  expect(rows).toEqual([['100002', '49951002.5']]);
  expect(notes.t).toEqual([expect.stringMatching(/^Skipped as totals: line 20002 .* and 4 more/)]);
}, 60_000);

test('the notes say what was assumed of the columns that a query uses', async () => {
  const query = await openTable('Jobs\nTown,Jobs,Day\nOslo,3,13/01/2024\nBern,n/a,01/02/2024\nGraz,4,\nLyon,4,\n');
  const { rows, notes } = await query('SELECT avg(Jobs), 0.1::DOUBLE + 0.2 FROM t');
  expect(rows).toEqual([['3.66666666666667', '0.3']]);
  expect(notes.t).toEqual(['Skipped: line 1 "Jobs".', 'In "Jobs": 1 value such as "n/a" read as NULL.']);
});

test('the literals that can flow into a value are told from those that only choose, order or round', async () => {
  const query = await openTable('k,n\na,5\nb,9\n');
  const cases = [
    ['SELECT 9000 + 999, $$Sales are growing$$', ['9000', '999', 'Sales are growing'], []],
    ["SELECT round(avg(n), 2)::DECIMAL(9, 3) FROM t WHERE k <> 'z' HAVING count(*) > 1 ORDER BY 1 LIMIT 7", [], ['t']],
    ["SELECT 100.0 * count(*) FILTER (k = 'a') / count(1) - -2.5 FROM T", ['-2.5', '100.0'], ['t']],
    ["SELECT CASE WHEN n > 6 THEN 'big' ELSE k END, lag(n, 1, 77) OVER (ORDER BY n + 3) FROM t", ['77', 'big'], ['t']],
    ['WITH t AS (SELECT 8642 AS n) SELECT n FROM t', ['8642'], []],
    ['WITH unused AS (FROM t) SELECT 5', ['5'], []],
    ['WITH c AS (SELECT 6 AS least, 41 AS extra) SELECT n + extra FROM t, c WHERE n > least', ['41'], ['t']],
    ['SELECT y FROM (SELECT 12 AS x, x * n AS y, 13 AS z FROM t)', ['12'], ['t']],
    ['SELECT b FROM (SELECT 14 AS a FROM t) s(b)', ['14'], ['t']],
    ['SELECT s FROM (SELECT 15 AS a FROM t) s', ['15'], ['t']],
    ['SELECT n FROM t UNION ALL VALUES (16) LIMIT 9', ['16'], ['t']],
    ['SELECT n FROM (SELECT n FROM t UNION ALL SELECT 17 AS other)', ['17'], ['t']],
    ['SELECT * REPLACE (18 AS n) FROM t WHERE n IN (SELECT 5)', ['18'], ['t']],
    ['SELECT (SELECT max(n) + 19 FROM t WHERE n < 8)', ['19'], ['t']],
    ['SELECT i FROM t, range(9999) r(i) WHERE i = 8642', ['8642', '9999'], ['t']],
    ["FROM t PIVOT (sum(n * 20) FOR k IN ('a'))", ['20'], ['t']],
  ];
  for (const [text, ...expected] of cases) {
    const { literals, tables } = await query(text);
    expect([text, literals.sort(), tables]).toEqual([text, ...expected]);
  }
});

test('a label that is written once for its rows is not taken for one row', async () => {
  const text = 'Region,City,Sales\nNorth,Leeds,310\n,York,420\nSouth,Bath,150\n,Hove,805\n';
  const [query, north] = [await openTable(text), "SELECT sum(Sales) FROM t WHERE Region = 'North'"];
  expect(await value(query('SELECT sum(Sales) FROM t'))).toBe('1685');
  const message = await query(north).catch((error) => error.message);
  const filled = /\(SELECT.*\)/.exec(message)[0].replace('the table', 't');
  expect(await value(query(`SELECT sum(Sales) FROM ${filled} WHERE filled = 'North'`))).toBe('730');
  expect(message).toContain('keep_totals: true');
  expect(await value((await openTable(text, { keep_totals: true }))(north))).toBe('310');
});

test('bold type in a Markdown table is not part of a value', async () => {
  const text = '| Item | Cost |\n|---|--:|\n| Hall | **31** |\n| Food | 25 |\n| **Total** | **56** |\n';
  expect(await value((await openTable(text, {}, 'a.md'))('SELECT sum(Cost) FROM t'))).toBe('56');
});

test('the rows of a Parquet file are judged as any others', async () => {
  const connection = await (await DuckDBInstance.create()).connect();
  const total = async (name, options) => {
    const path = join(folderWith({}), 'a.parquet');
    const rows = `VALUES ('North', 120, [1]), ('South', 245, [2]), ('East', 310, [3]), ('${name}', 675, [4])`;
    await connection.run(`COPY (FROM (${rows}) v(Region, Sales, Tags)) TO '${path}'`);
    return (await openTable(readFileSync(path), options, 'a.parquet'))('SELECT sum(Sales), max(Tags[1]) FROM t');
  };
  expect(await total('Total')).toMatchObject({
    rows: [['675', '3']],
    notes: { t: [expect.stringMatching(/^Skipped as totals: row 4/)] },
  });
  const options = offered(await total('Wales').catch(({ message }) => message));
  expect(await Promise.all(options.map((given) => value(total('Wales', given))))).toEqual(['675,3', '1350,4']);
});

function workbook(rows, merges = []) {
  const sheet = { ...XLSX.utils.aoa_to_sheet(rows), '!merges': merges.map(XLSX.utils.decode_range) };
  return openTable(XLSX.write(XLSX.utils.book_new(sheet), { type: 'buffer', bookType: 'xlsx' }), {}, 'a.xlsx');
}
const n = (v, z, f) => ({ t: 'n', v, z, f });

test('a merged year labels its rows, and a merged amount counts once', async () => {
  const rows = [
    ['Team', 'Year', 'Budget', 'Hours'],
    ['Red', 2024, 500, 7],
    ['Blue', null, null, 30],
    ['Red', 2025, 90, 11],
  ];
  const query = await workbook(rows, ['B2:B3', 'C2:C3']);
  expect(await value(query('SELECT sum(Hours), sum(Budget) FROM t WHERE Year = 2024'))).toBe('37,500');
  const message = await query('SELECT sum(Hours) FROM t WHERE Budget = 500').catch((error) => error.message);
  const filled = /\(SELECT.*\)/.exec(message)[0].replace('the table', 't');
  expect(await value(query(`SELECT sum(Hours) FROM ${filled} WHERE filled = 500`))).toBe('37');
});

test('a formula over its own column marks a total, whatever its label and value', async () => {
  const rows = [
    ['Who', 'Jobs', 'So far'],
    ['Al', 11, n(11, '0', 'SUM(B$2:B2)')],
    ['Bo', 25, n(36, '0', 'SUM(B$2:B3)')],
    ['Cy', 42, n(78, '0', 'SUM(B$2:B4)')],
  ];
  const total = async (last) => value((await workbook([...rows, last]))('SELECT sum(Jobs) FROM t'));
  expect(await total(['Us', n(36, '0', 'SUBTOTAL(109,$B$2:$B$4)')])).toBe('78');
  await expect(total(['Typical', n(26, '0', 'AVERAGE(B2:B4)')])).rejects.toThrow('row 5 "Typical 26" may be');
});

test('a note beside a table neither hides its header nor labels a row', async () => {
  const shops = [420, 155, 97, 230, 61].map((sales, at) => [`S${at}`, sales]);
  const query = await workbook([
    ['Shop', 'Sales'],
    ['A', 310, null, 'Total', 1273],
    ['B', 0, null, 'Shops', 7],
    ...shops,
  ]);
  expect(await value(query('SELECT sum(Sales) FROM t'))).toBe('1273');
});

test('currencies are not mixed, durations are hours, and a formula with no result is no NULL', async () => {
  const query = await workbook([
    ['Who', 'Paid', 'Fee', 'Worked', 'Twice'],
    ['Ann', n(100, '"$"#,##0'), n(1.5, '#,##0.00\\ [$€-407]'), n(1.5, '[h]:mm'), 4],
    ['Bo', n(200, '[$€-2]\\ #,##0'), n(2, '_(€* #,##0_);_(€* "-"_)'), n(0.3125, 'h:mm'), { f: 'B3*2' }],
    ['Cy', n(30_000, '[$¥-411]#,##0'), 7, n(1 / 72, '[mm]:ss'), 9],
  ]);
  await expect(query('SELECT sum(Paid) FROM t')).rejects.toThrow('VARCHAR');
  const { rows, notes } = await query('SELECT sum(Fee), round(sum(Worked), 2) FROM t');
  expect([rows, notes.t]).toEqual([[['10.5', '43.83']], ['In "Worked": durations read as hours.']]);
  await expect(query('SELECT sum(Twice) FROM t')).rejects.toThrow('"=B3*2" on row 3 was saved with no result');
});

test('a struck number puts its row in doubt, and hidden rows are in the footnote', async () => {
  const book = XLSX.utils.book_new(XLSX.utils.aoa_to_sheet([[1]]));
  const parts = unzipSync(XLSX.write(book, { type: 'buffer' }));
  const text = (at, words) => `<c r="${at}" t="inlineStr"><is><t>${words}</t></is></c>`;
  const row = (r, who, fee, { hidden = '', s = 0 } = {}) =>
    `<row r="${r}"${hidden}>${text(`A${r}`, who)}<c r="B${r}" s="${s}"><v>${fee}</v></c></row>`;
  parts['xl/styles.xml'] = strToU8(
    '<styleSheet><fonts><font></font><font><strike/></font></fonts><cellXfs><xf fontId="0"/><xf fontId="1"/></cellXfs></styleSheet>',
  );
  parts['xl/worksheets/sheet1.xml'] =
    strToU8(`<worksheet><sheetData><row r="1">${text('A1', 'Who')}${text('B1', 'Fee')}</row>
    ${row(2, 'Ann', 410)}${row(3, 'Bo', 95, { s: 1 })}${row(4, 'Cy', 230, { hidden: ' hidden="1"' })}</sheetData></worksheet>`);
  const total = async (options) => (await openTable(zipSync(parts), options, 'a.xlsx'))('SELECT sum(Fee) FROM t');
  await expect(total()).rejects.toThrow('row 3 "Bo 95"');
  const { rows, notes } = await total({ skip_rows: [3] });
  expect([rows, notes.t.join()]).toEqual([[['640']], expect.stringContaining('1 hidden row counted')]);
});
