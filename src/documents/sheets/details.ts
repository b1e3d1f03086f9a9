// Headers and fonts, which Excel's formats store alike.
import { joinRuns, type Style } from '../markup/runs.js';
import type { SheetCell } from './workbook.js';

/** A page's number says nothing, and LibreOffice gives one to every sheet. */
export const isPageLabel = (text: string) =>
  /^\P{L}*(page|seite|p[aá]gina)?\P{L}*(of|von|de|sur|di)?\P{L}*$/iu.test(text);

/** The left, middle and right parts of a header or footer, without the codes for fonts, dates and page numbers. */
export function headerLines(codes: string): string[] {
  const plain = codes.replace(/&(K[\da-f+-]{6}|"[^"]*"|\d+|.)/gis, (_, code) =>
    code === '&' ? code : /^[LCR]$/i.test(code) ? '\n' : '',
  );
  return plain.split('\n');
}

/** From a font's record in an xls or xlsb file. */
export function readFont(data: Buffer): Style {
  return {
    struck: Boolean(data.readUInt16LE(2) & 8),
    position: ([undefined, 'super', 'sub'] as const)[data.readUInt16LE(8)],
  };
}

/** The place in a text at which a font begins, and its number. */
export type FontRun = [from: number, font: number];

/** `own` is the cell's font, which holds until the first of the runs. */
export function applyFonts(cell: SheetCell | undefined, own: Style | undefined, fonts: Style[], runs: FontRun[] = []) {
  if (cell && own?.struck && !runs.length) cell.struck = true;
  if (typeof cell?.v !== 'string' || !runs.length) return;
  const text = cell.v;
  const styled = runs.map(([from, font], index) => ({ ...fonts[font], text: text.slice(from, runs[index + 1]?.[0]) }));
  cell.shown = joinRuns([{ ...own, text: text.slice(0, runs[0]?.[0]) }, ...styled]);
}
