import { expect, test } from '@jest/globals';
import { documentTable } from '../../../src/tools/sql/read/document.js';
import { drawPdf, textAt } from '../../support/pdf.js';
import { folderWith, toolError } from '../support.js';
import { cite, toolboxAt } from '../toolbox-support.js';
import { filled } from './support.js';

const HEADER = '| town | jobs |\n| --- | --- |';
const FIRST = `${HEADER}\n| Oslo | 1,200.5 |\n| A\\|B | 7 |`;
const read = async (text, options) => filled(await documentTable(text, options));
const values = ({ columns }) => Object.fromEntries(columns.map(({ name, values }) => [name, values]));

test.each([
  ['no header', '| Bern | 30 |'],
  ['its header repeated', `${HEADER}\n| Bern | 30 |`],
  ['a total', '| Bern | 30 |\n| Total | 1,237.5 |'],
])('a table goes on after a page break, with %s', async (_name, rest) => {
  const table = await read(`Jobs\n\n${FIRST}\n[margin] 1\n\n--- page 2 of 2 ---\n${rest}\n\nThe end.`, {});
  expect(values(table)).toEqual({ town: ['Oslo', 'A|B', 'Bern'], jobs: ['1200.5', '7', '30'] });
  expect(table.warnings).toEqual([]);
});

test('tables with one header and words between them stay apart, and the one left out is named', async () => {
  const text = `${HEADER}\n| Bern | 30 |\n\nLast year:\n\n${FIRST}`;
  const longest = await read(text, {});
  expect(values(longest).town).toEqual(['Oslo', 'A|B']);
  expect(longest.warnings).toEqual([expect.stringContaining('line 1 "town jobs" (1 row)')]);
  expect(values(await read(text, { header_row: 1 })).town).toEqual(['Bern']);
  await expect(read(text, { header_row: 5 })).rejects.toThrow(/line 5 is in no table.*line 1 .*line 7 /);
});

test('a scanned table comes with a warning', async () => {
  expect((await read(`--- page 1 of 1, OCR ---\n${FIRST}`, {})).warnings).toEqual([expect.stringContaining('OCR')]);
});

test('sql adds up a table in a PDF, a saved page and a Markdown file, and says why it cannot', async () => {
  const rows = [['Town', 'Year', 'Jobs'], ...['Oslo', 'Bern', 'Graz', 'Lyon'].map((town) => [town, '2024', '25'])];
  const html = rows.map((row) => `<tr><td>${row.join('<td>')}`).join('');
  const { sql } = await toolboxAt(
    folderWith({
      'a.pdf': drawPdf([rows.flatMap((row, y) => row.map((cell, x) => textAt(72 + 150 * x, 100 + 14 * y, cell)))]),
      'a.html': `<!doctype html><p>Jobs</p><table>${html}</table>`,
      'a.md': `# Jobs\r\n\r\n| Town | Jobs |\r\n|:--|--:|\r\n| Oslo | 60 |\r\n| Bern | 40 |\r\n`,
      'prose.html': '<!doctype html><p>No table here.</p>',
      'bad.pdf': '%PDF-1.4 nothing',
    }),
  );
  const sum = (path) => sql({ tables: [{ name: 't', path }], query: 'SELECT sum(Jobs) AS jobs FROM t' });
  for (const path of ['a.pdf', 'a.html', 'a.md']) expect(cite(await sum(path), '| 100 |').verified).toBe(true);
  await expect(sum('prose.html')).rejects.toMatchObject(toolError(/no table was found/));
  await expect(sum('bad.pdf')).rejects.toMatchObject(toolError(/"bad.pdf".*damaged/));
});
