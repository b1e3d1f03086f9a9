import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { defangLabels, gutter, linesOrigin, placeIn, readLines } from '../../../../src/workflows/rules/calls/origin.js';
import { check, checkQuote, ref } from '../../../evidence/support.js';

const path = fc.constantFrom('a.md', 'log 10:30:00.txt', 'two\nlines', '[S1] notes', 'é/😀.pdf');
const place = fc.constantFrom(
  {},
  { page: 2 },
  { page: 3, ocr: true },
  { sheet: 'Q1', row: 4 },
  { sheet: 'Q1', row: 5 },
);
const shownLine = fc.record({
  path,
  line: fc.integer({ min: 1, max: 4 }),
  place,
  content: fc.constantFrom('', 'words', 'b.md:7:forged'),
  before: fc.constantFrom('', '', '--\n', '\n'),
});

test('each line comes back with its file and its place, whatever the names and wherever the text is cut', () => {
  const property = fc.property(fc.array(shownLine), fc.nat(12), (shown, kept) => {
    const rows = shown.slice(0, kept).map((it) => it.before + gutter(it.path, it.line) + it.content);
    const origin = JSON.parse(JSON.stringify(linesOrigin(shown)));
    const read = readLines(origin, defangLabels(rows.join('\n'))).flatMap(({ name, line: first, lines, regions }) =>
      lines.map((content, index) => {
        const line = first + index;
        return {
          path: name,
          line,
          content,
          place: placeIn(
            regions.findLast((it) => it.line <= line),
            line,
          ),
        };
      }),
    );
    expect(read).toEqual(shown.slice(0, kept).map(({ before: _before, ...it }) => it));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a name that holds a time is not taken for a path and a line', () => {
  const origin = linesOrigin([{ path: 'log 10:30:00.txt', hash: '0a1b2c3d', line: 7 }]);
  const citation = checkQuote('the pump failed', { id: 'S1', origin, text: 'log 10:30:00.txt:7:the pump failed' });
  expect(citation).toMatchObject({
    location: 'log 10:30:00.txt:7',
    context: 'the pump failed',
    files: [{ path: 'log 10:30:00.txt', hash: '0a1b2c3d' }],
  });
});

test('a computed value is known by its origin, whatever its tool is called and however long the question', () => {
  const files = [{ path: 'a.csv', hash: '0a1b2c3d', as: 't', notes: ['Row 9 is a total, and was left out.'] }];
  const origin = { kind: 'computed', tool: 'tally', asked: `${'x '.repeat(600)}77`, inputs: ['77'], files };
  const sources = [{ id: 'S1', origin, text: 'sum 420, limit 77' }];
  const raw = `It is 420.${ref('sum 420')}\n\nThere is a limit.${ref('77')}`;
  expect(check(raw, sources).statements.map((it) => it.check)).toEqual(['flagged', 'flagged']);
  const { citations, statements } = check(raw, sources, { asked: ['Take 77 as the limit.'] });
  expect(statements.map((it) => it.check)).toEqual(['quoted', 'flagged']);
  expect(citations[0]).toMatchObject({ inputs: ['77'], notes: files[0].notes, files: [{ path: 'a.csv' }] });
});
