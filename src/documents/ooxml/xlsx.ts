import { posix } from 'node:path';
import { utils } from '@e965/xlsx';
import type { Archive } from '../markup/archive.js';
import { embeddedObject, joinBlocks } from '../markup/blocks.js';
import { child, children, parseXml, textContent } from '../markup/xml.js';
import { headerLines } from '../sheets/details.js';
import { isLongId } from '../sheets/numbers.js';
import type { Worksheet } from '../sheets/workbook.js';
import { drawingText } from './drawing.js';
import { isTrue, Part } from './part.js';
import { addXlsbCells } from './xlsb.js';

/** The indexes of the cell styles whose font is struck through. */
function struckStyles(workbook: Part): Set<string> {
  const styles = workbook.related('styles')[0]?.root;
  const strikes = children(child(styles, 'fonts')).map((font) => child(font, 'strike'));
  const indexes = children(child(styles, 'cellXfs')).flatMap(({ attributes }, index) => {
    const strike = strikes[Number(attributes.fontId)];
    return strike && isTrue(strike.attributes.val ?? '1') ? `${index}` : [];
  });
  return new Set(indexes);
}

const CELL = /<(?:\w+:)?c(\s[^>]*?)(?:\/>|>(.*?)<\/(?:\w+:)?c>)/gs;
const HEADER = /<((?:\w+:)?(?:odd|even|first)(?:Header|Footer))\b[^<>]*>[^<]*<\/\1>/g;
const DETAIL = /<(\w+:)?(vertAlign|strike)\b|v>-?\d{16}/;

/** A sheet can be too large to hold as a tree, so its cells are scanned. */
function addCellDetails(sheet: Worksheet, xml: string, struck: Set<string>): void {
  if (!struck.size && !DETAIL.test(xml)) return;
  for (const [, tag = '', content = ''] of xml.matchAll(CELL)) {
    const { r, c } = utils.decode_cell(/\sr="(\w+)"/.exec(tag)?.[1] ?? '');
    const cell = sheet.rows[r]?.[c];
    if (!cell) continue;
    cell.struck = struck.has(/\ss="(\d+)"/.exec(tag)?.[1] ?? '');
    cell.r ??= /<(?:\w+:)?is>(.*)<\/(?:\w+:)?is>/s.exec(content)?.[1];
    const digits = /v>(-?\d+)</.exec(content)?.[1];
    if (cell.t === 'n' && isLongId(digits)) Object.assign(cell, { t: 's', v: digits });
  }
}

/** Adds headers, struck cells, long ids and hidden rows. Returns each sheet's part. */
function addXlsxCells(workbook: Part, sheets: Worksheet[]): (Part | undefined)[] {
  const struck = struckStyles(workbook);
  const parts = children(child(workbook.root, 'sheets')).map(({ attributes }) => workbook.linked(attributes['r:id']));
  for (const [index, sheet] of sheets.entries()) {
    const part = parts[index];
    if (!part) continue;
    const xml = new TextDecoder().decode(part.archive.bytes(part.path));
    // The library reads a sheet that is cut short as far as it goes.
    if (!/(sheet|\/)>\s*$/i.test(xml.slice(-200))) throw new Error(`sheet "${sheet.name}" is cut short`);
    sheet.hiddenRows = xml.match(/<(?:\w+:)?row\s[^<>]*\bhidden="(?:1|true)"[^<>/]*>/g)?.length;
    const headers = xml.slice(xml.lastIndexOf('sheetData') + 1).match(HEADER) ?? [];
    sheet.margins = headers.flatMap((header) => headerLines(textContent(parseXml(header))));
    addCellDetails(sheet, xml, struck);
  }
  return parts;
}

/** Adds what the spreadsheet library does not read of an xlsx or xlsb file. */
export function addXlsxDetails(archive: Archive, sheets: Worksheet[]): void {
  const workbook = Part.main(archive);
  const parts = (workbook.path.endsWith('.xml') ? addXlsxCells : addXlsbCells)(workbook, sheets);
  for (const [index, sheet] of sheets.entries()) {
    const related = (kind: string) => parts[index]?.related(kind) ?? [];
    sheet.drawings = joinBlocks([
      ...related('drawing').map((drawing) => drawingText(drawing.root, drawing)),
      ...[...related('oleObject'), ...related('package')].map(({ path }) => embeddedObject(posix.basename(path))),
    ]);
  }
}
