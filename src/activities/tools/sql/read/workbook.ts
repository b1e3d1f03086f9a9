import type { Sheet } from '../../../documents/index.js';
import { Problem } from '../protocol.js';
import { type Grid, quoted, type Row, textCell } from './grid.js';

const SHEETS_NAMED = 30;

function names(sheets: Sheet[]): string {
  const named = sheets.slice(0, SHEETS_NAMED).map(({ name, hidden }) => `"${name}"${hidden ? ' (hidden)' : ''}`);
  return named.join(', ') + (sheets.length > SHEETS_NAMED ? ` and ${sheets.length - SHEETS_NAMED} more` : '');
}

const hasCells = (sheet: Sheet) => sheet.rows.some((row) => row.length > 0);
/** As opposed to a cover sheet with a few lines of text. */
const hasTable = (sheet: Sheet) =>
  sheet.rows.filter((row) => row.filter((cell) => cell !== null).length > 1).length > 1;

function chooseSheet(sheets: Sheet[], wanted: string | undefined): Sheet {
  const loosely = (name: string) => name.trim().normalize().toLowerCase();
  const visible = sheets.filter(({ hidden }) => !hidden);
  const sheet = wanted
    ? (sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => loosely(name) === loosely(wanted)))
    : (visible.find(hasTable) ?? visible.find(hasCells) ?? sheets.find(hasCells));
  if (sheet) return sheet;
  throw new Problem(wanted ? `it has no sheet ${quoted(wanted)}, but ${names(sheets)}` : 'it is empty');
}

/** A label that spans rows belongs to each. A number does not: it would be added up several times. */
function fillMergedLabels(rows: Row[], merges: Sheet['merges']): boolean {
  let filled = false;
  for (const { top, bottom, left, right } of merges) {
    const label = rows[top]?.cells[left] ?? null;
    if (label === null || typeof label === 'number' || right > left) continue;
    for (const { cells } of rows.slice(top + 1, bottom + 1)) {
      while (cells.length < left) cells.push(null);
      cells[left] = label;
      filled = true;
    }
  }
  return filled;
}

export function sheetGrid(sheets: Sheet[], wanted: string | undefined): Grid {
  const sheet = chooseSheet(sheets, wanted);
  const rows = Array.from(sheet.rows, (cells = [], index) => ({
    number: index + 1,
    cells: Array.from(cells, (cell = null) => (typeof cell === 'string' ? textCell(cell) : cell)),
  }));
  const others = sheets.filter((other) => other !== sheet && hasCells(other));
  const layout = [`sheet "${sheet.name}"${others.length > 0 ? ` (not read: ${names(others)})` : ''}`];
  if (fillMergedLabels(rows, sheet.merges)) layout.push('merged labels repeated in each row');
  return { rows, unit: 'row', layout };
}
