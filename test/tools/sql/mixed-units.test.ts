import { expect, test } from '@jest/globals';
import { openTable } from './support.js';

const LEDGER = `Payee,Qty,Currency,Amount,Rate,amount_eur,Fee,Clicks
Ann,3,USD,100,0.9,90,7,11
Bob,5,eur,230,1,230,2,17
Cy,9,JPY,5000,0.006,30,4,41`;

test.each([
  [LEDGER, 'sum(Amount)', /"Currency" has several currencies, such as JPY and USD, so "Amount" cannot/],
  [LEDGER, 'avg(Fee)', /so "Fee" cannot/],
  [LEDGER, 'sum(Qty * Amount)', /so "Amount" cannot/],
  ['Nimi,Summa,Valuutta\nAnn,100,€\nBob,230,US$\nCy,57,€', 'sum(Summa)', /"Valuutta" has several currencies/],
  [
    'Item,Weight,Unit\nNails,100,g\nSand,230,kg\nLime,57,kg',
    'sum(Weight)',
    /"Unit" has several units, such as g and kg/,
  ],
  [`Payee,Ccy,Net\n${'Ann,USD,17\n'.repeat(500)}Bob,GBP,23`, 'sum(Net)', /GBP and USD/],
])('amounts in several currencies or units are not added up: %#', async (csv, selected, why) => {
  await expect((await openTable(csv))(`SELECT ${selected} FROM t`)).rejects.toThrow(why);
});

test.each([
  [LEDGER, "sum(Amount) FROM t WHERE Currency = 'USD'", '100'],
  [LEDGER, 'sum(Amount), Currency FROM t GROUP BY ALL ORDER BY 1', '100'],
  [LEDGER, 'sum(Amount * Rate)::INT FROM t', '350'],
  [LEDGER, 'sum(amount_eur) FROM t', '350'],
  [LEDGER, 'sum(Qty) FROM t', '17'],
  [LEDGER, 'sum(Clicks) FROM t', '69'],
  [LEDGER, 'sum(Fee), count(Currency) FROM t', '13'],
  ['Payee,Currency,Amount\nAnn,USD,100\nBob,usd,230\nCy,,57', 'sum(Amount) FROM t', '387'],
  ['Code,Sales\nPEN,100\nTOP,230\nIBM,57\nSAP,41\nKLM,19', 'sum(Sales) FROM t', '447'],
  ['Item,Unit,Price\nNails,g,100\nSand,kg,230\nLime,kg,57', 'sum(Price) FROM t', '387'],
  ['Unit,Staff\nSales,100\nLegal,230\nStores,57', 'sum(Staff) FROM t', '387'],
])('a sum that they do not touch is left alone: %#', async (csv, query, sum) => {
  expect((await (await openTable(csv))(`SELECT ${query}`)).rows[0][0]).toBe(sum);
});
