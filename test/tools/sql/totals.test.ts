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
  ['Name,Score / Ann,31 / Bo,25 / Cy,18 / Min,44', 118],
  ['Rating,N / Excellent,31 / Good,25 / Average,18 / Poor,4', 78],
  ['Month,Sales / Jan,120 / Feb,135 / Total,255 / Mar,150 / Apr,160 / Total,565', 565],
  ['地域,売上 / 東京,1200 / 大阪,850 / 計,2050', 2050],
  ['Id,Comment,Score / 1,fine,4 / 2,dont buy,1 / 3,about average,9', 14],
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
  ['Firm,Sales / Shell,20 / Esso,30 / Total,50 / BP,10', [4, 5]],
  ['Date,Payee,Amount / 2024-01-02,Shell,20.10 / 2024-01-05,Esso,30.15 / 2024-01-09,Total,50.25', [4]],
  ['Town,Jobs / Oslo,300 / Bern,200 / Total,510', [4]],
  ['Town,Jobs / Oslo,300 / Bern,200 / Graz,130 / Average,210', [5]],
  ['Sex,Year,N / M,2020,412 / M,2021,655 / F,2020,530 / F,2021,217 / Beide,2020,942 / Beide,2021,872', [6, 7]],
  ['Name,Phone,Town / Ann,555-1,Oslo / Bo,555-2,Bern / Source Media,, / Zed,,', [4, 5]],
  ['Herria,Kop / Bilbo,10 / Irun,20 / Guztira,30', [4]],
  ['Town,N / Aber,2 / Bala,1 / Cyfanswm,3 / Conwy,0 / Rhyl,4 / Cyfanswm,4', [4, 7]],
  ['Month,Sales / Jan,120 / Feb,135 / Mar,150 / YTD,405 / Apr,160 / May,110 / Jun,175 / YTD,850', [5, 9]],
  ['School,Pupils / Ash,125 / Birch,340 / Cedar,85 / Dale,210 / Elm,165 / Kent,930', [7]],
  ['County,Cases / Adams,120 / Brown,.. / Clark,340 / Dane,88 / Wisconsin,561', [6]],
  ['Sector,Jobs / Farming,1200 / Industry,5400 / of which mining,410 / Services,9800', [4]],
  ['geo,People / EU27_2020,447.0 / BE,11.6 / DE,83.2 / FR,67.9', [2]],
  ['Age,Rate / All ages,3.6 / Young,8.1 / Middle,2.9 / Old,2.5', [2]],
  ['Sex,Year,Rate / M,2020,4.1 / M,2021,4.4 / Total,2020,3.7 / Total,2021,4.0 / F,2020,3.2 / F,2021,3.5', [4, 5]],
  ['Name,Score / Ann,31 / Bo,25 / Cy,19 / Di,45 / Class mean,30 / Spread,11.1', [6, 7]],
  ['Name,Team / Ann,HR / Bo,IT / Cy,IT / 3 records,', [5]],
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

test.each([
  ['Item,Qty,Amount / Bolt,10,15.00 / Plate,2,85.00 / Subtotal,,100.00 / VAT,,20.00 / Total,,120.00', [5]],
  ['Month,Rain / Jan,31 / Feb,25 / Mar,19 / Apr,45 / Total,120 / Last year,131 / Change,-11', [7, 8]],
])('what follows the total in %s is in doubt', async (lines, doubtful) => {
  expect([...(await readCsv(csv(lines))).doubt.numbers]).toEqual(expect.arrayContaining(doubtful));
});

test('keeping a doubtful row does not bring back the certain totals', async () => {
  const text = csv('Team,Name,Pay / A,Al,101 / A,Bo,232 / Subtotal,,333 / B,Cy,57 / B,Di,71 / Subtotal,,128 / ,,990');
  const [, ifData] = offered((await readCsv(text)).doubt.advice);
  expect(numbers(await readCsv(text, ifData))).toEqual([2, 3, 5, 6, 8]);
});

const made = LAYOUTS.flatMap((layout) => Array.from({ length: 100 }, (_table, seed) => makeTable(seed, layout)));

/** The tables whose sum is wrong, at once or when a refusal has been settled as it says. */
async function misread(tables) {
  const wrong = [];
  for (const { text, data, sum: expected } of tables) {
    let table = await readCsv(text);
    if (table.doubt) {
      const [{ skip_rows }, { skip_rows: certain }] = offered(table.doubt.advice);
      const totals = skip_rows.filter((number) => !data.includes(number));
      const some = { keep_totals: true, skip_rows: [...certain, ...totals] };
      table = await readCsv(text, totals.length < skip_rows.length ? some : { skip_rows });
    }
    const isRight = `${numbers(table)}` === `${data}` && Math.abs(sum(table.values.v0) - expected) < 1e-4;
    if (table.doubt || !isRight) wrong.push(text);
  }
  return wrong;
}

test('with totals in any layout, a sum is right, or is refused and right once that is settled', async () => {
  expect(await misread(made.filter(({ isFaint }) => !isFaint))).toEqual([]);
}, 60_000);

// Here the aim of no wrong answer is missed: such a table can be the same, cell for cell, as a clean one.
test('of tables with tiny amounts and unmarked totals, under 3% are misread', async () => {
  const faint = made.filter(({ isFaint }) => isFaint);
  expect(faint.length).toBeGreaterThan(50);
  expect((await misread(faint)).length / faint.length).toBeLessThan(0.03);
}, 60_000);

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
