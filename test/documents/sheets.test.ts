import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { utils, write } from '@e965/xlsx';
import { afterAll, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { readWorkbook } from '../../src/documents/index.js';
import { displayNumber } from '../../src/documents/sheets/numbers.js';
import { lines, never, odf, zip } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'sheets-'));
afterAll(() => rmSync(folder, { recursive: true }));

function typed(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return readWorkbook(join(folder, name), never);
}

function workbook(bookType, sheet, settings = {}) {
  const book = utils.book_new(sheet, 'Q1');
  utils.book_append_sheet(book, utils.aoa_to_sheet([['x']]), 'Old');
  book.Workbook = { Sheets: [{}, { Hidden: 1 }], WBProps: settings };
  return write(book, { type: 'buffer', bookType });
}

const n = (v, z) => ({ t: 'n', v, z });

test.each([
  [123456789012345, 'General', '123456789012345'],
  [0.1 + 0.2, 'General', '0.3'],
  [0.153, '0.0%', '15.3%'],
  [0.125, '0%', '13% [=0.125]'],
  [1.005, '0.00', '1.01'],
  [-1234.567, '$#,##0.00;($#,##0.00)', '($1,234.57)'],
  [-5, '0;[Red]0', '5 [=-5]'],
  [501, '00000', '00501'],
  [123456789012, '0.00E+00', '1.23E+11 [=123456789012]'],
  [1234567, '0.0,,"M"', '1.2M [=1234567]'],
  [7, ';;;', '7'],
  [5, '0 "days"', '5 days'],
  [45352, 'm/d/yy', '2024-03-01'],
  [45352, 'mmm-yy', 'Mar-24 [=2024-03-01]'],
  [45352.5625, 'd/m/yy h:mm', '2024-03-01 13:30'],
  [0.5625, 'h:mm AM/PM', '13:30'],
  [1.5, '[h]:mm', '36:00'],
])('%d in the format %s is %s', (value, format, text) => {
  expect(displayNumber(value, format)).toBe(text);
});

test.each(['xlsx', 'xls'])('a %s sheet is a table for reading, and typed cells for SQL', async (type) => {
  const sheet = utils.aoa_to_sheet([
    ['Zürich', n(0.15, '0%'), null, n(45352, 'm/d/yy')],
    [null, '007', true, { t: 'e', v: 7 }],
    [],
    [100, 'a|b'],
    [null, 'c'],
  ]);
  sheet['!merges'] = ['A1:A2', 'A4:A5'].map(utils.decode_range);
  const bytes = workbook(type, sheet);
  expect((await lines(`a.${type}`, bytes)).slice(0, 6)).toEqual([
    '--- sheet Q1 ---',
    '| Zürich | 15% |  | 2024-03-01 |',
    '| --- | --- | --- | --- |',
    '| Zürich | 007 | TRUE | #DIV/0! |',
    '| 100 | a\\|b |  |  |',
    '|  | c |  |  |',
  ]);
  const [{ rows, merges }] = await typed(`a.${type}`, bytes);
  expect(rows.slice(0, 3)).toEqual([
    ['Zürich', 0.15, null, { type: 'date', value: '2024-03-01' }],
    [null, '007', true, { type: 'error', value: '#DIV/0!' }],
    [],
  ]);
  expect(merges[0]).toEqual({ top: 0, left: 0, bottom: 1, right: 0 });
});

test('dates that count from 1904, and a hidden sheet', async () => {
  const bytes = workbook('xlsx', utils.aoa_to_sheet([[n(43890, 'm/d/yy')]]), { date1904: true });
  expect(await lines('a.xlsx', bytes)).toEqual(['--- sheet Q1 ---', '2024-03-01', '--- sheet Old, hidden ---', 'x']);
});

test('struck cells, raised digits, formulas with no result, and a stray cell far away', async () => {
  const parts = unzipSync(workbook('xlsx', utils.aoa_to_sheet([[1]])));
  const files = Object.fromEntries(Object.entries(parts).map(([name, bytes]) => [name, strFromU8(bytes)]));
  files['xl/styles.xml'] =
    '<styleSheet><fonts><font></font><font><strike/></font></fonts><cellXfs><xf fontId="0"/><xf fontId="1"/></cellXfs></styleSheet>';
  files['xl/worksheets/sheet1.xml'] = `<worksheet><sheetData><row r="1"><c r="A1" s="1"><v>90</v></c>
    <c r="B1" t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></is></c>
    <c r="C1"><f>A1*2</f><v></v></c><c r="D1"><f>A1*3</f><v/></c><c r="E1"><v>1234567890123456789</v></c></row>
    <row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData></worksheet>`;
  const [, first, , last] = await lines('a.xlsx', zip(files));
  expect([first, last]).toEqual(['| ~~90~~ | 10^6 | =A1*2 | =A1*3 | 1234567890123456789 |  |', '|  |  |  |  |  | 1 |']);
});

test('a digit that was damaged on disk is not read as another number', async () => {
  const bytes = workbook('xlsx', utils.aoa_to_sheet([[2500]]));
  bytes.write('9', bytes.indexOf('<v>2500') + 3);
  await expect(lines('a.xlsx', bytes)).rejects.toThrow('fails its checksum');
});

test('an HTML table that is named .xls keeps its values as they are written', async () => {
  const html = '<html><table><tr><td>007</td><td>1/2</td></tr></table></html>';
  expect(await lines('a.xls', html)).toContain('| 007 | 1/2 |');
});

const cell = (attributes, text = '') => `<table:table-cell ${attributes}><text:p>${text}</text:p></table:table-cell>`;
const ods = (rows) => odf('spreadsheet', `<table:table table:name="Q1">${rows}</table:table>`);

test('an ods sheet shows what its author saw, and its empty rest costs nothing', async () => {
  const bytes = ods(`<table:table-row>
    ${cell('office:value-type="float" office:value="1234.5" table:number-columns-repeated="2"', '1.234,50 €')}
    ${cell('office:value-type="percentage" office:value="0.125"', '13%')}
    ${cell('office:value-type="date" office:date-value="2024-03-01"', '01.03.24')}
    </table:table-row>
    <table:table-row table:number-rows-repeated="1048575">${cell('table:number-columns-repeated="16384"')}</table:table-row>`);
  expect(await lines('a.ods', bytes)).toContain('| 1.234,50 € | 1.234,50 € | 13% [=0.125] | 2024-03-01 |');
  const euros = { type: 'amount', value: 1234.5, unit: '€' };
  expect((await typed('a.ods', bytes))[0].rows).toEqual([[euros, euros, 0.125, { type: 'date', value: '2024-03-01' }]]);
});

test('an ods sheet that repeats a value without end is refused', async () => {
  const row = `<table:table-row table:number-rows-repeated="1000000">${cell('table:number-columns-repeated="16384"', 'x')}</table:table-row>`;
  await expect(lines('a.ods', ods(row))).rejects.toThrow('10 million cells');
});
