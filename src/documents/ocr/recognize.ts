import type { Canvas } from '@napi-rs/canvas';
import Tesseract from 'tesseract.js';
import { rankLanguages } from '../language.js';
import { mergeRules } from '../layout/find-tables.js';
import {
  count,
  type Figure,
  median,
  type Rule,
  type Rules,
  SPAN_GAP,
  type Span,
  splitWhere,
} from '../layout/geometry.js';
import { type Layer, NO_RULES } from '../layout/index.js';
import { type Bitmap, erase, inkPixels, isInk, rotate, tilt, toBitmap, toFile } from './bitmap.js';
import { recognizeLines } from './engine.js';
import { ocrLanguages } from './languages.js';
import { partlyIllegible } from './limits.js';

/** Less ink than this, in pixels, is less than a letter. */
const MIN_INK = 60;
/** Tesseract's confidence, out of 100. Print scores above 80; shapes in a photograph mostly below 50. */
const SURE = 75;
const UNSURE = 70;
const DOUBTFUL = 45;
/** Clean print in a language that Tesseract knows seldom scores less. */
const CERTAIN = 85;
const ILLEGIBLE = '[illegible]';
const WORD = /[\p{L}\p{N}]{2}/u;
/** In pixels. A letter's stroke that is this long is thicker than this. */
const MIN_LENGTH = 90;
const MAX_THICKNESS = 7;
/** Of a grid of 80 squares a side. One line across a plot touches more than this, and a signature fewer. */
const DRAWING_SQUARES = 55;

/** Long, thin runs of ink. A step of `along` in the bitmap follows a run, and one of `across` leaves it. */
function thinRuns(bitmap: Bitmap, along: number, across: number, length: number): Rule[] {
  const runs: Rule[] = [];
  for (let at = 0; at < bitmap.shades.length / length; at++) {
    const pixel = (step: number) => at * across + step * along;
    // Any run that is long enough holds one of the pixels tried.
    for (let step = 0; step < length; step += MIN_LENGTH) {
      if (!isInk(bitmap, pixel(step))) continue;
      let [from, to] = [step, step];
      while (from > 0 && isInk(bitmap, pixel(from - 1))) from--;
      while (to < length && isInk(bitmap, pixel(to))) to++;
      if (to - from < MIN_LENGTH) continue;
      let thick = 0;
      for (let on = from; on < to; on++) {
        const reach = MAX_THICKNESS * across;
        if (isInk(bitmap, pixel(on) - reach) || isInk(bitmap, pixel(on) + reach)) thick++;
      }
      if (thick < 0.4 * (to - from)) runs.push({ at, from, to });
      step = to - 1;
    }
  }
  return runs;
}

/** Erases the lines of tables, beside which Tesseract overlooks text, and returns them in units of `scale` pixels. */
function takeRules(bitmap: Bitmap, scale: number): Rules {
  const { width, height } = bitmap;
  const horizontal = thinRuns(bitmap, 1, width, width);
  const vertical = thinRuns(bitmap, width, 1, height);
  for (const { at, from, to } of horizontal) erase(bitmap, { left: from, right: to, top: at - 2, bottom: at + 3 });
  for (const { at, from, to } of vertical) erase(bitmap, { left: at - 2, right: at + 3, top: from, bottom: to });
  const scaled = (runs: Rule[]) =>
    mergeRules(runs.map(({ at, from, to }) => ({ at: at / scale, from: from / scale, to: to / scale })));
  return { horizontal: scaled(horizontal), vertical: scaled(vertical) };
}

/** It has no spans if the picture holds no text that can be read. */
export interface Recognized extends Layer {
  height: number;
  figures: Figure[];
  notes: string[];
  isBlank?: boolean;
  /** The picture had to be turned, and the spans are placed on it as turned. */
  isTurned?: boolean;
}

const wordsIn = (lines: Tesseract.Line[]) => lines.flatMap((line) => line.words).filter(({ text }) => WORD.test(text));

const isDoubted = ({ confidence }: Tesseract.Word) => confidence < CERTAIN;

/**
 * OCR reads a language that it lacks with fair confidence, and gets its own letters wrong: Gebühr becomes Gebiihr. Words
 * count as such if their language is not in use and this share of them is doubted, which spares lists of names.
 */
function isForeign(all: Tesseract.Word[], doubtedShare: number): boolean {
  const words = all.filter(({ text }) => /^\P{L}?[\p{L}'’]{2,}\P{L}?$/u.test(text));
  const doubted = count(words, isDoubted);
  if (words.length < 6 || doubted < Math.max(2, doubtedShare * words.length)) return false;
  const likeness = new Map(rankLanguages(words.map(({ text }) => text).join(' ')));
  // A language that the library lacks may be this very one.
  return ocrLanguages().every((code) => (likeness.get(code) ?? 1) < 0.8);
}

/** Another alphabet's letters come out as the Latin ones that they resemble, in either case: проверки as NpOBEpKN. */
const isLookalike = (word: Tesseract.Word) => isDoubted(word) && /\p{Ll}\p{Lu}.*\p{Ll}\p{Lu}/u.test(word.text);

/** One word can score low by chance, but hardly most of a line. */
const isGarbled = (words: Tesseract.Word[]) =>
  count(words, isLookalike) >= Math.max(2, words.length / 4) ||
  median(words.map(({ confidence }) => confidence)) < (words.length < 5 ? DOUBTFUL : UNSURE);

function isLegible(lines: Tesseract.Line[]): boolean {
  const sure = wordsIn(lines).filter((word) => word.confidence >= SURE);
  const share = sure.length / wordsIn(lines).length;
  return sure.some(({ text }) => text.length > 2) && share >= (sure.length < 20 ? 0.5 : 0.35);
}

function toSpans(lines: Tesseract.Line[], { vertical }: Rules, scale: number): Span[] {
  const usualHeight = median(lines.flatMap((line) => line.words.map(() => line.rowAttributes.rowHeight)));
  // On a poor scan, one line is too little to tell its language by.
  const isClean = count(wordsIn(lines), isDoubted) < 0.15 * wordsIn(lines).length;
  const spans = lines.flatMap(({ words, baseline, rowAttributes: { rowHeight } }) => {
    // Measured heights vary with the letters in a line, which must not pass for a change of type.
    const size = Math.abs(rowHeight - usualHeight) < 0.2 * usualHeight ? usualHeight : rowHeight;
    // What is left of a table's rules is read as bars.
    const kept = words.filter(({ text }) => !/^[|_\s]*$/.test(text));
    const isRuledApart = (a: Tesseract.Word, b: Tesseract.Word) =>
      vertical.some(
        ({ at, from, to }) =>
          at * scale > a.bbox.x1 && at * scale < b.bbox.x0 && from * scale < a.bbox.y1 && to * scale > a.bbox.y0,
      );
    return splitWhere(kept, (a, b) => b.bbox.x0 - a.bbox.x1 > 1.25 * SPAN_GAP * size || isRuledApart(a, b)).flatMap(
      (group) => {
        const text = group.map((word) => word.text).join(' ');
        const isNoise = isGarbled(group) || (isClean && isForeign(group, 0.25));
        if (isNoise && !WORD.test(text)) return [];
        const [left, right] = [group[0]?.bbox.x0 ?? 0, group.at(-1)?.bbox.x1 ?? 0];
        const y = baseline.y0 + ((baseline.y1 - baseline.y0) * (left - baseline.x0)) / (baseline.x1 - baseline.x0 || 1);
        return {
          text: isNoise ? ILLEGIBLE : text,
          left: left / scale,
          right: right / scale,
          y: y / scale,
          size: size / scale,
        };
      },
    );
  });
  return spans.map((span, order) => ({ ...span, order }));
}

/** Tesseract reads text that runs down the page, but gives its place in a form that cannot be laid out. */
function isSideways(lines: Tesseract.Line[]): boolean {
  const long = wordsIn(lines).filter(({ text }) => text.length > 3);
  return count(long, ({ bbox }) => bbox.y1 - bbox.y0 > bbox.x1 - bbox.x0) > long.length / 2;
}

const around = ({ x0, x1, y0, y1 }: Tesseract.Bbox) => ({ left: x0 - 3, right: x1 + 3, top: y0 - 3, bottom: y1 + 3 });

/** Reads again what the search for blocks of text passed over or doubted, such as a short cell that stands alone. */
async function withRemainder(bitmap: Bitmap, read: Tesseract.Line[]): Promise<Tesseract.Line[]> {
  const isSettled = ({ text, confidence }: Tesseract.Word) => text.trim() && confidence >= DOUBTFUL;
  for (const { bbox } of read.flatMap((line) => line.words).filter(isSettled)) {
    erase(bitmap, around(bbox));
  }
  if (inkPixels(bitmap) < MIN_INK) return read;
  const isText = ({ text, confidence }: Tesseract.Word) => confidence >= SURE && (WORD.test(text) || /\d/.test(text));
  const again = await recognizeLines(toFile(bitmap), Tesseract.PSM.SINGLE_BLOCK);
  const found = new Set(again.flatMap((line) => line.words).filter(isText));
  const improve = (word: Tesseract.Word) => {
    const { x0, x1, y0, y1 } = word.bbox;
    const over = [...found].filter(({ bbox }) => bbox.x0 < x1 && bbox.x1 > x0 && bbox.y0 < y1 && bbox.y1 > y0);
    if (!word.text.trim()) return [];
    for (const other of over) found.delete(other);
    return isSettled(word) || !over.length ? [word] : over;
  };
  const improved = read.map((line) => ({ ...line, words: line.words.flatMap(improve) }));
  return [...improved, ...again.map((line) => ({ ...line, words: line.words.filter((word) => found.has(word)) }))];
}

/** Whether much ink is left once the words and the rules are gone. A scanner's dark edges and specks do not count. */
function hasDrawing(bitmap: Bitmap, lines: Tesseract.Line[]): boolean {
  const { width, height } = bitmap;
  for (const { bbox, text, confidence } of lines.flatMap((line) => line.words)) {
    const isWord = confidence >= DOUBTFUL || (WORD.test(text) && bbox.y1 - bbox.y0 < width / 25);
    if (text.trim() && isWord) erase(bitmap, around(bbox));
  }
  const side = Math.ceil(Math.max(width, height) / 80);
  let inked = 0;
  for (let top = Math.ceil(height / 12); top < height * 0.9; top += side) {
    for (let left = Math.ceil(width / 12); left < width * 0.9; left += side) {
      let ink = 0;
      for (let at = 0; at < side * side; at++)
        if (isInk(bitmap, (top + Math.floor(at / side)) * width + left + (at % side))) ink++;
      if (ink > side) inked++;
    }
  }
  return inked > DRAWING_SQUARES;
}

async function readTurned(canvas: Canvas, drawn: Bitmap, degrees: number, scale: number) {
  let bitmap = degrees ? toBitmap(rotate(canvas, degrees, drawn.paper)) : drawn;
  const slope = tilt(bitmap);
  if (Math.abs(slope) > 0.15) bitmap = toBitmap(rotate(canvas, degrees - slope, drawn.paper));
  const rules = takeRules(bitmap, scale);
  const lines = await recognizeLines(toFile(bitmap), Tesseract.PSM.AUTO);
  return { bitmap, rules, lines, isTurned: degrees !== 0 };
}

/** Whatever looks like text, for a check that must miss little. */
export async function anyWords(canvas: Canvas): Promise<string> {
  const lines = await recognizeLines(toFile(toBitmap(canvas)), Tesseract.PSM.SPARSE_TEXT);
  return lines.map(({ text }) => text.trim()).join('\n');
}

/** Reads an opaque picture, whichever way up it is. `scale` is the pixels in one unit of the result. */
export async function recognize(canvas: Canvas, scale: number): Promise<Recognized> {
  const drawn = toBitmap(canvas);
  const nothing = { spans: [], rules: NO_RULES, height: 0, figures: [], notes: [] };
  if (drawn.shades.every((shade) => Math.abs(shade - drawn.paper) < 24)) return { ...nothing, isBlank: true };
  const isRead = (lines: Tesseract.Line[]) => isLegible(lines) && !isSideways(lines);
  let best = await readTurned(canvas, drawn, 0, scale);
  const hasWords = wordsIn(best.lines).length >= 4;
  for (const degrees of !hasWords ? [] : isSideways(best.lines) ? [90, 270] : [180]) {
    if (isRead(best.lines)) break;
    const turned = await readTurned(canvas, drawn, degrees, scale);
    if (isRead(turned.lines)) best = turned;
  }
  if ((hasWords && !isLegible(best.lines)) || isForeign(wordsIn(best.lines), 0.05)) return nothing;
  const { bitmap, rules, isTurned } = best;
  const lines = await withRemainder(bitmap, best.lines);
  const figures = [{ isSure: hasDrawing(bitmap, lines) }];
  if (!isLegible(lines)) return nothing;
  const spans = toSpans(lines, rules, scale);
  // Less than a few words is a speck, a stamp or a signature.
  const lacksLines = spans.some(({ text, left, right, size }) => text === ILLEGIBLE && right - left > 10 * size);
  return {
    spans,
    rules,
    height: bitmap.height / scale,
    isTurned,
    figures,
    notes: lacksLines ? [partlyIllegible()] : [],
  };
}
