import { createCanvas, loadImage } from '@napi-rs/canvas';
import { plural } from '../../workflows/rules/text.js';
import type { Outcome } from '../job.js';
import { emptyPage, type Page, paginate } from '../layout/index.js';
import { toPng } from './engine.js';
import { ILLEGIBLE, MAX_IMAGE_PIXELS, MAX_OCR_PAGES, MAX_OCR_PIXELS, PAST_OCR_LIMIT } from './limits.js';
import { type Recognized, recognize } from './recognize.js';

// A small file can hold a picture of gigabytes, so its size is read from the header before anything decodes it.

interface Size {
  width: number;
  height: number;
}

function jpegSize(file: Buffer): Size | undefined {
  for (let at = 2; file[at] === 0xff; at += file[at + 1] === 0xff ? 1 : 2 + file.readUInt16BE(at + 2)) {
    const marker = file[at + 1] ?? 0;
    const startsFrame = marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (startsFrame) return { width: file.readUInt16BE(at + 7), height: file.readUInt16BE(at + 5) };
  }
  return undefined;
}

function webpSize(file: Buffer): Size {
  const kind = file.toString('latin1', 12, 16);
  if (kind === 'VP8X') return { width: file.readUIntLE(24, 3) + 1, height: file.readUIntLE(27, 3) + 1 };
  if (kind === 'VP8 ') return { width: file.readUInt16LE(26) & 0x3fff, height: file.readUInt16LE(28) & 0x3fff };
  const bits = file.readUInt32LE(21);
  return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
}

/** The size of a PNG, JPEG, GIF, WebP or BMP image. Throws if the file is cut short. */
function imageSize(file: Buffer): Size | undefined {
  const start = file.toString('latin1', 0, 12);
  if (start.startsWith('\x89PNG')) return { width: file.readUInt32BE(16), height: file.readUInt32BE(20) };
  if (start.startsWith('\xff\xd8')) return jpegSize(file);
  if (start.startsWith('GIF8')) return { width: file.readUInt16LE(6), height: file.readUInt16LE(8) };
  if (start.startsWith('BM')) return { width: file.readInt32LE(18), height: Math.abs(file.readInt32LE(22)) };
  return start.endsWith('WEBP') ? webpSize(file) : undefined;
}

interface TiffPage extends Size {
  /** A copy of the file that starts at this page, since Tesseract reads only the first. */
  file(): Buffer;
}

const TIFF_WIDTH = 256;
const TIFF_HEIGHT = 257;
const TIFF_SHORT = 3;

/** The pages of a TIFF file. None, for a file of another format. */
function tiffPages(file: Buffer): TiffPage[] {
  const start = file.toString('latin1', 0, 4);
  if (start !== 'II*\0' && start !== 'MM\0*') return [];
  const read = (at: number, bytes: number) =>
    start[0] === 'I' ? file.readUIntLE(at, bytes) : file.readUIntBE(at, bytes);
  const pages: TiffPage[] = [];
  const seen = new Set<number>();
  for (let link = 4; read(link, 4) && !seen.has(read(link, 4)); ) {
    const directory = read(link, 4);
    seen.add(directory);
    const entries = Array.from({ length: read(directory, 2) }, (_, index) => directory + 2 + 12 * index);
    const value = (tag: number) => {
      const entry = entries.find((at) => read(at, 2) === tag);
      return entry ? read(entry + 8, read(entry + 2, 2) === TIFF_SHORT ? 2 : 4) : 0;
    };
    const pointer = file.subarray(link, link + 4);
    const copy = () => Buffer.concat([file.subarray(0, 4), pointer, file.subarray(8)]);
    pages.push({ width: value(TIFF_WIDTH), height: value(TIFF_HEIGHT), file: copy });
    link = directory + 2 + 12 * entries.length;
  }
  return pages;
}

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
