import { expect, test } from '@jest/globals';
import { CUT } from '../../../src/schema/tool-output.js';
import { check, checkQuote, file, grep, highlighted, page, ref, tool } from '../support.js';

test.each([
  [
    'a.md',
    'One. It is **not** safe for\n[children](https://x.org). Two.',
    'safe for children',
    'It is not safe for children.',
  ],
  [
    'a.md',
    'Dr. Lee saw it in Fig. 2, e.g. at 3.5 m. Next.',
    'saw it in Fig',
    'Dr. Lee saw it in Fig. 2, e.g. at 3.5 m.',
  ],
  ['a.md', '# Costs\nThe fine was large\n- another item', 'fine was large', 'The fine was large'],
  [
    'a.pdf',
    'So. It was sur-\n[margin] 3\n\n--- page 2 of 2 ---\nprisingly good. No.',
    'surprisingly',
    'It was surprisingly good.',
  ],
  ['a.pdf', 'The fine was not\n\npaid in full.', 'paid in full', 'The fine was not paid in full.'],
  ['a.pdf', 'It is a well-\nknown fault.', 'well-known fault', 'It is a well-known fault.'],
  ['a.pdf', 'OTSL 0.965 0.934\nHTML 0.969 0.927\nOTSL 0.938 0.904', '0.927', 'HTML 0.969 0.927'],
  [
    'a.md',
    'Fees are:\n\n1. Setup, $5\n2. Care, $7. Ask.\n3. More',
    'Fees are',
    'Fees are:\n1. Setup, $5\n2. Care, $7.',
  ],
  ['a.md', 'The fees are:\n- $5\n- $7\n\nIt takes 3 days.', 'The fees are', 'The fees are:\n$5\n$7'],
  ['a.md', 'The fees are:\n\n# Part 2', 'The fees are', 'The fees are:'],
  ['a.pdf', 'It paid Acme Inc. (once Apex) 5. (b) No.', 'It paid Acme', 'It paid Acme Inc. (once Apex) 5.'],
  ['a.pdf', 'The price is [***] a year.', 'The price is', 'The price is [***] a year.'],
  ['a.pdf', '4.1  It pays 5 each month to the agent; and\n4.2  It pays 7.', 'It pays 7', '4.2 It pays 7.'],
  ['a.txt', '前の文。東京は日本の\n首都です。次の文。', '日本の首都', '東京は日本の首都です。'],
  ['a.ts', 'let a;\n  const limit = 5 * 2; // tries\nlet b;', 'limit = 5 * 2', 'const limit = 5 * 2; // tries'],
  ['a.ts', '/**\n * One. It waits for\n * a slot.\n * Two.\n */', 'waits for a slot', 'It waits for a slot.'],
  ['a.md', '| Firm | €m |\n|---|---|\n| A | 1 |\n| B | 4.2 |', '4.2', '| Firm | €m |\n| B | 4.2 |'],
  ['a.md', 'In thousands\n\n| A | B |\n|---|---|\n| x | 42 |', '42', 'In thousands\n| A | B |\n| x | 42 |'],
  ['a.csv', 'firm,staff\nA,1\nB,42', '42', 'firm | staff\nB | 42'],
  ['a.md', `${CUT}ly the fine was paid in ${CUT}`, 'the fine was paid', `${CUT}ly the fine was paid in ${CUT}`],
])('in %s, %j around %j', (path, text, quote, context) => {
  const citation = checkQuote(quote, file(text, path));
  expect([citation.context, highlighted(citation)]).toEqual([context, quote]);
});

test('a row whose header was not read is given none', () => {
  const source = file('| A | 1 |\n| B | 42 |', 'a.md', { firstLine: 30 });
  expect(checkQuote('42', source).context).toBe('| B | 42 |');
});

test('a sentence without end is cut between words, and says so', () => {
  const { context } = checkQuote(
    'the middle part',
    tool(`${'before '.repeat(999)}the middle part${' after'.repeat(999)}`),
  );
  expect(context).toMatch(/^\[…\] (before ){200,215}the middle part( after){235,250} \[…\]$/);
});

test('a list without end is cut between items, and says so', () => {
  const { context } = checkQuote('The fees are', file(`The fees are:${'\n- one more'.repeat(999)}`));
  expect(context).toMatch(/^The fees are:(\none more){100,150}\n\[…\]$/);
});

test('of several cells with one value, the row that the statement speaks of is taken', () => {
  const { citations } = check(`Beta scored 0.9 ${ref('0.9')}`, [file('| Alpha | 0.9 |\n| Beta | 0.9 |')]);
  expect(citations[0].location).toBe('a.md:2');
});

test('page, OCR and commit come from the region that holds the quote', () => {
  const regions = [
    { line: 1, page: 1 },
    { line: 11, page: 2, ocr: true },
  ];
  const paper = file('the first line\nthe second line', 'a.pdf', { firstLine: 10, regions });
  expect(checkQuote('first line', paper)).toEqual(expect.not.objectContaining({ ocr: true }));
  expect(checkQuote('first line the second', paper)).toMatchObject({ location: 'a.pdf:10', page: 1, ocr: true });
  expect(checkQuote('second line', paper)).toMatchObject({ location: 'a.pdf:11', page: 2, ocr: true });
  const hits = grep('a.pdf:9:the first hit\nb.pdf:9:the second hit', [
    { path: 'a.pdf', line: 9, page: 4 },
    { path: 'b.pdf', line: 9, page: 7 },
  ]);
  expect(['the first hit', 'the second hit'].map((quote) => checkQuote(quote, hits).page)).toEqual([4, 7]);
  expect(checkQuote('second line', page('first\nsecond line', [{ line: 2, page: 5 }])).page).toBe(5);
  const log = { id: 'S1', origin: { kind: 'tool', call: 'git_show "abc"', commit: 'abc' }, text: 'Fix the parser' };
  expect(checkQuote('Fix the parser', log).commit).toBe('abc');
});

test('a failed quote is given its source and the nearest passage, and so is the model', () => {
  const minutes = file('The board met in May. It rejected the merger with Acme. The meeting closed.', 'minutes.md');
  const other = tool('The merger was put to a vote.', 'lookup', 'S2');
  const raw = ['It approved the merger with Acme', 'was put to a vote', 'penguins live on ice'].map((quote) =>
    ref(quote),
  );
  const { citations, repair } = check(`So. ${raw.join('')}`, [minutes, other]);
  expect(citations[0]).toMatchObject({ sourceName: 'minutes.md', nearest: 'It rejected the merger with Acme.' });
  expect(repair.split('\n').slice(0, 7)).toEqual([
    'These quotes failed the check:',
    '- S1, "It approved the merger with Acme": not in S1 word for word',
    '  The nearest passage of minutes.md: It rejected the merger with Acme.',
    '- S1, "was put to a vote": not in S1 word for word',
    '  These words are in S2.',
    '- S1, "penguins live on ice": not in S1 word for word',
    '  Nothing like it is in minutes.md.',
  ]);
});
