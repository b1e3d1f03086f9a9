import { printable } from '../../workflows/rules/text.js';
import { type Cell, looksLikeFormula, type Sheet } from './sheet.js';

/** Without it, Excel does not read UTF-8. */
const BYTE_ORDER_MARK = '\ufeff';
/** Where Excel splits at semicolons, as in most of Europe, a cell can start inside one of ours. */
const INNER_FORMULA = /(?<=[;\t\n]"*)(?=[=+\-@])/g;

function field({ text, value }: Cell): string {
  const plain = printable(text);
  const inert = value === undefined ? (looksLikeFormula(plain) ? "'" : '') + plain.replace(INNER_FORMULA, "'") : plain;
  return /[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

const line = (cells: Cell[]) => `${cells.map(field).join(',')}\r\n`;

/** One table stands alone. Several follow each other, each under its name. */
export function writeCsv(sheets: Sheet[]): string {
  const tables = sheets.map(({ name, header, rows, warning }) => [
    ...(sheets.length > 1 ? [[{ text: name }]] : []),
    header.map((text) => ({ text })),
    ...rows,
    ...(warning ? [[{ text: warning }]] : []),
  ]);
  return BYTE_ORDER_MARK + tables.map((rows) => rows.map(line).join('')).join('\r\n');
}
