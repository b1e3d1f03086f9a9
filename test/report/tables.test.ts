import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { layOut } from '../../src/report/excerpt.js';
import { renderDocx, renderReport } from '../../src/report/index.js';
import { describeInBrowser, launchBrowser } from '../support/browser.js';
import { markedReport } from './sample.js';

const row = (cells) => `| ${cells.join(' | ')} |`;
function reportWith(columns) {
  const line = (first, cell) => [first, ...Array.from({ length: columns - 1 }, (_, at) => cell(at))];
  const amounts = (name) => row(line(name, (at) => `-1 234 ${500 + at}.50`)).replace(/ \|$/, ' ^1 |');
  const head = [line('Region', (at) => `Sales ${2010 + at}`), line('-', () => '--:')].map(row);
  return markedReport(
    ['Before.\n', ...head, `{q|${amounts('North')}}`, `{f|${amounts('South')}}`, '\nAfter.'].join('\n'),
  );
}

describeInBrowser('a wide table on the page', () => {
  let browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  test.each([
    [3, 360, 'screen'],
    [6, 360, 'screen'],
    [11, 1280, 'screen'],
    [11, 657, 'print'],
  ])('of %i columns in %i pixels of %s splits no number and hides no mark', async (columns, width, media) => {
    const page = await browser.newPage({ viewport: { width, height: 700 } });
    await page.emulateMedia({ media });
    await page.setContent(renderReport(reportWith(columns), 'html'));
    const faults = await page.$$eval('article td', (cells) =>
      cells.flatMap((cell) => {
        const range = document.createRange();
        range.selectNodeContents(document.createTreeWalker(cell, NodeFilter.SHOW_TEXT).nextNode());
        const { right } = cell.closest('.scroll').getBoundingClientRect();
        const isHidden = [cell, ...cell.children].some(
          (each) => each.getBoundingClientRect().right > Math.min(right + 1, innerWidth),
        );
        return isHidden || range.getClientRects().length > 1 ? cell.textContent : [];
      }),
    );
    expect([await page.locator('article td').count(), faults]).toEqual([2 * columns, []]);
    await page.close();
  });
});

test.each([
  [4, ['portrait'], 1],
  [11, ['landscape', 'portrait'], 1],
  [25, ['landscape', 'portrait'], 3],
])('Word gives each number of %i columns its room', async (columns, pages, tables) => {
  const xml = strFromU8(unzipSync(await renderDocx(reportWith(columns)))['word/document.xml']);
  expect(Array.from(xml.matchAll(/w:orient="(\w+)"/g), ([, way]) => way)).toEqual(pages);
  const grids = xml.match(/<w:tblGrid>.*?<\/w:tblGrid>/g).map((grid) => grid.match(/\d+/g).slice(1).map(Number));
  expect([grids.length, grids.flat().length, xml.match(/>South</g).length >= tables]).toEqual([
    tables,
    columns - 1,
    true,
  ]);
  // 13 signs of half an em, in type of 7.5 points, and the cell's margins.
  expect(Math.min(...grids.flat())).toBeGreaterThan(13 * 75 + 120);
});

test("a PDF's lines flow, and its rows are a table, with the quote marked in both", () => {
  const text =
    'The fee is due within\nthirty days of signing.\n- first\n\n| Fee | Days |\n| --- | --- |\n| a \\| b | 30 |';
  const at = (words) => ({ from: text.indexOf(words), to: text.indexOf(words) + words.length });
  const citation = { location: 'terms.pdf:3', page: 1 };
  expect(layOut(citation, text, at('within\nthirty'))[0]).toEqual({
    text: ['The fee is due ', 'within thirty', ' days of signing.\n- first'],
  });
  expect(layOut(citation, text, at('b | 30'))[1]).toMatchObject({
    hasHeader: true,
    rows: [
      [
        ['Fee', '', ''],
        ['Days', '', ''],
      ],
      [
        ['a | ', 'b', ''],
        ['', '30', ''],
      ],
    ],
  });
  expect(layOut({ location: 'types.ts:3' }, text)).toEqual([{ text: ['', '', text] }]);
});

test('the page links a footnote to its file, at its page', () => {
  const report = markedReport('{q|Sales grew ^1.}', { root: '/data/my papers' });
  report.citations[0].files = [{ path: 'a#1 "b".pdf', hash: '0123abcd' }];
  expect(renderReport(report, 'html')).toContain('href="file:///data/my%20papers/a%231%20%22b%22.pdf#page=7"');
});
