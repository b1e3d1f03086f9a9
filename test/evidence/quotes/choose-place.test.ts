import { expect, test } from '@jest/globals';
import { checkSummary } from '../../../src/evidence/check.js';
import { check, file, grep, ref } from '../support.js';

const WORDS = 'The motion was carried';
const hits = grep(`2023/march.md:4:${WORDS}.\n2024/march.md:9:${WORDS} after a debate.\n2024/april.md:2:${WORDS}.`);
const at = (place, quote = WORDS) => `<ref src="S1" at="${place}">${quote}</ref>`;
const locations = ({ citations }) => citations.map(({ location }) => location);

test('words that stand in several files are asked about, whatever a line shares with the statement', () => {
  const checked = check(`It passed after a vote.${ref(WORDS)}`, [hits]);
  expect(checked.repair).toMatch(/2024\/march.md:9, 2023\/march.md:4, 2024\/april.md:2.*at="PATH:LINE"/s);
  expect(checked.citations[0]).toMatchObject({ verified: true, alsoAt: ['2023/march.md:4', '2024/april.md:2'] });
});

test('`at` or the name of a file says which is meant, for each statement by itself', () => {
  const named = check(`In April it passed.${ref(WORDS)}\n\nSo says 2023/march.md.${ref(WORDS)}`, [hits]);
  expect(locations(named)).toEqual(['2024/april.md:2', '2023/march.md:4']);
  expect(named.answer).toMatch(/passed\. \[1].*\[2]$/s);
  const placed = check(`It passed.${at('2024/march.md:9')}${at('april.md')}`, [hits]);
  expect(locations(placed)).toEqual(['2024/march.md:9', '2024/april.md:2']);
  expect(placed.repair).toBeUndefined();
});

test('a file that does not hold the words fails the quote', () => {
  expect(check(`It passed.${at('may.md:3')}`, [hits]).citations[0]).toMatchObject({
    verified: false,
    problem: 'not at may.md:3, but at 2023/march.md:4',
  });
});

test('`at` reaches the last of hundreds of like rows, and survives a summary', () => {
  const source = file(Array(300).fill('| approved by the board |').join('\n'));
  const answer = `So.${at('a.md:290', 'approved by the board')}${at('a.md:7', 'approved by the board')}`;
  const { evidence } = checkSummary(answer, { sources: [source], evidence: [], asked: [] });
  expect(locations(check(answer, [source]))).toEqual(['a.md:290', 'a.md:7']);
  expect(locations(check(answer, [], { evidence }))).toEqual(['a.md:290', 'a.md:7']);
});

test('a heading is preferred to its entry in the contents, and asked about where nothing marks it', () => {
  const answer = `It has such a part.${ref('Principal risks')}`;
  expect(locations(check(answer, [file('- Principal risks\n\n## Principal risks')]))).toEqual(['a.md:3']);
  expect(check(answer, [file('Principal risks\n\nPrincipal risks', 'a.txt')]).repair).toContain('a.txt:1, a.txt:3');
  expect(check(`So.${ref(WORDS)}`, [file(`${WORDS}.\n\n${WORDS}.`)]).repair).toBeUndefined();
});
