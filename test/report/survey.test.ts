import { read, utils } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { parseHTML } from 'linkedom';
import mammoth from 'mammoth';
import { renderDocx, renderReport, renderXlsx } from '../../src/report/index.js';
import { gridAsAnswer } from '../../src/report/survey/answer.js';
import { quoted, row, surveyReport } from './survey.js';

const pageOf = (report) => parseHTML(renderReport(report, 'html')).document;
const texts = (nodes) => Array.from(nodes, ({ textContent }) => textContent);

test('each format says what was not read, then gives the grid with its checks and proof', async () => {
  const report = surveyReport();
  const { value: word } = await mammoth.convertToHtml({ buffer: await renderDocx(report) });
  for (const text of [renderReport(report, 'md'), renderReport(report, 'html'), word]) {
    expect(text).toContain('Of 4 items: 2 read whole, 1 could not be read, 1 not reached.');
    expect(text).toMatch(/16 cells: 6 quoted, .*1 flagged.*, 1 not found, 8 unknown/);
    expect(text).toMatch(/c\.pdf \(it needs a password\).*d\.pdf.*Nevada.*250,000\.5.*Ohio or Utah.*flag.1/s);
    expect(text).toMatch(/opinion: contradicted.*not found/);
    expect(text).toContain('b.pdf, Law: its parts disagree');
    expect(text).toMatch(/laws of Utah.*b\.pdf.*page 2/s);
  }
});

test('a value stays text in its own cell, whatever it holds', () => {
  const values = ['a | b [1] *c*', '<img src=x> ![a](http://b/c) \\', '# d` &amp; $5', '- one\n\ntwo'];
  const page = pageOf(
    surveyReport([
      row(
        '| odd_*name*.txt',
        values.map((value) => quoted(value)),
      ),
    ]),
  );
  const cells = page.querySelectorAll('article tbody td');
  for (const link of page.querySelectorAll('article .ref, article .tag')) link.remove();
  expect(texts(cells).map((text) => text.replace('\u2060', '').trim())).toEqual([
    '| odd_*name*.txt',
    ...values.map((value) => value.replace('\n\n', ' ')),
  ]);
  expect(page.querySelector('img')).toBe(null);
});

test('columns that do not fit go on in another table, and rows that are left out are counted', () => {
  const rows = Array.from({ length: 5 }, (_, at) => row(`${at}.txt`, [quoted('x')]));
  const { answer } = gridAsAnswer(surveyReport(rows), { cells: 8, columns: 3 });
  expect(answer.match(/^\| Item .*/gm).map((line) => line.match(/\w+/g).join())).toEqual([
    'Item,Law,Cap,Signed',
    'Item,Renews',
  ]);
  expect(answer).toContain('The grid has 3 more rows');
  expect(answer).toContain('5 quoted');
});

test('a spreadsheet has typed values, and in the same row their checks, quotes and places', async () => {
  const report = surveyReport([...surveyReport().survey.rows, row('=e.txt', [quoted('12'), quoted('=1+1')])]);
  const [a, b, c, , e] = utils.sheet_to_json(read(await renderXlsx(report), { cellDates: true }).Sheets.Grid, {
    UTC: true,
  });
  expect(a).toMatchObject({ Item: 'a.pdf', Cap: 250000.5, Renews: true, 'Cap: places': 'a.pdf, page 2' });
  expect(a.Signed.toISOString()).toBe('2024-03-01T00:00:00.000Z');
  expect(b).toMatchObject({
    Renews: false,
    'Law: check': 'flagged',
    'Law: remarks': 'its parts disagree\nOther values: Utah',
    'Law: quotes': 'laws of Ohio\nlaws of Utah',
    'Signed: check': 'not_found',
  });
  expect(c).toMatchObject({ Status: 'unreadable', Reason: 'it needs a password', 'Law: check': 'unknown' });
  expect(e).toMatchObject({ Item: '=e.txt', Law: '12', Cap: '=1+1' });
  const lines = parse(renderReport(report, 'csv'), { bom: true, columns: true });
  expect(lines[0]).toMatchObject({ Cap: '250000.5', Signed: '2024-03-01', Renews: 'true' });
  expect(lines[4]).toMatchObject({ Item: "'=e.txt", Cap: "'=1+1" });
});
