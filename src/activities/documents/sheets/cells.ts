import { type CellObject, read, SSF } from '@e965/xlsx';
import type { Cell, Sheet } from '../job.js';

function storedValue(cell: CellObject | undefined): Cell {
  if (cell?.v === undefined) return null;
  if (cell.t === 'e') return { type: 'error', value: cell.w ?? '#N/A' };
  if (cell.t === 'n' && SSF.is_date(cell.z ?? '')) return { type: 'date', value: SSF.format('yyyy-mm-dd', cell.v) };
  return cell.v as Cell;
}

export function typedSheets(bytes: Uint8Array): Sheet[] {
  const book = read(bytes, { dense: true, cellNF: true });
  return book.SheetNames.map((name, index) => ({
    name,
    hidden: Boolean(book.Workbook?.Sheets?.[index]?.Hidden),
    rows: Array.from(book.Sheets[name]?.['!data'] ?? [], (row) => Array.from(row ?? [], storedValue)),
    merges: (book.Sheets[name]?.['!merges'] ?? []).map(({ s, e }) => ({
      top: s.r,
      left: s.c,
      bottom: e.r,
      right: e.c,
    })),
  }));
}
