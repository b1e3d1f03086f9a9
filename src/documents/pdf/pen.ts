// Follows a page's drawing operations. PDF.js's own text extraction is not used, because it merges glyphs before
// their places can be seen, reverses the letters of right-to-left ligatures, and knows nothing of drawn lines.

import type { PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { mergeRules } from '../layout/find-tables.js';
import { area, type Box, neighbours, type Rule, type Rules } from '../layout/geometry.js';
import type { Shape } from './figures.js';
import { apply, boundingBox, IDENTITY, type Matrix, multiply, type Point, transformBox, upright } from './matrix.js';
import { OPS } from './pdfjs.js';

/** PDF.js's codes for the steps of a path, and how many numbers follow each. */
const [MOVE, LINE, CLOSE] = [0, 1, 4];
const OPERANDS = [2, 2, 6, 4, 0];
/** A filled box that is thinner than this, in points, is a line. */
const MAX_THICKNESS = 2.5;
const MIN_LENGTH = 2.5;
const MAX_FRAME_STEPS = 12;

function isLine({ left, right, top, bottom }: Box, thickness: number): boolean {
  return Math.min(right - left, bottom - top) < thickness && Math.max(right - left, bottom - top) > MIN_LENGTH;
}

/** The level and upright lines that a path paints. */
function straightLines(path: ArrayLike<number>, matrix: Matrix, isFilled: boolean): Box[] {
  const shapes: Point[][] = [];
  for (let at = 0; at < path.length; ) {
    const step = path[at] ?? CLOSE;
    at += 1 + (OPERANDS[step] ?? 0);
    const shape = shapes.at(-1);
    const point = step === CLOSE ? shape?.[0] : apply(matrix, path[at - 2] ?? 0, path[at - 1] ?? 0);
    if (!point) continue;
    if (step === MOVE || (step !== LINE && step !== CLOSE)) shapes.push([point]);
    else shape?.push(point);
  }
  if (isFilled)
    return shapes
      .flatMap((shape) => (shape.length > 3 ? boundingBox(shape) : []))
      .filter((box) => isLine(box, MAX_THICKNESS));
  return shapes.flatMap((shape) => neighbours(shape).map(boundingBox)).filter((box) => isLine(box, 0.5));
}

/** The unbroken parts of a path. A curve is taken as the straight line between its ends. */
function shapesOf(path: ArrayLike<number>, matrix: Matrix): Shape[] {
  const parts: Point[][] = [];
  for (let at = 0; at < path.length; ) {
    const step = path[at] ?? CLOSE;
    at += 1 + (OPERANDS[step] ?? 0);
    if (step === MOVE) parts.push([]);
    if (step !== CLOSE) parts.at(-1)?.push(apply(matrix, path[at - 2] ?? 0, path[at - 1] ?? 0));
  }
  return parts.map((points) => {
    const steps = neighbours(points).map(([a, b]) => [Math.abs(b[0] - a[0]), Math.abs(b[1] - a[1])] as const);
    const isSquare = steps.every(([dx, dy]) => Math.min(dx, dy) < 0.05);
    // A line of many level and upright steps is a plot too.
    const isFrame = steps.length <= MAX_FRAME_STEPS;
    const slant = steps.reduce(
      (sum, [dx, dy]) => sum + (isFrame && Math.min(dx, dy) < 0.05 ? 0 : Math.hypot(dx, dy)),
      0,
    );
    return { ...boundingBox(points), slant, ...(isSquare && isFrame && steps.length > 2 && { kind: 'rectangle' }) };
  });
}

export function toRules(lines: Box[], turn: Matrix): Rules {
  const [horizontal, vertical]: [Rule[], Rule[]] = [[], []];
  for (const line of lines) {
    const { left, right, top, bottom } = transformBox(turn, line);
    if (right - left > bottom - top) horizontal.push({ at: (top + bottom) / 2, from: left, to: right });
    else vertical.push({ at: (left + right) / 2, from: top, to: bottom });
  }
  return { horizontal: mergeRules(horizontal), vertical: mergeRules(vertical) };
}

export interface Font {
  isType3Font?: boolean;
  vertical?: boolean;
  fontMatrix?: Matrix;
}

/** Its place is on the page as turned to make it upright. */
export interface Glyph {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
  font: Font;
  /** A space was drawn just before it. */
  spaced: boolean;
}

export interface Drawing {
  page: Box;
  /** By the angle that they run at, in the order drawn. */
  glyphs: Map<number, Glyph[]>;
  /** Thin boxes. */
  lines: Box[];
  pictures: Box[];
  shapes: Shape[];
  /** Glyphs that paint nothing or lie under a picture of the page, as a scanner's OCR leaves them. */
  invisibleGlyphs: number;
  /** How many numbers describe the filled shapes. Text that was turned into outlines takes very many. */
  shapeDetail: number;
  /** Some text is in a font that could not be loaded. */
  hasLostText: boolean;
}

type Shown = number | { unicode: string; width: number; isSpace: boolean; vmetric?: number[] };

const INVISIBLE = 3;
const UNIT_SQUARE = { left: 0, right: 1, top: 0, bottom: 1 };

/** To the nearest right angle if that is close, as on a tilted scan. */
function angle(dx: number, dy: number): number {
  const degrees = (Math.atan2(dy, dx) * 180) / Math.PI + 360;
  const square = Math.round(degrees / 90) * 90;
  return (Math.abs(degrees - square) < 5 ? square : Math.round(degrees)) % 360;
}

export class Pen {
  private state;
  private readonly saved: Pen['state'][] = [];
  private spaced = false;

  constructor(
    private readonly drawing: Drawing,
    private readonly fonts: PDFPageProxy['commonObjs'],
    matrix: Matrix,
  ) {
    const spacing = { charSpacing: 0, wordSpacing: 0, stretch: 1, leading: 0, rise: 0 };
    this.state = { matrix, line: IDENTITY, advance: 0, font: {} as Font, fontSize: 0, mode: 0, ...spacing };
  }

  private setFont(name: string, fontSize: number): void {
    // In place of a font that it cannot load, PDF.js keeps the error's message.
    const font = this.fonts.has(name) ? this.fonts.get(name) : {};
    if (typeof font === 'string') this.drawing.hasLostText = true;
    Object.assign(this.state, { font, fontSize });
  }

  private startLine(line: Matrix): void {
    Object.assign(this.state, { line, advance: 0 });
  }

  private moveLine(x: number, y: number): void {
    this.startLine(multiply(this.state.line, [1, 0, 0, 1, x, y]));
  }

  private show(shown: Shown[]): void {
    const { state, drawing } = this;
    const { font, fontSize, rise } = state;
    const onPage = multiply(state.matrix, state.line);
    const sign = Math.sign(fontSize * state.stretch);
    const degrees = font.vertical ? angle(-onPage[2], -onPage[3]) : angle(sign * onPage[0], sign * onPage[1]);
    const turned = multiply(upright(degrees, drawing.page), onPage);
    const size = Math.abs(fontSize * (font.vertical ? turned[1] : turned[3]));
    const glyphs = drawing.glyphs.get(degrees) ?? [];
    drawing.glyphs.set(degrees, glyphs);
    const place = (m: Matrix, along: number) =>
      font.vertical ? apply(m, 0, -along) : apply(m, along * state.stretch, rise);

    for (const item of shown) {
      if (typeof item === 'number') {
        state.advance += ((font.vertical ? item : -item) * fontSize) / 1000;
        continue;
      }
      const units = font.vertical ? -(item.vmetric?.[0] ?? -item.width) : item.width;
      const width = units * fontSize * (font.fontMatrix?.[0] ?? 0.001);
      const start = state.advance;
      state.advance += width + (font.vertical ? -1 : 1) * (state.charSpacing + (item.isSpace ? state.wordSpacing : 0));
      if (/^\p{Zs}+$|^\t$/u.test(item.unicode)) {
        this.spaced = true;
        continue;
      }
      const [pageX, pageY] = place(onPage, start + width / 2);
      const isOnPage =
        pageX > -size && pageX < drawing.page.right + size && pageY > 0 && pageY < drawing.page.bottom + size;
      if (!isOnPage || !(size > 0)) continue;
      const [left, y] = place(turned, start);
      const [right] = place(turned, start + width);
      glyphs.push({ text: item.unicode, left, right, y, size, font, spaced: this.spaced });
      if (state.mode === INVISIBLE) drawing.invisibleGlyphs++;
      this.spaced = false;
    }
  }

  // biome-ignore lint/suspicious/noExplicitAny: each operation has arguments of its own, which PDF.js does not type.
  readonly operations: Record<number, (...args: any[]) => unknown> = {
    [OPS.save]: () => this.saved.push({ ...this.state }),
    [OPS.restore]: () => Object.assign(this.state, this.saved.pop()),
    [OPS.transform]: (...matrix: Matrix) => Object.assign(this.state, { matrix: multiply(this.state.matrix, matrix) }),
    [OPS.paintFormXObjectBegin]: (matrix: Matrix | null) => {
      this.saved.push({ ...this.state });
      this.state.matrix = multiply(this.state.matrix, matrix ?? IDENTITY);
    },
    [OPS.paintFormXObjectEnd]: () => Object.assign(this.state, this.saved.pop()),
    [OPS.setGState]: (entries: [string, [string, number]][]) => {
      for (const [key, value] of entries) if (key === 'Font') this.setFont(...value);
    },
    [OPS.setFont]: (name, size) => this.setFont(name, size),
    [OPS.setCharSpacing]: (charSpacing) => Object.assign(this.state, { charSpacing }),
    [OPS.setWordSpacing]: (wordSpacing) => Object.assign(this.state, { wordSpacing }),
    [OPS.setHScale]: (percent) => Object.assign(this.state, { stretch: percent / 100 }),
    [OPS.setLeading]: (leading) => Object.assign(this.state, { leading }),
    [OPS.setTextRise]: (rise) => Object.assign(this.state, { rise }),
    [OPS.setTextRenderingMode]: (mode) => Object.assign(this.state, { mode }),
    [OPS.beginText]: () => this.startLine(IDENTITY),
    [OPS.setTextMatrix]: (matrix) => this.startLine(matrix),
    [OPS.moveText]: (x, y) => this.moveLine(x, y),
    [OPS.setLeadingMoveText]: (x, y) => {
      this.state.leading = -y;
      this.moveLine(x, y);
    },
    [OPS.nextLine]: () => this.moveLine(0, -this.state.leading),
    [OPS.showText]: (shown) => this.show(shown),
    [OPS.constructPath]: (paint, [path]) => {
      if (paint === OPS.endPath || !path) return;
      const isFilled = paint === OPS.fill || paint === OPS.eoFill;
      for (const shape of shapesOf(path, this.state.matrix)) this.drawing.shapes.push(shape);
      if (isFilled) this.drawing.shapeDetail += path.length;
      for (const line of straightLines(path, this.state.matrix, isFilled)) this.drawing.lines.push(line);
    },
  };

  /** Images are left out of the operations. What remains of one is a transform that nothing is drawn in. */
  noteImage(): void {
    const box = transformBox(this.state.matrix, UNIT_SQUARE);
    const isThin = Math.min(box.right - box.left, box.bottom - box.top) < 2;
    // Older TeX tools draw their rules as images of one pixel.
    (isThin ? this.drawing.lines : this.drawing.pictures).push(box);
    if (area(box) > 0.9 * area(this.drawing.page))
      this.drawing.invisibleGlyphs = [...this.drawing.glyphs.values()].flat().length;
  }
}
