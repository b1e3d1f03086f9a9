import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { PDFDocumentLoadingTask, PDFDocumentProxy, PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { type Outcome, reportProgress } from '../job.js';
import { emptyPage, type Page, paginate, unreadNote } from '../layout/index.js';
import { thatOcrCanRead } from '../ocr/languages.js';
import { MAX_IMAGE_PIXELS, MAX_OCR_PAGES, PAST_OCR_LIMIT } from '../ocr/limits.js';
import { isComment } from './annotations.js';
import { readPage } from './page.js';
import { getDocument } from './pdfjs.js';

const MAX_PAGES = 10_000;
const PACKAGE = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
const folder = (name: string) => `${join(PACKAGE, name)}/`;

const OPTIONS = {
  // Warnings, which `noticing` reads. A conversion thread prints none.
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
function openForText(bytes: Uint8Array): PDFDocumentLoadingTask {
  const data = new Uint8Array(bytes);
  return getDocument({ ...OPTIONS, data, maxImageSize: 0, disableFontFace: false, ownerDocument: NO_PAGE });
}

export function openForRendering(bytes: Uint8Array): PDFDocumentLoadingTask {
  return getDocument({ ...OPTIONS, data: new Uint8Array(bytes), maxImageSize: MAX_IMAGE_PIXELS });
}

const DAMAGE =
  /getOperatorList - ignoring (?:errors|XObject)|Invalid stream|ignoring sub-stream|Unterminated string|Filter .* is not supported|Unknown command "[^"]*[^ -~]/;
const LOST_PAGES = /invalid \/Pages tree/;

/** PDF.js gives what it can of a damaged page, and says so only on the console. */
export async function noticing<Result>(warning: RegExp, read: () => Promise<Result>): Promise<[Result, boolean]> {
  const { warn } = console;
  let isNoticed = false;
  console.warn = (message) => {
    isNoticed ||= warning.test(message);
  };
  try {
    return [await read(), isNoticed];
  } finally {
    console.warn = warn;
  }
}

/** The start of an object, if it is stored by itself. */
function storedObject(file: Buffer, number: unknown): string | undefined {
  const at = Math.max(...[...'\n\r '].map((before) => file.lastIndexOf(`${before}${number} 0 obj`)));
  return at < 0 ? undefined : file.toString('latin1', at, at + 4096).split('endobj')[0];
}

/** PDF.js takes a page for blank if its content cannot be unpacked, or is not where the page says. Throws for those. */
async function checkBlank(source: PDFPageProxy, bytes: Uint8Array): Promise<void> {
  await source.getTextContent();
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const contents = /\/Contents\s*\[?\s*(\d+) 0 R/.exec(storedObject(file, source.ref?.num) ?? '')?.[1];
  const stored = storedObject(file, contents) ?? '';
  if (contents && (!/obj\s*\[|stream/.test(stored) || /\0{16}/.test(stored))) throw new Error('its content is missing');
}

async function readPages(document: PDFDocumentProxy, bytes: Uint8Array): Promise<{ pages: Page[]; failure?: Error }> {
  const pages: Page[] = [];
  let rendering: PDFDocumentLoadingTask | undefined;
  let scans = 0;
  let failure: Error | undefined;

  async function read(number: number): Promise<Page> {
    const source = await document.getPage(number);
    const [text, isDamaged] = await noticing(DAMAGE, () => readPage(source).finally(() => source.cleanup()));
    const { page, lacks } = text;
    if (text.isBlank) await checkBlank(source, bytes);
    if (isDamaged) {
      page.notes.push(unreadNote('a damaged part of this page'));
      failure = new Error('a page cannot be decoded');
    }
    if (!lacks) return page;
    if (++scans > MAX_OCR_PAGES) return { ...page, notes: [...page.notes, PAST_OCR_LIMIT] };
    const { readScan } = await import('./scan.js');
    rendering ??= openForRendering(bytes);
    const picture = await (await rendering.promise).getPage(number);
    return readScan(picture, text).finally(() => picture.cleanup());
  }

  for (let number = 1; number <= document.numPages; number++) {
    try {
      pages.push(await read(number));
    } catch (error) {
      failure = error as Error;
      pages.push(emptyPage(unreadNote(`this page is damaged (${oneLine(failure.message, 200)})`)));
    }
    reportProgress();
  }
  await rendering?.destroy();
  return { pages, failure };
}

/** Notes on what the file holds besides its pages. */
async function otherContents(document: PDFDocumentProxy): Promise<string[]> {
  const attachments: { filename: string }[] = Object.values((await document.getAttachments()) ?? {});
  const { IsXFAPresent, IsAcroFormPresent } = (await document.getMetadata()).info as Record<string, unknown>;
  return [
    ...attachments.map(({ filename }) => unreadNote(`the attached file ${oneLine(filename, 200)}`)),
    ...(IsXFAPresent && !IsAcroFormPresent ? [unreadNote('an XFA form')] : []),
  ];
}

export async function fromPdf(bytes: Uint8Array): Promise<Outcome> {
  const opening = openForText(bytes);
  try {
    const [document, hasLostPages] = await noticing(LOST_PAGES, () => opening.promise);
    if (document.numPages > MAX_PAGES) return { problem: `the PDF has more than ${plural(MAX_PAGES, 'page')}` };
    const { pages, failure } = await readPages(document, bytes);
    if (!pages.some((page) => page.spans.length || page.turned.length || page.notes.some(isComment))) {
      if (failure) throw failure;
      const isBlank = pages.every(({ notes }) => notes.length === 0);
      const cause = isBlank
        ? 'its pages are empty, or were scanned blank'
        : `it is scanned or drawn, with nothing ${thatOcrCanRead()}`;
      return { problem: `the PDF holds no text: ${cause}` };
    }
    if (hasLostPages && failure)
      pages.at(-1)?.notes.push(unreadNote('any later pages, as the list of pages is damaged'));
    pages.at(-1)?.notes.push(...(await otherContents(document)));
    return { text: paginate(pages) };
  } catch (error) {
    const { name, message } = error as Error;
    if (name === 'PasswordException') return { problem: 'the PDF is encrypted and needs a password' };
    return { problem: `the PDF is damaged, or is not a PDF (${message})` };
  } finally {
    await opening.destroy();
  }
}
