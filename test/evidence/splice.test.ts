import { expect, test } from '@jest/globals';
import { runAnswerCheck } from '../../src/evidence/run-checks.js';
import { cite, file, ref } from './support.js';

const material = {
  sources: [file('The sky is blue today. The shop sold 40 pans.\nIt has two\nlines of text.')],
  evidence: [],
  asked: [],
};
const [SKY, PANS] = [ref('The sky is blue'), ref('sold 40 pans')];
const [GOOD, BAD, FIXED] = [`It is blue.${SKY}`, `It sold 41.${PANS}`, `It sold 40.${PANS}`];
const fix = (text, n = 1) => `<fix n="${n}">${text}</fix>`;

function repaired(text, reply, doubts) {
  const { replaceable } = runAnswerCheck({ text, splices: true, doubts }, material);
  return runAnswerCheck({ text: reply, splices: true, draft: { text, replaceable } }, material);
}

test.each([
  ['a sentence', `${GOOD} @ So it goes [S1].`],
  [
    'a sentence after quotations',
    `It says "${cite('It has two\nlines of text.')}" And \`${cite('sky is blue')}\` too. @`,
  ],
  ['a list item', `Facts:\n\n1. ${GOOD}\n2. @\n   - ${GOOD}`],
  ['a block quote with Windows line ends', `> ${GOOD}\r\n> @\r\n\r\nEnd.`],
  ['a sentence after code', `\`\`\`\n${cite('The sky is blue')}\n\`\`\`\n\n@\n\n## More 😀\n\n${GOOD}`],
])('replaces %s and nothing else', (_name, form) => {
  const result = repaired(form.replace('@', BAD), `Here it is.\n${fix(FIXED)}`);
  expect(result).toMatchObject({ rawAnswer: form.replace('@', FIXED), spliced: true, repair: undefined });
});

test('asks for the failed rows of a long table only', () => {
  const table = (cell) =>
    `| Shop | Sold |\n|---|---|\n${Array.from({ length: 80 }, (_, at) => cell(at)).join('')}\nEnd.`;
  const row = (sold) => `| Ours | ${sold} | ${PANS}\n`;
  const draft = table((at) => row(at % 3 ? 40 : 41));
  const { repair } = runAnswerCheck({ text: draft, splices: true }, material);
  expect(repair.match(/^\d+: /gm)).toHaveLength(27);
  const fixes = Array.from({ length: 27 }, (_, at) => fix(at ? row(40) : '', at + 1));
  expect(repaired(draft, fixes.join('\n')).rawAnswer).toBe(table((at) => (at ? row(40) : '')));
});

test.each([
  [`${GOOD} ${BAD} End.`, fix(''), `${GOOD} End.`],
  [`${GOOD} ${BAD}\nEnd.`, '<fix n="1"/>', `${GOOD}\nEnd.`],
  [`- ${GOOD}\n- ${BAD}\n- End.`, fix(''), `- ${GOOD}\n- End.`],
  [`${GOOD}\n\n${BAD}\n\nEnd.`, fix(''), `${GOOD}\n\nEnd.`],
  [`- ${GOOD}\n- ${BAD}`, fix(`- ${FIXED}`), `- ${GOOD}\n- ${FIXED}`],
  [`${GOOD} ${BAD}`, `1: ${FIXED}`, `${GOOD} ${FIXED}`],
  [`${GOOD} ${BAD}`, `<FIX n=1>${FIXED}`, `${GOOD} ${FIXED}`],
  [`${BAD} ${BAD}`, fix(FIXED, 2), `${BAD} ${FIXED}`],
  [`It is red.\n\n${ref('The sky is red')}\n\nEnd.`, fix(GOOD), `${GOOD}\n\nEnd.`],
])('%j with %j', (draft, reply, whole) => {
  expect(repaired(draft, reply).rawAnswer).toBe(whole);
});

test('takes a whole new answer as one', () => {
  const result = repaired(`${GOOD} ${BAD}`, `1. ${FIXED}`);
  expect(result.answer).toBe('1. It sold 40. [1]');
  expect(result.spliced).toBeUndefined();
});

test('says so when a replacement is not made', () => {
  expect(repaired(BAD, fix(''))).toMatchObject({ rawAnswer: BAD, notices: [expect.stringContaining('whole answer')] });
  expect(repaired(BAD, fix(FIXED, 2))).toMatchObject({
    rawAnswer: BAD,
    notices: [expect.stringContaining('no listed')],
  });
});

test('asks for the whole answer when replacements come with no repair open, or the run is of an earlier release', () => {
  expect(runAnswerCheck({ text: fix(FIXED), splices: true }, material).repair).toContain('Write the whole answer.');
  expect(runAnswerCheck({ text: BAD }, material).repair).toContain('Write the whole answer again.');
});
