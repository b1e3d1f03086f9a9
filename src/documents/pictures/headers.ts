// A small file can hold a picture of gigabytes, so its size is read from the header before anything decodes it.
import { plural } from '../../workflows/rules/text.js';
import { Unreadable } from '../job.js';
import { MAX_IMAGE_PIXELS } from '../ocr/limits.js';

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

export interface ImagePage extends Size {
  isTiff: boolean;
  /** A file that starts at this page, since Tesseract reads only the first. */
  file(): Buffer;
}

const TIFF_WIDTH = 256;
const TIFF_HEIGHT = 257;
const TIFF_SHORT = 3;

/** The pages of a TIFF file. None, for a file of another format. */
function tiffPages(file: Buffer): ImagePage[] {
  const start = file.toString('latin1', 0, 4);
  if (start !== 'II*\0' && start !== 'MM\0*') return [];
  const read = (at: number, bytes: number) =>
    start[0] === 'I' ? file.readUIntLE(at, bytes) : file.readUIntBE(at, bytes);
  const pages: ImagePage[] = [];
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
    pages.push({ width: value(TIFF_WIDTH), height: value(TIFF_HEIGHT), isTiff: true, file: copy });
    link = directory + 2 + 12 * entries.length;
  }
  return pages;
}

/** The pages of a picture file. Throws for one that is too large to decode. */
export function imagePages(bytes: Uint8Array): ImagePage[] {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const size = imageSize(file);
  const pages = size ? [{ ...size, isTiff: false, file: () => file }] : tiffPages(file);
  if (!pages.length) throw new Unreadable('the picture is damaged, or is not a PNG, JPEG, TIFF, WebP, GIF or BMP file');
  if (pages.some(({ width, height }) => width * height > MAX_IMAGE_PIXELS)) {
    throw new Unreadable(`the picture has more than ${plural(MAX_IMAGE_PIXELS, 'pixel')}`);
  }
  return pages;
}
