// An ods file holds each cell both as a value and as the text that its author saw, so no format has to be applied.
import { Unreadable } from '../job.js';
import type { Archive } from '../markup/archive.js';
import { joinBlocks } from '../markup/blocks.js';
import { children, descendants, textContent, type XmlElement } from '../markup/xml.js';
import { displayNumber, isLongId } from '../sheets/numbers.js';
import type { SheetCell, Worksheet } from '../sheets/workbook.js';
import { OdfDocument } from './index.js';

/** A few bytes can repeat one value billions of times. */
const MAX_CELLS = 10_000_000;
const MAX_COLUMNS = 16_384;
const DAY_SECONDS = 86_400;
const UNIX_EPOCH_SERIAL = 25_569;

const count = ({ attributes }: XmlElement, name: string) => Math.max(1, Number(attributes[`number-${name}`]) || 1);

function readValue({ attributes }: XmlElement, text: string): SheetCell {
  const { 'value-type': type, value, 'date-value': date, 'time-value': time = '', formula } = attributes;
  if (formula && /^(#[A-Z/0]+[!?]?|Err:\d+)$/.test(text)) return { t: 'e', shown: text };
  if (/^(TRUE|FALSE)$/.test(text) && type === 'float') return { t: 'b', v: text === 'TRUE' };
  if (type === 'boolean') return { t: 'b', v: attributes['boolean-value'] === 'true' };
  if (type === 'date' && date) {
    const serial =
      Date.parse(date.length > 10 ? `${date.slice(0, 19)}Z` : date) / 1000 / DAY_SECONDS + UNIX_EPOCH_SERIAL;
    // Excel's serial numbers begin in 1900.
    return serial > 60 ? { t: 'n', v: serial, z: 'yyyy-mm-dd' } : { t: 's', v: date };
  }
  const [, sign, hours, minutes, seconds] = /^(-?)PT(\d+)H(\d+)M([\d.]+)S$/.exec(time) ?? [];
  if (hours) {
    const days = ((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) / DAY_SECONDS) * (sign ? -1 : 1);
    return { t: 'n', v: days, z: days < 1 ? 'hh:mm:ss' : '[h]:mm:ss', shown: text || undefined };
  }
  if (value === undefined || type === 'string')
    return text ? { t: 's', v: text } : { t: 'z', f: type ? undefined : formula };
  if (isLongId(value)) return { t: 's', v: value };
  return { t: 'n', v: Number(value), shown: text ? displayNumber(Number(value), '0', false, text) : undefined };
}

/** A header's fields hold only stand-ins, such as `???` for the sheet's name. */
function withoutFields(node: XmlElement | string): string {
  if (typeof node === 'string') return node;
  return /^(p|span|a)$/.test(node.name) ? node.content.map(withoutFields).join('') : ' ';
}

function readSheet(element: XmlElement, document: OdfDocument): Worksheet {
  const { name = '', 'style-name': styleName } = element.attributes;
  const hidden = document.styles.property(styleName, 'table-properties', 'display') === 'false';
  const sheet: Worksheet = { name, hidden, rows: [], merges: [], date1904: false };
  const drawings = children(element, 'shapes').map((shapes) => document.blocks(shapes));
  const columnStyles = descendants(element, 'table-column').flatMap((column) =>
    Array(Math.min(count(column, 'columns-repeated'), MAX_COLUMNS)).fill(column.attributes['default-cell-style-name']),
  );
  let [r, total] = [0, 0];
  for (const row of descendants(element, 'table-row')) {
    const cells: SheetCell[] = [];
    const height = count(row, 'rows-repeated');
    let c = 0;
    for (const stored of children(row)) {
      const paragraphs: string[] = [];
      const comments: { a: string; t: string }[] = [];
      for (const inner of children(stored)) {
        if (inner.name !== 'annotation') (inner.name === 'p' ? paragraphs : drawings).push(document.block(inner));
        else comments.push({ a: children(inner, 'creator').map(textContent).join(), t: document.blocks(inner) });
      }
      const cell = readValue(stored, paragraphs.join('\n'));
      cell.c = comments;
      cell.struck = document.styles.textStyle(stored.attributes['style-name'] ?? columnStyles[c]).struck;
      const end = { r: r + count(stored, 'rows-spanned') - 1, c: c + count(stored, 'columns-spanned') - 1 };
      if (end.r > r || end.c > c) sheet.merges.push({ s: { r, c }, e: end });
      const width = count(stored, 'columns-repeated');
      if (cell.t !== 'z' || cell.f || comments.length) {
        total += width * height;
        if (total > MAX_CELLS)
          throw new Unreadable(`a sheet has more than the limit of ${MAX_CELLS / 1e6} million cells`);
        for (let step = 0; step < width; step++) cells[c + step] = cell;
      }
      c += width;
    }
    for (let step = 0; cells.length && step < height; step++) sheet.rows[r + step] = cells;
    r += height;
  }
  const pageName = document.styles.masterPageName(styleName);
  const page = document.masterPages.find(({ attributes }) => attributes.name === pageName);
  const shown = children(page).filter(({ attributes }) => attributes.display !== 'false');
  const margins = shown.flatMap((margin) => descendants(margin, 'p')).map(withoutFields);
  return { ...sheet, drawings: joinBlocks(drawings), margins };
}

export function readOds(archive: Archive): Worksheet[] {
  const document = new OdfDocument(archive);
  return children(document.body, 'table').map((sheet) => readSheet(sheet, document));
}
