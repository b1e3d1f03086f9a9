import { type IParagraphOptions, type Paragraph, Table, TableCell, TableRow } from 'docx';
import type { Cell, Run } from '../answer/parse.js';
import { leastWidths, sum, textOf } from '../answer/widths.js';
import { COLOURS, TABLE_SIZES } from './text.js';

/** The width of the text on an upright page and on one that is turned, in twentieths of a point. */
export const [UPRIGHT, TURNED] = [9020, 13_950];
export const RULE = { style: 'single', size: 4, color: COLOURS.rule } as const;
const NO_RULE = { style: 'none' } as const;

const emsIn = (width: number, size: number) => width / (10 * size);
const hasFootnote = (cell: Cell) => cell.runs.some(({ kind }) => kind === 'footnote');
const widthsOf = (rows: Cell[][]) =>
  leastWidths(rows.map((cells) => cells.map((cell) => ({ text: textOf(cell), marks: hasFootnote(cell) ? 3 : 0 }))));

export const isWide = (rows: Cell[][]) => sum(widthsOf(rows)) > emsIn(UPRIGHT, TABLE_SIZES.CellSmall);

/** The columns of each part of a table. Those that no type would fit go on in a further part, after the first again. */
function splitColumns(least: number[], width: number): number[][] {
  if (sum(least) <= emsIn(width, TABLE_SIZES.CellTiny)) return [[...least.keys()]];
  const parts: number[][] = [];
  for (const column of [...least.keys()].slice(1)) {
    const last = parts.at(-1) ?? [];
    const fits = sum([...last, column].map((at) => least[at] ?? 0)) <= emsIn(width, TABLE_SIZES.CellSmall);
    if (last.length > 0 && fits) last.push(column);
    else parts.push([0, column]);
  }
  return parts;
}

/** Each column has its least width, and they share the rest by the square root of their longest text. */
function drawPart(rows: Cell[][], width: number, write: (runs: Run[], options: IParagraphOptions) => Paragraph): Table {
  const least = widthsOf(rows);
  const sizes = Object.entries(TABLE_SIZES);
  const [style, size] = sizes.find(([, size]) => sum(least) <= emsIn(width, size)) ?? [
    'CellTiny',
    TABLE_SIZES.CellTiny,
  ];
  const weights = least.map((_, column) =>
    Math.sqrt(rows.reduce((most, row) => Math.max(most, textOf(row[column] ?? { runs: [] }).length), 6)),
  );
  const spare = width - 10 * size * sum(least);
  const row = (cells: Cell[], index: number) =>
    new TableRow({
      cantSplit: true,
      // Word drops a footnote from a header row that repeats.
      tableHeader: (index === 0 && !cells.some(hasFootnote)) || undefined,
      children: cells.map((cell) => {
        const content = index === 0 ? cell.runs.map((run) => ({ ...run, strong: true })) : cell.runs;
        return new TableCell({ children: [write(content, { style, alignment: cell.align, keepNext: index === 0 })] });
      }),
    });
  return new Table({
    rows: rows.map(row),
    width: { size: width, type: 'dxa' },
    layout: 'fixed',
    columnWidths: least.map((ems, at) => Math.floor(10 * size * ems + (spare * (weights[at] ?? 0)) / sum(weights))),
    margins: { left: 60, right: 60 },
    borders: {
      top: RULE,
      bottom: RULE,
      insideHorizontal: RULE,
      left: NO_RULE,
      right: NO_RULE,
      insideVertical: NO_RULE,
    },
  });
}

/** A table in the largest type at which none of its numbers is split. */
export function drawTable(rows: Cell[][], width: number, write: Parameters<typeof drawPart>[2]): Table[] {
  return splitColumns(widthsOf(rows), width).map((columns) =>
    drawPart(
      rows.map((cells) => columns.flatMap((column) => cells[column] ?? [])),
      width,
      write,
    ),
  );
}
