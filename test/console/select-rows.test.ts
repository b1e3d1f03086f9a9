import { expect, test } from '@jest/globals';
import { selectRows } from '../../src/console/select-rows.js';
import { quoted, ROWS, row, surveyReport } from '../report/survey.js';

const { survey } = surveyReport([
  ...ROWS,
  row('é.pdf', [quoted(['Québec', 'Nevada East']), quoted(-5), quoted('2023')]),
  row('f.pdf', [quoted('nevada'), quoted('about ten'), quoted('2024-12-31')]),
]);
const select = (query) => selectRows(survey, { offset: 0, limit: 100, ...query });
const items = (query) =>
  select(query)
    .rows.map(({ item }) => item[0])
    .join('');

test.each([
  [{ where: ['Law:nevada'] }, 'aéf'],
  [{ where: ['Law:=Nevada'] }, 'af'],
  [{ where: ['Law:=quebec'] }, 'é'],
  [{ where: ['Law:utah'] }, 'b'],
  [{ where: ['Cap:>= 900'] }, 'ab'],
  [{ where: ['Cap:>1,000'] }, 'a'],
  [{ where: ['Cap:<0'] }, 'é'],
  [{ where: ['Signed:<=2024'] }, 'aéf'],
  [{ where: ['Signed:>2024-03'] }, 'f'],
  [{ where: ['Renews:=No'] }, 'b'],
  [{ where: ['Law:nevada', 'Renews:=true'] }, 'a'],
  [{ check: 'flagged' }, 'b'],
  [{ check: 'not_found', column: 'Signed' }, 'b'],
  [{ words: 'E.PDF east' }, 'é'],
  [{ item: 'c.pdf' }, 'c'],
  [{ sort: 'Cap' }, 'ébafcd'],
  [{ sort: 'Cap', descending: true }, 'abéfcd'],
  [{ descending: true, offset: 1, limit: 2 }, 'éd'],
])('%j gives the rows %s', (query, expected) => expect(items(query)).toBe(expected));

test('the total counts every match, and the checks the whole grid', () => {
  expect(select({ where: ['Law:nevada'], limit: 1 })).toMatchObject({ total: 3, checks: { flagged: 1, unknown: 8 } });
});

test('a filter that cannot be read is refused, not passed over', () => {
  expect(() => select({ where: ['Lwa:x'] })).toThrow('no column named "Lwa"');
  expect(() => select({ where: ['Cap:>1,5'] })).toThrow('must compare with a number');
});
