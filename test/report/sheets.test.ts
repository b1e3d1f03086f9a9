import { read, utils } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { renderReport, renderXlsx } from '../../src/report/index.js';
import { readQuery } from '../../src/runs/history/account/queries.js';
import { presentRows } from '../../src/tools/sql/present.js';
import { markedReport, sampleReport } from './sample.js';

const csvRows = (report) => parse(renderReport(report, 'csv'), { bom: true, relax_column_count: true });
const sheetOf = async (report, name) => read(await renderXlsx(report), { cellNF: true }).Sheets[name];
const rowsOf = (sheet) => utils.sheet_to_json(sheet, { header: 1 });
const withRows = (rows, columns = rows[0].map((_, at) => `c${at}`)) =>
  sampleReport({ rawAnswer: 'No table.', queries: [{ query: 'FROM t', citations: [], columns, rows }] });

test("a table's rows keep their check and their evidence, without the marks of footnotes", async () => {
  const report = markedReport('| Year | Sales |\n|---|---|\n{q|| 2023 | $4,200.50 ^1 |}\n{f|| 2024 | 4.7% ^2 |}');
  expect(csvRows(report)).toEqual([
    ['Year', 'Sales', 'Check', 'Quotes', 'Places'],
    ['2023', '$4,200.50', 'quoted', 'rose to 4.2 million', 'annual.pdf, page 7'],
    [
      '2024',
      '4.7%',
      'flagged: 4.7 is not in its evidence',
      'fell by half',
      'unverified: not in notes.md word for word',
    ],
  ]);
  const { B2, B3 } = await sheetOf(report, 'Table 1');
  expect([B2.v, B2.w, B3.v, B3.w]).toEqual([4200.5, '$4,200.50', 0.047, '4.7%']);
});

test('a cell is typed only if nothing of it is lost', async () => {
  const typed = ['-12.50', '2024-02-29', '2024-02-29 13:05:00', 'true'];
  const texts = ['007', '1234567890123456789', '2023-02-29', '1850-01-01', '1e5', '1,23', '_x0041_'];
  const sheet = await sheetOf(
    withRows([
      [...typed, ...texts],
      [...typed, '12'],
    ]),
    'Query 1',
  );
  const [, first, second] = rowsOf(sheet);
  expect(first).toEqual([-12.5, expect.any(Date), expect.any(Date), true, ...texts]);
  expect([sheet.A2.w, sheet.B2.w, sheet.C2.w]).toEqual(typed.slice(0, 3));
  expect(second[4]).toBe('12');
});

test('a number that another language reads otherwise stays text', async () => {
  const report = markedReport('Der Umsatz ist gestiegen.\n\n| a | b |\n|---|---|\n| 1.234 | 12 |');
  expect(rowsOf(await sheetOf(report, 'Table 1'))[1]).toEqual(['1.234', 12]);
});

test('no text is a formula', async () => {
  const texts = ['=1+1', '+1+1', '-1+1', '@SUM(A1)', ' =1+1', '\t=1+1', 'a;=1+1', 'a\n=1+1'];
  const report = withRows([[...texts, '-5']], [...texts, 'n']);
  const [header, row] = csvRows(report);
  for (const text of [...header, ...row.slice(0, -1)]) expect(text).not.toMatch(/(^\s*|[;\n])[=+@-]/);
  expect(row.at(-1)).toBe('-5');
  const sheet = await sheetOf(report, 'Query 1');
  expect(rowsOf(sheet)[1]).toEqual([...texts, -5]);
  expect(Object.values(sheet).filter((cell) => cell.f)).toEqual([]);
});

test('a text that is too long for a cell goes on in the next columns', async () => {
  const long = `${'x'.repeat(32_766)}😀${'y'.repeat(40_000)}`;
  const [header, row] = rowsOf(await sheetOf(withRows([[long, 'end']]), 'Query 1'));
  expect(header).toEqual(['c0', 'c0 (continued)', 'c0 (continued)', 'c1']);
  expect(row.join('')).toBe(`${long}end`);
  expect(Math.max(...row.map(({ length }) => length))).toBe(32_767);
});

test('a result that the run saw only in part says so, and several tables each have their name', () => {
  const rows = Array.from({ length: 100 }, (_, at) => [`a | b ${at}`, null, '']);
  const { text } = presentRows({ columns: ['x', 'y', 'z'], rows, count: 100, more: false, tables: [] }, [], 600);
  const query = readQuery({ id: 'S1', text, origin: { kind: 'computed', tool: 'sql', asked: 'FROM t' } });
  expect(query.rows).toEqual(rows.slice(0, query.rows.length));
  const lines = csvRows(sampleReport({ queries: [{ ...query, citations: [] }] }));
  expect(lines.filter(({ length }) => length === 1).flat()).toEqual([
    'Table 1',
    '',
    'Query 1',
    `Incomplete: the query gave more than the ${query.rows.length} rows that the run was shown.`,
  ]);
});

test('a report with no table is refused', () => {
  expect(() => renderReport(sampleReport({ rawAnswer: 'Yes.' }), 'csv')).toThrow('has no table and cites no query');
});
