import { expect, test } from '@jest/globals';
import { createCanvas, loadImage } from '@napi-rs/canvas';
import { renderPage } from '../../../src/documents/index.js';
import { drawPdf, streamObject } from '../../support/pdf.js';
import { picture } from '../../support/picture.js';
import { never } from '../support.js';

const render = (bytes, view = {}, format = 'pdf') => renderPage({ bytes, format }, view, never);

async function colourAt({ bytes, width, height }, x, y) {
  const pen = createCanvas(width, height).getContext('2d');
  pen.drawImage(await loadImage(Buffer.from(bytes)), 0, 0);
  return [...pen.getImageData(x * width, y * height, 1, 1).data.slice(0, 3)];
}

const RED_TOP_RIGHT = '1 0 0 rg 306 396 306 396 re f';

test('draws the page that is asked for, or a part of it, enlarged', async () => {
  const pdf = drawPdf(['', RED_TOP_RIGHT]);
  const whole = await render(pdf, { page: 2 });
  expect(whole).toMatchObject({ type: 'image/png', height: 1568, pages: 2, pageSize: { width: 612, height: 792 } });
  expect([await colourAt(whole, 0.75, 0.25), await colourAt(whole, 0.25, 0.25)]).toEqual([
    [255, 0, 0],
    [255, 255, 255],
  ]);
  const part = await render(pdf, { page: 2, part: { left: 0.5, top: 0, right: 1, bottom: 0.5 } });
  expect([part.height, await colourAt(part, 0.02, 0.98)]).toEqual([1568, [255, 0, 0]]);
  await expect(render(pdf, { page: 3 })).rejects.toThrow('there is no page 3: it has 2 pages');
});

test('a page of any size costs the same, and a huge picture is refused before it is decoded', async () => {
  expect(await render(drawPdf([''], { page: '/MediaBox [0 0 900000 450000]' }))).toMatchObject({ width: 1568 });
  const image = '/Subtype /Image /Width 40000 /Height 40000 /ColorSpace /DeviceGray /BitsPerComponent 8';
  const pdf = drawPdf(['/I Do'], { objects: [streamObject('', image)], resources: '/XObject << /I 3 0 R >>' });
  await expect(render(pdf)).rejects.toThrow('more than 150,000,000 pixels');
  const png = picture('Huge');
  png.writeUInt32BE(900_000, 16);
  await expect(render(png, {}, 'image')).rejects.toThrow('more than 150,000,000 pixels');
});

test('a damaged picture costs one call, and the copy to keep fits its limit', async () => {
  await expect(render(picture('Cut short').subarray(0, 45), {}, 'image')).rejects.toThrow('damaged');
  const { kept, width } = await render(picture('Whole'), { keepBytes: 2_000 }, 'image');
  expect([width, kept.type, kept.bytes.length <= 2_000]).toEqual([900, 'image/jpeg', true]);
});
