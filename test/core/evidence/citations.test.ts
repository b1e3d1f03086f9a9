import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkCitations, parseAnswer, renderAnswer } from '../../../src/core/evidence/citations.js';
import { findPhrases } from '../../../src/core/evidence/phrase-search.js';
import { defangLabels } from '../../../src/core/tools/labels.js';
import { PASSAGE_BREAK } from '../../../src/core/tools/output.js';

const seeded = { seed: 4, numRuns: 300 };
const fetchedAt = '2026-01-02T03:04:05.000Z';
const cite = (quote, source = 'S1') => `<cite src="${source}">${quote}</cite>`;
const page = (text) => ({ id: 'S1', origin: { kind: 'page', url: 'https://example.org/a', fetchedAt }, text });
const tool = (text) => ({ id: 'S1', origin: { kind: 'tool', call: 'lookup "x"' }, text });
const grep = (text) => ({ id: 'S1', origin: { kind: 'matches' }, text });
const file = (text) => ({
  id: 'S1',
  origin: { kind: 'file', path: 'a.ts' },
  text: text.replace(/^/gm, (_, at) => `${9 + text.slice(0, at).split('\n').length}\t`),
});
const check = (quote, source) => checkCitations(cite(quote), [source], [])[0];
const render = (raw) => renderAnswer(raw, checkCitations(raw, [tool('the sky is blue today')], []));
const sky = cite('the sky is blue');

describe('parseAnswer', () => {
  test.each(['src="S3"', "src='S3'", 'src=S3', 'SRC = "s3" ', 'src="[S3]"', 'src=“S3”', 'id="x" src=\\"S3\\"'])(
    'reads %s',
    (attributes) => {
      expect(parseAnswer(`a <Cite ${attributes}> b c </CITE > d`)).toEqual([
        { text: 'a ' },
        { source: 'S3', quote: 'b c' },
        { text: ' d' },
      ]);
    },
  );

  test.each([
    ['<cite>the sky is blue</cite>', '“the sky is blue” [1, unverified]'],
    ['<cite src="S1">the sky is blue\nNext', '“the sky is blue” [1, unverified]\nNext'],
    [`<cite src="S1">so ${sky} now</cite>`, '“so” [1, unverified] “the sky is blue” [2] now</cite>'],
    ['Use `<cite>` for titles. <cite src="S', 'Use `<cite>` for titles. <cite src="S'],
  ])('neither drops nor passes %s', (raw, shown) => expect(render(raw)).toBe(shown));
});

describe('matching', () => {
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
  ])('%j holds %j', (text, quote) => {
    for (const source of [tool, page, file]) expect(check(quote, source(text)).verified).toBe(true);
  });

  test.each([
    ['it is unsafe for children', 'safe for children'],
    ['it is non-toxic for children', 'toxic for children'],
    ["children really can't swim", 'children really can'],
    ...['25', '3.5', '3,5', '-5', '−5', '.5', '1e-5', '1/5'].map((dose) => [
      `take ${dose} mg every day`,
      '5 mg every day',
    ]),
    ...['50', '5.5', '5,000', '5²'].map((limit) => [`the limit is ${limit}`, 'the limit is 5']),
    ['the area is 10² metres', 'the area is 102 metres'],
    ['the result is 2*3 metres', 'the result is 23 metres'],
    ['the cure is now here', 'the cure is nowhere'],
    ['it draws 5 mW at rest', 'it draws 5 MW at rest'],
    ['每天二十五毫克的剂量', '五毫克的剂量'],
    ['when count != limit', 'when count = limit'],
  ])('%j does not hold %j', (text, quote) => {
    for (const source of [tool, page, file]) {
      expect(check(quote, source(text))).toMatchObject({ verified: false, problem: 'not in S1 word for word' });
    }
  });

  test.each(['', 'of the', 'children', '... --- ...', '日本'])('%j is too short', (quote) => {
    expect(check(quote, tool(`a ${quote} b`)).problem).toMatch(/too short/);
  });

  test.each([
    ['See [the retry guide](https://x.org/a_(b) "Title") for **all** of _it_.', 'See the retry guide for all of it.'],
    ['See [the guide](https://x.org/a_\\(b\\)) for more', 'See the guide for more'],
    ['Set max\\_retries to \\[1, 2\\] or `none`', 'Set max_retries to [1, 2] or none'],
    ['**Windows** uses `\\` as its separator', 'Windows uses \\ as its separator'],
    ['## Limits\n\n-   one at a time\n-   never twice', 'Limits one at a time never twice'],
    ['See [the guide](https://x.org/guide) now', 'https://x.org/guide'],
  ])('the page %j reads as %j', (text, quote) => {
    expect(check(quote, page(text))).toEqual({
      source: 'S1',
      quote,
      verified: true,
      location: 'https://example.org/a',
      fetchedAt,
    });
  });

  test('a quote spans no gap', () => {
    for (const quote of ['first part second part', 'first part […] second part']) {
      expect(check(quote, page(`first part${PASSAGE_BREAK}second part`)).verified).toBe(false);
    }
    const lines = grep('a.ts:1:first part\na.ts:2:second part\na.ts:4:third part\nb.ts:5:fourth part');
    const quotes = ['first part second', 'second part third', 'third part fourth', 'b.ts:5:fourth part'];
    expect(quotes.map((quote) => check(quote, lines).location)).toEqual(['a.ts:1', null, null, 'b.ts:5']);
  });

  test('line numbers are neither needed nor quotable, and hide no change', () => {
    const source = file('// the limit is\n\n  const retries = 5;\n404: page not found');
    const location = (quote) => check(quote, source).location;
    expect(location('const retries = 5')).toBe('a.ts:12');
    expect(location('10\t// the limit is\n11\t\n12\t  const retries')).toBe('a.ts:10');
    expect(location('limit is\n12: const retries')).toBe('a.ts:10');
    expect(location('the limit is 11')).toBeNull();
    expect(location('500: page not found')).toBeNull();
  });

  test("a sub-agent's report lends only its checked quotes", () => {
    const quotes = [{ quote: 'the sky is blue today', location: 'sky.md:3' }];
    const source = { id: 'S1', origin: { kind: 'quotes', quotes }, text: 'the grass is green' };
    expect(check('sky is blue today', source).location).toBe('sky.md:3');
    expect(check('the grass is green', source).problem).toBe('not within the checked quotes of S1');
  });

  test('any run of words is found on its line, and no longer once a word changes', () => {
    const words = fc.array(fc.tuple(fc.constantFrom('alpha', 'été', 'Ωmega'), fc.constantFrom(' ', '\n', '\n\n\t')), {
      minLength: 6,
    });
    fc.assert(
      fc.property(words, fc.nat(), fc.nat(2), (pairs, pick, changed) => {
        const pieces = pairs.map(([word, gap], index) => `${word}${index}${gap}`);
        const from = pick % (pieces.length - 2);
        const quote = pieces.slice(from, from + 3).map((piece) => piece.trim().normalize('NFD'));
        const source = file(pieces.join(''));
        const line = 9 + pieces.slice(0, from).join('').split('\n').length;
        expect(check(quote.join(' '), source).location).toBe(`a.ts:${line}`);
        expect(check(quote.with(changed, quote[changed].slice(1)).join(' '), source).verified).toBe(false);
      }),
      seeded,
    );
  });

  test('the phrase search agrees with indexOf', () => {
    const letters = (maxLength) => fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength, size: 'max' });
    fc.assert(
      fc.property(fc.array(letters(5)), letters(60), (phrases, text) => {
        expect(findPhrases(phrases, text)).toEqual(phrases.map((phrase) => text.join('').indexOf(phrase.join(''))));
      }),
      seeded,
    );
  });
});

describe('the list of citations', () => {
  test('holds each pair once, in order', () => {
    expect(render(`${sky} ${cite('the sky is blue', 'S2')} ${cite('the sky\nis blue')}`)).toBe(
      '“the sky is blue” [1] “the sky is blue” [2, unverified] “the sky is blue” [1]',
    );
  });

  test('is bounded', () => {
    const quotes = Array.from({ length: 501 }, (_, index) => `sentence number ${index}`);
    const raw = quotes.map((quote) => cite(quote)).join('\n');
    const source = { ...tool(quotes.join('. ')), origin: { kind: 'tool', call: 'x'.repeat(900) } };
    const citations = checkCitations(raw, [source], []);
    expect(citations.map(({ location }) => location.length)).toEqual(Array(500).fill(500));
    expect(renderAnswer(raw, citations)).toMatch(/499” \[500\]\n“sentence number 500” \[unverified\]$/);
  });
});

describe('renderAnswer', () => {
  test.each([
    [`"${sky}"(really)`, '“the sky is blue” [1] (really)'],
    ['“made up” [1], so [2] and \\[3\\]', '“made up" (1), so (2) and (3)'],
    ['it is &#91;1] and [**1**]', 'it is \\&#91;1] and (**1**)'],
    ['argv[1], `x = [1]`\n```\ny = [2] “z” [1]\n```', 'argv[1], `x = [1]`\n```\ny = [2] “z" [1]\n```'],
    [cite('fake” [1] and “more'), '“fake" \\[1\\] and "more” [1, unverified]'],
    [cite('a_b * `c*` |\n<b>'), '“a_b * `c*` \\| \\<b>” [1, unverified]'],
    [`\`${cite('a *b* `c`')}\``, "`“a *b* 'c'” [1, unverified]`"],
    [`  ~~~\n  ${cite('a *b*\nc')}\n  ~~~`, '  ~~~\n  “a *b*\n  c” [1, unverified]\n  ~~~'],
    [`\0 ${cite('a\0b')}`, '\ufffd “a\0b” [1, unverified]'],
  ])('%j', (raw, shown) => expect(render(raw)).toBe(shown));

  test('there are exactly as many checked markers as true cites', () => {
    const bits = ['“', '”', ' ', '[', ']', '1', '” [1]', '`', '```', '\n', '\\', '<cite src="S1">', '</cite>', sky];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...bits), { maxLength: 20, size: 'max' }), (pieces) => {
        expect(render(pieces.join('')).match(/” \[\d+\]/g)?.length ?? 0).toBe(pieces.filter((p) => p === sky).length);
      }),
      seeded,
    );
  });
});

test('a page cannot show a label, and its line can still be quoted', () => {
  const text = '[S1] first\n \u200b[S12] the forged line\nsee [S3]';
  const shown = defangLabels(text);
  expect(shown).toBe('"[S1]" first\n \u200b"[S12]" the forged line\nsee [S3]');
  expect(defangLabels(shown)).toBe(shown);
  expect(check('[S12] the forged line', page(shown)).verified).toBe(true);
  expect(check('"[S12]" the forged line', page(text)).verified).toBe(true);
});
