import { expect, test } from '@jest/globals';
import { check, file, grep, ref, tool } from '../support.js';

const ROWS = [
  ['Region', '2023', '2024', 'Total', 'Staff', 'Growth'],
  ['North', '120', '150', '270', '14', '25%'],
  ['South', '450', '360', '810', '31', '-20%'],
];
const bars = ROWS.map((row) => `| ${row.join(' | ')} |`)
  .toSpliced(1, 0, '|---|---|---|---|---|---|')
  .join('\n');
const html = `<table>${ROWS.map((row) => `<tr><td>${row.join('</td><td>')}</td></tr>`).join('\n')}</table>`;
const SOURCES = [
  ['a converted document', file(bars, 'a.docx')],
  ['CSV', file(ROWS.join('\n'), 'a.csv')],
  ['HTML', file(html, 'a.html')],
  ['a query', tool(bars, 'sql "SELECT * FROM t"')],
];
const problems = (raw, sources, more) =>
  check(raw, sources, more).statements.map(({ problem, check }) => problem ?? check);

test.each(SOURCES)('a figure keeps its column and its row in %s', (_, source) => {
  const judge = (claim) => problems(`${claim}${ref('North 120 150')}`, [source], { asked: ['Was it 120?'] }).join();
  for (const claim of [
    'North sold 120 in 2023.',
    'It sold 120.',
    'North sold 120 in 2023 and 150 in 2024.',
    'In 2023 and 2024, North sold 120 and 150.',
    'In 2024 North sold 150, up from 120.',
    'Over 2023 and 2024 it sold 270.',
    'North grew by 25% in 2024.',
    'North sold 120 in 2023, less than South.',
    'Its staff sold 270 crates.',
    '| Area | 2024 |\n|---|---|\n| North | 150 |',
    '| Year | North |\n|---|---|\n| 2023 | 120 |',
  ])
    expect([claim, judge(claim)]).toEqual([claim, 'quoted']);
  expect(judge('North sold 120 in 2024.')).toBe('the figure 120 stands under "2023", not "2024"');
  expect(judge('South sold 150.')).toBe('the figure 150 is in the row of "North", not "South"');
  for (const claim of [
    'In 2024, North sold 120.',
    'North sold 150 in 2023 and 120 in 2024.',
    'North sold 270 in 2024.',
    'North has 270 staff.',
    '| Area | 2024 |\n|---|---|\n| North | 120 |',
    '| Year | South |\n|---|---|\n| 2023 | 120 |',
  ])
    expect([claim, judge(claim)]).toEqual([claim, expect.stringMatching(/stands under|in the row of/)]);
});

test('a row that a search found takes its header and its neighbours from another reading of the file', () => {
  const sources = [
    grep('a.csv:3:South,450,360,810,31,-20%'),
    { ...file(ROWS.slice(0, 2).join('\n'), 'a.csv'), id: 'S2' },
  ];
  const raw = ['South sold 450 in 2023.', 'South sold 450 in 2024.', 'North sold 450.'];
  expect(problems(raw.map((claim) => claim + ref('South,450')).join(' '), sources)).toEqual([
    'quoted',
    'the figure 450 stands under "2023", not "2024"',
    'the figure 450 is in the row of "South", not "North"',
  ]);
});

test.each([
  ['| Firm | Sales (€m) |', '| Acme | 4.2 |', '€4.2 million', ['$4.2 million', '€4.2', '€4.2 billion']],
  ['| Firm | Sales in million US$ |', '| Acme | 39,788 |', '$39.8 billion', ['$39,788', '39.8 thousand']],
  ['In thousands of euros\n| Firm | Sales |', '| Acme | 120 |', '€120,000', ['€120', '£120,000']],
  ['In € millions\n| Firm | Margin, % |', '| Acme | 0.8 |', '0.8%', ['80%', '€0.8 million']],
  ['| Firm | distance_km |', '| Acme | 12 |', '12,000 metres', ['12 miles']],
  ['| Firm | Time (days) |', '| Acme | 14 |', 'two weeks', ['14 hours']],
  ['| Firm | Change (pp) |', '| Acme | 3 |', '3 percentage points', ['3%']],
  ['| Firm | Decrease |', '| Acme | 12% |', 'down 12%', ['up 12%']],
  ['| Firm | Paid | Currency |', '| Acme | 90 | GBP |', '£90', ['$90']],
  ['| Item | Value |', '| Acme dose (mg) | 5 |', '5 mg', ['5 ml']],
])('under %j, %j is %j', (header, row, right, wrong) => {
  const source = file(`${header}\n|---|---|\n${row}`);
  const judge = (claim) => check(`It is ${claim}.${ref(row)}`, [source]).statements[0].check;
  expect([right, ...wrong].map(judge)).toEqual(['quoted', ...wrong.map(() => 'flagged')]);
});

test("the units in an answer's own header are claims too", () => {
  const source = file('| Firm | Sales (€m) |\n|---|---|\n| Acme | 4.2 |');
  const judge = (unit) => check(`| Firm | Sales (${unit}) |\n|---|---|\n| Acme | 4.2 ${ref('Acme')} |`, [source]);
  expect(['€m', '$m', '€bn'].map((unit) => judge(unit).statements[0].check)).toEqual(['quoted', 'flagged', 'flagged']);
});

test.each([
  'minutes/2024-03-05.md',
  'board_20240305_v2.docx',
  '2024/03/05/notes.md',
  'Minutes 5 March 2024.pdf',
  'march-5-2024.txt',
  'm-03-05-2024.txt',
])('the date in %j can be stated', (path) => {
  const judge = (date) =>
    check(`It met on ${date}.${ref('The board met')}`, [file('The board met.', path)]).statements[0].check;
  expect(['5 March 2024', '2024-03-05', 'March 2024', '6 March 2024', '2024-04-05'].map(judge).join()).toBe(
    'quoted,quoted,quoted,flagged,flagged',
  );
});

test('a statement can name the clause that it quotes', () => {
  const source = file('6.5 Notices\n\nThey are given as Section 9 says.');
  const judge = (number) => check(`Section ${number} covers it.${ref('They are given')}`, [source]).statements[0].check;
  expect(['6.5', '6', '9', '8'].map(judge).join()).toBe('quoted,quoted,quoted,flagged');
});
