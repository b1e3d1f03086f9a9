import { plural } from '../../workflows/rules/text.js';
import { type Rendered, Unreadable, type View } from '../job.js';
import { MAX_IMAGE_PIXELS } from '../ocr/limits.js';
import { checkPage, draw, type Subject } from '../pictures/draw.js';
import { findQuote } from './find-quote.js';
import { noticing, openForRendering } from './index.js';
import { readDrawing, readPage } from './page.js';
import { OPS } from './pdfjs.js';

/** 1,440 dots an inch. */
const MAX_SCALE = 20;
const PAINTS_IMAGE = new Set(
  Object.entries(OPS).flatMap(([name, code]) => (/^paint(Inline)?Image/.test(name) ? code : [])),
);

export async function drawPdfPage(bytes: Uint8Array, view: View): Promise<Rendered> {
  const { page: number = 1 } = view;
  const opening = openForRendering(bytes);
  try {
    const document = await opening.promise;
    checkPage(number, document.numPages);
    const page = await document.getPage(number);
    const paint: Subject['paint'] = async (canvas, scale, offsetX, offsetY) => {
      const viewport = page.getViewport({ scale, offsetX, offsetY });
      const [, isLeftOut] = await noticing(/Image exceeded maximum/, () => page.render({ canvas, viewport }).promise);
      if (isLeftOut) throw new Unreadable(`the page holds a picture of more than ${plural(MAX_IMAGE_PIXELS, 'pixel')}`);
    };
    const words = async () => {
      const { fnArray } = await page.getOperatorList();
      const { page: read, lacks } = await readPage(page);
      const spans = [read, ...read.turned].flatMap((layer) => layer.spans);
      const isAll = !lacks && !fnArray.some((operation) => PAINTS_IMAGE.has(operation));
      return { text: [...spans.map(({ text }) => text), ...read.notes].join('\n'), isAll };
    };
    const { width, height } = page.getViewport({ scale: 1 });
    const drawn = await draw({ width, height, pages: document.numPages, maxScale: MAX_SCALE, paint, words }, view);
    return view.find ? { ...drawn, marks: findQuote(await readDrawing(page), view.find) } : drawn;
  } finally {
    await opening.destroy();
  }
}
