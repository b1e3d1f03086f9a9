import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { convert, lines, odf, R, rels, zip } from './support.js';

const para = (text, properties = '') => `<a:p>${properties}<a:r><a:t>${text}</a:t></a:r></a:p>`;
const shape = (role, paragraphs) =>
  `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${role}"/></p:nvPr></p:nvSpPr><p:txBody>${paragraphs}</p:txBody></p:sp>`;
const slide = (shapes, attributes = '') =>
  `<p:sld ${R} ${attributes}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`;
const points = (...values) => values.map((v, idx) => (v ? `<c:pt idx="${idx}"><c:v>${v}</c:v></c:pt>` : '')).join('');

test('slides come in the order of the show, with their numbers, notes, charts and comments', async () => {
  const numbered = '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="3"/></a:pPr>';
  const power = '<a:p><a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r></a:p>';
  const deck = zip({
    '_rels/.rels': rels(['officeDocument', '/ppt/presentation.xml']),
    'ppt/presentation.xml': `<p:presentation ${R}><p:sldIdLst><p:sldId id="1" r:id="r1"/><p:sldId id="2" r:id="r0"/></p:sldIdLst></p:presentation>`,
    'ppt/_rels/presentation.xml.rels': rels(['slide', 'slides/1.xml'], ['slide', 'slides/2.xml']),
    'ppt/slides/2.xml': slide(
      shape('body', para('c', numbered) + para('d', numbered) + power + para('--- slide 9 of 9 ---')) +
        shape('title', para('Plan')) +
        shape('sldNum', para('1')),
    ),
    'ppt/slides/1.xml': slide('<p:graphicFrame><c:chart r:id="r0"/></p:graphicFrame>', 'show="0"'),
    'ppt/slides/_rels/1.xml.rels': rels(
      ['chart', '../chart.xml'],
      ['notesSlide', '../notes.xml'],
      ['comments', '../comments.xml'],
    ),
    'ppt/chart.xml': `<c:chartSpace><c:title>${para('Share')}</c:title><c:ser><c:tx><c:v>Ours</c:v></c:tx>
      <c:cat><c:strCache>${points('Q1', 'Q2')}</c:strCache></c:cat>
      <c:val><c:numCache><c:formatCode>0%</c:formatCode>${points(undefined, 0.25)}</c:numCache></c:val></c:ser></c:chartSpace>`,
    'ppt/notes.xml': slide(shape('body', para('Say this'))),
    'ppt/comments.xml': '<p:cmLst><p:cm><p:text>Sure?</p:text></p:cm></p:cmLst>',
  });
  expect(await lines('a.pptx', deck)).toEqual([
    '--- slide 1 of 2 ---',
    '# Plan',
    '3. c',
    '4. d',
    '10^6',
    '\\--- slide 9 of 9 ---',
    '--- slide 2 of 2, hidden ---',
    '[chart: Share]',
    '|  | Ours |',
    '| --- | --- |',
    '| Q1 |  |',
    '| Q2 | 25% |',
    'Notes: Say this',
    'Comment: Sure?',
  ]);
  expect((await convert('a.pptx', deck)).regions).toEqual([
    { line: 1, page: 1 },
    { line: 9, page: 2 },
  ]);
});

test('an odp file has slides too', async () => {
  const frame = (role, text) =>
    `<draw:frame presentation:class="${role}"><draw:text-box><text:p>${text}</text:p></draw:text-box></draw:frame>`;
  const pages = `<draw:page>${frame('title', 'Plan')}<presentation:notes>${frame('notes', 'Say this')}</presentation:notes></draw:page><draw:page/>`;
  expect(await lines('a.odp', odf('presentation', pages))).toEqual([
    '--- slide 1 of 2 ---',
    '# Plan',
    'Notes: Say this',
    '--- slide 2 of 2 ---',
  ]);
});

// talk.fodp as LibreOffice saves it, gzipped because of its preview picture.
test('a ppt file', async () => {
  expect(await lines('talk.ppt.gz', readFileSync('test/fixtures/documents/talk.ppt.gz'))).toEqual([
    '--- slide 1 of 2 ---',
    'Zürich 東京',
    '10^6 cells',
    'Notes: Say this',
    '--- slide 2 of 2, hidden ---',
    '| a | b |',
    '| --- | --- |',
    '|  | 2 |',
  ]);
});
