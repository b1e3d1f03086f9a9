import { type Box, least, most } from '../layout/geometry.js';

export type Matrix = [number, number, number, number, number, number];
export type Point = [x: number, y: number];

export const IDENTITY: Matrix = [1, 0, 0, 1, 0, 0];

export function apply(m: Matrix, x: number, y: number): Point {
  return [m[0] * x + m[2] * y + m[4], m[1] * x + m[3] * y + m[5]];
}

/** The transform that applies `inner` first. */
export function multiply(m: Matrix, inner: Matrix): Matrix {
  return [
    m[0] * inner[0] + m[2] * inner[1],
    m[1] * inner[0] + m[3] * inner[1],
    m[0] * inner[2] + m[2] * inner[3],
    m[1] * inner[2] + m[3] * inner[3],
    ...apply(m, inner[4], inner[5]),
  ];
}

export function boundingBox(points: Point[]): Box {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return { left: least(xs), right: most(xs), top: least(ys), bottom: most(ys) };
}

export function transformBox(m: Matrix, { left, right, top, bottom }: Box): Box {
  return boundingBox([apply(m, left, top), apply(m, right, top), apply(m, left, bottom), apply(m, right, bottom)]);
}

/** Turns a page so that text which runs at `degrees` is upright, with the page's corner still at the origin. */
export function upright(degrees: number, page: Box): Matrix {
  const [cos, sin] = [Math.cos((degrees * Math.PI) / 180), Math.sin((degrees * Math.PI) / 180)];
  const { left, top } = transformBox([cos, -sin, sin, cos, 0, 0], page);
  return [cos, -sin, sin, cos, -left, -top];
}
