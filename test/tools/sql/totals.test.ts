import { expect, test } from '@jest/globals';
import { LAYOUTS, makeTable } from './made-tables.js';
import { offered, readCsv } from './support.js';

const csv = (lines) => `${lines.replaceAll(' / ', '\n')}\n`;
const numbers = ({ rows }) => rows.map(({ number }) => number);
const sum = (values) => values.reduce((total, value) => total + Number(value), 0);

test.each([
  ['Region,City,Sales / North,A,100 / North,B,200 / ,,300 / South,C,50 / South,D,70 / ,,120 / ,,420', 420],
  [
    'Regio,Stad,Omzet / Noord,A,100 / Noord,B,200 / Subtotaal Noord,,300 / Zuid,C,50 / Zuid,D,70 / Subtotaal Zuid,,120',
    420,
  ],
  ['Part,Share / A,33.3 / B,33.3 / C,33.3 / Total,100.0', 99.9],
  ['Date,Payee,Amount / 2024-01-02,Shell,50.00 / 2024-01-09,Total,50.00 / 2024-01-16,Esso,61.20', 161.2],
  ['Year,Sex,N / 2020,M,4 / 2020,F,5 / 2020,Total,9 / 2021,M,6 / 2021,F,2 / 2021,Total,8', 17],
  ['Region,Sales / North,1 / South,2 / Total,3', 3],
  ['Name,Score / A,10 / B,20 / C,30', 60],
  ['Id,Rating,N / 1,Good,5 / 2,Poor,9 / 3,Average,7', 21],
  ['Day,Side,Amount / Mon,debit,125.10 / Tue,debit,310.55 / Mon,credit,125.10 / Tue,credit,310.55', 871.3],
])('%s adds up to %d', async (lines, expected) => {
  const { columns, doubt } = await readCsv(csv(lines));
  expect(doubt).toBeUndefined();
  expect(sum(columns.at(-1).values)).toBeCloseTo(expected);
});

test.each([
  ['Region,Sales / All regions,600 / North,100 / South,200 / East,300', [2]],
  ['Land,People / Chad,17 / Peru,34 / World,71 / Zambia,20', [4]],
  ['Area,Jobs / Europe,7 / France,3 / Spain,4 / Asia,9 / Laos,5 / Oman,4', [2, 5]],
  ['Firm,Sales / Shell,20 / Esso,30 / Total,50 / BP,10', [4]],
  ['Date,Payee,Amount / 2024-01-02,Shell,20.10 / 2024-01-05,Esso,30.15 / 2024-01-09,Total,50.25', [4]],
  ['Town,Jobs / Oslo,300 / Bern,200 / Total,510', [4]],
  ['Town,Jobs / Oslo,300 / Bern,200 / Graz,130 / Average,210', [5]],
  ['Sex,Year,N / M,2020,412 / M,2021,655 / F,2020,530 / F,2021,217 / Beide,2020,942 / Beide,2021,872', [6, 7]],
  ['Name,Phone,Town / Ann,555-1,Oslo / Bo,555-2,Bern / Source Media,, / Zed,,', [4, 5]],
  ['Name,Age,Town / North,, / Ann,31,Oslo / South,, / Bo,45,Bern', [2, 4]],
])('in %s, lines %j are in doubt, and either option settles it', async (lines, doubtful) => {
  const table = await readCsv(csv(lines));
  expect([...table.doubt.numbers]).toEqual(doubtful);
  const [without, within] = await Promise.all(
    offered(table.doubt.advice).map((options) => readCsv(csv(lines), options)),
  );
  expect([without.doubt, within.doubt]).toEqual([undefined, undefined]);
  expect(numbers(without)).toEqual(numbers(table).filter((number) => !doubtful.includes(number)));
  expect(numbers(within)).toEqual(numbers(table));
});

test('keeping a doubtful row does not bring back the certain totals', async () => {
  const text = csv('Team,Name,Pay / A,Al,101 / A,Bo,232 / Subtotal,,333 / B,Cy,57 / B,Di,71 / Subtotal,,128 / ,,990');
  const [, ifData] = offered((await readCsv(text)).doubt.advice);
  expect(numbers(await readCsv(text, ifData))).toEqual([2, 3, 5, 6, 8]);
});

test.each(LAYOUTS)('with totals %s, a sum is right, or is refused and right once that is settled', async (layout) => {
  for (let seed = 0; seed < 60; seed++) {
    const made = makeTable(seed, layout);
    let table = await readCsv(made.text);
    if (table.doubt) table = await readCsv(made.text, offered(table.doubt.advice)[0]);
    expect([made.text, table.doubt, numbers(table)]).toEqual([made.text, undefined, made.data]);
    expect(sum(table.values.v0)).toBeCloseTo(made.sum);
  }
});

test('no clean table loses a row, and under 1% are refused', async () => {
  const count = 1000;
  let refused = 0;
  for (let seed = 0; seed < count; seed++) {
    const made = makeTable(seed);
    const table = await readCsv(made.text);
    expect([made.text, numbers(table)]).toEqual([made.text, made.data]);
    if (table.doubt) refused++;
  }
  expect(refused / count).toBeLessThan(0.01);
});
