import { utils } from '@e965/xlsx';
import type { Archive } from '../markup/archive.js';
import { joinBlocks } from '../markup/blocks.js';
import { child, children } from '../markup/xml.js';
import { isLongId } from '../sheets/numbers.js';
import type { Worksheet } from '../sheets/workbook.js';
import { drawingText } from './drawing.js';
import { isTrue, Part } from './part.js';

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

/** Adds what the spreadsheet library does not read: charts, text boxes, struck cells and long ids. */
export function addXlsxDetails(archive: Archive, sheets: Worksheet[]): void {
  const workbook = Part.main(archive);
  if (!workbook.path.endsWith('.xml')) return;
  const struck = struckStyles(workbook);
  for (const [index, { attributes }] of children(child(workbook.root, 'sheets')).entries()) {
    const [sheet, part] = [sheets[index], workbook.linked(attributes['r:id'])];
    if (!sheet || !part) continue;
    sheet.drawings = joinBlocks(part.related('drawing').map((drawing) => drawingText(drawing.root, drawing)));
    const xml = new TextDecoder().decode(archive.bytes(part.path));
    // The library reads a sheet that is cut short as far as it goes.
    if (!/(sheet|\/)>\s*$/i.test(xml.slice(-200))) throw new Error(`sheet "${sheet.name}" is cut short`);
    sheet.hiddenRows = xml.match(/<(?:\w+:)?row\s[^<>]*\bhidden="(?:1|true)"[^<>/]*>/g)?.length;
    addCellDetails(sheet, xml, struck);
  }
}
