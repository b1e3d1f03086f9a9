import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import iconv from 'iconv-lite';
import { readTable } from '../../../src/tools/sql/read/index.js';
import { folderWith, SAVED_AS } from '../support.js';
import { filled } from './support.js';

async function read(content, options = {}, path = 'a.csv') {
  return filled(await readTable({ path, absolute: join(folderWith({ [path]: content }), path), ...options }));
}

/** One column, in a file whose delimiter says nothing of how values are written. */
async function column(cells, options) {
  return (await read(`k\tv\n${cells.map((cell, n) => `r${n}\t${cell}`).join('\n')}`, options)).columns[1];
}

const CLEAN = 'city,amount\nZürich,1234.5\nKöln,-20\nOslo,7\n';
const CITIES = { city: ['Zürich', 'Köln', 'Oslo'], amount: ['1234.5', '-20', '7'] };

test.each([
  ...Object.entries(SAVED_AS).map(([name, save]) => [name, save(CLEAN)]),
  ['CR alone', CLEAN.replaceAll('\n', '\r')],
  ['decomposed accents', CLEAN.normalize('NFD')],
  ['semicolons', 'Sales, by city, 2024\n\ncity;amount\nZürich;1.234,5\nKöln;-20\nOslo;7\n'],
  ['a declared delimiter', `sep=|\n${CLEAN.replaceAll(',', '|')}`],
  ['a padded title', `Sales,\nExported:,2024-01-04\n,\n${CLEAN}`],
  ['spaces and quotes', 'city, amount\n"Zürich", "$1,234.5"\nKöln , ($20)\nOslo, $7\n'],
  ['units', CLEAN.replace('\n', '\n,EUR\n')],
  ['a total and a source', `${CLEAN}\nTotal,1221.5\nSource: our books\n`],
  ['a total without a label', `${CLEAN},1221.5\n`],
  ['a total on top', CLEAN.replace('\n', '\nTotal,1221.5\n')],
  [
    'subtotals',
    'city,amount\nZürich,1234.5\nKöln,-20\nSouth Total,1214.5\nOslo,7\nNorth Total,7\nGrand Total,1221.5\n',
  ],
  ['a repeated header', CLEAN.replace('Oslo', '\ncity,amount\nOslo')],
  ['trailing delimiters', CLEAN.replaceAll('\n', ',,\n')],
])('%s gives the same table', async (_name, content) => {
  const { values, warnings } = await read(content);
  expect({ values, warnings }).toEqual({ values: CITIES, warnings: [] });
});

test('what was left out is named', async () => {
  const content = `Sales\n${CLEAN}Total,1221.5\n`;
  expect((await read(content)).layout).toMatch(
    /header on line 2, skipped: line 1 "Sales", .*totals.*line 6 "Total 1221.5"/,
  );
  expect((await read(content, { keep_totals: true })).values.city).toContain('Total');
});

test.each([
  ['firm,sales\nBP,300\nTotal,200\nShell,400\n', 3, /^$/],
  ['firm,sales\nA,300\nB,200\nC,400\nAll firms,900\n', 4, /line 5 "All firms 900" may be a total/],
  ['firm,sales\nA,300\nB,200\nTotal,510\n', 3, /line 4 "Total 510" may be a total/],
  ['firm,sales\nA,300\nB,200\n\nStaff\nname,age\nAnn,30\n', 2, /ends before line 6 "name age"/],
  ['Ann,30\nBo,41\n', 2, /line 1 "Ann 30" is counted as data/],
  ['firm,sales\nA,300\nB,200\n\nname,age\nAnn,30\n', 2, /ends before line 5/],
  ['id,film\n1,Up\n2,Jaws\n3,Total Recall\n4,Heat\n', 4, /^$/],
  ['name,score\nAnn,1\nBo,2\nCy\n', 3, /^$/],
])('%j has %i rows', async (content, count, warning) => {
  const { columns, warnings } = await read(content);
  expect(columns[0].values).toHaveLength(count);
  expect(warnings.join(' ')).toMatch(warning);
});

test.each([
  ['Ann,30\nBo,41\n', ['column1', 'column2']],
  ['region,2023,2024\nEast,5,6\n', ['region', '2023', '2024']],
  [',a\n0,5\n1,6\n', ['column1', 'a']],
  ['a,A,a\n1,2,3\n', ['a', 'A_2', 'a_3']],
  [',Sales,,Cost\nregion,Q1,Q2,Q1\nEast,1,2,3\n', ['region', 'Q1', 'Q2', 'Q1_2']],
  ['Owner,Ann\nYear,2024\n\nitem,size,price\nbolt,5,6\n', ['item', 'size', 'price']],
  ['item,1,2,3\na,5,6,7\nb,8,9,10\n', ['item', '1', '2', '3']],
  ['Date,2024-01-04\nCurrency,EUR\n\nname,amount\na,10\n', ['name', 'amount']],
  ['remark\nchipped\ncrazed;warped\n', ['remark']],
  ['remark\nchipped, old\ncrazed\n', ['remark']],
  ['amount\n1,5\n2,25\n', ['amount']],
  ['item,size\ndisk,5" wide\n', ['item', 'size']],
  ['name,tags\nAnn,a;b\nBo,c;d\nCy,e;f\nDi,g;h\n', ['name', 'tags']],
])('%j has the columns %j', async (content, names) => {
  expect((await read(content)).columns.map(({ name }) => name)).toEqual(names);
});

test.each([
  [['1,5', '1.234'], 'DECIMAL(38,1)', ['1.5', '1234']],
  [['1,234', '2.5'], 'DECIMAL(38,1)', ['1234', '2.5']],
  [['1 234,50 €', '5-', '−3'], 'DECIMAL(38,2)', ['1234.50', '-5', '-3']],
  [["CHF 1'234", '12,34,567', '１２'], 'BIGINT', ['1234', '1234567', '12']],
  [['15%', '7.5 %', '120%'], 'DECIMAL(38,3)', ['0.15', '0.075', '1.20']],
  [['1', 'n/a', '#DIV/0!', ''], 'BIGINT', ['1', null, null, null]],
  [['NA', 'DE'], 'VARCHAR', ['NA', 'DE']],
  [['01234', '98765', '12345'], 'VARCHAR', ['01234', '98765', '12345']],
  [['12345678901234567891'], 'HUGEINT', ['12345678901234567891']],
  [['1e-3', '2'], 'DOUBLE', ['1e-3', '2']],
  [['01/02/2024', '13/02/2024'], 'DATE', ['2024-02-01', '2024-02-13']],
  [['1/2/24 1:05 PM', '2/13/99'], 'TIMESTAMP', ['2024-01-02 13:05:00', '1999-02-13']],
  [['01.02.2024', '5 Jan 2024', 'Sept 3, 2024'], 'DATE', ['2024-02-01', '2024-01-05', '2024-09-03']],
  [['1.2.10', '1.3.11'], 'VARCHAR', ['1.2.10', '1.3.11']],
])('%j is %s', async (cells, type, values) => {
  const read = await column(cells);
  expect([read.type, read.values, read.warning, read.ambiguity]).toEqual([type, values, undefined, undefined]);
});

test.each([
  [['1.234', '7'], /"1.234" on line 2 is 1.234 with decimal="." and 1234/, { decimal: ',' }, '1234'],
  [['7', '1,234'], /"1,234" on line 3/, { decimal: ',' }, '7'],
  [['01/02/2024'], /"01\/02\/2024" on line 2 may have the day or the month first/, { dates: 'mdy' }, '2024-01-02'],
])('%j is not guessed', async (cells, message, options, first) => {
  expect(await column(cells)).toMatchObject({ type: 'VARCHAR', ambiguity: expect.stringMatching(message) });
  const settled = await column(cells, options);
  expect([settled.ambiguity, settled.values[0]]).toEqual([undefined, first]);
});

test.each([
  [['1', '2', 'about 5'], /1 value that cannot be read as a number, such as "about 5" on line 4/],
  [['$1', '€2'], /mixes units: "\$1" on line 2 and "€2" on line 3/],
  [['15%', '20', '7%'], /mixes units/],
])('%j stays text, with a warning', async (cells, warning) => {
  expect(await column(cells)).toMatchObject({ type: 'VARCHAR', warning: { fact: expect.stringMatching(warning) } });
});

test('a quoted value may hold anything, wherever the file is cut into pieces', async () => {
  const note = 'é, "b"\nc';
  const rows = Array.from({ length: 9000 }, (_row, at) => `n${at}, "${note.replaceAll('"', '""')}" ,"x"y\r\n`);
  const table = await read(`name,note,odd\r\n${rows.join('')}`);
  expect([new Set(table.values.note), new Set(table.values.odd)]).toEqual([new Set([note]), new Set(['"x"y'])]);
  expect(table.rows.at(-1).number).toBe(18_000);
});

test('a value keeps its own quotation marks, and may be longer than a piece', async () => {
  const long = 'a "b",\n'.repeat(40_000).trim();
  const values = ['"Hi"\nshe said', '"Hi"', long, '007', 'x'];
  const cells = ['"""Hi""\nshe said"', '"""Hi"" "', `"${long.replaceAll('"', '""')}"`, '="007"', '"x" '];
  const table = await read(`k,v\n${cells.map((cell) => `k,${cell}\n`).join('')}`, { delimiter: ',' });
  expect([table.values.v, table.rows.at(-1).number]).toEqual([values, 40_006]);
});

test('another encoding is named, not guessed', async () => {
  const bytes = iconv.encode(CLEAN, 'windows-1252');
  await expect(read(bytes)).rejects.toThrow(/line 2 is not utf-8. Set the table's encoding/);
  expect((await read(bytes, { encoding: 'windows-1252' })).values).toEqual(CITIES);
});

test('JSON lines keep long ids, and may be gzipped', async () => {
  const lines = '{"id":9007199254740993,"x":0.1}\n\n{"id":2,"x":NaN,"late":true}\n';
  const { values } = await read(gzipSync(lines), {}, 'a.jsonl.gz');
  expect(values).toEqual({ id: ['9007199254740993', '2'], x: ['0.1', null], late: [null, 'true'] });
});

test.each([
  ['name,amount\nAnn,5\nBolt, Inc,7\nCy,8\n', /line 3 .* has 3 fields, but line 1 has 2/],
  ['name,amount\n"Ann,5\nBo,7\n', /quotation mark on or after line 2/],
  ['name,amount\n"Ann,5\nBo,7\n"Cy",8\n', /quotation mark on or after line 2/],
  ['{"a":1}\n{"a":\n', /line 2 is not valid JSON/],
  ['\n\n', /empty/],
  ['name\nSmith, John\nDoe, Jane\n', /line 1 may be a title, or the header of one column/],
  [Buffer.from(CLEAN, 'utf16le'), /UTF-16|utf-16/],
])('%j is refused', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});
