import { createCanvas, loadImage } from '@napi-rs/canvas';
import { type Outcome, Unreadable } from '../job.js';
import { emptyPage, type Page, paginate } from '../layout/index.js';
import { type ImagePage, imagePages } from '../pictures/headers.js';
import { toPng } from './engine.js';
import { thatOcrCanRead } from './languages.js';
import { illegible, MAX_OCR_PAGES, MAX_OCR_PIXELS, PAST_OCR_LIMIT } from './limits.js';
import { type Recognized, recognize } from './recognize.js';

/** Text on a screen is too small for Tesseract, so pictures of up to this many pixels are doubled. */
const SMALL_PIXELS = 2_200_000;
/** Layout expects about the size of a page in points. */
const PAGE_WIDTH = 600;

async function readBitmap(file: Buffer): Promise<Recognized> {
  const image = await loadImage(await toPng(file));
  const pixels = image.width * image.height;
  const zoom = pixels <= SMALL_PIXELS ? 2 : Math.min(1, Math.sqrt(MAX_OCR_PIXELS / pixels));
  const canvas = createCanvas(Math.ceil(image.width * zoom), Math.ceil(image.height * zoom));
  const context = canvas.getContext('2d');
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return recognize(canvas, canvas.width / PAGE_WIDTH);
}

function toPage({ spans, rules, height, figures, notes, isBlank }: Recognized): Page {
  if (spans.length) return { ...emptyPage(...notes), spans, rules, height, figures, ocr: true };
  return isBlank ? emptyPage() : emptyPage(illegible());
}

async function readPages(sources: ImagePage[]): Promise<Page[]> {
  const pages: Page[] = [];
  for (const { file } of sources) {
    if (pages.length >= MAX_OCR_PAGES) pages.push(emptyPage(PAST_OCR_LIMIT));
    else pages.push(toPage(await readBitmap(file())));
  }
  return pages;
}

/** The text in a picture, under `--- page 1 of 1, OCR ---`. */
export async function fromImage(bytes: Uint8Array): Promise<Outcome> {
  let pages: Page[];
  try {
    pages = await readPages(imagePages(bytes));
  } catch (error) {
    if (error instanceof Unreadable) throw error;
    return { problem: `the picture is damaged (${(error as Error).message})` };
  }
  if (pages.some((page) => page.ocr)) return { text: paginate(pages) };
  if (pages.every(({ notes }) => notes.length === 0)) return { problem: 'the picture holds no text: it is blank' };
  return { problem: `the picture holds no text ${thatOcrCanRead()}` };
}
