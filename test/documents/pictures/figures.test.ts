import { describe, expect, test } from '@jest/globals';
import { strToU8, zipSync } from 'fflate';
import { figuresIn, renderPage } from '../../../src/documents/index.js';
import { drawPdf, linesAt, ruleAt, streamObject, textAt } from '../../support/pdf.js';
import { picture } from '../../support/picture.js';
import { convert, never, p, R, rels } from '../support.js';

const marksIn = ({ text }) => text.match(/\[figure: .*\]/g) ?? [];
const PROSE = linesAt(
  72,
  150,
  Array(4).fill('The survey ran in each of the nine regions over the whole of last year.'),
);
const AXES = ruleAt(100, 500, 400, 500) + ruleAt(100, 500, 100, 300);
const LINE_PLOT = `${AXES}100 300 m 200 380 l 300 340 l 400 470 l S\n`;
const grid = (draw) => [0, 1, 2, 3].map(draw).join('');
const LOGO = '400 600 m 450 700 l 520 600 l 400 680 l 520 680 l f\n';
const IMAGE = {
  objects: [streamObject('abcd', '/Subtype /Image /Width 2 /Height 2 /ColorSpace /DeviceGray /BitsPerComponent 8')],
  resources: '/XObject << /I 3 0 R >>',
};
const pdf = (...pages) =>
  convert(
    'a.pdf',
    drawPdf(
      pages.map((page) => [...PROSE, page].flat()),
      IMAGE,
    ),
  );

describe('in a PDF', () => {
  test.each([
    ['a line plot', LINE_PLOT],
    ['bars', AXES + grid((n) => `${120 + 60 * n} 292 40 ${50 + 37 * n} re f\n`)],
    ['level bars', grid((n) => `100 ${300 + 25 * n} ${90 + 50 * n} 18 re f\n`)],
    ['a picture', 'q 200 0 0 120 100 300 cm /I Do Q\n'],
  ])('%s is marked, with its caption if it has one', async (_, figure) => {
    const caption = linesAt(72, 530, ['Fig. 2 Rainfall by month in the', 'northern region']);
    const converted = await pdf(figure, '', [
      figure.replace('q 200', 'q 210').replace('re f', 're f 99 299 9 9 re f').replace('470', '460'),
      ...caption,
    ]);
    expect(marksIn(converted)).toEqual([
      '[figure: no caption]',
      '[figure: Fig. 2 Rainfall by month in the northern region]',
    ]);
    expect(figuresIn(converted.text, converted.regions)).toEqual(['page 1', 'page 3']);
  });

  test.each([
    ['rules', ruleAt(72, 100, 540, 100) + ruleAt(72, 700, 540, 700)],
    [
      'a ruled and shaded table of exhibits',
      grid((n) => `0.9 g 72 ${400 - 30 * n} 150 30 re B 222 ${400 - 30 * n} 250 30 re B 0 g\n`) +
        grid((n) => textAt(80, 380 + 30 * n, `Exhibit ${n + 1}`) + textAt(230, 380 + 30 * n, 'Prices')),
    ],
    [
      'a frame with round corners',
      '90 300 m 400 300 l 410 300 410 300 410 310 c 410 400 l 80 400 l 80 310 l 80 300 80 300 90 300 c S\n',
    ],
    [
      'shaded lines of text',
      grid(
        (n) =>
          `0.9 g 72 ${400 - 20 * n} ${110 + 11 * n} 18 re f 0 g ${textAt(72, 388 + 20 * n, 'Marked with a yellow pen'.padEnd(24 + 2 * n, 'n'))}`,
      ),
    ],
    ['a small logo', 'q 80 0 0 40 72 720 cm /I Do Q\n'],
    ['a mention of a figure', [ruleAt(72, 400, 300, 400), textAt(72, 450, 'Figure 2 shows the rainfall.')]],
  ])('%s is no figure', async (_, drawn) => {
    expect(marksIn(await pdf(drawn))).toEqual([]);
  });

  test('a large logo on each page is no figure, and plots that differ are', async () => {
    const plots = [LINE_PLOT, LINE_PLOT.replace('200 380', '200 450')];
    const { text, regions } = await pdf(LOGO, LOGO + plots[0], LOGO, LOGO + plots[1]);
    expect(figuresIn(text, regions)).toEqual(['page 2', 'page 4']);
  });
});

describe('in other documents', () => {
  const pic = (id, points, description = '') =>
    `<p:pic><p:nvPicPr><p:cNvPr descr="${description}"/></p:nvPicPr><a:blip r:embed="r${id}"/><p:spPr><a:xfrm><a:ext cx="${points * 12700}" cy="${points * 12700}"/></a:xfrm></p:spPr></p:pic>`;
  const [FIRST, SECOND] = [picture('First'), picture('Second')];
  const MEDIA = rels(['image', '/media/0.png'], ['image', '/media/1.png']);
  const pack = (files) =>
    zipSync({
      ...Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)])),
      'media/0.png': FIRST,
      'media/1.png': SECOND,
    });
  const draw = (bytes, view) => renderPage({ bytes, format: 'container' }, view, never);
  const isSecond = async ({ bytes }) => Buffer.from(bytes).equals((await draw(SECOND, {})).bytes);

  test("Word's pictures have their captions and numbers, by which they are drawn", async () => {
    const inline = (...args) => `<w:p><w:r><w:drawing>${pic(...args)}</w:drawing></w:r></w:p>`;
    const body = inline(0, 20, 'Tick') + inline(0, 200) + p('Figure 1: Sales') + p('Text') + inline(1, 200, 'A map');
    const file = pack({
      '_rels/.rels': rels(['officeDocument', 'word/document.xml']),
      'word/document.xml': `<w:document ${R}><w:body>${body}</w:body></w:document>`,
      'word/_rels/document.xml.rels': MEDIA,
    });
    expect((await convert('a.docx', file)).text.split('\n\n')).toEqual([
      '[picture: Tick]',
      '[figure: Figure 1: Sales (picture 1)]',
      'Text',
      '[figure: A map (picture 2)]',
    ]);
    expect(await isSecond(await draw(file, { picture: 2 }))).toBe(true);
    await expect(draw(file, { page: 3 })).rejects.toThrow('there is no picture 3: it has 2 pictures');
  });

  test("a slide's picture is found by the slide, and one that is on each slide is no figure", async () => {
    const shapes = ['', pic(1, 300), '<p:cxnSp><a:stCxn id="2"/></p:cxnSp>'];
    const file = pack({
      '_rels/.rels': rels(['officeDocument', 'ppt/presentation.xml']),
      'ppt/presentation.xml': `<p ${R}><sldIdLst>${shapes.map((_, n) => `<sldId r:id="r${n}"/>`).join('')}</sldIdLst></p>`,
      'ppt/_rels/presentation.xml.rels': rels(...shapes.map((_, n) => ['slide', `${n}.xml`])),
      ...Object.fromEntries(
        shapes.flatMap((shape, n) => [
          [`ppt/${n}.xml`, `<sld ${R}><cSld><spTree>${pic(0, 150)}${shape}</spTree></cSld></sld>`],
          [`ppt/_rels/${n}.xml.rels`, MEDIA],
        ]),
      ),
    });
    const { text, regions } = await convert('a.pptx', file);
    expect(figuresIn(text, regions)).toEqual(['picture 1', 'page 3']);
    const drawn = await draw(file, { page: 2 });
    expect([drawn.place, await isSecond(drawn)]).toEqual([{ page: 2, picture: 1 }, true]);
  });

  test.each([
    ['a.rtf', 'rtf', `{\\rtf1 Text\\par{\\pict\\pngblip ${SECOND.toString('hex')}}}`],
    [
      'a.ipynb',
      'ipynb',
      JSON.stringify({
        cells: [{ cell_type: 'code', outputs: [{ data: { 'image/png': SECOND.toString('base64') } }] }],
      }),
    ],
  ])('%s', async (name, format, content) => {
    expect(marksIn(await convert(name, content))).toEqual(['[figure: no caption (picture 1)]']);
    expect(await isSecond(await renderPage({ bytes: Buffer.from(content), format }, {}, never))).toBe(true);
  });
});
