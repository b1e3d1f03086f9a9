// Prepares a picture for OCR.
import { type Canvas, createCanvas } from '@napi-rs/canvas';
import type { Box } from '../layout/geometry.js';

/** One byte a pixel, from black at 0. */
export interface Bitmap {
  width: number;
  height: number;
  shades: Uint8Array;
  /** The commonest shade. */
  paper: number;
}

/** How far a shade must be from the paper's to be ink. */
const CONTRAST = 60;
const MAX_TILT_DEGREES = 6;
const TILT_SAMPLES = 20_000;

export function toBitmap(canvas: Canvas): Bitmap {
  const { width, height } = canvas;
  // Not `canvas.data()`, whose memory is freed with the canvas.
  const rgba = canvas.getContext('2d').getImageData(0, 0, width, height).data;
  const shades = new Uint8Array(width * height);
  const histogram = new Uint32Array(256);
  for (let at = 0; at < shades.length; at++) {
    const shade = ((rgba[4 * at] ?? 0) + 2 * (rgba[4 * at + 1] ?? 0) + (rgba[4 * at + 2] ?? 0)) >> 2;
    shades[at] = shade;
    histogram[shade] = (histogram[shade] ?? 0) + 1;
  }
  return { width, height, shades, paper: histogram.indexOf(Math.max(...histogram)) };
}

export const isInk = ({ shades, paper }: Bitmap, at: number) => Math.abs((shades[at] ?? paper) - paper) > CONTRAST;

export function inkPixels(bitmap: Bitmap): number {
  let pixels = 0;
  for (let at = 0; at < bitmap.shades.length; at++) if (isInk(bitmap, at)) pixels++;
  return pixels;
}

export function erase({ width, height, shades, paper }: Bitmap, { left, right, top, bottom }: Box): void {
  for (let y = Math.max(0, top); y < Math.min(height, bottom); y++) {
    shades.fill(paper, y * width + Math.max(0, left), y * width + Math.min(width, right));
  }
}

/** A PGM file, which takes no time to encode. */
export function toFile({ width, height, shades }: Bitmap): Buffer {
  return Buffer.concat([Buffer.from(`P5\n${width} ${height}\n255\n`), shades]);
}

/** The slope of the lines of text, in degrees: the one along which the ink falls into the sharpest bands. */
export function tilt(bitmap: Bitmap): number {
  const { width, height, shades } = bitmap;
  const every = Math.ceil(inkPixels(bitmap) / TILT_SAMPLES);
  const samples: number[] = [];
  for (let at = 0, seen = 0; at < shades.length; at++) if (isInk(bitmap, at) && seen++ % every === 0) samples.push(at);
  const sharpness = (degrees: number) => {
    const slope = Math.tan((degrees * Math.PI) / 180);
    const bands = new Uint32Array(height + width);
    for (const at of samples) {
      const band = Math.floor((Math.floor(at / width) - slope * (at % width) + width) / 2);
      bands[band] = (bands[band] ?? 0) + 1;
    }
    return bands.reduce((sum, pixels) => sum + pixels * pixels, 0);
  };
  let best = { degrees: 0, sharpness: 1.03 * sharpness(0) };
  for (let degrees = -MAX_TILT_DEGREES; degrees <= MAX_TILT_DEGREES; degrees += 0.1) {
    const found = sharpness(degrees);
    if (found > best.sharpness) best = { degrees, sharpness: found };
  }
  return best.degrees;
}

/** Turns a picture clockwise about its middle. */
export function rotate(canvas: Canvas, degrees: number, paper: number): Canvas {
  const isOnSide = Math.round(degrees / 90) % 2 !== 0;
  const turned = isOnSide ? createCanvas(canvas.height, canvas.width) : createCanvas(canvas.width, canvas.height);
  const context = turned.getContext('2d');
  context.fillStyle = `rgb(${paper}, ${paper}, ${paper})`;
  context.fillRect(0, 0, turned.width, turned.height);
  context.translate(turned.width / 2, turned.height / 2);
  context.rotate((degrees * Math.PI) / 180);
  context.drawImage(canvas, -canvas.width / 2, -canvas.height / 2);
  return turned;
}
