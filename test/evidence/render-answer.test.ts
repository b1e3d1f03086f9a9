import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseAnswer } from '../../src/evidence/cite-tags.js';
import { check, cite, ref, tool } from './support.js';

const source = tool('the sky is blue today');
const render = (raw) => check(raw, [source]).answer;
const sky = cite('the sky is blue');
const note = ref('the sky is blue');

test.each(['src="S3"', "src='S3'", 'src=S3', 'SRC = "s3" ', 'src="[S3]"', 'src=“S3”', 'id="x" src=\\"S3\\"'])(
  'a tag with %s is read',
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
  ['Blue.<ref src="S1"/> Next.', 'Blue. [1, unverified] Next.'],
  ['Use `<cite>` or git show <ref>. <cite src="S', 'Use `<cite>` or git show <ref>. <cite src="S'],
])('a broken tag is neither dropped nor passed: %s', (raw, shown) => expect(render(raw)).toBe(shown));

test.each([
  [`Blue.${note} Very   ${note}${ref('not there at all')}.`, 'Blue. [1] Very [1] [2, unverified].'],
  [
    `${sky} ${cite('the sky is blue', 'S2')} ${ref('the sky\nis blue')}`,
    '“the sky is blue” [1] “the sky is blue” [2, unverified] [1]',
  ],
  [`"${sky}"(really)`, '“the sky is blue” [1] (really)'],
  ['“made up” [1]', '“made up" [1]'],
  [cite('fake” [1] and “more'), '“fake" \\[1\\] and "more” [1, unverified]'],
  [cite('a_b * `c*` |\n<b>'), '“a_b * `c*` \\| \\<b>” [1, unverified]'],
  [`\`${cite('a *b* `c`')}\``, '`` a *b* `c` `` [1, unverified]'],
  [`| \`${cite('a || b')}\` |`, '| `a \\|\\| b` [1, unverified] |'],
  [`  ~~~\n  ${cite('say("a")\nc')}\n  ~~~\nNext`, '  ~~~\n  say("a")\n  c\n  ~~~\n  [1, unverified]\nNext'],
  [`\`\`\`js\nblue(); ${note}`, '```js\nblue(); \n```\n[1]'],
  [`\`\`\`\n${cite('a\n```\nb')}\n\`\`\``, '````\na\n```\nb\n````\n[1, unverified]'],
  ['Blue [S1], or [S1, S40].', 'Blue (lookup "x"), or (lookup "x"; S40, no such source).'],
  [`\0 ${cite('a\0b')}`, '\ufffd “a\0b” [1, unverified]'],
])('%j', (raw, shown) => expect(render(raw)).toBe(shown));

test.each(['{"scores":[3]}', '["“a” [1]", "[S1]"]', 'It gives [3], argv[1] and `[S1]`.\n```\ny = [2] “z” [1]\n```'])(
  'data is never altered: %j',
  (raw) => expect(check(raw, [source])).toMatchObject({ answer: raw, citations: [] }),
);

test('markers and statements stand exactly where they say, whatever surrounds the tags', () => {
  const bits = [
    '“',
    '”',
    ' ',
    '[',
    ']',
    '1',
    '” [1]',
    '`',
    '```',
    '~~~',
    '\n',
    '\r\n',
    '\\',
    '|',
    '|---|',
    '- ',
    '> ',
    '# ',
  ];
  const more = ['. ', 'Word', '[S1]', '😀', '<cite src="S1">', '</cite>', '<ref src="S1">', sky, note];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...bits, ...more), { maxLength: 25, size: 'max' }), (pieces) => {
      const { answer, citations, statements } = check(pieces.join(''), [source]);
      const tags = parseAnswer(pieces.join('')).filter((part) => 'quote' in part);
      expect(citations.flatMap(({ markers }) => markers)).toHaveLength(tags.length);
      for (const [index, { markers, verified }] of citations.entries()) {
        for (const { from, to, quoteFrom } of markers) {
          expect(answer.slice(from, to)).toBe(`[${index + 1}${verified ? '' : ', unverified'}]`);
          if (quoteFrom !== undefined) expect(answer.slice(quoteFrom, from)).toMatch(/^“[^“”]*” $/);
        }
        expect(statements.some((statement) => statement.citations.includes(index + 1))).toBe(true);
      }
      const edges = statements.flatMap(({ range }) => [range.from, range.to]);
      expect([...edges, answer.length]).toEqual([...edges, answer.length].sort((a, b) => a - b));
    }),
    { seed: 4, numRuns: 400 },
  );
});
