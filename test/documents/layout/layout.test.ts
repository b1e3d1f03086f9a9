import { expect, test } from '@jest/globals';
import { Hyphenation } from '../../../src/documents/layout/flow.js';
import { drawPdf, linesAt, ruleAt, textAt } from '../../support/pdf.js';
import { convert, pageText } from '../pdf/support.js';

const prose = (name) => [...'abcdef'].map((letter) => `line ${letter} of the ${name} column runs on into`);
const transpose = (rows) => rows[0].map((_, at) => rows.map((row) => row[at]));
const cellsAt = (xs, rows) => rows.map((row, at) => row.map((cell, column) => textAt(xs[column], 300 + 14 * at, cell)));
const bars = (rows) => rows.map((row) => `| ${row.join(' | ')} |`);
const tableRows = (text) => text.split('\n').filter((line) => line && !line.includes('---'));

test.each([
  ['in order', (columns) => columns.flat()],
  ['last column first', (columns) => columns.toReversed().flat()],
  ['line by line across the page', (columns) => transpose(columns).flat()],
])('reads three columns that are drawn %s', async (_, order) => {
  const columns = ['one', 'two', 'six'].map(prose);
  const title = 'A title that stands over all of the columns on this page, from the left to the right';
  const drawn = order(columns.map((lines, at) => linesAt(30 + 190 * at, 300, lines)));
  expect((await pageText([textAt(30, 270, title, 14), ...drawn])).split(/\n+/)).toEqual([title, ...columns.flat()]);
});

const stock = [
  ['Item', 'Place', 'Expected', 'Found'],
  ['Long bolts', 'A-12', '450', ''],
  ['', 'B-07', '', '289'],
  ['Nuts', '', '780', '778'],
  ['Washers', 'C-15', '12', '9'],
];

test.each([
  ['row by row', (cells) => cells.flat()],
  ['column by column', (cells) => transpose(cells).flat()],
])('keeps the rows and empty cells of a table that is drawn %s', async (_, order) => {
  expect(tableRows(await pageText(order(cellsAt([72, 180, 260, 340], stock))))).toEqual(bars(stock));
});

test('keeps debits and credits apart with no header above them', async () => {
  const rows = [
    ['Rent', '900', '', '100'],
    ['Wages', '', '2000', '2100'],
    ['Food', '80', '', '2020'],
  ];
  expect(tableRows(await pageText(cellsAt([72, 200, 280, 360], rows).flat()))).toEqual(bars(rows));
});

test.each([
  [
    'ruled',
    [
      ...[288, 304, 332, 348].map((y) => ruleAt(70, y, 400, y)),
      ...[70, 148, 318, 400].map((x) => ruleAt(x, 288, x, 348)),
    ],
  ],
  ['unruled', []],
])('joins the lines of wrapped cells in a %s table', async (_, rules) => {
  const cells = [
    [textAt(72, 300, 'Name'), textAt(150, 300, 'Role'), textAt(320, 300, 'Pay')],
    [
      ...linesAt(72, 316, ['Northern', 'Office']),
      ...linesAt(150, 316, ['Keeps the ac-', 'counts']),
      textAt(320, 316, '12'),
    ],
    [textAt(72, 344, 'Depot'), textAt(150, 344, 'Stores'), textAt(320, 344, '7')],
  ];
  expect(tableRows(await pageText([...rules, ...cells.flat()]))).toEqual([
    '| Name | Role | Pay |',
    '| Northern Office | Keeps the accounts | 12 |',
    '| Depot | Stores | 7 |',
  ]);
});

test('takes no list for a table', async () => {
  expect(
    await pageText(
      cellsAt(
        [72, 100],
        [
          ['1.', 'First'],
          ['2.', 'Second'],
        ],
      ).flat(),
    ),
  ).toBe('1. First\n2. Second');
});

test('takes no numbered clauses for a table', async () => {
  const clauses = [
    ['4.1', 'Term'],
    ['4.2', 'The term starts on the date of this deed and ends a year later.'],
  ];
  expect(await pageText(cellsAt([72, 130], clauses).flat())).toBe(clauses.map((row) => row.join('  ')).join('\n'));
});

test('keeps numbers with their clauses, though they were drawn first', async () => {
  const lines = [...prose('first'), ...prose('second')].map((line, at) => textAt(130, 300 + 14 * at, line));
  const text = await pageText([textAt(72, 300, '4.1'), textAt(72, 384, '4.2'), ...lines]);
  expect(text).toMatch(/^4\.1 +line a of the first[^|]*\n4\.2 +line a of the second/);
});

test('keeps a sentence whole across a page break, past a footnote, margins and a caption', async () => {
  const margins = (number) => [textAt(72, 40, 'Annual Review'), textAt(300, 760, `${number}`)];
  const first = [
    ...linesAt(72, 660, ['One sentence ends here.', 'The committee found the new method sur-']),
    textAt(72, 720, '1 A footnote.', 8),
  ];
  const second = [
    textAt(72, 200, 'Figure 1: A chart.'),
    ...linesAt(72, 240, ['prisingly cheap to run.', 'Another follows.']),
  ];
  const text = await convert(
    drawPdf([
      [...margins(41), ...first],
      [...margins(42), ...second],
    ]),
  );
  expect(text.split(/\n+/)).toEqual([
    '--- page 1 of 2 ---',
    '[margin] Annual Review',
    'One sentence ends here.',
    '1 A footnote.',
    'The committee found the new method surprisingly',
    '[margin] 41',
    '--- page 2 of 2 ---',
    '[margin] Annual Review',
    'cheap to run.',
    'Figure 1: A chart.',
    'Another follows.',
    '[margin] 42',
  ]);
});

test('leaves in the body a total at the foot of each page', async () => {
  const pages = ['Total 120', 'Total 345'].map((total) => [textAt(72, 300, 'Invoice'), textAt(72, 740, total)]);
  expect(await convert(drawPdf(pages))).not.toContain('[margin]');
});

test("takes a manuscript's line numbers out of its sentences", async () => {
  const text = await pageText([...linesAt(40, 300, [...'123456']), ...linesAt(72, 300, prose('only'))]);
  expect(text.split('\n')).toEqual([...prose('only'), '[margin] [lines numbered 1 to 6]']);
});

test.each([
  ['ef-', 'ficient', '', 'efficient'],
  ['ef\u00ad', 'ficient', '', 'efficient'],
  ['co-', 'operate', 'they co-operate', 'co-operate'],
  ['data-', 'base', 'the data, its base, a database', 'database'],
  ['cost-', 'effective', 'the cost is effective', 'cost-effective'],
  ['well-', 'known', '', 'well-known'],
  ['Anglo-', 'Saxon', '', 'Anglo-Saxon'],
  ['10-', '20', '', '10-20'],
  ['COVID-', '19', '', 'COVID-19'],
  ['pre-', 'and post-war', '', 'pre- and post-war'],
  ['x.test/my-', 'page', '', 'x.test/my-page'],
])('joins %s and %s', (above, below, elsewhere, joined) => {
  expect(new Hyphenation([elsewhere, above, below]).join(above, below)).toBe(joined);
});
