import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { renderReport } from '../../src/report/index.js';
import { renderMarkdown } from '../../src/report/markdown/index.js';
import { formatDuration, formatTokens, formatUsd } from '../../src/workflows/rules/format.js';
import { check, file, ref } from '../evidence/support.js';
import { markedReport, release01Report, reportFullOf, STANDINGS, sampleReport } from './sample.js';

const viewer = Object.assign(new MarkdownIt({ html: true, linkify: true }), { validateLink: () => true });

test.each([
  [formatUsd, { 0: '$0.00', 0.00001: '<$0.0001', 0.0042: '$0.0042', 0.05: '$0.05', 1234.5: '$1,234.50' }],
  [formatTokens, { 950: '950', 61234: '61.2k', 999999: '1M', 1250000: '1.25M' }],
  [formatDuration, { 0: '0s', 0.44: '0.4s', 9.99: '10s', 59.6: '1m 00s', 3599.7: '1h 00m', 94200: '26h 10m' }],
])('%p', (format, cases) => {
  for (const [value, shown] of Object.entries(cases)) expect(format(Number(value))).toBe(shown);
});

test('Markdown reads well raw', () => {
  const sources = [{ kind: 'file', source: 'annual.pdf', calls: 2 }];
  const unread = [{ source: 'scan.tif', reason: 'it is damaged' }];
  expect(renderMarkdown(markedReport(STANDINGS, { sources, unread, output: { sales: [4.2] } }))).toBe(
    `# Does our HTTP client retry the way the provider asks?

**Done.**

5 statements: 2 quoted, 1 unquoted (marked †), **2 flagged**.

A model's opinion of whether the evidence supports each statement, not a check: 1 supported, 1 partly supported.

Sales grew [1]. That is **rare**. † They reached 4.7 million [1]. [flag 1] All regions grew [1]. [model's opinion: partly supported] Costs halved [2, unverified]. [flag 2]

## Output

\`\`\`json
{
  "sales": [
    4.2
  ]
}
\`\`\`

## Flagged statements

- [flag 1] 4.7 is not in its evidence
- [flag 2] 4.7 is not in its evidence

## Quotes

**1 quote was found in its source. 1 quote could not be verified.**
A check shows that a quote is real, not that it supports the claim.

- [1] “rose to 4.2 million”\x20\x20
  In context: “Sales rose to 4.2 million euros.”\x20\x20
  — annual.pdf, page 7
- [2] “fell by half”\x20\x20
  **Unverified:** not in notes.md word for word\x20\x20
  Nearest passage: “Costs fell by a third.”

## Sources

Files opened: annual.pdf.

**1 source could not be read:**

- scan.tif: it is damaged

---

Steps 34 of 50 · Tokens 2.23M · Cost $0.44 of $2.00 · Cached input 87% · Time 3m 05s

Run retry-policy-7f3a · claude-test
`,
  );
});

test('a report of release 0.1 keeps its verdicts, and counts no statements', () => {
  const report = release01Report();
  const markdown = renderReport(report, 'md');
  expect(markdown).toContain(`**Done.**\n\n${report.answer}\n\n## Quotes`);
  expect(markdown).toContain(
    '— src/retry.ts:31\n- [2] “Clients may wait”  \n  **Unverified:** not in S2 word for word',
  );
});

test('a mark stays inside its table row, list item or quotation', () => {
  const marked = '| a | b |\n|-|-|\n{u|| x | y |}\n\n{u|- one}\n{u|- two:\n  ```\n  code\n  ```}\n\n{f|> said ^1}';
  expect(renderMarkdown(markedReport(marked))).toContain(
    '| x | y † |\n\n- one †\n- two: †\n  ```\n  code\n  ```\n\n> said [1] [flag 1]',
  );
});

test('Markdown marks the links that the run never read, and leaves no link that runs something', () => {
  const sources = [
    { kind: 'page', source: 'https://www.example.org/a/', aliases: ['https://short.example/1'], calls: 1 },
  ];
  const read = '[a](https://www.example.org/a/), https://short.example/1, `https://example.org/code`';
  const marked = `${read}, [b](https://example.org/b_(c) "B"), <https://example.org/d>, https://example.org/e. [x](javascript:alert(1))`;
  const links = ['b_(c)', 'd', 'e'].map((path) => `https://example.org/${path}`);
  expect(renderMarkdown(markedReport(marked, { sources, links }))).toContain(
    `${read}, [b](https://example.org/b_(c) "B") [not read], <https://example.org/d> [not read], https://example.org/e [not read]. [x] (\`javascript:alert(1)\`)`,
  );
  expect(renderMarkdown(markedReport(marked))).not.toContain('not read');
});

test.each([
  ['| Site |  | Sales |\n| Oslo | a\\|b | 4.2 |', 'Site: Oslo · a\\\\\\|b · Sales: 4.2'],
  ['| Site | Sales |\n| Oslo | x | 4.2 |', '\\| Site \\| Sales \\| ↵ \\| Oslo \\| x \\| 4.2 \\|'],
])("a row's cells are named by their columns where the two agree: %j", (context, shown) => {
  const highlight = { from: context.indexOf('4.2'), to: context.indexOf('4.2') + 3 };
  const citations = [{ source: 'S1', quote: '4.2', verified: true, location: 'a.xlsx:3', context, highlight }];
  expect(renderMarkdown(sampleReport({ citations }))).toContain(`In context: “${shown}”`);
});

test('a format that is not text is refused by name', () => {
  expect(() => renderReport(sampleReport(), 'docx')).toThrow('For docx, use renderDocx.');
});

describe.each(['md', 'html'])('%s', (format) => {
  const render = (changes) => renderReport(sampleReport(changes), format);

  test.each([
    ['no checked quote', { rawAnswer: 'Trust me.' }, 'This report has no checked quote.'],
    ['only failed quotes', { rawAnswer: '<cite src="S9">made up words</cite>' }, 'This report has no checked quote.'],
    ['estimated cost', { estimatedUsd: 0.03 }, '$0.03 estimated'],
    ['a notice', { notices: ['The dollar cap was dropped.'] }, 'The dollar cap was dropped.'],
    ['an open run', { status: 'waiting', rawAnswer: null, endedAt: null, timeline: [] }, 'There is no answer yet.'],
    ['a reason without a sentence', { status: 'exhausted', reason: 'usd' }, 'Reason: usd.'],
    ['the end of a long question', { question: `${'why '.repeat(200)}exactly?` }, 'why exactly?'],
    ['a schema that was not met', { output: null }, 'No valid output was produced.'],
    [
      'how to buy more steps',
      { status: 'exhausted', reason: 'steps' },
      'dogged extend retry-policy-7f3a --max-steps 50',
    ],
    ['how to end a pause', { status: 'paused' }, 'dogged resume retry-policy-7f3a'],
    [
      'an unserved run',
      { status: 'running', served: false, taskQueue: 'q1' },
      'No worker is serving its task queue, q1.',
    ],
    [
      'how to approve a call',
      { status: 'waiting', approvals: [{ id: '3.1/2.1', tool: 'send', args: {} }] },
      'dogged approve retry-policy-7f3a 3.1/2.1',
    ],
    ['the first question of several', { followUps: ['And now?'] }, 'Does our HTTP client retry'],
  ])('shows %s', (_, changes, words) => expect(render(changes).replace(/<\/?span>/g, '')).toContain(words));

  test.each([
    [{ location: 'paper.pdf:1289', page: 12 }, /paper\.pdf(?!:).{0,20}page 12/],
    [{ location: 'deck.pptx:40', page: 3 }, /deck\.pptx(?!:).{0,20}slide 3/],
    [{ location: 'src/a.ts@0123456789:4', commit: '0123456789abcdef' }, /src\/a\.ts:4.{0,20}commit 0123456789\b/],
    [{ location: 'commit 0123456789:2', commit: '0123456789abcdef' }, /Commit message.{0,20}commit 0123456789\b/],
    [{ location: 'scan.png:4', ocr: true }, /scan\.png(?!:).{0,20}read by OCR/],
    [{ location: 'src/a.ts:4', commit: '0123456789abcdef' }, /src\/a\.ts:4.{0,20}commit 0123456789\b/],
  ])('shows where %j is', (place, shown) => {
    expect(render({ citations: [{ source: 'S1', quote: 'words', verified: true, ...place }] })).toMatch(shown);
  });

  test.each([
    `Which supplier is the cheapest? ${'Mind the small print. '.repeat(20)}`,
    `Which supplier is the cheapest ${'and the best '.repeat(30)}?`,
  ])('prints a long question once', (question) => {
    const shown = render({ question }).replace(/<title>.*<\/title>/, '');
    expect(shown.split('Which supplier is the cheapest')).toHaveLength(2);
    expect(shown.match(/print\.|best/g)).toEqual(question.match(/print\.|best/g));
  });

  test('leaves an answer that is data as it is', () => {
    const answer = '[[3], 2.5e3, [1], true]';
    const statements = [{ text: answer, range: { from: 0, to: answer.length }, citations: [], check: 'unquoted' }];
    expect(render({ answer, statements, citations: [] })).toMatch(
      /(```json\n|<code>)\[\[3\], 2.5e3, \[1\], true\](\n```|<\/code>)/,
    );
  });

  test.each(['running', 'paused', 'waiting', 'exhausted', 'stuck', 'stopped', 'refused', 'cancelled', 'failed'])(
    'does not call a run that is %s done',
    (status) => {
      const text = render({ status, detail: 'Here is why.' });
      expect(text).not.toContain('Done');
      expect(text).toMatch(new RegExp(`${status}.*Here is why\\.`, 'i'));
    },
  );
});

test('Markdown leaves code alone, and closes a block that the model left open', () => {
  const code = 'Use `Array<T>`.\n\n    <p>![a](b)</p>\n\n```html\n<img src="x">';
  expect(renderMarkdown(markedReport(code))).toContain(`${code}\n\`\`\`\n\n## Quotes`);
});

test('Markdown escapes HTML in prose, even at the end of an address', () => {
  const rawAnswer = 'Use <b> or `<i>` ![a](b)\nat https://example.org/<id> or <https://example.org/>';
  expect(renderMarkdown(markedReport(rawAnswer, { links: ['https://example.org/'] }))).toContain(
    'Use \\<b> or `<i>` !\\[a] (`b`)\nat https://example.org/&lt;id> or <https://example.org/>',
  );
});

test('no text becomes HTML, an image, a script link or a control character', () => {
  const active = [
    '<img src=x>',
    '![a](http://x/y)',
    '<script>',
    '<!--',
    '[a](javascript:b)',
    '[a](java&#115;cript:b)',
    '\n[a]:\n javascript:b\n',
    '<javascript:b>',
    '![a]',
    '\n[a]: http://x/y\n',
    '\x1b[2J',
    '\x9b',
  ];
  const around = [
    '`',
    '``',
    '```',
    '~~~',
    '\n',
    '\n\n',
    '\r',
    '\\',
    '    ',
    '> ',
    '- ',
    '|',
    '\n|-|-|\n',
    'http://a.org/',
  ];
  const text = fc.array(fc.constantFrom(...active, ...around, '<', '>', '!', '[', '](', '"', '\u202e'), { size: '+1' });
  fc.assert(
    fc.property(text, (pieces) => {
      const report = reportFullOf(pieces.join(''));
      const [markdown, json, page] = ['md', 'json', 'html'].map((format) => renderReport(report, format));
      expect(viewer.render(markdown) + page).not.toMatch(/<img|<script|<!--|href="javascript/);
      expect(viewer.render(markdown)).toContain('<h2>Quotes</h2>');
      expect(markdown + json + page).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
      expect(JSON.parse(json)).toEqual(report);
    }),
    { seed: 4, numRuns: 80 },
  );
});

test("a whole row's cells are named too, though the quote takes in its bars", () => {
  const quote = '| Oslo | 4.2 |';
  const text = `| Site | Sales |\n| --- | --- |\n${quote}`;
  const { citations } = check(ref(quote), [file(text)]);
  expect(renderMarkdown(sampleReport({ citations }))).toContain('In context: “Site: Oslo · Sales: 4.2”');
});
