// Positions are measured from the top left of a page, turned so that its text is upright. Any unit will do.

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** Words that stand together on one baseline: a line of a column, or of a table cell. */
export interface Span {
  text: string;
  left: number;
  right: number;
  /** The baseline. */
  y: number;
  /** The type size, which is the unit ("em") of most distances here. */
  size: number;
  /** Rises in the order that the page was drawn, which often is the order of reading. */
  order: number;
  /** Makes this stand for a whole ruled table, which starts at `y`. */
  table?: { lines: string[]; bottom: number };
}

/** A drawn line. It lies at `at` on one axis, and runs from `from` to `to` on the other. */
export interface Rule {
  at: number;
  from: number;
  to: number;
}

export interface Rules {
  horizontal: Rule[];
  vertical: Rule[];
}

/** Something drawn on a page. Unless it `isSure`, only a caption makes it a figure. */
export interface Figure {
  isSure: boolean;
  /** The same for a logo on each page. */
  look?: string;
}

/** Spans on one baseline, from left to right. */
export interface Row {
  spans: Span[];
  y: number;
  size: number;
}

/** A gap wider than this many ems ends a span. Spaces are narrower; gutters and the gaps in a table are wider. */
export const SPAN_GAP = 0.8;

export const area = ({ left, right, top, bottom }: Box) => (right - left) * (bottom - top);
export const least = (values: number[]) => values.reduce((a, b) => Math.min(a, b), Infinity);
export const most = (values: number[]) => values.reduce((a, b) => Math.max(a, b), -Infinity);
export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

export function count<Item>(items: Item[], matches: (item: Item, index: number) => unknown): number {
  return items.filter(matches).length;
}

export function neighbours<Item>(items: Item[]): [Item, Item][] {
  return items.slice(1).map((item, index) => [items[index] as Item, item]);
}

/** Cuts a list wherever `isBreak` holds for two neighbours. */
export function splitWhere<Item>(items: Item[], isBreak: (a: Item, b: Item, indexOfB: number) => boolean): Item[][] {
  const groups: Item[][] = [];
  for (const [index, item] of items.entries()) {
    if (index && !isBreak(items[index - 1] as Item, item, index)) groups.at(-1)?.push(item);
    else groups.push([item]);
  }
  return groups;
}

/** The size that most of the text has. */
export function commonSize(pieces: { text: string; size: number }[]): number {
  const chars = new Map<number, number>();
  for (const { text, size } of pieces) {
    const rounded = Math.round(size * 10) / 10 || size;
    chars.set(rounded, (chars.get(rounded) ?? 0) + text.length);
  }
  return [...chars].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}

export function toRows(spans: Span[]): Row[] {
  const rows: Row[] = [];
  for (const span of spans.toSorted((a, b) => a.y - b.y)) {
    const row = rows.at(-1);
    if (row && span.y - row.y < 0.5 * Math.min(span.size, row.size)) {
      row.spans.push(span);
      row.size = Math.max(row.size, span.size);
    } else rows.push({ spans: [span], y: span.y, size: span.size });
  }
  for (const row of rows) row.spans.sort((a, b) => a.left - b.left);
  return rows;
}

/** The distance between two rows' baselines, in ems. Lines of a paragraph are about 1.2 apart. */
export function leading(above: Row, below: Row): number {
  const bottom = most(above.spans.map((span) => span.table?.bottom ?? span.y));
  return (below.y - bottom) / Math.min(above.size, below.size);
}

/** For each row, whether all that stands above it was drawn before it and before all that stands below. */
export function drawnInTurn(rows: Row[]): boolean[] {
  const orders = rows.map((row) => row.spans.map((span) => span.order));
  const firstBelow = orders.map(least);
  for (let at = rows.length - 2; at >= 0; at--) firstBelow[at] = Math.min(firstBelow[at] ?? 0, firstBelow[at + 1] ?? 0);
  let lastAbove = -Infinity;
  return firstBelow.map((first, at) => {
    lastAbove = Math.max(lastAbove, most(orders[at - 1] ?? []));
    return lastAbove < first;
  });
}

export const RIGHT_TO_LEFT = /[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

export function isRightToLeft(pieces: { text: string }[]): boolean {
  if (!pieces.some(({ text }) => RIGHT_TO_LEFT.test(text))) return false;
  const letters = pieces.flatMap(({ text }) => text.match(/\p{L}/gu) ?? []);
  return count(letters, (letter) => RIGHT_TO_LEFT.test(letter)) > letters.length / 2;
}
