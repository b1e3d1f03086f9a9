import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkCitations } from '../../../src/core/evidence/citations.js';
import { keepEvidence, showEvidence } from '../../../src/core/evidence/evidence.js';
import { jsonBytes } from '../../../src/core/text.js';

const cite = (quote, source = 'S1') => `<cite src="${source}">${quote}</cite>`;
const checked = (quote) => ({ source: 'S1', quote, location: 'a.md:1', verified: true });
const numbered = (count, tail = '') => Array.from({ length: count }, (_, n) => checked(`quote number ${n}${tail}`));
const compact = (evidence) => keepEvidence(evidence, checkCitations(showEvidence(evidence, 80_000), [], evidence));
const file = {
  id: 'S1',
  origin: { kind: 'file', path: 'a.md' },
  text: '7\tthe first line\n8\t\n9\tthe second line\n10\tthe third line',
};

test('keeps verified quotes, and refreshes one that is cited again', () => {
  const failed = { ...checked('a false quote'), location: null, verified: false };
  const evidence = keepEvidence(keepEvidence([], numbered(2)), [failed, checked('quote  number 0')]);
  expect(evidence.map(({ quote }) => quote)).toEqual(['quote number 1', 'quote number 0']);
});

test('evicts the oldest past either bound', () => {
  const many = keepEvidence([], numbered(450));
  expect([many.length, many[0].quote]).toEqual([400, 'quote number 50']);
  const large = keepEvidence([], numbered(100, ' 語'.repeat(300)));
  expect(jsonBytes(large)).toBeLessThanOrEqual(80_000);
  expect(jsonBytes(large)).toBeGreaterThan(78_000);
  expect(large.at(-1).quote).toMatch(/^quote number 99 /);
});

test('an over-long quote is cut between words and flushes nothing', () => {
  const evidence = keepEvidence(keepEvidence([], numbered(3)), [checked('123456 '.repeat(20_000))]);
  expect(evidence).toHaveLength(4);
  expect(evidence[3].quote).toBe('123456 '.repeat(285).trim());
});

test.each([
  'the first line\n\nthe second line\nthe third line',
  'the first line the second line the third line',
  'the\nfirst\nline the second line the third\nline',
  '7\tthe first line\n8\t\n9\tthe second line\n10\tthe third line',
])('a part of the kept quote %j has its own line after any number of compactions', (quote) => {
  let evidence = keepEvidence([], checkCitations(cite(quote), [file], []));
  for (let round = 0; round < 3; round++) evidence = compact(evidence);
  const part = checkCitations(cite('second line the third line'), [], evidence);
  expect(part[0].location).toBe('a.md:9');
  expect(checkCitations(cite('the third line'), [], keepEvidence([], part))[0].location).toBe('a.md:10');
});

test('kept quotes vouch only for their own words and source', () => {
  const origin = { kind: 'page', url: 'http://example.org:8080', fetchedAt: '2026-01-02T03:04:05.000Z' };
  const page = { id: 'S1', origin, text: 'one\nis **very** unsafe today. Other words here.' };
  const evidence = keepEvidence([], checkCitations(cite('one\nis **very** unsafe today'), [page], []));
  const raw = cite('is very unsafe') + cite('Other words here') + cite('is very unsafe', 'S2');
  expect(checkCitations(raw, [], evidence)).toMatchObject([
    { verified: true, location: origin.url, fetchedAt: origin.fetchedAt },
    { verified: false, problem: 'not within the quotes kept from S1' },
    { verified: false, problem: 'there is no source S2, or nothing was kept from it' },
  ]);
});

test('what is shown fits, is the newest, and verifies line by line', () => {
  const text = fc.array(fc.constantFrom('word', ' ', '\n', '12\t', '<', '&lt;', '"', '語', '[S2]', '\\'));
  fc.assert(
    fc.property(fc.array(text), fc.nat(600), (tails, maxBytes) => {
      const citations = tails.map((tail, n) => ({
        ...checked(`quote number ${n} ${tail.join('')}`.trim()),
        location: `${cite('x')}\n:${n}`,
      }));
      const evidence = keepEvidence([], citations);
      const shown = showEvidence(evidence, maxBytes);
      const lines = shown ? shown.split('\n').length : 0;
      expect(jsonBytes(shown) - 2).toBeLessThanOrEqual(maxBytes);
      expect(checkCitations(shown, [], evidence).map(({ location }) => location)).toEqual(
        evidence.slice(evidence.length - lines).map(({ location }) => location),
      );
      expect(compact(evidence)).toEqual(evidence);
    }),
    { seed: 4, numRuns: 200 },
  );
});
