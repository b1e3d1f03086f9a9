import { type Canvas, createCanvas, loadImage, type SKRSContext2D } from '@napi-rs/canvas';
import { plural } from '../../workflows/rules/text.js';
import { findRegions, regionsBetween } from '../dividers.js';
import type { Embedded } from '../figures.js';
import { type Picture, type Rendered, Unreadable, type View } from '../job.js';
import { imagePages } from './headers.js';

/** Something to draw. `paint` draws all of it, `scale` times its size, with its top left corner at `x` and `y`. */
export interface Subject {
  width: number;
  height: number;
  pages: number;
  /** Its own text, and whether it may show more than that. */
  words?(): Promise<{ text: string; isAll: boolean }>;
  /** Past this, a larger picture shows nothing more. */
  maxScale: number;
  paint(canvas: Canvas, scale: number, x: number, y: number): unknown;
}

const WHOLE = { left: 0, top: 0, right: 1, bottom: 1 };
const DEFAULT_SIDE = 1_568;
/** Bedrock takes 5 MB of base64. */
const DEFAULT_BYTES = 3_000_000;
/** Small print is easier to read when it is enlarged. */
const MAX_ENLARGEMENT = 3;
const OCR_SIDE = 2_400;

export function checkPage(page: number, pages: number, noun = 'page'): void {
  if (page > pages) throw new Unreadable(`there is no ${noun} ${page}: it has ${plural(pages, noun)}`);
}

function blank(width: number, height: number): SKRSContext2D {
  const context = createCanvas(Math.max(1, Math.round(width)), Math.max(1, Math.round(height))).getContext('2d');
  Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' });
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  return context;
}

/** Without loss if that fits, and otherwise as the largest JPEG that does. */
export function encode(canvas: Canvas, maxBytes: number): Picture {
  const { width, height } = canvas;
  let picture: Picture = { type: 'image/png', width, height, bytes: canvas.encodeSync('png') };
  for (let scale = 1; picture.bytes.length > maxBytes; ) {
    const context = blank(width * scale, height * scale);
    const smaller = context.canvas;
    context.drawImage(canvas, 0, 0, smaller.width, smaller.height);
    const bytes = smaller.encodeSync('jpeg', maxBytes < DEFAULT_BYTES ? 55 : 90);
    picture = { type: 'image/jpeg', width: smaller.width, height: smaller.height, bytes };
    scale *= Math.min(0.93, Math.sqrt(maxBytes / bytes.length));
  }
  return picture;
}

async function readWords(subject: Subject): Promise<string> {
  const { text = '', isAll } = (await subject.words?.()) ?? {};
  if (isAll) return text;
  const scale = Math.min(subject.maxScale, OCR_SIDE / Math.max(subject.width, subject.height));
  const { canvas } = blank(subject.width * scale, subject.height * scale);
  await subject.paint(canvas, scale, 0, 0);
  return `${text}\n${await (await import('../ocr/recognize.js')).anyWords(canvas)}`;
}

export async function draw(subject: Subject, view: View): Promise<Rendered> {
  const { part = WHOLE, maxSide = DEFAULT_SIDE, keepBytes } = view;
  const [width, height] = [(part.right - part.left) * subject.width, (part.bottom - part.top) * subject.height];
  if (!(width > 0 && height > 0)) throw new Unreadable('the part to show is empty');
  const scale = Math.min(subject.maxScale, maxSide / Math.max(width, height));
  const { canvas } = blank(width * scale, height * scale);
  await subject.paint(canvas, scale, -part.left * subject.width * scale, -part.top * subject.height * scale);
  return {
    ...encode(canvas, DEFAULT_BYTES),
    pages: subject.pages,
    place: { page: view.page ?? 1 },
    ...(view.withWords && { words: await readWords(subject) }),
    pageSize: { width: subject.width, height: subject.height },
    ...(keepBytes && { kept: encode(canvas, keepBytes) }),
  };
}

/** A picture file, or a page of a TIFF. */
export async function drawImage(bytes: Uint8Array, view: View): Promise<Rendered> {
  const { page = 1 } = view;
  const pages = imagePages(bytes);
  checkPage(page, pages.length);
  const { file, isTiff } = pages[page - 1] as (typeof pages)[number];
  const image = await loadImage(isTiff ? await (await import('../ocr/engine.js')).toPng(file(), 'imageColor') : file());
  const { width, height } = image;
  const maxSide = view.part ? DEFAULT_SIDE : Math.min(DEFAULT_SIDE, Math.max(width, height));
  const paint: Subject['paint'] = (canvas, scale, x, y) =>
    canvas.getContext('2d').drawImage(image, x, y, width * scale, height * scale);
  const subject = { width, height, pages: pages.length, maxScale: MAX_ENLARGEMENT, paint };
  return { ...(await draw(subject, { maxSide, ...view })), isWholeFile: pages.length === 1 };
}

/** A picture inside a document whose pages cannot be drawn. */
export async function drawEmbedded({ text, pictures }: { text: string; pictures: Embedded[] }, view: View) {
  if (pictures.length === 0) {
    throw new Unreadable('it holds no picture that can be shown, and only the pages of a PDF can be drawn');
  }
  const regions = findRegions(text, false);
  const lines = text.split('\n');
  const pageOf = (number: number) => {
    const line = lines.findIndex((line) => line.includes(`(picture ${number})]`)) + 1;
    return regionsBetween(regions, line)[0]?.page;
  };
  // Where there are no slides, a page can only mean a picture.
  const { page = 1 } = view;
  const isBySlide = view.page && regions.some((region) => region.page);
  const picture = view.picture ?? (isBySlide ? pictures.findIndex((_, at) => pageOf(at + 1) === page) + 1 : page);
  if (!picture) throw new Unreadable(`slide ${page} holds no picture, and only the pages of a PDF can be drawn`);
  checkPage(picture, pictures.length, 'picture');
  const drawn = await drawImage(pictures[picture - 1]?.load?.() ?? new Uint8Array(), { ...view, page: 1 });
  return { ...drawn, isWholeFile: false, place: { picture, page: pageOf(picture) } };
}
