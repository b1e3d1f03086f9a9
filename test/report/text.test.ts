import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { formatDuration, formatTokens, formatUsd } from '../../src/core/format.js';
import { renderReport } from '../../src/report/index.js';
import { renderMarkdown } from '../../src/report/markdown.js';
import { RETRIES, reportFullOf, sampleReport } from './sample.js';

const viewer = new MarkdownIt({ html: true, linkify: true });

test.each([
  [formatUsd, { 0: '$0.00', 0.00001: '<$0.0001', 0.0042: '$0.0042', 0.05: '$0.05', 1234.5: '$1,234.50' }],
  [formatTokens, { 950: '950', 61234: '61.2k', 999999: '1M', 1250000: '1.25M' }],
  [formatDuration, { 0: '0s', 0.44: '0.4s', 9.99: '10s', 59.6: '1m 00s', 3599.7: '1h 00m', 94200: '26h 10m' }],
])('%p', (format, cases) => {
  for (const [value, shown] of Object.entries(cases)) expect(format(Number(value))).toBe(shown);
});

test('Markdown reads well raw', () => {
  const rawAnswer = `It is ${RETRIES}, <cite src="S2">Clients must wait</cite>, <cite src="S2">Clients may wait</cite>.`;
  expect(renderMarkdown(sampleReport({ rawAnswer })).split('\n')).toEqual([
    '# Does our HTTP client retry the way the provider asks?',
    '',
    '**Done.**',
    '',
    'It is “MAX_RETRIES = 5” [1], “Clients must wait” [2], “Clients may wait” [3, unverified].',
    '',
    '## Quotes',
    '',
    '**2 quotes were found in their sources. 1 quote could not be verified.**',
    'A check shows that a quote is real, not that it supports the claim.',
    '',
    '- [1] “MAX_RETRIES = 5”  ',
    '  — src/http/retry_policy.ts:31',
    '- [2] “Clients must wait”  ',
    '  — <https://example.org/docs/rate_limits>, fetched 2026-01-02 03:04 UTC',
    '- [3] “Clients may wait”  ',
    '  **Unverified:** not in S2 word for word',
    '',
    '---',
    '',
    'Steps 34 of 50 · Tokens 2.23M · Cost $0.44 of $2.00 · Cached input 87% · Time 3m 05s',
    '',
    'Run retry-policy-7f3a · claude-test',
    '',
  ]);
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
    ['the first question of several', { followUps: ['And now?'] }, 'Does our HTTP client retry'],
  ])('shows %s', (_, changes, words) => expect(render(changes)).toContain(words));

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
  expect(renderMarkdown(sampleReport({ rawAnswer: code }))).toContain(`${code}\n\`\`\`\n\n## Quotes`);
});

test('Markdown escapes HTML in prose, even at the end of an address', () => {
  const rawAnswer = 'Use <b> or `<i>` ![a](b)\nat https://example.org/<id> or <https://example.org/>';
  expect(renderMarkdown(sampleReport({ rawAnswer }))).toContain(
    'Use \\<b> or `<i>` !\\[a](b)\nat https://example.org/&lt;id> or <https://example.org/>',
  );
});

test('no text becomes HTML, an image or a control character', () => {
  const active = [
    '<img src=x>',
    '![a](http://x/y)',
    '<script>',
    '<!--',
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
      expect(viewer.render(markdown) + page).not.toMatch(/<img|<script|<!--/);
      expect(viewer.render(markdown)).toContain('<h2>Quotes</h2>');
      expect(markdown + json + page).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
      expect(JSON.parse(json)).toEqual(report);
    }),
    { seed: 4, numRuns: 80 },
  );
});
