import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkSummary } from '../../src/evidence/check.js';
import { keepEvidence, showEvidence } from '../../src/evidence/evidence.js';
import { jsonBytes } from '../../src/workflows/rules/text.js';
import { check, cite, fetchedAt, file, highlighted, page, ref, tool } from './support.js';

const checked = (quote) => ({ source: 'S1', quote, location: 'a.md:1', verified: true });
const numbered = (count, tail = '') => Array.from({ length: count }, (_, n) => checked(`quote number ${n}${tail}`));
const keep = (raw, sources, evidence = []) => checkSummary(raw, { sources, evidence, asked: [] }).evidence;
const compact = (evidence) => keep(showEvidence(evidence, 80_000), [], evidence);
const recite = (raw, evidence) => check(raw, [], { evidence }).citations;

test('keeps verified quotes, and refreshes one that is cited again', () => {
  const failed = { ...checked('a false quote'), location: null, verified: false };
  const evidence = keepEvidence(keepEvidence([], numbered(2)), [failed, checked('quote  number 0')]);
  expect(evidence.map(({ quote }) => quote)).toEqual(['quote number 1', 'quote number 0']);
});

test('a summary is told which of its quotes failed', () => {
  expect(checkSummary(ref('a false quote'), { sources: [tool('the truth')], evidence: [], asked: [] })).toEqual({
    evidence: [],
    warnings: '\n(Unverified: "a false quote" failed the check. Do not rely on it.)',
  });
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
  let evidence = keep(cite(quote), [
    file('the first line\n\nthe second line\nthe third line', 'a.md', { firstLine: 7 }),
  ]);
  for (let round = 0; round < 3; round++) evidence = compact(evidence);
  const part = cite('second line the third line');
  expect(recite(part, evidence)[0].location).toBe('a.md:9');
  expect(recite(cite('the third line'), keep(part, [], evidence))[0].location).toBe('a.md:10');
});

test('the sentence, the page and the figures last through compactions and sub-agents', () => {
  const regions = [{ line: 1, page: 4, ocr: true }];
  const paper = file('First. The fine was not 4.2 mil-\nlion euros in all.', 'a.pdf', { regions });
  const evidence = compact(compact(keep(ref('4.2 million euros in all'), [paper])));
  const handed = { id: 'S1', origin: { kind: 'quotes', quotes: evidence }, text: 'the grass is green' };
  for (const [sources, more] of [[[], { evidence }], [[handed]]]) {
    for (const quote of ['4.2 million euros in all', 'euros in all']) {
      const { citations, statements } = check(`It was not €4,200,000.${ref(quote)}`, sources, more);
      expect(citations[0]).toMatchObject({ page: 4, ocr: true, context: 'The fine was not 4.2 million euros in all.' });
      expect([highlighted(citations[0]), statements[0].check]).toEqual([quote, 'quoted']);
    }
    expect(check(ref('lion euros in all'), sources, more).citations[0].verified).toBe(false);
  }
  expect(check(cite('the grass is green'), [handed]).citations[0].problem).toBe('not within the checked quotes of S1');
});

test("release 0.1's evidence can be cited, whole and in part", () => {
  const evidence = [
    {
      source: 'S1',
      quote: 'call(first, second) or else',
      location: 'a.ts:3',
      lines: 'call ( first ,\nsecond ) or else',
    },
  ];
  expect(recite(cite('call(first, second) or else') + cite('second) or else'), evidence)).toMatchObject([
    { location: 'a.ts:3', context: 'call(first, second) or else' },
    { location: 'a.ts:4' },
  ]);
});

test('kept quotes vouch only for their own words and source', () => {
  const evidence = keep(cite('one\nis **very** unsafe today'), [
    page('one\nis **very** unsafe today. Other words here.'),
  ]);
  expect(
    recite(cite('is very unsafe') + cite('Other words here') + cite('is very unsafe', 'S2'), evidence),
  ).toMatchObject([
    { verified: true, location: 'https://example.org/a', fetchedAt },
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
      expect(recite(shown, evidence).map(({ location }) => location)).toEqual(
        evidence.slice(evidence.length - lines).map(({ location }) => location),
      );
      expect(compact(evidence)).toEqual(evidence);
    }),
    { seed: 4, numRuns: 200 },
  );
});
