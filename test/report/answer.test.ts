import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseAnswer } from '../../src/report/answer/parse.js';
import { RETRIES, sampleReport } from './sample.js';

const REF = '<ref src="S2">Clients must wait</ref>';
const FALSE_REF = '<ref src="S2">Clients may do as they like</ref>';
const BLOCKS = ['\n\n', '\n- ', '\n  - ', '\n1. ', '\n\n> ', '\n\n## ', '\n\n| a | b |\n|-|-|\n| x | ', ' | ', ' '];
const WORDS = [
  ...['Plain words.', 'It is 42.', '（中文。）', '`a.b`', '**Bold one. Bold two.**', '*So.*', '**“Quoted.”**'],
  ...['[One. Two](https://a.org/x.y).', 'https://a.org/z.', `\n\`\`\`\n${RETRIES}\n\`\`\`\n`],
  ...[REF, FALSE_REF, RETRIES, `Done!${REF}`],
];

/** The blocks and runs of a parsed answer, in order. */
const nodesOf = (node) =>
  Array.isArray(node)
    ? node.flatMap(nodesOf)
    : [node, ...nodesOf(node.runs ?? node.blocks ?? node.items ?? node.rows ?? [])];

/** Each character with its style, and each other node, as a reader would see them. */
const appearance = (nodes) =>
  nodes.flatMap(({ kind, text, strong, em, href }) => {
    if (kind === 'text') return [...text.replace(/\s/g, '')].map((char) => [char, !!strong, !!em, href].join());
    return kind === 'end' ? [] : kind;
  });

test('every footnote and standing is shown, and marking changes nothing else', () => {
  const pieces = fc.array(fc.tuple(fc.constantFrom(...BLOCKS), fc.constantFrom(...WORDS)), { maxLength: 6 });
  fc.assert(
    fc.property(pieces, (parts) => {
      const report = sampleReport({ rawAnswer: parts.flat().join('').trim() });
      const nodes = nodesOf(parseAnswer(report));
      const ofKind = (wanted) => nodes.filter(({ kind }) => kind === wanted);
      expect(appearance(nodes)).toEqual(appearance(nodesOf(parseAnswer({ ...report, statements: [] }))));
      expect(ofKind('footnote')).toHaveLength(report.citations.flatMap(({ markers = [] }) => markers).length);
      expect(ofKind('end').map(({ statement }) => statement)).toEqual(
        report.statements.flatMap(({ check }, index) => (check === 'quoted' ? [] : index)),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});
