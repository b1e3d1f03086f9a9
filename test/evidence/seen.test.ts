import { expect, test } from '@jest/globals';
import { checkSummary } from '../../src/evidence/check.js';
import { check, file, ref } from './support.js';

const text = file('Costs were 12 million in 2023.\n\n0 20 40 60', 'a.pdf');
const look = {
  id: 'S2',
  origin: { kind: 'picture', id: 'abc', source: 'a.pdf', hash: 'h', page: 3, shows: 'page' },
  text: 'Sales were about 40 million in 2023. The line for costs ends at 12 million.',
};
const sum = (id, asked, result) => ({
  id,
  origin: { kind: 'computed', tool: 'calculate', asked, inputs: asked.match(/\d+/g) },
  text: result,
});
const standings = ({ statements }) => statements.map(({ check }) => check);
const COSTS = ref('Costs were 12 million');
const SALES = ref('about 40 million', 'S2');

test('a statement is seen if any of its evidence is, and is checked as any other', () => {
  const answer = `Costs were 12 million.${COSTS} Sales were about 40 million.${SALES} Sales beat costs.${COSTS}${SALES} Sales were 45 million.${SALES}`;
  const checked = check(answer, [text, look]);
  expect(standings(checked)).toEqual(['quoted', 'seen', 'seen', 'flagged']);
  expect(checked.citations[1]).toMatchObject({ location: 'a.pdf', page: 3, seen: ['abc'], files: [{ hash: 'h' }] });
});

test("what is worked out from it is seen, though the number is an axis's label in the text too", () => {
  const sources = [text, look, sum('S3', '40 - 12', '28'), sum('S4', '28 * 12', '336')];
  const checked = check(`The margin is 28.${ref('28', 'S3')} That makes 336.${ref('336', 'S4')}`, sources);
  expect(standings(checked)).toEqual(['seen', 'seen']);
  expect(checked.citations.map(({ seen }) => seen)).toEqual([['abc'], ['abc']]);
});

test('a number whose line the answer quotes does not rest on a picture that shows it too', () => {
  const once = `Costs were 12 million.${COSTS} They end in 2035.${ref('2035', 'S3')}`;
  expect(standings(check(once, [text, look, sum('S3', '2023 + 12', '2035')]))).toEqual(['quoted', 'quoted']);
});

test('it stays seen after a summary, and in what is worked out then', () => {
  const sources = [text, look, sum('S3', '40 - 12', '28')];
  const { evidence } = checkSummary(SALES + ref('28', 'S3'), { sources, evidence: [], asked: [] });
  const answer = `Sales were about 40 million.${SALES} The margin is 28.${ref('28', 'S3')} Together 68.${ref('68', 'S4')}`;
  expect(standings(check(answer, [sum('S4', '28 + 40', '68')], { evidence }))).toEqual(['seen', 'seen', 'seen']);
});
