import { type Canvas, createCanvas } from '@napi-rs/canvas';
import Tesseract from 'tesseract.js';
import { count, median, SPAN_GAP, type Span, splitWhere } from '../layout/geometry.js';
import { recognizeLines } from './engine.js';

/** Tesseract's confidence, out of 100. Print scores above 80; shapes in a photograph mostly below 50. */
const SURE = 75;
const DOUBTFUL = 45;
const WORD = /[\p{L}\p{N}]{2}/u;

export interface Recognized {
  /** None, if the picture holds no text that can be read. */
  spans: Span[];
  height: number;
  isBlank?: boolean;
  /** The picture had to be turned, and the spans are placed on it as turned. */
  isTurned?: boolean;
}

const wordsIn = (lines: Tesseract.Line[]) => lines.flatMap((line) => line.words).filter(({ text }) => WORD.test(text));
const sureWords = (lines: Tesseract.Line[]) => count(wordsIn(lines), (word) => word.confidence >= SURE);

function isLegible(lines: Tesseract.Line[]): boolean {
  const sure = wordsIn(lines).filter((word) => word.confidence >= SURE);
  const share = sure.length / wordsIn(lines).length;
  return sure.some(({ text }) => text.length > 2) && share >= (sure.length < 20 ? 0.5 : 0.35);
}

function toSpans(lines: Tesseract.Line[], scale: number): Span[] {
  const usualHeight = median(lines.flatMap((line) => line.words.map(() => line.rowAttributes.rowHeight)));
  const spans = lines.flatMap(({ words, baseline, rowAttributes: { rowHeight } }) => {
    // Measured heights vary with the letters in a line, which must not pass for a change of type.
    const size = Math.abs(rowHeight - usualHeight) < 0.2 * usualHeight ? usualHeight : rowHeight;
    // The rules of a table are read as bars.
    const kept = words.filter(({ text }) => !/^[|_\s]*$/.test(text));
    return splitWhere(kept, (a, b) => b.bbox.x0 - a.bbox.x1 > 1.25 * SPAN_GAP * size).flatMap((group) => {
      const text = group.map((word) => word.text).join(' ');
      const isNoise = median(group.map((word) => word.confidence)) < DOUBTFUL;
      if (isNoise && !WORD.test(text)) return [];
      const [left, right] = [group[0]?.bbox.x0 ?? 0, group.at(-1)?.bbox.x1 ?? 0];
      const y = (baseline.y0 + baseline.y1) / 2;
      return {
        text: isNoise ? '[illegible]' : text,
        left: left / scale,
        right: right / scale,
        y: y / scale,
        size: size / scale,
      };
    });
  });
  return spans.map((span, order) => ({ ...span, order }));
}

/** The picture in shades of grey as a PGM file, which takes no time to encode. Nothing, if it is blank. */
function greyImage(canvas: Canvas): Uint8Array | undefined {
  const { width, height } = canvas;
  const rgba = canvas.getContext('2d').getImageData(0, 0, width, height).data;
  const header = Buffer.from(`P5\n${width} ${height}\n255\n`);
  const grey = new Uint8Array(width * height);
  for (let at = 0; at < grey.length; at++) {
    grey[at] = (77 * (rgba[4 * at] ?? 0) + 150 * (rgba[4 * at + 1] ?? 0) + 29 * (rgba[4 * at + 2] ?? 0)) >> 8;
  }
  return grey.some((shade) => Math.abs(shade - (grey[0] ?? 0)) > 24) ? Buffer.concat([header, grey]) : undefined;
}

function turn(canvas: Canvas, quarters: number): Canvas {
  const turned = quarters % 2 ? createCanvas(canvas.height, canvas.width) : createCanvas(canvas.width, canvas.height);
  const context = turned.getContext('2d');
  context.translate(turned.width / 2, turned.height / 2);
  context.rotate((quarters * Math.PI) / 2);
  context.drawImage(canvas, -canvas.width / 2, -canvas.height / 2);
  return turned;
}

/** Tesseract reads text that runs down the page, but gives its place in a form that cannot be laid out. */
function isSideways(lines: Tesseract.Line[]): boolean {
  const long = wordsIn(lines).filter(({ text }) => text.length > 3);
  return count(long, ({ bbox }) => bbox.y1 - bbox.y0 > bbox.x1 - bbox.x0) > long.length / 2;
}

/** Reads an opaque picture, whichever way up it is. `scale` is the pixels in one unit of the result. */
export async function recognize(canvas: Canvas, scale: number): Promise<Recognized> {
  const image = greyImage(canvas);
  if (!image) return { spans: [], height: 0, isBlank: true };
  let lines = await recognizeLines(image, Tesseract.PSM.AUTO);
  // The search for blocks of text overlooks a few words that stand alone.
  if (!wordsIn(lines).length) lines = await recognizeLines(image, Tesseract.PSM.SPARSE_TEXT);
  let best = { lines, height: canvas.height };
  const isRead = (found: Tesseract.Line[]) => isLegible(found) && !isSideways(found);
  const turns = wordsIn(lines).length < 4 ? [] : isSideways(lines) ? [3, 1] : [2];
  for (const quarters of turns) {
    if (isRead(best.lines)) break;
    const turned = turn(canvas, quarters);
    const found = await recognizeLines(greyImage(turned) ?? image, Tesseract.PSM.AUTO);
    if (isRead(found) && sureWords(found) >= sureWords(lines) / 2) best = { lines: found, height: turned.height };
  }
  return {
    spans: isLegible(best.lines) ? toSpans(best.lines, scale) : [],
    height: best.height / scale,
    isTurned: best.lines !== lines,
  };
}

/** Reads an image file in a format that only Tesseract can decode. */
export async function recognizeFile(image: Uint8Array, height: number, scale: number): Promise<Recognized> {
  const lines = await recognizeLines(image, Tesseract.PSM.AUTO);
  return { spans: isLegible(lines) ? toSpans(lines, scale) : [], height: height / scale };
}
