import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { convert, docx, lines, odf, p, run } from './support.js';

// Each is contract.fodt as LibreOffice saves it: `soffice --headless --convert-to docx contract.fodt`.
const contract = (extension) => readFileSync(`test/fixtures/documents/contract.${extension}`);

test.each(['docx', 'doc', 'odt', 'rtf'])('one contract reads the same as %s', async (extension) => {
  const { text, regions } = await convert(`contract.${extension}`, contract(extension));
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      '[margin] Confidential draft',
      '## 1.1 Terms',
      expect.stringContaining(
        'Dose 5×10^-6 of CO2, 5 μg, on the 1st; 83,190,556[^1] people[^e1]. Pay ~~100~~200 in ~~30~~45 days[^c1]. 10-20 Zürich 東京 Привет 😀 ',
      ),
      '\\--- page 9 of 9 ---',
      '7. seven',
      '  (b) b',
      '8. eight',
      '20. twenty',
      '| Wide |  | C |',
      '| North |  | 1 2 |',
      expect.stringMatching(/^\| North \| 3 \| 4;? 5;? \|$/),
      'In a box 42',
      '[^1]: Census 2020.',
      '[^e1]: An endnote.',
      '[^c1]: Comment by Legal: Too long?',
    ]),
  );
  expect(text.match(/In a box/g)).toHaveLength(1);
  expect(regions).toEqual([
    { line: 3, heading: '1 Scope' },
    { line: 5, heading: '1.1 Terms' },
  ]);
});

test.each(['docx', 'rtf', 'odt'])('a %s file that is named .doc is read as what it is', async (extension) => {
  expect(await lines('contract.doc', contract(extension))).toContain('7. seven');
});

const m = (name, ...parts) => `<m:${name}>${parts.join('')}</m:${name}>`;
const t = (text) => m('r', m('t', text));

test.each([
  ['2^8', m('sSup', m('e', t(2)), m('sup', t(8)))],
  ['1(1/2)', t(1) + m('f', m('num', t(1)), m('den', t(2)))],
  ['(a+b)/2', m('f', m('num', t('a+b')), m('den', t(2)))],
  ['2^3 4', m('sSup', m('e', t(2)), m('sup', t(3))) + t(4)],
  ['8^(1/3)', m('rad', m('deg', t(3)), m('e', t(8)))],
  ['∑_(i=1)^n i', m('nary', m('naryPr', '<m:chr m:val="∑"/>'), m('sub', t('i=1')), m('sup', t('n')), m('e', t('i')))],
])('the equation %s', async (text, xml) => {
  expect(await lines('a.docx', docx(`<w:p>${m('oMath', xml)}</w:p>`))).toEqual([text]);
});

test('a formula in an odt file', async () => {
  const formula =
    '<math><semantics><msup><mn>2</mn><mn>8</mn></msup><annotation>2 sup 8</annotation></semantics></math>';
  const body = '<text:p>Is<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame>big</text:p>';
  expect(await lines('a.odt', odf('text', body, { 'Object 1/content.xml': formula }))).toEqual(['Is 2^8 big']);
});

test('raised and lowered digits never join a number', async () => {
  const [up, down] = ['superscript', 'subscript'].map((value) => `<w:vertAlign w:val="${value}"/>`);
  const runs = [
    run(10),
    run(1, up),
    run(2, up),
    run(3),
    run(' 101'),
    run(2, down),
    run(' 10'),
    run(6, '<w:position w:val="8"/>'),
  ];
  expect(await lines('a.docx', docx(`<w:p>${runs.join('')}</w:p>`))).toEqual(['10^(12)3 101_2 10^6']);
});

test('a field shows its result, and not its instruction', async () => {
  const mark = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
  const field = [
    mark('begin'),
    '<w:r><w:instrText>IF </w:instrText></w:r>',
    run(99),
    mark('separate'),
    run(4),
    mark('end'),
  ];
  expect(await lines('a.docx', docx(`<w:p>${run('Table ')}${field.join('')}</w:p>`))).toEqual(['Table 4']);
});

test('clauses are numbered through styles, in legal form, and start again where told', async () => {
  const level = (n, format, text, more = '') =>
    `<w:lvl w:ilvl="${n}"><w:start w:val="1"/><w:numFmt w:val="${format}"/>${more}<w:lvlText w:val="${text}"/></w:lvl>`;
  const numbering = `<w:numbering>
    <w:abstractNum w:abstractNumId="0">${level(0, 'upperRoman', 'Article %1')}${level(1, 'decimal', '%1.%2', '<w:isLgl/>')}</w:abstractNum>
    <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
    <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>
  </w:numbering>`;
  const item = (list, depth) => `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`;
  const styles = `<w:styles><w:style w:styleId="A"><w:pPr>${item(1, 0)}</w:pPr></w:style>
    <w:style w:styleId="B"><w:basedOn w:val="A"/></w:style></w:styles>`;
  const styled = '<w:pStyle w:val="B"/>';
  const body = [p('a', styled), p('b', styled), p('c', item(1, 1)), p('d', item(2, 0)), p('e', item(2, 0))];
  expect(await lines('a.docx', docx(body.join(''), { numbering, styles }))).toEqual([
    'Article I a',
    'Article II b',
    '  2.1 c',
    'Article IX d',
    'Article X e',
  ]);
});

test.each([
  ['Привет', String.raw`\ansicpg1251 \'cf\'f0\'e8\'e2\'e5\'f2`],
  ['日本', String.raw`{\fonttbl{\f1\fcharset128 Mincho;}}\f1\'93\'fa\'96\'7b`],
  ['5 €9 {x}', String.raw`5 \u8364?9 \{x\}`],
  ['€9', String.raw`\uc0\u8364 9`],
  ['ab', String.raw`a{\*\unknown 12}{\*\data\bin2 }}}b`],
  ['10^6', String.raw`\fromhtml1{\*\htmltag <p>}10{\*\htmltag <sup>}\htmlrtf x\htmlrtf0 6{\*\htmltag </sup>}`],
])('RTF: %s', async (text, source) => {
  expect(await lines('a.rtf', `{\\rtf1\\ansi${source.replace(/^(?=\w)/, ' ')}}`)).toEqual([text]);
});
