import type { PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { area, type Box, commonSize, type Span } from '../layout/geometry.js';
import { emptyPage, NO_RULES, type Page, unreadNote } from '../layout/index.js';
import { type Annotations, readAnnotations } from './annotations.js';
import { findFigures } from './figures.js';
import { cleanGlyphs, isGarbled } from './glyphs.js';
import { type Matrix, transformBox, upright } from './matrix.js';
import { AnnotationMode, OPS } from './pdfjs.js';
import { type Drawing, Pen, toRules } from './pen.js';
import { toSpans } from './spans.js';

const NOT_PAINTING = new Set([OPS.dependency, OPS.setGState, OPS.beginMarkedContentProps, OPS.endMarkedContent]);

export async function readDrawing(source: PDFPageProxy): Promise<Drawing & { isBlank: boolean }> {
  const { width, height, transform } = source.getViewport({ scale: 1 });
  const page = { left: 0, top: 0, right: width, bottom: height };
  const drawing: Drawing = {
    page,
    glyphs: new Map(),
    lines: [],
    pictures: [],
    shapes: [],
    invisibleGlyphs: 0,
    shapeDetail: 0,
    hasLostText: false,
  };
  const { fnArray, argsArray } = await source.getOperatorList({ annotationMode: AnnotationMode.DISABLE });
  // Fonts arrive apart from the operations that use them.
  const fonts = new Set(argsArray.filter((_, at) => fnArray[at] === OPS.setFont).map(([name]) => name));
  for (const name of fonts) await new Promise((resolve) => source.commonObjs.get(name, resolve));

  const pen = new Pen(drawing, source.commonObjs, transform as Matrix);
  let previous: number | undefined;
  for (const [at, operation] of fnArray.entries()) {
    if (previous === OPS.transform && (operation === OPS.restore || operation === OPS.paintFormXObjectEnd))
      pen.noteImage();
    pen.operations[operation]?.(...(argsArray[at] ?? []));
    if (!NOT_PAINTING.has(operation)) previous = operation;
  }
  if (previous === OPS.transform) pen.noteImage();
  return { ...drawing, isBlank: fnArray.length === 0 };
}

/** A page as its own text gives it, and what that text leaves to OCR. */
export interface TextPage {
  page: Page;
  /** The angle of most of the text. */
  degrees: number;
  /** It draws nothing at all. */
  isBlank?: boolean;
  /**
   * `scan`: the page may be a picture of text. `garbled`: its fonts do not say which characters they draw.
   */
  lacks?: 'scan' | 'garbled';
}

/** Less text than this, away from a page's edges, may be only a stamp or a title on a scan. */
const STAMP_CHARS = 100;
const EDGE = 0.12;
/** Shares of a page. */
const LARGE_PICTURE = 0.12;
const SCAN = 0.5;
/** About two hundred letters' worth. */
const OUTLINED_TEXT_DETAIL = 20_000;

const length = (spans: Span[]) => spans.reduce((sum, span) => sum + span.text.length, 0);

/** Adds each value to the label just before it, or else sets it on the baseline of the nearest. */
function withValues(labels: Span[], values: Annotations['values'], turn: Matrix): Span[] {
  const size = commonSize(labels) || 10;
  const spans = new Map<unknown, Span>(labels.map((label) => [label, label]));
  for (const { text, box } of values) {
    const { left, right, top, bottom } = transformBox(turn, box);
    const end = Math.min(right, left + 0.5 * size * text.length);
    const distance = (span: Span) => Math.max(span.left - right, left - span.right);
    const level = labels
      .filter(({ y }) => y > top + 0.3 * size && y < Math.min(bottom, top + 2 * size) + 0.3 * size)
      .sort((a, b) => distance(a) - distance(b));
    // A box to tick belongs as often to the label after it.
    const before = level.find(
      (span) => span.right < left + size && distance(span) < 1.5 * size && /\D$/.test(span.text),
    );
    if (before && spans.get(before) === before && !/^\[.\]$/.test(text)) {
      spans.set(before, { ...before, text: `${before.text} ${text}`, right: end });
      continue;
    }
    const y = level[0]?.y ?? Math.min((top + bottom) / 2 + 0.35 * size, top + 1.5 * size);
    const order = (level[0] ?? labels.findLast((span) => span.y < y))?.order ?? 0;
    spans.set(box, { text, left: left + 1, right: end, y, size, order });
  }
  return [...spans.values()];
}

function whatLacks(spans: Span[], pictures: Box[], page: Box, hasOutlines: boolean): TextPage['lacks'] {
  const inner = spans.filter(({ y }) => y > EDGE * page.bottom && y < (1 - EDGE) * page.bottom);
  const isOn = (box: Box) => (span: Span) =>
    span.y > box.top && span.y < box.bottom && span.right > box.left && span.left < box.right;
  // A picture with text all over it is a background, or a scan that has been through OCR.
  const bare = pictures.filter((box) => length(inner.filter(isOn(box))) < STAMP_CHARS);
  const covered = bare.reduce((sum, box) => sum + area(box), 0) / area(page);
  const isBare = (covered > LARGE_PICTURE || hasOutlines) && length(inner) < STAMP_CHARS;
  return !spans.length || covered > SCAN || isBare ? 'scan' : undefined;
}

export async function readPage(source: PDFPageProxy): Promise<TextPage> {
  const drawing = await readDrawing(source);
  const { values, strikes, comments } = await readAnnotations(source);
  const directions = [...drawing.glyphs].map(([degrees, glyphs]) => ({ degrees, glyphs: cleanGlyphs(glyphs) }));
  // A watermark is never the main text.
  const weight = ({ degrees, glyphs }: (typeof directions)[number]) => (degrees % 90 ? 0 : glyphs.length);
  directions.push({ degrees: 0, glyphs: [] });
  directions.sort((a, b) => weight(b) - weight(a) || a.degrees - b.degrees);
  const [main, ...turned] = directions.map(({ degrees, glyphs }, at) => {
    const isRuled = degrees % 90 === 0 && (!at || glyphs.length);
    const rules = isRuled ? toRules([...drawing.lines, ...strikes], upright(degrees, drawing.page)) : NO_RULES;
    return { spans: toSpans(glyphs, rules), rules };
  });

  const { degrees = 0, glyphs = [] } = directions[0] ?? {};
  const turn = upright(degrees, drawing.page);
  const box = transformBox(turn, drawing.page);
  const own = main?.spans ?? [];
  const spans = withValues(own, values, turn);
  const ocr = drawing.invisibleGlyphs > glyphs.length / 2;
  const pictures = drawing.pictures.map((picture) => transformBox(turn, picture));
  const shapes = [
    ...drawing.shapes.map((shape) => (degrees ? { ...shape, ...transformBox(turn, shape) } : shape)),
    ...pictures.map((picture) => ({ ...picture, slant: 0, kind: 'picture' as const })),
  ];
  const page = {
    ...emptyPage(...comments),
    ...main,
    spans,
    height: box.bottom,
    turned: turned.filter((layer) => layer.spans.length),
    ocr,
    // Under a layer of OCR lies the scan itself, so only a caption can tell of a figure.
    figures: ocr ? [{ isSure: false }] : findFigures(shapes, own, box),
  };
  if (drawing.hasLostText) page.notes.push(unreadNote('text in a damaged font'));
  if (isGarbled(glyphs)) return { page, degrees, lacks: 'garbled' };
  return {
    page,
    degrees,
    isBlank: drawing.isBlank,
    lacks: ocr ? undefined : whatLacks(own, pictures, box, drawing.shapeDetail > OUTLINED_TEXT_DETAIL),
  };
}
