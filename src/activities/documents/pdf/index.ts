import type { PDFDocumentLoadingTask, PDFDocumentProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { oneLine, plural } from '../../../core/text.js';
import type { Outcome } from '../job.js';
import { emptyPage, type Page, paginate, unreadNote } from '../layout/index.js';
import { MAX_OCR_PAGES, PAST_OCR_LIMIT } from '../ocr/limits.js';
import { reportProgress } from '../progress.js';
import { noticingDamage, openForRendering, openForText } from './document.js';
import { readPage } from './page.js';

const MAX_PAGES = 10_000;
const PICTURE = unreadNote('a picture');

async function readPages(document: PDFDocumentProxy, bytes: Uint8Array): Promise<{ pages: Page[]; failure?: Error }> {
  const pages: Page[] = [];
  let rendering: PDFDocumentLoadingTask | undefined;
  let scans = 0;
  let failure: Error | undefined;

  async function read(number: number): Promise<Page> {
    const source = await document.getPage(number);
    const [text, isDamaged] = await noticingDamage(() => readPage(source).finally(() => source.cleanup()));
    const { page, lacks } = text;
    if (isDamaged) {
      page.notes.push(unreadNote('a damaged part of this page'));
      failure = new Error('a page cannot be decoded');
    }
    if (!lacks) return page;
    if (lacks === 'picture') return { ...page, notes: [...page.notes, PICTURE] };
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
    const document = await opening.promise;
    if (document.numPages > MAX_PAGES) return { problem: `the PDF has more than ${plural(MAX_PAGES, 'page')}` };
    const { pages, failure } = await readPages(document, bytes);
    if (!pages.some((page) => page.spans.length || page.turned.length)) {
      if (failure) throw failure;
      return {
        problem:
          'the PDF holds no text: it is blank, or scanned with nothing that OCR can read (clear print in English)',
      };
    }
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
