import { createCanvas, loadImage } from '@napi-rs/canvas';
import { plural } from '../../workflows/rules/text.js';
import type { Outcome } from '../job.js';
import { emptyPage, type Page, paginate } from '../layout/index.js';
import { toPng } from './engine.js';
import { imageSize, type Size, type TiffPage, tiffPages } from './image-size.js';
import { ILLEGIBLE, MAX_IMAGE_PIXELS, MAX_OCR_PAGES, MAX_OCR_PIXELS, PAST_OCR_LIMIT } from './limits.js';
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

function toPage({ spans, rules, height, isBlank }: Recognized): Page {
  if (spans.length) return { ...emptyPage(), spans, rules, height, ocr: true };
  return isBlank ? emptyPage() : emptyPage(ILLEGIBLE);
}

async function readTiff(sources: TiffPage[]): Promise<Page[]> {
  const pages: Page[] = [];
  for (const { file } of sources) {
    if (pages.length >= MAX_OCR_PAGES) pages.push(emptyPage(PAST_OCR_LIMIT));
    else pages.push(toPage(await readBitmap(file())));
  }
  return pages;
}

/** The text in a picture, under `--- page 1 of 1, OCR ---`. */
export async function fromImage(bytes: Uint8Array): Promise<Outcome> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let pages: Page[];
  try {
    const tiff = tiffPages(file);
    const sizes: (Size | undefined)[] = tiff.length ? tiff : [imageSize(file)];
    for (const size of sizes) {
      if (!size) return { problem: 'the picture is damaged, or is not a PNG, JPEG, TIFF, WebP, GIF or BMP file' };
      if (size.width * size.height > MAX_IMAGE_PIXELS) {
        return { problem: `the picture has more than ${plural(MAX_IMAGE_PIXELS, 'pixel')}` };
      }
    }
    pages = tiff.length ? await readTiff(tiff) : [toPage(await readBitmap(file))];
  } catch (error) {
    return { problem: `the picture is damaged (${(error as Error).message})` };
  }
  if (pages.some((page) => page.ocr)) return { text: paginate(pages) };
  return { problem: 'the picture holds no text that OCR can read (clear print in English)' };
}
