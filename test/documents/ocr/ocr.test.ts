import { expect, jest, test } from '@jest/globals';
import { createCanvas, GlobalFonts } from '@napi-rs/canvas';
import { drawPdf, streamObject, textAt } from '../../support/pdf.js';
import { convert } from '../pdf/support.js';

jest.setTimeout(120_000);
GlobalFonts.registerFromPath('node_modules/pdfjs-dist/standard_fonts/LiberationSans-Regular.ttf', 'Print');

const LINES = ['The harbour authority paid 4,250 dollars', 'for repairs to the northern pier in March.'];
const TEXT = LINES.join('\n');

function picture(draw, { degrees = 0, width = 640, height = 200 } = {}) {
  const canvas = createCanvas(width, height);
  const context = canvas.getContext('2d');
  context.fillStyle = 'white';
  context.fillRect(0, 0, width, height);
  context.translate(width / 2, height / 2);
  context.rotate((degrees * Math.PI) / 180);
  context.translate(-320, -100);
  Object.assign(context, { fillStyle: 'black', font: '28px Print' });
  draw(context);
  return canvas;
}

const print = (context) => {
  for (const [at, line] of LINES.entries()) context.fillText(line, 40, 85 + 36 * at);
};

/** An uncompressed TIFF in shades of grey. */
function tiff(canvases) {
  const parts = [Buffer.from('II*\0\x08\0\0\0', 'latin1')];
  for (const [index, canvas] of canvases.entries()) {
    const pixels = canvas
      .getContext('2d')
      .getImageData(0, 0, canvas.width, canvas.height)
      .data.filter((_, at) => at % 4 === 0);
    const directory = Buffer.alloc(2 + 12 * 6 + 4);
    const start = Buffer.concat(parts).length + directory.length;
    const tags = { 256: canvas.width, 257: canvas.height, 258: 8, 262: 1, 273: start, 279: pixels.length };
    directory.writeUInt16LE(6);
    for (const [at, [tag, value]] of Object.entries(tags).entries()) {
      for (const [word, number] of [Number(tag) + (4 << 16), 1, value].entries())
        directory.writeUInt32LE(number, 2 + 12 * at + 4 * word);
    }
    directory.writeUInt32LE(index + 1 < canvases.length ? start + pixels.length : 0, 74);
    parts.push(directory, Buffer.from(pixels));
  }
  return Buffer.concat(parts);
}

test.each([
  ['a PNG', picture(print).toBuffer('image/png')],
  ['a tilted JPEG', picture(print, { degrees: 3 }).toBuffer('image/jpeg')],
  ['a WebP that is upside down', picture(print, { degrees: 180 }).toBuffer('image/webp')],
])('reads %s', async (_, bytes) => {
  expect(await convert(bytes, 'image')).toBe(`--- page 1 of 1, OCR ---\n${TEXT}`);
});

test('reads every page of a TIFF', async () => {
  const text = await convert(tiff([picture(() => {}), picture(print)]), 'image');
  expect(text).toBe(`--- page 1 of 2, no text ---\n\n--- page 2 of 2, OCR ---\n${TEXT}`);
});

test('reads a ruled table with its empty cell', async () => {
  const rows = [
    ['Port', 'Ships', 'Boats'],
    ['Dover', '', '310'],
    ['Calais', '42', '75'],
  ];
  const table = picture((context) => {
    for (const at of [0, 1, 2, 3]) {
      context.fillRect(20, 25 + 50 * at, 600, 2);
      context.fillRect(20 + 200 * at, 25, 2, 152);
      for (const [column, cell] of (rows[at] ?? []).entries()) context.fillText(cell, 30 + 200 * column, 60 + 50 * at);
    }
  });
  expect(await convert(table.toBuffer('image/png'), 'image')).toContain('| Dover |  | 310 |\n| Calais | 42 | 75 |');
});

const huge = picture(print).toBuffer('image/png');
huge.writeUInt32BE(1_000_000, 20);

test.each([
  ['holds no text', picture((context) => context.fillRect(50, 50, 300, 90)).toBuffer('image/png')],
  ['is damaged', picture(print).toBuffer('image/png').subarray(0, 30)],
  ['is damaged', picture(print).toBuffer('image/jpeg').subarray(0, 200)],
  ['is damaged', picture(print).toBuffer('image/webp').subarray(0, 900)],
  ['has more than 150,000,000 pixels', huge],
])('says that a picture %s', async (cause, bytes) => {
  await expect(convert(bytes, 'image')).rejects.toThrow(cause);
});

test('reads the scanned pages of a PDF, keeps a stamp exact, and marks a layer of earlier OCR', async () => {
  const jpeg = picture(print, { height: 400 }).toBuffer('image/jpeg').toString('latin1');
  const image = streamObject(
    jpeg,
    '/Subtype /Image /Width 640 /Height 400 /ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /DCTDecode',
  );
  const scan = 'q 400 0 0 250 72 300 cm /I Do Q\n';
  const pages = [
    textAt(72, 300, 'Typed'),
    [scan, textAt(72, 740, 'EXHIBIT O0-l1')],
    [scan, '3 Tr ', textAt(72, 300, 'Hidden layer')],
  ];
  const text = await convert(drawPdf(pages, { objects: [image], resources: '/XObject << /I 3 0 R >>' }));
  expect(text.split(/\n+/)).toEqual([
    '--- page 1 of 3 ---',
    'Typed',
    '--- page 2 of 3, OCR ---',
    ...LINES,
    'EXHIBIT O0-l1',
    '--- page 3 of 3, OCR ---',
    'Hidden layer',
  ]);
});
