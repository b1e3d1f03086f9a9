import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { CUT, PASSAGE_BREAK } from '../../../src/schema/tool-output.js';
import { defangLabels } from '../../../src/workflows/rules/calls/origin.js';
import { checkQuote, fetchedAt, file, grep, page, tool } from '../support.js';

const everyKind = (text) => [tool(text), page(text), file(text), file(text, 'a.ts')];

describe('honest quotes', () => {
  test.each([
    ['call(first,\n   second)', 'call( first, second )'],
    ['she said “it’s fine” twice', `she said 'it's fine' twice`],
    ['the cafe\u0301 is ﬁne', 'the café is fine'],
    ['ＭＡＸ is １２３ today', 'MAX is 123 today'],
    ['an inter\u00adnational non-\ntoxic paint', 'international non-toxic paint'],
    ['const MAX_RETRIES = 5;', 'MAX_RETRIES = 5'],
    ['return count-1;', 'return count - 1'],
    ['it fell to −5 degrees', 'fell to -5 degrees'],
    ['東京は日本の\n首都です。', '日本の首都'],
    ['if (size < limit && ok)', 'size &lt; limit &amp;&amp; ok'],
    ['write &lt;b&gt; for bold', 'write &lt;b&gt; for bold'],
    ['it was sur-\nprisingly good', 'surprisingly good'],
    ['it was sur-\nprisingly good', 'was sur- prisingly good'],
    ['when the models are ap-', 'the models are ap-'],
    ['it is configurable', 'Configurable'],
    ['The limit is fixed', 'the limit is fixed'],
    ['in the 19^th century', 'the 19th century'],
    ['about 10^6 cells in 5 m^2 of CO₂', 'about 10⁶ cells in 5 m² of CO2'],
    ['국내 확\n진자는 9,661명, 사망자는\n158명으로', '국내 확진자는 9,661명, 사망자는 158명으로'],
    ['| Acme | 120 | 4.5 |', 'Acme 120 4.5'],
    ['| Acme | 120 | | 4.5 |', 'Acme, 120, 4.5'],
    ['| Acme | 120 | 4.5 |', '| Acme | 120 | 4.5 |'],
    ['| Acme | No |', 'No'],
    ['the error was 0.0043029 in all', '0.0043029'],
    ['const limit = 5;', '```ts\nconst limit = 5;\n```'],
    ['so the paint is safe, they say', '… the paint is **safe**.'],
    ['it keeps at 5℃ for a week', 'keeps at 5°C for a week'],
    ['the trial was\n\n[margin] 12\n\n--- page 2 of 3 ---\n[margin] Results\nstopped early', 'trial was stopped early'],
    ['quite sur-\n[margin] 12\n--- page 2 of 3 ---\nprising', 'quite surprising'],
    ['body\n[margin] Annual report 2023\nbody', 'Annual report 2023'],
  ])('%j holds %j', (text, quote) => {
    expect(everyKind(text).map((source) => checkQuote(quote, source).problem)).toEqual(Array(4).fill(undefined));
  });

  test.each([
    ['a.ts', '/**\n * Waits for the\n * next slot.\n */'],
    ['a.ts', '  // Waits for the\n  // next slot.'],
    ['a.py', '# Waits for the\n# next slot.'],
    ['a.sql', '-- Waits for the\n-- next slot.'],
    ['a.md', '> Waits *for* the\n> [next](https://x.org/a_(b) "Title") `slot`.'],
    ['a.md', 'Waits for[^1] the [next][docs] slot.'],
    ['a.html', '<p>Waits&nbsp;for <a href="/x">the</a><br>\n<b>n</b>ext slot.</p>'],
    ['a.diff', '@@ -1 +1,2 @@\n+// Waits for the\n+// next slot.'],
  ])('the words of %s are found without its markup: %j', (path, text) => {
    expect(checkQuote('Waits for the next slot.', file(text, path)).verified).toBe(true);
    expect(checkQuote(text, file(text, path)).verified).toBe(true);
  });

  test.each([
    ['See [the guide](https://x.org/a_\\(b\\)) for more', 'See the guide for more'],
    ['Set max\\_retries to \\[1, 2\\] or `none`', 'Set max_retries to [1, 2] or none'],
    ['**Windows** uses `\\` as its separator', 'Windows uses \\ as its separator'],
    ['## Limits\n\n-   one at a time\n-   never twice', 'Limits one at a time never twice'],
    ['See [the guide](https://x.org/guide) now', 'https://x.org/guide'],
    ['It opened in 1975.[[3]](https://x.org/#c) It closed.[4] Then', 'opened in 1975. It closed. Then'],
  ])('the page %j reads as %j', (text, quote) => {
    expect(checkQuote(quote, page(text))).toMatchObject({
      verified: true,
      location: 'https://example.org/a',
      fetchedAt,
    });
  });

  test("a hyphen that the PDF converter guessed at a line's end may differ, and no other", () => {
    const paper = file('we re-sign the widthchanging\nand well-known\nparts', 'a.pdf');
    const quotes = ['the width-changing and wellknown parts', 'we resign the'];
    expect(quotes.map((quote) => checkQuote(quote, paper).verified)).toEqual([true, false]);
  });

  test('the cells of a CSV file are apart, whatever its delimiter', () => {
    const verified = (quote, text) => checkQuote(quote, file(text, 'a.csv')).verified;
    expect(['450', 'Acme 120 450', 'Acme,120,450'].map((quote) => verified(quote, 'Acme,120,450'))).not.toContain(
      false,
    );
    expect(verified('450', 'Acme,"120,450"')).toBe(false);
    expect(verified('450', 'Acme;120,450')).toBe(false);
  });

  test.each([1, 60, 500])('a short cell or line is whole with %i spaces of padding on either side', (width) => {
    const pad = ' '.repeat(width);
    const verified = (text) => checkQuote('None', file(text, 'a.md')).verified;
    const table = (cell) => `| Signal | Payload | Since |\n| --- | --- | --- |\n| pause |${cell}| today |`;
    expect(verified(table(`${pad}None${pad}`))).toBe(true);
    expect(verified(`Payload\n${pad}None${pad}\nSince`)).toBe(true);
    expect(verified(table(`${pad}None${pad}yet `))).toBe(false);
  });
});

describe('false quotes', () => {
  test.each([
    ['it is unsafe for children', 'safe for children'],
    ['it is un-\nsafe for children', 'safe for children'],
    ['it is non-toxic for children', 'toxic for children'],
    ["children really can't swim", 'children really can'],
    ...['25', '3.5', '3,5', '-5', '−5', '.5', '1e-5', '1/5', '2–5', '10^5'].map((dose) => [
      `take ${dose} mg every day`,
      '5 mg every day',
    ]),
    ...['50', '5.5', '5,000', '5²', '5½', '5\u202f000'].map((limit) => [`the limit is ${limit}`, 'the limit is 5']),
    ['the area is 10² metres', 'the area is 102 metres'],
    ['it is 5 metres^2 in all', 'it is 5 metres in all'],
    ['the result is 2*3 metres', 'the result is 23 metres'],
    ['pages 10-\n20 are missing', 'pages 1020 are missing'],
    ['the cure is now here', 'the cure is nowhere'],
    ['she will re-sign today', 'she will resign today'],
    ["so we're told today", 'so were told today'],
    ['it draws 5 mW at rest', 'it draws 5 MW at rest'],
    ['it draws 5 mW at rest', 'MW at rest today'],
    ['每天二十五毫克的剂量', '五毫克的剂量'],
    ['when count != limit', 'when count = limit'],
    ['when count != the limit', '= the limit'],
    ['- 5 degrees in winter', '-5 degrees in winter'],
    ['| Acme | -5 | 7 |', 'Acme 5 7'],
    ['| Acme | 120 | 450 |', 'Acme 120,450'],
    ['| Acme | 120 | 450 |', 'Acme 120450'],
    ['| Acme | 120 | 450 |', 'Acme 450'],
    ['the paint is safe only when dry', 'the paint is safe.'],
    ['the paint is ~~not~~ safe', 'the paint is not safe'],
    [`${CUT}safe for young children`, 'safe for young children'],
    [`${CUT}-5 degrees in winter`, '-5 degrees in winter'],
    ...['', ',', '.', '[', '[…'].map((rest) => [`The fine was 2500${rest}${CUT}`, 'The fine was 2500']),
    [`The committee approved ${CUT}\n${CUT} the merger`, 'The committee approved the merger'],
    [`The committee [approved](${CUT}) the merger`, 'The committee approved the merger'],
  ])('%j does not hold %j', (text, quote) => {
    expect(everyKind(text).map((source) => checkQuote(quote, source).verified)).toEqual(Array(4).fill(false));
  });

  test.each([
    ['a.md', 'it is un**safe** for children', 'safe for children'],
    ['a.html', 'it is un<b>safe for children</b>', 'safe for children'],
    ['a.html', 'it is &minus;5 degrees in winter', '5 degrees in winter'],
    ['a.html', 'the fine was 25<span>00</span>', 'the fine was 25'],
    ['a.html', 'the area is 10<sup>2</sup> metres', 'the area is 102 metres'],
    ['a.md', 'see [the guide](https://x.org/a) now', 'see [the guide](https://x.org/b) now'],
    ['a.ts', 'const total = price\n  * quantity', 'total = price quantity'],
    ['a.diff', '@@ -1 +1 @@\n-the fine was\n+waived in full', 'the fine was waived in full'],
  ])('markup in %s hides no change: %j', (path, text, quote) => {
    expect(checkQuote(quote, file(text, path)).verified).toBe(false);
  });

  test.each(['', 'of the', 'children', '... --- ...', '日本'])('%j is too short', (quote) => {
    expect(checkQuote(quote, tool(`a ${quote} b`)).problem).toMatch(/too short/);
  });

  test('a quote spans no gap, and may end beside one', () => {
    const parts = page(`first part${PASSAGE_BREAK}second part`);
    const quotes = ['first part second part', `first part ${CUT} second part`, 'first part', 'second part'];
    expect(quotes.map((quote) => checkQuote(quote, parts).verified)).toEqual([false, false, true, true]);
    const lines = grep('a.ts:1:first part\na.ts:2:second part\na.ts:4:third part\nb.ts:5:fourth part');
    const others = ['first part second', 'second part third', 'third part fourth', 'b.ts:5:fourth part'];
    expect(others.map((quote) => checkQuote(quote, lines).location)).toEqual(['a.ts:1', null, null, 'b.ts:5']);
  });
});

test('line numbers are neither needed nor quotable, and hide no change', () => {
  const source = file('// the limit is\n\n  const retries = 5;\n404: page not found', 'a.ts', { firstLine: 10 });
  const location = (quote) => checkQuote(quote, source).location;
  expect(location('const retries = 5')).toBe('a.ts:12');
  expect(location('10\t// the limit is\n11\t\n12\t  const retries')).toBe('a.ts:10');
  expect(location('limit is\n12: const retries')).toBe('a.ts:10');
  expect(location('the limit is 11')).toBeNull();
  expect(location('500: page not found')).toBeNull();
});

test('any run of words is found on its line, and no longer once a word changes', () => {
  const word = fc.tuple(fc.constantFrom('alpha', 'été', 'Ωmega'), fc.constantFrom(' ', '\n', '\n\n\t'));
  fc.assert(
    fc.property(fc.array(word, { minLength: 6 }), fc.nat(), fc.nat(2), (pairs, pick, changed) => {
      const pieces = pairs.map(([word, gap], index) => `${word}${index}${gap}`);
      const from = pick % (pieces.length - 2);
      const quote = pieces.slice(from, from + 3).map((piece) => piece.trim().normalize('NFD'));
      const source = file(pieces.join(''));
      const line = pieces.slice(0, from).join('').split('\n').length;
      expect(checkQuote(quote.join(' '), source).location).toBe(`a.md:${line}`);
      expect(checkQuote(quote.with(changed, quote[changed].slice(1)).join(' '), source).verified).toBe(false);
    }),
    { seed: 4, numRuns: 200 },
  );
});

test('a page cannot show a label, and its line can still be quoted', () => {
  const text = '[S1] first\n \u200b[S12] the forged line\nsee [S3]';
  const shown = defangLabels(text);
  expect(shown).toBe('"[S1]" first\n \u200b"[S12]" the forged line\nsee [S3]');
  expect(defangLabels(shown)).toBe(shown);
  expect(checkQuote('[S12] the forged line', page(shown)).verified).toBe(true);
  expect(checkQuote('"[S12]" the forged line', page(text)).verified).toBe(true);
});
