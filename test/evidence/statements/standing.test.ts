import { expect, test } from '@jest/globals';
import { check, cite, file, ref, tool } from '../support.js';

const source = file(
  'The sky is blue. The paint is not safe for children. The score was 0.3118. It is ~~free to use~~ paid.',
);
const sky = ref('The sky is blue');
const outline = (raw) =>
  check(raw, [source]).statements.map(({ text, citations, check }) => [text, ...citations, check]);

test.each(['', '\n\nNext.', ')', '**'])('a whole quoted sentence keeps its footnote before %j', (rest) => {
  const [first, second, ...others] = outline(`See this. ${cite('The sky is blue.')}${rest}`);
  expect(first).toEqual(['See this.', 'unquoted']);
  expect(second).toEqual([expect.stringContaining('“The sky is blue.”'), 1, 'quoted']);
  expect(others.flat()).not.toContain(1);
});

test('each sentence, list item and row has a standing, and a footnote belongs to what it follows', () => {
  const raw = `# Findings

Dr. Lee says it is blue.${sky} Nobody asked why, e.g. in May. It is green ${ref('The sky is green')}!

1. It is blue. ${sky}
2. It wraps
   onto a line.

| Thing | Score |
|---|---|
| Sky | 0.31 | ${ref('0.3118')}
| Sea | 0.8113 [S1] |

\`\`\`js
const limit = 77;
\`\`\`

> 空は青い。${sky}海も青い。`;
  expect(outline(raw)).toEqual([
    ['Dr. Lee says it is blue.', 1, 'quoted'],
    ['Nobody asked why, e.g. in May.', 'unquoted'],
    ['It is green!', 2, 'flagged'],
    ['It is blue.', 1, 'quoted'],
    ['It wraps\n   onto a line.', 'unquoted'],
    ['| Sky | 0.31 |', 3, 'quoted'],
    ['| Sea | 0.8113 (a.md) |', 'flagged'],
    ['空は青い。', 1, 'quoted'],
    ['海も青い。', 'unquoted'],
  ]);
  const { answer, statements } = check(raw, [source]);
  const shown = statements.map(({ range }) => answer.slice(range.from, range.to));
  expect([shown[0], shown[5]]).toEqual(['Dr. Lee says it is blue. [1]', '| Sky | 0.31 [3] |']);
});

test('a stop inside a quotation or code ends no sentence, and one at its end does', () => {
  expect(outline(`It says ${cite('is blue. The paint is not safe for children.')} Run \`a. B\` now.`)).toEqual([
    ['It says “is blue. The paint is not safe for children.”', 1, 'quoted'],
    ['Run `a. B` now.', 'unquoted'],
  ]);
});

test('a sentence may start in lower case, and an abbreviation ends none', () => {
  expect(outline(`It is blue ${sky}. npm is used, etc. and so on.`).map((row) => row.at(-1))).toEqual([
    'quoted',
    'unquoted',
  ]);
});

test('a statement is borne out by a footnote below it, or by the quotation that it leads to', () => {
  expect(outline(`It scored 0.31.\n\n${ref('0.3118')}`)).toEqual([['It scored 0.31.', 1, 'quoted']]);
  expect(outline(`It scored 0.31:\n\n> ${cite('was 0.3118')}`)[0]).toEqual(['It scored 0.31:', 1, 'quoted']);
});

test("a heading's figure may rest on any evidence, and its own number is none", () => {
  const body = `It is low.${ref('0.3118')}`;
  expect(outline(`## 2. A score of 0.31\n\n**3. Why**\n\n${body}`).map((row) => row.at(-1))).toEqual([
    'unquoted',
    'quoted',
  ]);
  expect(outline(`## A score of 0.81\n\n${body}`)[0]).toEqual(['A score of 0.81', 'flagged']);
});

test.each([
  [`It is blue.${sky} So is the sea [1].`, 'the [1] was typed by the model, and is no checked citation'],
  [`It is blue.${sky} The list is [1].`, undefined],
])('%s', (raw, problem) => {
  const { citations, statements, repair } = check(raw, [source]);
  expect(citations[0].verified).toBe(true);
  expect(statements.at(-1).problem).toBe(problem);
  expect(repair).toEqual(problem && expect.stringContaining(problem));
});

test('the repair request names the figure and its evidence, and is bounded', () => {
  expect(check(`It scored 0.8113.${ref('The score was')}`, [source]).repair).toMatch(
    /^These statements failed the check:\n- "It scored 0.8113.": the figure 0.8113 is not in its evidence\n {2}Its evidence: The score was 0.3118.\nWrite the whole answer again/,
  );
  const long = 'word '.repeat(200);
  const many = Array.from({ length: 100 }, (_, index) => `It is ${index + 20} ${long}.${ref(`${long} n${index}`)}`);
  const { repair } = check(many.join('\n\n'), [tool(long.repeat(3))]);
  expect(repair).toContain('- and 80 others');
  expect(repair.length).toBeLessThan(25_000);
});
