// What the spreadsheet library does not read of a binary workbook's parts. The records are those of Microsoft's [MS-XLSB].
import type { Style } from '../markup/runs.js';
import { applyFonts, type FontRun, headerLines, readFont } from '../sheets/details.js';
import type { Worksheet } from '../sheets/workbook.js';
import type { Part } from './part.js';

const TYPES = { row: 0, string: 19, font: 43, style: 47, sheet: 156, headers: 479, cellStyles: 617 };
const SHARED_STRINGS = [7, 18];
const RICH_STRING = 62;
/** Cells up to the first have a column. Those up to the second follow the cell before. */
const [LAST_LONG_CELL, LAST_SHORT_CELL] = [11, 18];
const NO_TEXT = 0xffffffff;

function* records(part: Part | undefined): Generator<{ type: number; data: Buffer }> {
  const bytes = Buffer.from(part?.archive.bytes(part.path) ?? []);
  let at = 0;
  const number = (): number => {
    const byte = bytes.readUInt8(at++);
    return byte < 0x80 ? byte : (byte & 0x7f) + 0x80 * number();
  };
  while (at < bytes.length) {
    const [type, size] = [number(), number()];
    yield { type, data: bytes.subarray(at, at + size) };
    at += size;
  }
}

/** The texts that follow each other from a place on. */
function texts(data: Buffer, from: number): string[] {
  const found: string[] = [];
  for (let at = from; at + 4 <= data.length; at += 4 + 2 * (found.at(-1)?.length ?? 0)) {
    const length = data.readUInt32LE(at);
    found.push(length === NO_TEXT ? '' : data.toString('utf16le', at + 4, at + 4 + 2 * length));
  }
  return found;
}

function fontRuns(text: Buffer): FontRun[] | undefined {
  if (!(text.readUInt8(0) & 1)) return undefined;
  const runs = text.subarray(5 + 2 * text.readUInt32LE(1));
  const length = Math.min(runs.readUInt32LE(0), runs.length / 4 - 1);
  return Array.from({ length }, (_, run) => [runs.readUInt16LE(4 + 4 * run), runs.readUInt16LE(6 + 4 * run)]);
}

/** Adds headers, struck text and hidden rows. Returns each sheet's part. */
export function addXlsbCells(workbook: Part, sheets: Worksheet[]): (Part | undefined)[] {
  const fonts: Style[] = [];
  let styles: (Style | undefined)[] = [];
  for (const { type, data } of records(workbook.related('styles')[0])) {
    if (type === TYPES.font) fonts.push(readFont(data));
    else if (type === TYPES.cellStyles) styles = [];
    else if (type === TYPES.style) styles.push(fonts[data.readUInt16LE(4)]);
  }
  const shared: (FontRun[] | undefined)[] = [];
  for (const { type, data } of records(workbook.related('sharedStrings')[0])) {
    if (type === TYPES.string) shared.push(fontRuns(data));
  }
  const entries = [...records(workbook)].filter(({ type }) => type === TYPES.sheet);
  const parts = entries.map(({ data }) => workbook.linked(texts(data, 8)[0]));
  for (const [index, sheet] of sheets.entries()) {
    let [row, column] = [0, -1];
    for (const { type, data } of records(parts[index])) {
      if (type === TYPES.headers) sheet.margins = texts(data, 2).flatMap(headerLines);
      else if (type === TYPES.row) {
        [row, column] = [data.readUInt32LE(0), -1];
        if (data.readUInt8(11) & 0x10 && sheet.rows[row]) sheet.hiddenRows = (sheet.hiddenRows ?? 0) + 1;
      } else if (type <= LAST_SHORT_CELL || type === RICH_STRING) {
        const isShort = type > LAST_LONG_CELL && type !== RICH_STRING;
        column = isShort ? column + 1 : data.readUInt32LE(0);
        const cell = data.subarray(isShort ? 0 : 4);
        const own = type === RICH_STRING ? fontRuns(cell.subarray(4)) : undefined;
        const runs = SHARED_STRINGS.includes(type) ? shared[cell.readUInt32LE(4)] : own;
        applyFonts(sheet.rows[row]?.[column], styles[cell.readUIntLE(0, 3)], fonts, runs);
      }
    }
  }
  return parts;
}
