import type { Element } from '@mixmark-io/domino';
import { all } from './dom.js';

/** Keeps a span such as 65535, which stands for "all", from filling the page. */
const MAX_COLUMN_SPAN = 100;

function span(cell: Element, attribute: string, max: number): number {
  return Math.min(max, Math.max(1, Number.parseInt(cell.getAttribute(attribute) ?? '', 10) || 1));
}

function cellsOf(row: Element): Element[] {
  return Array.from(row.children).filter((child) => /^T[DH]$/.test(child.nodeName));
}

/** A table that only arranges things, such as a whole page, or code beside its line numbers. */
export function isLayout(table: Element): boolean {
  if (table.getAttribute('role') === 'presentation' || table.querySelector('table')) return true;
  return !table.querySelector('th') && (all(table, 'tr').length < 2 || Boolean(table.querySelector('pre, h1, h2, h3')));
}

/** A cell that spans rows is repeated in each, so that every row can be read and quoted alone. */
export function markdownTable(table: Element, contentOf: (cell: Element) => string): string {
  const rows = all(table, 'tr');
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
