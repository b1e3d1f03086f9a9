// Statements as reports word them, each citing a few words of its source.
import { expect, test } from '@jest/globals';
import { check, file, ref } from '../support.js';

const table = (...rows) => rows.map((row) => `| ${row} |`).join('\n');

test.each([
  {
    text: 'Revenue was €4.2 million in 2024, up 12% from €3.75 million in 2023.',
    sound: [
      'Revenue rose 12% to €4.2m.',
      'Revenue went from €3.75 million (2023) to €4.2 million (2024).',
      "Revenue of €4.2m tops 2023's €3.75m.",
      'Revenue has grown to €4.2m since 2023.',
    ],
    wrong: ['Revenue was €4.2 million in 2023.', table('Year | Revenue (€m)', '---|---', '2024 | 3.75')],
  },
  {
    text: 'The company has 340 employees and 12 offices in 5 countries.',
    sound: ['The company has 12 offices.', 'It has 340 staff in 12 offices.'],
    wrong: ['It has twelve employees.', 'The company has 340 offices.', 'It has 5 offices in 12 countries.'],
  },
  {
    text: 'Of 120 patients enrolled, 14 withdrew and there were 9 deaths.',
    sound: ['14 patients dropped out.', 'Nine patients died.'],
    wrong: ['There were 14 deaths.'],
  },
  {
    text: 'The dose is 5 mg for adults and 2 mg for children.',
    sound: ['For children, the dose is 2 mg.', 'The dose is 2 mg.'],
    wrong: ['The dose for children is 5 mg.'],
  },
  {
    text: 'Licensee shall pay a setup fee of $10,000 and a monthly fee of $2,500.',
    sound: ['Licensee shall pay $2,500.', 'That is $30,000 a year.'],
    wrong: ['The setup fee is $2,500.', 'The annual fee is $2,500.', 'It is $2,500 p.a.'],
  },
  {
    text: 'The fees are as follows:\n\n1. Setup: $500\n2. Support: $120\n\nA refund takes 30 days.',
    sound: ['Setup is $500, and support $120.'],
    wrong: ['Support is $500.', 'There are 2 fees.', 'A refund takes 30 days.'],
  },
  {
    text: 'It pays the higher of 5% of gross sales or 25% of net sales.',
    sound: ['It pays 5% of gross sales or 25%.'],
    wrong: ['It pays 25% of gross sales.'],
  },
  {
    text: 'The price is $25 per user per month.',
    sound: ['It is $25/user/month.', 'It is $300 a year.'],
    wrong: ['It is $25 per user per year.'],
  },
  {
    text: 'Total sales fell by 12%, and margin narrowed by 2.5 points to 14.1% at fewer than 200 shops.',
    sound: ['Margin fell to 14.1%.'],
    wrong: ['Sales growth was 12%.', 'Margin widened by 2.5 points.', 'Margin rose to 14.1%.', 'Shops: 200+.'],
  },
  {
    text: 'Among the respondents, 75% agreed.',
    sound: ['3 in 4 agreed.', 'Three out of four agreed.'],
    wrong: ['2 in 3 agreed.', '30 of 40 agreed.'],
  },
  { text: 'Among the judges, 3 out of 4 agreed.', sound: ['75% agreed.'], wrong: ['4 out of 5 agreed.'] },
  {
    text: 'The lease runs from 5^th March 2023 to 9 May 2024.',
    sound: ['It ends in May 2024.', 'It starts on March 5.'],
    wrong: ['It starts on 9 March 2023.', 'It starts in March 2024.', 'It ends on 5 September.'],
  },
  {
    text: table('Region | 2023 | 2024', '---|---|---', 'North | 120 | 150', 'North East | 75 | 80'),
    quote: 'North East | 75',
    sound: ['North East sold 75 and 80 in 2023 and 2024, respectively.', 'North East has grown to 80 since 2023.'],
    wrong: ['North sold 80 in 2024.', 'North East sold 75 in 2024 (2023: 80).'],
  },
  {
    path: 'a.csv',
    text: 'order_id,customer,items,unit_price,total_eur\n1001,Acme Ltd,4,19.99,79.96\n1002,Birch & Co,12,5.50,66.00',
    quote: '1001,Acme Ltd',
    sound: ['Order 1001 came to about €80.'],
    wrong: ['Birch paid €79.96.', "Acme's total was 19.99.", 'Acme bought 1,000.', 'Acme bought 4% of the items.'],
  },
  {
    text: 'The fee is CHF 1,200 per month.',
    sound: ['The monthly fee is CHF 1,200.'],
    wrong: ['The annual fee is CHF 1,200.'],
  },
  {
    text: 'Headcount went from 410 to 365, and revenue doubled.',
    sound: ['Headcount fell from 410 to 365.', 'Headcount ended at 365.', 'Revenue doubled.'],
    wrong: ['Headcount went from 365 to 410.', 'Headcount rose to 365.', 'Revenue tripled.', 'Revenue halved.'],
  },
  {
    text: 'Last year a quarter of the members voted against.',
    sound: ['A quarter voted against.', 'Three quarters later, they voted.'],
    wrong: ['Three quarters voted against.', 'One third voted against.'],
  },
  {
    text: 'The park covers 34.8 km^2, its hall has 85 m2, and it uses 320 MWh.',
    sound: ['It covers 34.8 km².', 'The hall has 85 square metres.', 'It uses 320 megawatt-hours.'],
    wrong: ['It is 34.8 km long.', 'The hall has 85 square feet.', 'It uses 320 kilowatt hours.'],
  },
  {
    text: table('Town | Area (km^2) | People | Q1 | Q3', '---|---|---|---|---', 'Lille | 34.8 | 236710 | 205 | 640'),
    quote: 'Lille | 34.8',
    sound: ['Lille covers 34.8 km².', 'Lille had 640 in the third quarter.'],
    wrong: ['Lille covers 34.8 square miles.', 'The area of Lille is 236,710.', 'Lille had 640 in the first quarter.'],
  },
])('$text', ({ text, path, quote = text.split(' ', 3).join(' ').replace(/,$/, ''), sound, wrong }) => {
  const judge = (claim) => {
    const { citations, statements } = check(claim.replace(/( \|)?$/, `${ref(quote)}$1`), [file(text, path)]);
    expect(citations[0].verified).toBe(true);
    return [claim, statements.at(-1).check];
  };
  expect(sound.map(judge)).toEqual(sound.map((claim) => [claim, 'quoted']));
  expect(wrong.map(judge)).toEqual(wrong.map((claim) => [claim, 'flagged']));
});
