import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { PDFDocumentLoadingTask } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { MAX_IMAGE_PIXELS } from '../ocr/limits.js';
import { getDocument } from './pdfjs.js';

const PACKAGE = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
const folder = (name: string) => `${join(PACKAGE, name)}/`;

const OPTIONS = {
  // Warnings, which `noticingDamage` reads. A conversion thread prints none.
  verbosity: 1,
  isEvalSupported: false,
  cMapUrl: folder('cmaps'),
  standardFontDataUrl: folder('standard_fonts'),
  wasmUrl: folder('wasm'),
};

/** PDF.js either traces every glyph's outline or hands its fonts to a web page. This one ignores them, which is quicker. */
const NO_PAGE = {
  createElement: () => ({ sheet: { cssRules: [], insertRule() {} }, remove() {} }),
  documentElement: { getElementsByTagName: () => [{ append() {} }] },
};

// PDF.js takes the bytes for its own, so each of these gives it a copy.

/** Opens a PDF with its images left out, since decoding them takes far longer than the text does. */
export function openForText(bytes: Uint8Array): PDFDocumentLoadingTask {
  const data = new Uint8Array(bytes);
  return getDocument({ ...OPTIONS, data, maxImageSize: 0, disableFontFace: false, ownerDocument: NO_PAGE });
}

export function openForRendering(bytes: Uint8Array): PDFDocumentLoadingTask {
  return getDocument({ ...OPTIONS, data: new Uint8Array(bytes), maxImageSize: MAX_IMAGE_PIXELS });
}

const DAMAGE = /getOperatorList - ignoring (?:errors|XObject)|Invalid stream|ignoring sub-stream|Unterminated string/;

/** PDF.js gives what it can of a damaged page, and says so only on the console. */
export async function noticingDamage<Result>(read: () => Promise<Result>): Promise<[Result, isDamaged: boolean]> {
  const { warn } = console;
  let isDamaged = false;
  console.warn = (message) => {
    isDamaged ||= DAMAGE.test(message);
  };
  try {
    return [await read(), isDamaged];
  } finally {
    console.warn = warn;
  }
}
