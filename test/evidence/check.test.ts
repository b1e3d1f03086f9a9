import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { jsonBytes } from '../../src/workflows/rules/text.js';
import { check, cite, file, page, ref, tool } from './support.js';

test('quotes past the limit are shown as unverified, and the reader is told', () => {
  const quotes = Array.from({ length: 501 }, (_, index) => `Sentence number ${index}`);
  const raw = quotes.map((quote) => `- ${cite(quote)}`).join('\n');
  const { answer, citations, statements, notices } = check(raw, [tool(quotes.join('. '), 'x'.repeat(900))]);
  expect(citations.map(({ location }) => location.length)).toEqual(Array(500).fill(500));
  expect(answer).toMatch(/499” \[500\]\n- “Sentence number 500” \[unverified\]$/);
  expect(statements.slice(-2).map(({ check }) => check)).toEqual(['quoted', 'flagged']);
  expect(notices).toEqual([expect.stringContaining('1 more citation')]);
});

const fill = (piece) => piece.repeat(Math.floor(250_000 / (jsonBytes(piece) - 2)));
const words = Array.from(
  { length: 500 },
  (_, index) => `${'語'.repeat(500)} phrase number ${index} ${'語'.repeat(500)}`,
);

test.each([
  ['many statements', fill('It is 77 or 78. '), /statements, [\d,]+ of them flagged, is not shown/],
  ['long contexts', words.map((_, index) => ref(`phrase number ${index}`)).join(' '), /were shortened/],
  ['one long quote', cite(fill('a [b] ')), /listed by their start/],
  ['many names', fill('[S1] '), /too long to show whole/],
  ['many markers', fill('<ref S1/>'), /too long to show whole/],
])('the result fits one payload, and says what it lost: %s', (_, raw, notice) => {
  const result = check(raw, [file(words.join('\n\n'), `${'名'.repeat(100)}.md`)]);
  expect(jsonBytes(result)).toBeLessThan(900_000);
  expect(result.notices.join('\n')).toMatch(notice);
  const places = [
    ...result.statements.map(({ range }) => range),
    ...result.citations.flatMap(({ markers }) => markers),
  ];
  expect(places.filter(({ to }) => to > result.answer.length)).toEqual([]);
});

test('any text can be checked, and a source quoted whole is verified', () => {
  const signs = [...'[]()<>|*_`~^#-+.,:;/\\"\'%$&\n\t\f\r 😀語한é\u0301²½\u00ad\0'];
  const pieces = [
    '12',
    '0.5',
    'e9',
    'word',
    ' million',
    '&amp;',
    '<b>',
    '](x)',
    '[margin] ',
    '--- page 1 of 2 ---',
    '//',
  ];
  const text = fc
    .array(fc.constantFrom(...signs, ...pieces), { maxLength: 30, size: 'max' })
    .map((all) => all.join(''));
  fc.assert(
    fc.property(
      text,
      text,
      fc.constantFrom('a.md', 'a.ts', 'a.csv', 'a.html', 'a.diff', 'page'),
      (middle, claim, path) => {
        const whole = `Opening words ${middle} closing words`;
        const source = path === 'page' ? page(whole) : file(whole, path);
        const result = check(`${ref(whole)}${claim} ${cite(middle)} ${ref(claim)}`, [source], { asked: [claim] });
        expect(result.citations[0].verified).toBe(true);
        expect(result.citations[0].highlight.to).toBeLessThanOrEqual(result.citations[0].context.length);
      },
    ),
    { seed: 4, numRuns: 400 },
  );
});

test('an answer that is only JSON says that nothing in it was checked', () => {
  expect(check('{"total": 420}', [tool('Total 400')]).notices).toEqual([expect.stringMatching(/none of its figures/)]);
});
