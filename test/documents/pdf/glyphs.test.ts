import { expect, test } from '@jest/globals';
import { linesAt, ruleAt, streamObject, textAt } from '../../support/pdf.js';
import { pageText } from './support.js';

const inLine = (operations) => `BT /F1 10 Tf 72 400 Td ${operations} ET\n`;
const shifted = (rise, text, size = 7) => `/F1 ${size} Tf ${rise} Ts (${text}) Tj /F1 10 Tf 0 Ts`;

test.each([
  ['a footnote mark', inLine(`(83,190,556) Tj ${shifted(4, '2')}`), '83,190,556^2'],
  [
    'a mark that is drawn last',
    [textAt(72, 400, '556'), textAt(72, 420, 'Next'), textAt(89, 396, '2', 7)],
    '556^2\nNext',
  ],
  ['an exponent in full size', inLine(`(10) Tj ${shifted(4, '-3', 10)} ( m) Tj`), '10^-3 m'],
  ['an exponent of several terms', inLine(`(2) Tj ${shifted(4, 'n+1')} (5) Tj`), '2^(n+1)5'],
  ['subscripts', inLine(`(H) Tj ${shifted(-2, '2')} (O and 101) Tj ${shifted(-2, '2')}`), 'H2O and 101_2'],
  [
    'a fraction',
    [textAt(72, 400, '3'), textAt(78, 396, '1', 7), textAt(78, 403.5, '2', 7), ruleAt(78, 397.5, 82, 397.5)],
    '3 1/2',
  ],
  ['overprinted bold', [0, 0.3, 0.6].map((shift) => textAt(72 + shift, 400, '2011 will fill')), '2011 will fill'],
  ['struck text', [textAt(72, 400, '40 30'), ruleAt(72, 397, 83, 397)], '~~40~~ 30'],
  [
    'underlined text, and a chart line',
    [textAt(72, 400, '40'), ruleAt(72, 401, 83, 401), ruleAt(20, 397, 300, 397)],
    '40',
  ],
  ['spaced-out letters', inLine('2.5 Tc (ANNUAL REPORT 2024) Tj'), 'ANNUAL REPORT 2024'],
  ['figures that stand close', inLine('[(1) -400 (2) -400 (3) -400 (4) -400 (5)] TJ'), '1 2 3 4 5'],
  ['an accent that is drawn apart', inLine('[(caf) -100 (\xb4) 433 (e)] TJ'), 'café'],
  [
    'a drop cap',
    [textAt(72, 412, 'T', 28), ...linesAt(90, 400, ['he first line', 'and the second'])],
    'The first line\nand the second',
  ],
  ['text on its side', 'BT /F1 10 Tf 0 1 -1 0 300 300 Tm (First) Tj 0 -12 Td (Second) Tj ET', 'First\nSecond'],
  [
    'a watermark apart',
    [textAt(72, 400, 'Text'), 'BT /F1 60 Tf .7 .7 -.7 .7 60 370 Tm (DRAFT) Tj ET'],
    'Text\n\nDRAFT',
  ],
  ['a line that looks like a divider', textAt(72, 400, '--- page 7 of 9 ---'), '\\--- page 7 of 9 ---'],
])('reads %s', async (_, content, text) => {
  expect(await pageText(content)).toBe(text);
});

/** Draws glyphs from left to right in a font that maps its codes to these strings. */
function mapped(glyphs) {
  const hex = (text) => Buffer.from(text, 'utf16le').swap16().toString('hex');
  const codes = glyphs.map((_, index) => (65 + index).toString(16));
  const pairs = glyphs.map((text, index) => `<${codes[index]}> <${hex(text)}>`).join('\n');
  const map = `begincmap 1 begincodespacerange <00> <ff> endcodespacerange ${glyphs.length} beginbfchar ${pairs} endbfchar endcmap`;
  const fonts = '/F2 << /Type /Font /Subtype /Type1 /BaseFont /Courier /ToUnicode 3 0 R >>';
  return pageText(`BT /F2 10 Tf 72 400 Td <${codes.join('')}> Tj ET`, { fonts, objects: [streamObject(map)] });
}

test.each([
  ['an Arabic ligature', ['ت', 'لا', 'ك', 'ش', 'م', 'ل', 'ا'], 'المشكلات'],
  ['joined Arabic forms', ['\ufee1', '\ufefc', '\ufeb3'], 'سلام'],
  ['numbers and Latin words in Hebrew', [...'Big Co םע 1,250.5 ריחמ'], 'מחיר 1,250.5 עם Big Co'],
  ['Hebrew in English', [...'He said םולש to 25'], 'He said שלום to 25'],
  ["TeX's ligature codes", [...'coe\x1ecient \x1crst'], 'coefficient first'],
  ['Unicode ligatures, but not exponents', [...'\ufb01ve m²'], 'five m²'],
  ['an unknown sign as one', [...'5\x023'], '5\ufffd3'],
])('reads %s', async (_, glyphs, text) => {
  expect(await mapped(glyphs)).toBe(text);
});

test.each([
  ['90ms-RKSJ-H', 'Japan1', '93fa967b8cea', '日本語'],
  ['90ms-RKSJ-V', 'Japan1', '93fa967b8cea', '日本語'],
  ['GBK-EUC-H', 'GB1', 'd6d0cec4', '中文'],
  ['UniKS-UCS2-H', 'Korea1', 'd55cae00', '한글'],
])('reads a font with the character map %s', async (map, ordering, codes, text) => {
  const fonts = `/F2 << /Type /Font /Subtype /Type0 /BaseFont /Any /Encoding /${map} /DescendantFonts [<< /Type /Font
    /Subtype /CIDFontType0 /BaseFont /Any /CIDSystemInfo << /Registry (Adobe) /Ordering (${ordering}) /Supplement 2 >>
    /FontDescriptor << /Type /FontDescriptor /FontName /Any /Flags 4 >> >>] >>`;
  expect(await pageText(`BT /F2 10 Tf 72 400 Td <${codes}> Tj ET`, { fonts })).toBe(text);
});

test('reads filled fields beside their labels, and comments after the page', async () => {
  const objects = [
    '<< /Subtype /Widget /FT /Tx /T (a) /V (Alice) /Rect [105 488 200 502] >>',
    '<< /Subtype /Widget /FT /Btn /T (b) /V /Yes /AS /Yes /AP << /N << /Yes 7 0 R >> >> /Rect [72 430 82 440] >>',
    '<< /Subtype /Widget /FT /Ch /T (c) /V (fr) /Opt [[(fr) (France)]] /Rect [115 368 200 382] >>',
    '<< /Subtype /Text /T (Reviewer) /Contents (Check this) /Rect [300 300 320 320] >>',
    streamObject(''),
  ];
  const labels = [textAt(72, 300, 'Name:'), textAt(86, 360, 'Agreed'), textAt(72, 420, 'Country:')];
  const text = await pageText(labels, { objects, page: '/Annots [3 0 R 4 0 R 5 0 R 6 0 R]' });
  expect(text.split(/\n+/)).toEqual([
    'Name: Alice',
    '[x] Agreed',
    'Country: France',
    '[margin] [comment by Reviewer: Check this]',
  ]);
});

test('marks a large picture as a figure, and an attached file as not read', async () => {
  const image = streamObject('\x80', '/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8');
  const text = await pageText(
    [
      ...linesAt(72, 200, Array(4).fill('A line of text that stands above a picture.')),
      'q 400 0 0 300 72 100 cm /I Do Q',
    ],
    {
      objects: [image, streamObject('1,2')],
      resources: '/XObject << /I 3 0 R >>',
      catalog: '/Names << /EmbeddedFiles << /Names [(a) << /F (data.csv) /EF << /F 4 0 R >> >>] >> >>',
    },
  );
  expect(text).toMatch(/\n\[margin\] \[figure: no caption\]\n\[margin\] \[not read: the attached file data.csv\]$/);
});

test('says that part of a page is damaged', async () => {
  const text = await pageText([textAt(72, 400, 'Kept'), 'q Q ) ', textAt(72, 412, 'Lost')]);
  expect(text).toBe('Kept\n[margin] [not read: a damaged part of this page]');
});
