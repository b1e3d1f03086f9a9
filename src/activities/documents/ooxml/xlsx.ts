import { utils } from '@e965/xlsx';
import type { Archive } from '../markup/archive.js';
import { joinBlocks } from '../markup/blocks.js';
import { child, children } from '../markup/xml.js';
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

/** A sheet can be too large to hold as a tree, so its cells' tags are scanned. */
function markStruck(sheet: Worksheet, xml: Uint8Array, styles: Set<string>): void {
  for (const [tag] of new TextDecoder().decode(xml).matchAll(/<(?:\w+:)?c\s[^>]*>/g)) {
    if (!styles.has(/\ss="(\d+)"/.exec(tag)?.[1] ?? '')) continue;
    const { r, c } = utils.decode_cell(/\sr="(\w+)"/.exec(tag)?.[1] ?? '');
    const cell = sheet.rows[r]?.[c];
    if (cell) cell.struck = true;
  }
}

/** Adds what the spreadsheet library does not read: charts, text boxes, and cells that are struck through. */
export function addXlsxDetails(archive: Archive, sheets: Worksheet[]): void {
  const workbook = Part.main(archive);
  if (!workbook.path.endsWith('.xml')) return;
  const struck = struckStyles(workbook);
  for (const [index, { attributes }] of children(child(workbook.root, 'sheets')).entries()) {
    const [sheet, part] = [sheets[index], workbook.linked(attributes['r:id'])];
    if (!sheet || !part) continue;
    sheet.drawings = joinBlocks(part.related('drawing').map((drawing) => drawingText(drawing.root, drawing)));
    if (struck.size) markStruck(sheet, archive.bytes(part.path), struck);
  }
}
