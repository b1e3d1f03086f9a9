import { expect, test } from '@jest/globals';
import { createCanvas, GlobalFonts } from '@napi-rs/canvas';
import { folderWith, stretchesOf, toolsAt } from '../support.js';

// The machine may have no fonts of its own.
GlobalFonts.registerFromPath('node_modules/pdfjs-dist/standard_fonts/LiberationSans-Regular.ttf', 'Print');

function picture(text) {
  const canvas = createCanvas(900, 200);
  const pen = canvas.getContext('2d');
  pen.fillStyle = 'white';
  pen.fillRect(0, 0, 900, 200);
  Object.assign(pen, { fillStyle: 'black', font: '40px Print' }).fillText(text, 40, 110);
  return canvas.toBuffer('image/png');
}

test('every tool marks text that OCR read, and a picture without text is no unread source', async () => {
  const tools = toolsAt(
    folderWith({ 'scan.png': picture('The harbour was closed in winter'), 'logo.png': picture('') }),
  );
  const read = await tools.read_file({ path: 'scan.png' });
  const found = [await tools.grep({ pattern: 'harbour' }), await tools.search_files({ query: 'harbour' })];
  for (const output of [read, ...found]) {
    expect(output.text).toContain('The harbour was closed in winter');
    expect(output.note).toContain('Read by OCR');
    expect(stretchesOf(output)).toMatchObject([{ regions: [{ ocr: true }] }]);
    expect(output.unread).toBeUndefined();
  }
  for (const { note } of found) expect(note).toContain('logo.png (pictures without text)');
});
