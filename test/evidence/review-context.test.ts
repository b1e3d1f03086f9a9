import { expect, test } from '@jest/globals';
import { runAnswerCheck } from '../../src/evidence/run-checks.js';
import { reviewItems } from '../../src/workflows/rules/run/review.js';
import { file, page, ref } from './support.js';

const TEXT = '# Trial of zinc\n\n## Myths\n\nFar off. Some say so. Zinc cures colds quickly. That is false. Far on.';
const ZINC = ref('cures colds');
const items = (text, sources, evidence = []) =>
  reviewItems(runAnswerCheck({ text, forReview: true }, { sources, evidence, asked: [] }));

test.each([
  [file(TEXT, 'zinc.md'), 'zinc.md'],
  [page(TEXT), 'https://example.org/a'],
])("a reviewer gets the source's title, heading and neighbouring sentences (%#)", (source, name) => {
  expect(items(`Zinc was tried. It works.${ZINC}`, [source])).toEqual([
    {
      n: 2,
      statement: 'It works.',
      evidence: ['Zinc cures colds quickly.'],
      previous: 'Zinc was tried.',
      sources: [
        {
          title: `Trial of zinc, in ${name}`,
          heading: 'Myths',
          before: 'Some say so. Zinc',
          after: 'quickly. That is false.',
        },
      ],
    },
  ]);
});

test("and the answer's headings, a list's opening line and a table's header", () => {
  const answer = `# Cures\n\n## Old\n\n## New\n\nThese fail:\n\n- Zinc${ZINC}\n\nSee below.\n\n| Drug | Works |\n|---|---|\n| Zinc | yes${ZINC} |`;
  expect(items(answer, [file(TEXT)]).map(({ under }) => under)).toEqual([
    ['Cures', 'New', 'These fail:'],
    ['Cures', 'New', '| Drug | Works |'],
  ]);
});

test('a kept quote has its place and heading', () => {
  const kept = { source: 'S1', quote: 'cures colds', location: 'zinc.docx:5', heading: 'Myths' };
  expect(items(`It works.${ZINC}`, [], [kept])[0].sources).toEqual([{ title: 'zinc.docx', heading: 'Myths' }]);
});
