// What a document holds besides its main text is read, or marked as not read.
import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';
import { utils, write } from '@e965/xlsx';
import { expect, test } from '@jest/globals';
import { unzipSync, zipSync } from 'fflate';
import { fieldText } from '../../src/documents/markup/fields.js';
import { assemblePdf, drawPdf, pdfObjects, streamObject, textAt } from '../support/pdf.js';
import { docx, lines, odf, R, rels, run, zip } from './support.js';

// Each is the flat OpenDocument file of its name, as LibreOffice saves it.
const fixture = (name) => lines(name, readFileSync(`test/fixtures/documents/${name}`));

test('an xls sheet has its strike-through, comments, drawings and header', async () => {
  expect(await fixture('ledger.xls.gz')).toEqual([
    '--- sheet Q1 ---',
    '| ~~Old~~ | ~~90~~ | 80 |',
    '| --- | --- | --- |',
    '| Pay ~~30~~ 45 | 10^6 |  |',
    'C2: Comment: Sure?',
    'In a box',
    '[not read: a chart (Share)]',
    expect.stringContaining('[not read: an embedded object'),
    '[margin] R&D only, 東京',
  ]);
});

const HEADER = '&L&"Arial,Bold"&12&KFF0000R&&D only&CPage &P of &N&R&D';
const HEADED = ['[not read: an embedded object (plan.docx)]', '[margin] R&D only'];

/** The parts of a workbook of one sheet, which holds a document. */
function workbookParts(bookType, extension) {
  const book = utils.book_new(utils.aoa_to_sheet([['Pay 30 45']]), 'Q1');
  return {
    ...unzipSync(write(book, { type: 'buffer', bookType, bookSST: true })),
    [`xl/worksheets/_rels/sheet1.${extension}.rels`]: Buffer.from(rels(['package', '../plan.docx'])),
    'xl/plan.docx': docx(''),
  };
}

test('an xlsx sheet has its header and objects', async () => {
  const parts = workbookParts('xlsx', 'xml');
  const header = `<headerFooter><firstHeader>${HEADER.replaceAll('&', '&amp;')}</firstHeader></headerFooter>`;
  parts['xl/worksheets/sheet1.xml'] = Buffer.from(`<worksheet><sheetData/>${header}</worksheet>`);
  expect(await lines('a.xlsx', zipSync(parts))).toEqual(['--- sheet Q1 ---', ...HEADED]);
});

test('an xlsb sheet has those, and its strike-through', async () => {
  const words = (...values) => Buffer.from(Uint16Array.from(values).buffer);
  const text = (value) => Buffer.concat([words(value.length, 0), Buffer.from(value, 'utf16le')]);
  const varying = (value) => (value < 128 ? [value] : [(value & 127) | 128, value >> 7]);
  const part = (...records) =>
    Buffer.concat(
      records.flatMap(([type, ...fields]) => {
        const data = Buffer.concat(fields.map((field) => Buffer.from(field)));
        return [Buffer.from([...varying(type), ...varying(data.length)]), data];
      }),
    );
  const font = (flags) => [43, words(220, flags, 400, 0, 0, 0, 0, 0, 0, 0), [0], text('Arial')];
  const style = (font) => [47, words(0, 0, font, 0, 0, 0, 0, 0)];
  const number = (column, style, value) => [2, words(column, 0, style, 0, value * 4 + 2, 0)];
  const none = words(0xffff, 0xffff);
  const bytes = zipSync({
    ...workbookParts('xlsb', 'bin'),
    'xl/styles.bin': part(
      [278],
      [611, words(2, 0)],
      font(0),
      font(8),
      [612],
      [626, words(1, 0)],
      style(0),
      [627],
      [617, words(2, 0)],
      style(0),
      style(1),
      [618],
      [279],
    ),
    'xl/sharedStrings.bin': part(
      [159, words(1, 0, 1, 0)],
      [19, [1], text('Pay 30 45'), words(2, 0, 4, 1, 6, 0)],
      [160],
    ),
    'xl/worksheets/sheet1.bin': part(
      [129],
      [145],
      [0, Buffer.alloc(17)],
      [7, Buffer.alloc(12)],
      number(1, 1, 90),
      number(2, 0, 80),
      [146],
      [479, words(0), text(HEADER), none, none, none, none, none],
      [480],
      [130],
    ),
  });
  const row = '| Pay ~~30~~ 45 | ~~90~~ | 80 |';
  expect(await lines('a.xlsb', bytes)).toEqual(['--- sheet Q1 ---', row, '| --- | --- | --- |', ...HEADED]);
});

test('a ppt file has its objects and comments, and its master and footer once', async () => {
  expect(await fixture('deck.ppt.gz')).toEqual([
    '--- slide 1 of 2 ---',
    'First',
    '[not read: an embedded object]',
    'Comment by Legal: Sure?',
    '[margin] Board only',
    '[margin] Draft of May',
    '--- slide 2 of 2 ---',
    'Second',
  ]);
});

test("a master's own text is shown, and its prompts are not", async () => {
  const shape = (text, role = '') =>
    `<p:sp>${role}<p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp>`;
  const pptx = zip({
    '_rels/.rels': rels(['officeDocument', 'ppt/p.xml']),
    'ppt/p.xml': `<p:presentation ${R}><p:sldIdLst><p:sldId r:id="r0"/></p:sldIdLst></p:presentation>`,
    'ppt/_rels/p.xml.rels': rels(['slide', 's.xml']),
    'ppt/s.xml': '<p:sld/>',
    'ppt/_rels/s.xml.rels': rels(['slideLayout', 'l.xml']),
    'ppt/l.xml': `<p:sldLayout>${shape('Click to edit', '<p:ph/>')}</p:sldLayout>`,
    'ppt/_rels/l.xml.rels': rels(['slideMaster', 'm.xml']),
    'ppt/m.xml': `<p:sldMaster>${shape('Board only')}</p:sldMaster>`,
  });
  const frames = '<frame class="title"><p>Click to edit</p></frame><frame><p>Board only</p></frame>';
  const styles = `<styles><master-styles><master-page name="M">${frames}</master-page></master-styles></styles>`;
  const odp = odf('presentation', '<page master-page-name="M"/>', { 'styles.xml': styles });
  for (const deck of [pptx, odp]) {
    expect(await lines('a.pptx', deck)).toEqual(['--- slide 1 of 1 ---', '[margin] Board only']);
  }
});

test.each([
  [String.raw`EQ \* jc2 \* "Font:MS Mincho" \* hps10 \o\ad(\s\up 9(とうきょう),東京)`, '東京'],
  [String.raw`eq \f(a+1,2) + \r(3,x) + \r(,2)`, '(a+1)/2 + x^(1/3) + √2'],
  [String.raw`EQ \F(1,5;f(x))`, '(1,5)/(f(x))'],
  [String.raw`EQ 10\s\up4(6) \b\bc\|(\f(1,2))`, '10^6 |1/2|'],
  [String.raw`EQ \x\to(1\,5`, '1,5'],
  [String.raw`SYMBOL 109 \f "Symbol" \s 12`, 'μ'],
  ['MACROBUTTON NoMacro Sign here', 'Sign here'],
  ['XE "an entry"', ''],
])('the field %s shows %s', (instruction, text) => {
  expect(fieldText(instruction)).toBe(text);
});

test('fields, objects and WordArt in doc, rtf and docx', async () => {
  const object = expect.stringContaining('[not read: an embedded object');
  expect(await fixture('memo.doc.gz')).toEqual(['In 東京 now.', object, 'DRAFT']);
  const rtf = String.raw`{\rtf1 {\field{\*\fldinst EQ \\f(1,2)}{\fldrslt }} {\field{\*\fldinst EQ x}{\fldrslt cup}}\par
{\object\objemb{\*\objclass Excel.Sheet.8}{\*\objdata 00}}{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv DRAFT}}}}}`;
  expect(await lines('a.rtf', rtf)).toEqual(['1/2 cup', '[not read: an embedded object (Excel.Sheet.8)]', 'DRAFT']);
  const mark = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
  const field = `${mark('begin')}<w:r><w:instrText>EQ \\f(1,2)</w:instrText></w:r>${mark('end')}`;
  expect(await lines('a.docx', docx(`<w:p>${field}${run(' cup')}</w:p>`))).toEqual(['1/2 cup']);
});

const packed = deflateSync(textAt(72, 72, 'The second page, which is lost').repeat(3)).toString('latin1');

test.each([
  ['cut short', streamObject(packed.slice(0, 40), '/Filter /FlateDecode')],
  ['overwritten', streamObject(packed.slice(0, 2).padEnd(80, '\0'), '/Filter /FlateDecode')],
  ['in an unknown code', streamObject(packed, '/Filter /FlateDecodf')],
  ['gone', 'null'],
])('a PDF page whose content is %s is named as not read', async (_, content) => {
  const objects = pdfObjects([textAt(72, 72, 'Kept'), '']).with(-1, content);
  expect((await lines('a.pdf', assemblePdf(objects))).slice(1)).toEqual([
    'Kept',
    '--- page 2 of 2, not read ---',
    expect.stringMatching(/^\[margin\] \[not read: .*damaged/),
  ]);
});

test('a PDF with only annotations is not blank', async () => {
  const objects = ['/Text /Contents (Check this)', '/Popup /Parent 3 0 R', '/Stamp'].map(
    (entries) => `<< /Type /Annot /Rect [10 10 50 50] /Subtype ${entries} >>`,
  );
  expect((await lines('a.pdf', drawPdf([''], { objects, page: '/Annots [3 0 R 4 0 R 5 0 R]' }))).slice(1)).toEqual([
    '[margin] [comment: Check this]',
    '[margin] [not read: a stamp]',
  ]);
});
