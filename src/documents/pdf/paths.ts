import { mergeRules } from '../layout/find-tables.js';
import { type Box, neighbours, type Rule, type Rules } from '../layout/geometry.js';
import { apply, boundingBox, type Matrix, type Point, transformBox } from './matrix.js';

/** PDF.js's codes for the steps of a path, and how many numbers follow each. */
const [MOVE, LINE, CLOSE] = [0, 1, 4];
const OPERANDS = [2, 2, 6, 4, 0];
/** A filled box that is thinner than this, in points, is a line. */
const MAX_THICKNESS = 2.5;
const MIN_LENGTH = 2.5;

function isLine({ left, right, top, bottom }: Box, thickness: number): boolean {
  return Math.min(right - left, bottom - top) < thickness && Math.max(right - left, bottom - top) > MIN_LENGTH;
}

/** The level and upright lines that a path paints. */
export function straightLines(path: ArrayLike<number>, matrix: Matrix, isFilled: boolean): Box[] {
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

export function toRules(lines: Box[], turn: Matrix): Rules {
  const [horizontal, vertical]: [Rule[], Rule[]] = [[], []];
  for (const line of lines) {
    const { left, right, top, bottom } = transformBox(turn, line);
    if (right - left > bottom - top) horizontal.push({ at: (top + bottom) / 2, from: left, to: right });
    else vertical.push({ at: (left + right) / 2, from: top, to: bottom });
  }
  return { horizontal: mergeRules(horizontal), vertical: mergeRules(vertical) };
}
