import { createCanvas, GlobalFonts } from '@napi-rs/canvas';

// The machine may have no fonts of its own.
GlobalFonts.registerFromPath('node_modules/pdfjs-dist/standard_fonts/LiberationSans-Regular.ttf', 'Print');

/** A PNG of one line of print. */
export function picture(text, width = 900, height = 200) {
  const canvas = createCanvas(width, height);
  const pen = canvas.getContext('2d');
  pen.fillStyle = 'white';
  pen.fillRect(0, 0, width, height);
  Object.assign(pen, { fillStyle: 'black', font: '40px Print' }).fillText(text, 40, 110);
  return canvas.toBuffer('image/png');
}

/** A PNG of several lines of print. */
export function scan(lines) {
  const canvas = createCanvas(1200, 80 + 60 * lines.length);
  const pen = canvas.getContext('2d');
  pen.fillStyle = 'white';
  pen.fillRect(0, 0, canvas.width, canvas.height);
  Object.assign(pen, { fillStyle: 'black', font: '40px Print' });
  for (const [at, line] of lines.entries()) pen.fillText(line, 40, 80 + 60 * at);
  return canvas.toBuffer('image/png');
}
