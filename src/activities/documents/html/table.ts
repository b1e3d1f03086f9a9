import type { Element } from '@mixmark-io/domino';
import { all, outermost, weight } from './dom.js';

/** Keeps a span such as 65535, which stands for "all", from filling the page. */
const MAX_COLUMN_SPAN = 100;

/** A table inside a cell is written on the cell's line, which only a small one can bear. */
const MAX_INNER_TABLE_CHARS = 500;

function span(cell: Element, attribute: string, max: number): number {
  if (attribute === 'rowspan' && cell.getAttribute(attribute) === '0') return max;
  return Math.min(max, Math.max(1, Number.parseInt(cell.getAttribute(attribute) ?? '', 10) || 1));
}

function rowsOf(table: Element): Element[] {
  return all(table, 'tr').filter((row) => row.closest('table') === table);
}

function cellsOf(row: Element): Element[] {
  return Array.from(row.children).filter((child) => /^T[DH]$/.test(child.nodeName));
}

export const ARIA_TABLES = '[role=table]:not(table), [role=grid]:not(table), [role=treegrid]:not(table)';

/** Rebuilds a table that is made of other elements, which only their roles make one. */
export function toTableElements(source: Element): void {
  const create = (tag: string) => source.ownerDocument.createElement(tag);
  const table = create('table');
  const rows = all(source, '[role=row]');
  for (const row of rows) {
    const tr = create('tr');
    for (const cell of outermost(all(row, '[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]'))) {
      const td = create(cell.matches('[role$=header]') ? 'th' : 'td');
      for (const name of ['colspan', 'rowspan']) td.setAttribute(name, cell.getAttribute(`aria-${name}`) ?? '1');
      td.appendChild(cell);
      tr.appendChild(td);
    }
    table.appendChild(tr);
  }
  // Whatever stood outside its cells stays, before it.
  if (rows.length) source.appendChild(table);
}

/** A table that only arranges things, such as a whole page, or code beside its line numbers. */
export function isLayout(table: Element): boolean {
  if (table.getAttribute('role') === 'presentation') return true;
  const rows = rowsOf(table);
  const hasHeaders = rows.some((row) => cellsOf(row).some((cell) => cell.nodeName === 'TH'));
  if (hasHeaders) return all(table, 'table').some((inner) => weight(inner) > MAX_INNER_TABLE_CHARS);
  return rows.length < 2 || Boolean(table.querySelector('table, pre, h1, h2, h3'));
}

/** A cell that spans rows is repeated in each, so that every row can be read and quoted alone. */
export function markdownTable(table: Element, contentOf: (cell: Element) => string): string {
  const rows = rowsOf(table);
  const grid: string[][] = rows.map(() => []);
  for (const [top, row] of rows.entries()) {
    let column = 0;
    for (const cell of cellsOf(row)) {
      while (grid[top]?.[column] !== undefined) column++;
      const text = contentOf(cell).replace(/\s+/g, ' ').trim().replaceAll('|', '\\|');
      const width = span(cell, 'colspan', MAX_COLUMN_SPAN);
      for (const line of grid.slice(top, top + span(cell, 'rowspan', rows.length))) {
        for (let step = 0; step < width; step++) line[column + step] = step ? '' : text;
      }
    }
  }
  const columns = grid.reduce((widest, line) => Math.max(widest, line.length), 0);
  const format = (line: string[]) => `| ${Array.from({ length: columns }, (_, at) => line[at] ?? '').join(' | ')} |`;
  const lines = grid.filter((line) => line.some(Boolean)).map(format);
  return lines.length ? lines.toSpliced(1, 0, format(Array(columns).fill('---'))).join('\n') : '';
}
