import type { PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import type { Matrix } from './matrix.js';
import { AnnotationMode, OPS } from './pdfjs.js';
import { type Drawing, Pen } from './pen.js';

const NOT_PAINTING = new Set([OPS.dependency, OPS.setGState, OPS.beginMarkedContentProps, OPS.endMarkedContent]);

export async function readDrawing(source: PDFPageProxy): Promise<Drawing> {
  const { width, height, transform } = source.getViewport({ scale: 1 });
  const page = { left: 0, top: 0, right: width, bottom: height };
  const drawing: Drawing = {
    page,
    glyphs: new Map(),
    lines: [],
    pictures: [],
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
  return drawing;
}
