import { expect, test } from '@jest/globals';
import { checkSummary } from '../../../src/evidence/check.js';
import { subAgentOutcome } from '../../../src/workflows/rules/run/sub-agent.js';
import { check, cite, file, ref, tool } from '../support.js';

const report = file(
  'Sales were 8,641 units in 2023 and 9,400 in 2024.\n\nIt made €4.2 million, taxed at 15%, from 41 shops.\n\nSee pages 10 to 19.',
);
const calculation = (id, asked, text) => ({
  id,
  text,
  origin: {
    kind: 'computed',
    tool: 'calculate',
    asked,
    inputs: [...new Set(asked.replace(', 2)', ')').match(/[\d.]+/g))],
  },
});
const query = (asked, inputs, text, files = [{ path: 't.csv' }]) => ({
  id: 'S2',
  text,
  origin: { kind: 'computed', tool: 'sql', asked, inputs, files },
});
const state = (result, sources = [report], more = {}) =>
  check(`It is ${result.text}.${ref(result.text, result.id)}`, [...sources, result], more);

test.each([
  ['9400 - 8641', '759'],
  ['(9400 - 8641) / 8641 * 100', '8.78'],
  ['9400 / 8641 - 1', '0.0878'],
  ['(8641 + 9400) / 2', '9020.5'],
  ['sum([8641, 9400, 41, 15, 4.2]) / 5', '3620.24'],
  ['(9400 / 8641) ** (1 / 5) - 1', '0.017'],
  ['round(4200000 * 0.85 / 12, 2)', '297500'],
  ['4.2 * (1 + 0.15)', '4.83'],
  ['100 - 15', '85'],
  ['8641 / (1024 * 1024)', '0.00824'],
  ['41 * 1.609', '65.969'],
  ['max(8641, 9400)', '9400'],
  ['19-10+1', '10'],
])('%s rests on its sources and on ordinary constants', (asked, text) => {
  expect(state(calculation('S2', asked, text)).statements).toMatchObject([{ check: 'quoted' }]);
});

test.each([
  ['7641 + 1', '7642', 'from 7641'],
  ['8641 + 1', '8642', 'from 1'],
  ['41 + 41', '82', 'from 41 (2 times)'],
  ['sum([41, 41])', '82', 'from 41 (2 times)'],
  ['8641 + 12 * 100', '9841', 'from 12'],
  ['(1 + 1 + 1) * 100', '300', 'from 1'],
  ['41 / 41 * 12 * 7', '84', 'from 41 (2 times)'],
  ['8641 * 17', '146897', 'from 17'],
  ['19 * 41', '779', 'from 19'],
  ['41 * 1', '41', 'typed into S2'],
  ['41', '41', 'typed into S2'],
])('%s is no evidence', (asked, text, problem) => {
  const { citations, statements, repair } = state(calculation('S2', asked, text));
  expect(citations).toMatchObject([{ verified: false, problem: expect.stringContaining(problem) }]);
  expect(statements).toMatchObject([{ check: 'flagged' }]);
  expect(repair).toContain(problem);
});

test('a chain runs through earlier results to the sources and the user, and one unsound link breaks it', () => {
  const rise = calculation('S2', '9400 - 8641', '759');
  const cost = calculation('S3', '759 * 37', '28083');
  expect(state(cost, [report, rise], { asked: ['At 37 each?'] }).citations[0].chain).toEqual([
    { numbers: ['37'], location: null },
    { numbers: ['759'], location: 'calculate "9400 - 8641"' },
    { numbers: ['9400', '8641'], location: 'a.md:1' },
  ]);
  const madeUp = calculation('S2', '700 + 59', '759');
  expect(state(cost, [report, madeUp], { asked: ['At 37 each?'] }).citations[0].problem).toContain('from 759');
});

test('the lines of a list can be counted', () => {
  const list = file('Ann\nBob\nCy', 'b.md', { firstLine: 27 });
  expect(state(calculation('S2', '29 - 27 + 1', '3'), [list]).citations[0].chain).toEqual([
    { numbers: ['lines 27 to 29'], location: 'b.md:27' },
  ]);
  expect(state(calculation('S2', '39 - 27 + 1', '13'), [list]).citations[0].verified).toBe(false);
});

test('a number that a tool only repeats is no input', () => {
  const echo = tool('No order 7641 or 52.5', 'lookup "7641"');
  expect(state(calculation('S2', '7641 + 52.5', '7693.5'), [echo]).citations[0].problem).toContain('from 7641,');
});

test('a statement rests only on the calculation that it cites', () => {
  const raw = `| A | 759 ${ref('759', 'S2')} |\n| B | 759 ${ref('41 shops')} |\n| C | 759 [S2] |`;
  const { statements } = check(raw, [report, calculation('S2', '9400 - 8641', '759')]);
  expect(statements.map(({ check }) => check)).toEqual(['quoted', 'flagged', 'flagged']);
});

test.each([
  ['select 100.0 * sum(a) / sum(b) as p from t where a > 100', ['100.0'], '100', 'quoted'],
  ['select sum(case when a > 5 then 1 else 0 end) as p from t', ['1', '0'], '1', 'quoted'],
  ['select round(cast(100 as double) * a / 12, 2) as p from t', ['100', '12'], '12', 'quoted'],
  ['select sum(a) * 0.15 as p from t', ['0.15'], '45', 'quoted'],
  ['select 9000 + 999 as p from t', ['9000', '999'], '9999', 'flagged'],
  ['select a + b as p from (select 9000 a, 999 b)', ['9000', '999'], '9999', 'flagged'],
  [`select /* ${'x'.repeat(2000)} */ '9999'::int as p from t`, ['9999'], '9999', 'flagged'],
  ['select 100 as p from t', ['100'], '100', 'flagged'],
  ['select 8641 as p from t', ['8641'], '8641', 'flagged'],
  ['select sum(a) + 77 as p from t', ['77'], '377', 'flagged'],
])('query %#: %s', (asked, inputs, value, standing) => {
  const result = query(asked, inputs, `| p |\n| --- |\n| ${value} |`);
  expect(check(`It is ${value}.${ref(value, 'S2')}`, [report, result]).statements[0].check).toBe(standing);
});

test("a query's own words are no quote, and their figures no evidence", () => {
  const asked = `select 'Sales are ' || 'growing' as "Costs are falling", 'top 50' as k, count(*) "n 777" from t`;
  const text = '| Costs are falling | k | n 777 |\n| --- | --- | --- |\n| Sales are growing | top 50 | 12 |';
  const result = query(asked, ['Sales are ', 'growing', 'top 50'], text);
  const judge = (raw) => check(raw, [result]).statements[0].check;
  const quotes = ['Sales are growing', 'Costs are falling', 'top 50 | 12'];
  expect(quotes.map((quote) => judge(`See ${cite(quote, 'S2')}.`))).toEqual(['flagged', 'flagged', 'flagged']);
  const claims = ['12', '50', '777'].map((figure) => judge(`It is ${figure}.${ref('top 50 | 12', 'S2')}`));
  expect(claims).toEqual(['quoted', 'flagged', 'flagged']);
});

test('of a cited result, only the quoted rows and those that the statement names count', () => {
  const result = query('select * from t', [], '| shop | n |\n| --- | --- |\n| Ayr | 20 |\n| Bath | 19 |');
  const judge = (claim) => check(`${claim}${ref('Ayr | 20', 'S2')}`, [result]).statements[0].check;
  expect(['Ayr has 20 and Bath 19.', 'Ayr has 19.', 'It has 19.'].map(judge)).toEqual(['quoted', 'flagged', 'flagged']);
});

test('a count, also of nothing, and the date in the name of the file that was counted can be stated', () => {
  const text = '| File | Matches |\n| --- | --- |\n| Total: 1 of 82 searched files | 9 |\n| m/20240305.md | 9 |';
  const count = { id: 'S2', text, origin: { kind: 'computed', tool: 'grep', asked: 'Present' } };
  const none = { ...count, id: 'S3', text: '| File | Matches |\n| --- | --- |\n| Total: 0 of 82 searched files | 0 |' };
  const raw = `On 5 March 2024, 9 came.${ref('m/20240305.md | 9', 'S2')} Then 5 came.${ref('m/20240305.md | 9', 'S2')} None of the 82 files has it.${ref('0 of 82 searched files', 'S3')}`;
  expect(check(raw, [count, none]).statements.map(({ check }) => check)).toEqual(['quoted', 'flagged', 'quoted']);
});

test('a chain outlives a compaction, and an unsound result does not', () => {
  const sources = [report, calculation('S2', '19-10+1', '10'), calculation('S3', '7641+1', '7642')];
  const { evidence } = checkSummary(ref('10', 'S2') + ref('7642', 'S3'), { sources, evidence: [], asked: [] });
  const raw = `It is 10.${ref('10', 'S2')} It is 7642.${ref('7642', 'S3')} It is 20.${ref('20', 'S4')}`;
  const { statements, citations } = check(raw, [calculation('S4', '10 * 2', '20')], { evidence });
  expect(statements.map(({ check }) => check)).toEqual(['quoted', 'flagged', 'quoted']);
  expect(citations[2].chain.map(({ location }) => location)).toEqual(['calculate "19-10+1"', 'a.md:5']);
});

test("a sub-agent hands up its chain, and what it had from its question needs a source of its parent's", () => {
  const checked = state(calculation('S2', '8641 * 37', '319717'), [report], { asked: ['Price them at 37.'] });
  const handed = { id: 'S5', ...subAgentOutcome({ ...checked, status: 'done' }, 4000) };
  const cited = (sources) => check(`It is 319,717.${ref('319717', 'S5')}`, [...sources, handed]).citations[0];
  expect(cited([]).problem).toContain('from 37');
  expect(cited([file('The price is 37 euros.', 'p.md')]).chain).toEqual([
    { numbers: ['37'], location: 'p.md:1' },
    { numbers: ['8641'], location: 'a.md:1' },
  ]);
});
