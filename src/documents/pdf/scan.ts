import { createCanvas } from '@napi-rs/canvas';
import type { PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { NO_RULES, type Page, unreadNote } from '../layout/index.js';
import { illegible, MAX_OCR_PIXELS } from '../ocr/limits.js';
import { recognize } from '../ocr/recognize.js';
import type { TextPage } from './page.js';
import { AnnotationMode } from './pdfjs.js';

const SCALE = 300 / 72;
/** Fewer words than this, beside a page's own text, are a logo or a chart's labels, and no reason to doubt the page. */
const MIN_ADDED_WORDS = 4;
const GARBLED = unreadNote('the fonts on this page do not say which characters they draw, and OCR could not read it');

/** Adds what OCR finds on a page to the page's own text. */
export async function readScan(source: PDFPageProxy, { page, degrees, lacks }: TextPage): Promise<Page> {
  const { width, height } = source.getViewport({ scale: 1 });
  const scale = Math.min(SCALE, Math.sqrt(MAX_OCR_PIXELS / (width * height)));
  const viewport = source.getViewport({ scale, rotation: (source.rotate + 360 - degrees) % 360 });
  const canvas = createCanvas(Math.ceil(viewport.width), Math.ceil(viewport.height));
  await source.render({ canvas, viewport, annotationMode: AnnotationMode.DISABLE }).promise;

  // The page's own text is exact, so it is hidden from OCR and kept.
  const own = lacks === 'garbled' ? [] : page.spans;
  const context = canvas.getContext('2d');
  context.setTransform(scale, 0, 0, scale, 0, 0);
  context.fillStyle = 'white';
  for (const { left, right, y, size } of own) context.fillRect(left - 1, y - size, right - left + 2, 1.3 * size);

  const found = await recognize(canvas, scale);
  const words = found.spans.flatMap((span) => span.text.split(' ')).length;
  if (words < (own.length ? MIN_ADDED_WORDS : 1)) {
    const notes = lacks === 'garbled' ? [GARBLED] : found.isBlank ? [] : [illegible()];
    return { ...page, notes: [...page.notes, ...notes], figures: own.length && !found.isBlank ? page.figures : [] };
  }
  const read = {
    ...page,
    spans: found.spans,
    height: found.height,
    rules: found.rules,
    ocr: true,
    figures: found.figures,
    notes: [...page.notes, ...found.notes],
  };
  if (lacks === 'garbled') return { ...read, turned: [] };
  if (found.isTurned) return { ...read, turned: [{ spans: own, rules: NO_RULES }, ...page.turned] };
  return {
    ...read,
    spans: [...found.spans, ...own.map((span) => ({ ...span, order: span.order + found.spans.length }))],
  };
}
