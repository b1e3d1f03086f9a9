import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { read, utils } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import mammoth from 'mammoth';
import { call } from '../support/shop.js';
import { expectOneLine, newUser } from './support.js';

test("report --out takes its format from the file's name, and refuses a name that promises another", async () => {
  const answer = 'It uses <cite src="S1">a single gateway</cite>.';
  const { root, json, dogged } = await newUser([call('read_file', { path: 'README.md' }), answer]);
  const { id } = await json(['run', 'How are payments taken?']);
  const [word, dated, pdf] = await Promise.all([
    json(['report', id, '--out', 'Report.DOCX']),
    dogged(['report', id, '--out', 'report.2026-01']),
    dogged(['report', id, '--out', 'report.pdf']),
  ]);
  expect([word.format, dated.code]).toEqual(['docx', 0]);
  expect(readFileSync(join(root, 'report.2026-01'), 'utf8')).toMatch(/^# How are payments taken\?/);
  const { value } = await mammoth.convertToHtml({ buffer: readFileSync(join(root, 'Report.DOCX')) });
  expect(value).toMatch(/<li id="footnote-\d+">.*a single gateway.*README\.md:3/);
  expectOneLine(pdf, /cannot be written as \.pdf\. The formats are md, json, html, docx, csv, xlsx\./);
  expect(existsSync(join(root, 'report.pdf'))).toBe(false);
});

test('run and fork write their report with --out, and refuse a bad name before they spend', async () => {
  const { root, json, dogged, model } = await newUser([
    call('read_file', { path: 'README.md' }),
    'By card.',
    'By card.',
  ]);
  expectOneLine(await dogged(['run', 'How are payments taken?', '--out', 'a.pdf']), /cannot be written as \.pdf/);
  expect(model.requests).toEqual([]);
  const { id } = await json(['run', 'How are payments taken?', '--out', 'a.html']);
  await json(['fork', id, '--at', '1', '--out', 'b.md']);
  for (const name of ['a.html', 'b.md']) expect(readFileSync(join(root, name), 'utf8')).toContain('By card.');
});

test('a cited query is exported with all its rows, and one that is not cited is left out', async () => {
  const query = (text) => call('sql', { tables: [{ name: 't', path: 'jobs.csv' }], query: text });
  const answer = 'The first town has 1000 jobs.<ref src="S2">| Town 0 | 1000 |</ref>';
  const { root, json, dogged } = await newUser([query('SELECT 1 AS one FROM t LIMIT 1'), query('FROM t'), answer]);
  const rows = Array.from({ length: 300 }, (_, at) => [`Town ${at}`, 1000 + at]);
  writeFileSync(join(root, 'jobs.csv'), ['town,jobs', ...rows].join('\n'));
  const { id } = await json(['run', 'How many jobs?']);
  const [csv] = await Promise.all([dogged(['report', id, '--format', 'csv']), json(['report', id, '--out', 'a.xlsx'])]);
  expect(csv.stdout.trim().split('\r\n')).toEqual(['town,jobs', ...rows.map(String)]);
  const { Sheets, SheetNames } = read(readFileSync(join(root, 'a.xlsx')));
  expect(SheetNames).toEqual(['Query 1', 'About']);
  expect(utils.sheet_to_json(Sheets['Query 1'], { header: 1 }).slice(1)).toEqual(rows);
});
