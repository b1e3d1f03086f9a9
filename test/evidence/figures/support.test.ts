import { expect, test } from '@jest/globals';
import { check, cite, file, ref, tool } from '../support.js';

function judge(claim, evidence) {
  const text = `Noted here: ${evidence}`;
  const { statements } = check(`It says ${claim} ${ref('Noted here')}.`, [tool(text)]);
  return statements.map(({ check }) => check).join();
}

test.each([
  ['0.45', '0.4471'],
  ['€4,200,000', '4.2 million euros'],
  ['$4.2M', 'USD 4,213,000'],
  ['€4.2bn', '4,2 Mrd. Euro'],
  ['31%', '0.31'],
  ['0.31', '31 percent'],
  ['31.4%', 'a score of 31.42 on it'],
  ['0.25 percentage points', '25 basis points'],
  ['1,234.5', '1.234,5'],
  ['1,234', 'die Zahl ist 1.234'],
  ['2,500,000', '2 500 000'],
  ['1.25 million', '12,50,000'],
  ['5,000', 'LIMIT = 5_000'],
  ['255', '0xFF'],
  ['0.00001', '1e-5'],
  ['1.2 million', '1.2 × 10⁶'],
  ['120 million', '1億2000万'],
  ['25', '二十五'],
  ['123', '١٢٣'],
  ['5 attempts', 'five attempts'],
  ['two hundred and five', '205'],
  ['twenty-five percent', '25%'],
  ['500,000', 'half a million'],
  ['75%', 'three quarters'],
  ['75%', '3/4'],
  ['about 3,000', '2,700'],
  ['over 4,000', '4,700'],
  ['4 million to 5 million', '4–5 million'],
  ['10–20%', 'between 10% and 20%'],
  ['10 to 20', '10-20'],
  ['2019 to 2020', '2019–20'],
  ['it fell by 12%', '-12%'],
  ['-12%', 'it fell by 12%'],
  ['-1,234', '(1,234)'],
  ['−$5', '-5 dollars'],
  ['5 March 2023', '2023-03-05'],
  ['2023-03-05', 'March 5th, 2023'],
  ['2023', 'FY2023'],
  ['version 3.11', '3.11.2'],
  ['5 seconds', '5000 ms'],
  ['30 seconds', 'TIMEOUT_MS = 30_000;'],
  ['2 GB', '2048 MB'],
  ['the 19th', 'the 19^th'],
  ['nothing of COVID-19, SHA-256, HTTP/2, 3D, x86 or commit 6cdacb0', 'nothing'],
  ['so on page 12, lines 3-9, in Table 2, `n = 7`, a2.ts:31 and [this](https://x.org/2023)', 'nothing'],
  ['one of two things: (1) this or (2) that', 'nothing'],
  ['the two firms use two-way radios', 'they have 40 radios'],
  ['2:30 pm', 'it began at 14:30'],
  ['14:00', 'it began at 2 p.m.'],
  ['Sections 6.5 and 6.6 apply', 'nothing'],
  ['7.5 miles', '12 km'],
  ['12 kilometres', '12km'],
  ['5 m', '5 metres'],
  ['£5', '5 pounds'],
  ['US$5', '$5'],
  ['50 cents', '$0.50'],
  ['3 months', 'ninety (90) days'],
  ['30 days', '30 Tage'],
  ['$12,000 a year', '$1,000 per month'],
  ['20 °C', '20 degrees Celsius'],
  ['1 hectare', '10,000 m²'],
  ['$1,250,000', 'One Million Two Hundred Fifty Thousand Dollars'],
  ['30 months', 'two and a half years'],
  ['24 eggs', 'two dozen eggs'],
  ['0.3 percentage points', '0.3 points'],
  ['a 12% increase', 'sales grew 12%'],
  ['it rose to 7 from 5', 'it increased from 5 in 2019 to 7'],
  ['it fell to 120', 'it fell 3% to 120'],
  ['it rose by 5%', 'they cut costs and raised the margin by 5%'],
  ['at most $200', 'it shall not exceed $200'],
  ['up to $200', 'in no event shall the total of all claims exceed $200'],
  ['at least 30 days', 'not less than thirty (30) days'],
  ['200 or more', 'at least 200'],
  ['a third of them', '34% of them'],
  ['two thirds', '80 of the 120 staff'],
  ['more than half of them', '61%'],
  ['a third party in the second half of it, or the last three quarters of it', 'nothing'],
  ['twelve staff', 'a team of 12'],
  ['`9,400` and `RETRIES = 5`', 'RETRIES = 5 for 9400'],
])('%j rests on %j', (claim, evidence) => expect(judge(claim, evidence)).toBe('quoted'));

test.each([
  ['0.8113', '0.3118'],
  ['0.44', '0.4471'],
  ['4.23', '4.2'],
  ['20', '24'],
  ['4.2', '4.2 million'],
  ['4.2 billion', '4.2 million'],
  ['4.2M', '4.2'],
  ['3.1%', '0.31'],
  ['0.31%', '0.31'],
  ['31%', '31 people'],
  ['31 people', '31%'],
  ['1,234', 'it is 1.234'],
  ['234', '1,234'],
  ['500', '2 500 000'],
  ['5', '-5'],
  ['-5', '5'],
  ['it fell to 5', 'it fell to -5'],
  ['it rose by 12%', '-12%'],
  ['-15.3%', '107 (15.3%)'],
  ['-3%', 'less than 3%'],
  ['8 people', 'August 5, 2020'],
  ['2020', '2019'],
  ['2023-05-03', '2023-03-05'],
  ['5 April 2023', '5 March 2023'],
  ['1.3.2', '1.2.3'],
  ['v3.1', 'v3.11'],
  ['5 g', '5 mg'],
  ['5 GB', '5 MB'],
  ['10^5', '10^6'],
  ['six attempts', '5 attempts'],
  ['forty', '14'],
  ['Q4', 'Q3'],
  ['2500', '2500[…]'],
  ['10', '~~10~~ 12'],
  ['12 miles', '12 km'],
  ['12 m', '12 km'],
  ['5 yards', '5 metres'],
  ['5 ml', '5 patients had 5 mg'],
  ['5 mg/L', '5 mg/kg'],
  ['60 mph', '60 km/h'],
  ['20°F', '20 °C'],
  ['30 months', 'thirty (30) days'],
  ['60 months', "60 days' notice"],
  ['5 came', 'the meeting of 5 March'],
  ['200+ staff', 'a maximum of 200'],
  ['one office', '14 offices'],
  ['30 calendar days', '30 business days'],
  ['2 years', '18 months'],
  ['$5 a year', '$5 per month'],
  ['$4.2 million', '4.2 million euros'],
  ['$4.2 billion', '4,2 Mrd. Euro'],
  ['€5,000', 'Five Thousand Dollars ($5,000)'],
  ['US$5', 'C$5'],
  ['USD 5', '$5 CAD'],
  ['£4 million', '€4–5 million'],
  ['5 percentage points', '5%'],
  ['5%', '5 percentage points'],
  ['$5', '5%'],
  ['it rose by 12%', 'it fell by 12%'],
  ['it rose by **12%**', 'a 12% drop'],
  ['12% higher', 'it was down 12%'],
  ['it fell by 12%', '+12%'],
  ['it rose to 12%', 'it rose by 12%'],
  ['it rose from 7 to 5', 'it rose from 5 to 7'],
  ['it increased by about 12%', 'they reduced their costs by roughly 12%'],
  ['more than 200', 'fewer than 200'],
  ['more than 200', 'no more than 200'],
  ['200 or fewer', 'at least 200'],
  ['at most 30 days', 'not less than thirty (30) days'],
  ['over 4,000', '3,990'],
  ['twelve staff', 'it employs 340 people'],
  ['five years', 'five days'],
  ['two thirds', 'a third of them'],
  ['half of them', '20% of them'],
  ['`9,400`', '4,900'],
  ['`5 ms`', '5 s'],
  ['`RETRIES = 7`', 'RETRIES = 5'],
  ['2:30 am', '14:30'],
  ['3:30 pm', '14:30 on 3 May'],
  ['2015-03-22', '06/22/2015 and 03/25/2016'],
])('%j does not rest on %j', (claim, evidence) => expect(judge(claim, evidence)).toBe('flagged'));

const standing = (raw, sources, more) =>
  check(raw, sources, more).statements.map(({ problem, check }) => problem ?? check);

test("a column's units hold for that column, in the source and in the answer", () => {
  const table = file('| Firm | Sales (€m) | Staff | Margin, % |\n|---|---|---|---|\n| Acme | 4.2 | 120 | 0.8 |');
  const claims = ['€4,200,000', '0.8%', '120 million', '€4.2 billion'].map((claim) => `It is ${claim}.${ref('Acme')}`);
  expect(standing(claims.join(' '), [table])).toEqual([
    'quoted',
    'quoted',
    'the figure 120 million is not in its evidence',
    'the figure €4.2 billion is not in its evidence',
  ]);
  const answer = `| # | Sales ($ thousands) |\n|---|---|\n| 1 | 4,200 ${ref('sales of $4.2 million')} |`;
  expect(standing(answer, [tool('It had sales of $4.2 million.')])).toEqual(['quoted']);
});

test('a second quote can give the units of the first', () => {
  const source = tool('(in millions of euros)\n\nSales 4,200 3,900');
  expect(standing(`Sales were €4.2 billion.${ref('4,200')}${ref('in millions of euros')}`, [source])).toEqual([
    'quoted',
  ]);
});

test("a figure of the neighbouring sentence is not in the evidence, and one of the user's is", () => {
  const source = tool('The fine was 300 euros. The fee was 75 euros.');
  const raw = `In 2021 the fine was 75 euros.${ref('The fine was')}`;
  expect(standing(raw, [source])).toEqual(['the figures 2021 and 75 are not in its evidence']);
  expect(standing(raw, [source], { asked: ['And in 2021?'] })).toEqual(['the figure 75 is not in its evidence']);
});

test('a quotation that stops inside a figure does not vouch for it', () => {
  const source = tool('They paid a fine of 4.2 million euros.');
  expect(standing(`They paid ${cite('a fine of 4.2')}.`, [source])).toEqual(['the figure 4.2 is not in its evidence']);
  expect(standing(`They paid ${cite('a fine of 4.2')} million.`, [source])).toEqual(['quoted']);
  expect(standing(`They paid ${cite('a fine of 4.2')} billion.`, [source])).toEqual([
    'the figure 4.2 billion is not in its evidence',
  ]);
});

test('a result that an earlier release stored holds the figures that it worked out, and none that it was given', () => {
  const share = tool('31.4', 'calculate "157 / 500 * 100"');
  const asked = ['We asked 500, and 157 agreed.'];
  expect(standing(`It is 31%.${ref('31.4')} So 31.4% it is.`, [share], { asked })).toEqual([
    'quoted',
    'the figure 31.4% has no evidence',
  ]);
  for (const call of ['calculate "0.8113"', 'calculate "0.8113 * 1"', 'sql "SELECT 0.8113 FROM t"']) {
    for (const raw of [`It is 0.8113.${ref('0.8113')}`, `It is ${cite('0.8113')}.`]) {
      expect(standing(raw, [tool('0.8113', call)])).toEqual([expect.stringContaining('quote 1 is not verified')]);
    }
  }
  const rows = tool(
    '| year | n |\n|---|---|\n| 2022 | 17 |\n| 2023 | 45 |',
    'sql "SELECT year, n FROM t WHERE year >= 2022"',
  );
  expect(standing(`From 17 in 2022 to 45.${ref('2023 | 45')}`, [rows])).toEqual(['quoted']);
});

test.each([
  ['25 December 2026', '2026-12-25 16:41', 'quoted'],
  ['June 22, 2015', '06/22/2015 and 07/01/2015', 'quoted'],
  ['July 2015 to March 2016', '07/01/2015 - 03/25/2016', 'quoted'],
  ['on 5 March', '05.03.2023', 'quoted'],
  ['le 25 décembre', '2026-12-25', 'quoted'],
  ['25 grudnia 2026', '2026-12-25', 'quoted'],
  ['3 March and 5 March 2020', 'from 3 to 5 March 2020, noted 2020-04-01', 'quoted'],
  ['25 notices', '25 notices by 03/25/2016', 'quoted'],
  ['24 units short', 'a -24 unit gap', 'quoted'],
  ['12 November 2026', '2026-12-26', 'flagged'],
  ['25 November 2026', '2026-12-25', 'flagged'],
  ['September 22, 2015', '06/22/2015', 'flagged'],
  ['March 2015', '07/01/2015 - 03/25/2016', 'flagged'],
  ['25 notices', '07/01/2015 - 03/25/2016', 'flagged'],
  ['$12', '2026-12-25', 'flagged'],
])('a date in digits is one figure: %s for %s is %s', (claim, evidence, standing) => {
  expect(judge(claim, evidence)).toBe(standing);
});
