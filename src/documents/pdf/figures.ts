// Tells the plots, diagrams and pictures on a page from its rules, table borders, shading and logos.
import { MIN_FIGURE_AREA, MIN_FIGURE_SIDE } from '../figures.js';
import { area, type Box, type Figure, type Span } from '../layout/geometry.js';

/** A picture, or one unbroken part of a path. */
export interface Shape extends Box {
  /** The length of its curved and sloping edges, which tables and frames have next to none of. */
  slant: number;
  kind?: 'picture' | 'rectangle';
}

interface Group extends Box {
  shapes: Shape[];
}

/** Shapes that are nearer than this share of the page's width belong together. */
const REACH = 0.02;
/** Shares of a page. */
const BACKGROUND = 0.7;
const EDGE = 0.15;
const LARGE = 0.12;
/** Text covers more than this share of a table or a framed paragraph. */
const WRITTEN = 0.2;
const MIN_BARS = 3;

const widthOf = (box: Box) => box.right - box.left;
const heightOf = (box: Box) => box.bottom - box.top;
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

function common(a: Box, b: Box): Box {
  const [left, top] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  return { left, top, right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom) };
}

function isNear(a: Box, b: Box, reach: number): boolean {
  return a.left < b.right + reach && b.left < a.right + reach && a.top < b.bottom + reach && b.top < a.bottom + reach;
}

function group(shapes: Shape[], reach: number): Group[] {
  const groups: Group[] = [];
  for (const shape of shapes) {
    let grown: Group = { ...shape, shapes: [shape] };
    for (let at = groups.length - 1; at >= 0; at--) {
      if (!isNear(groups[at] as Group, grown, reach)) continue;
      const [other] = groups.splice(at, 1) as [Group];
      const [larger, smaller] = other.shapes.length > grown.shapes.length ? [other, grown] : [grown, other];
      for (const each of smaller.shapes) larger.shapes.push(each);
      const [left, top] = [Math.min(other.left, grown.left), Math.min(other.top, grown.top)];
      const [right, bottom] = [Math.max(other.right, grown.right), Math.max(other.bottom, grown.bottom)];
      grown = { left, top, right, bottom, shapes: larger.shapes };
      at = groups.length;
    }
    groups.push(grown);
  }
  return groups;
}

function writtenShare(box: Box, spans: Span[]): number {
  const parts = spans.map(({ left, right, y, size }) => common(box, { left, right, top: y - 0.8 * size, bottom: y }));
  return sum(parts.filter((part) => widthOf(part) > 0 && heightOf(part) > 0).map(area)) / (0.8 * area(box));
}

/** Bars are equally thick, start at one line and differ in length. Shaded lines of text do too, but are written on. */
function hasBars(shapes: Shape[], spans: Span[]): boolean {
  const rows = new Map<string, Map<number, Shape>>();
  const add = (key: string, length: number, bar: Shape) =>
    rows.set(key, (rows.get(key) ?? new Map()).set(Math.round(length), bar));
  for (const bar of shapes) {
    const [width, height] = [widthOf(bar), heightOf(bar)];
    if (bar.kind !== 'rectangle' || Math.min(width, height) < 3) continue;
    add(`upright ${Math.round(bar.bottom)} ${Math.round(width)}`, height, bar);
    add(`level ${Math.round(bar.left)} ${Math.round(height)}`, width, bar);
  }
  const isBare = (bar: Shape) => writtenShare(bar, spans) < WRITTEN;
  return [...rows.values()].some(
    (bars) => bars.size >= MIN_BARS && [...bars.values()].filter(isBare).length >= MIN_BARS,
  );
}

/** `spans` are the page's own text. Whatever is large enough to hold a figure is given, since a caption may say that it does. */
export function findFigures(all: Shape[], spans: Span[], page: Box): Figure[] {
  const shapes = all
    .map((shape) => ({ ...shape, ...common(shape, page) }))
    .filter((shape) => widthOf(shape) >= 0 && heightOf(shape) >= 0)
    .filter(
      (shape) => area(shape) < BACKGROUND * area(page) || shape.slant > widthOf(page) || shape.kind === 'picture',
    );
  // Pictures are kept apart, so that one behind a table does not make a figure of it, nor a background hide a plot.
  const isPicture = ({ kind }: Shape) => kind === 'picture';
  const kinds = [shapes.filter(isPicture), shapes.filter((shape) => !isPicture(shape))];
  return kinds
    .flatMap((some) => group(some, REACH * widthOf(page)))
    .filter((box) => Math.min(widthOf(box), heightOf(box)) > MIN_FIGURE_SIDE / 4)
    .map(({ shapes, ...box }) => {
      const [width, height, slant] = [widthOf(box), heightOf(box), sum(shapes.map(({ slant }) => slant))];
      const pictured = sum(shapes.filter(isPicture).map(area));
      const isAtEdge = box.bottom < EDGE * page.bottom || box.top > (1 - EDGE) * page.bottom;
      const isLarge = Math.min(width, height) >= MIN_FIGURE_SIDE && area(box) >= MIN_FIGURE_AREA && !isAtEdge;
      const written = isLarge ? writtenShare(box, spans) : 1;
      const isDrawn = pictured
        ? pictured >= MIN_FIGURE_AREA && written < WRITTEN / 4
        : written < WRITTEN && (slant > (width + height) / 2 || hasBars(shapes, spans));
      // Pictures are not decoded, so large ones in the same place may well differ.
      const isKnown = pictured < LARGE * area(page) || (pictured > BACKGROUND * area(page) && written > 0.005);
      const look = [box.top, width, height, slant, sum(shapes.map(area))].map(Math.round).join();
      return { isSure: isDrawn, look: isKnown ? look : undefined };
    });
}
