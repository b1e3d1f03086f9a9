import type { Sheet } from '../../../documents/index.js';
import { plural } from '../../../workflows/rules/text.js';
import { Problem } from '../protocol.js';
import { type Grid, present, quoted, type Row, textCell } from './grid.js';
import { cellKind, isYear } from './survey.js';

const SHEETS_NAMED = 30;

function names(sheets: Sheet[]): string {
  const named = sheets.slice(0, SHEETS_NAMED).map(({ name, hidden }) => `"${name}"${hidden ? ' (hidden)' : ''}`);
  return named.join(', ') + (sheets.length > SHEETS_NAMED ? ` and ${sheets.length - SHEETS_NAMED} more` : '');
}

export const hasCells = (sheet: Sheet) => sheet.rows.some((row) => row.length > 0);
/** As opposed to a cover sheet with a few lines of text. */
const hasTable = (sheet: Sheet) =>
  sheet.rows.filter((row) => row.filter((cell) => cell !== null).length > 1).length > 1;

export function chooseSheet(sheets: Sheet[], wanted: string | undefined): Sheet {
  const loosely = (name: string) => name.trim().normalize().toLowerCase();
  const visible = sheets.filter(({ hidden }) => !hidden);
  const sheet = wanted
    ? (sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => loosely(name) === loosely(wanted)))
    : (visible.find(hasTable) ?? visible.find(hasCells) ?? sheets.find(hasCells));
  if (sheet) return sheet;
  throw new Problem(wanted ? `it has no sheet ${quoted(wanted)}, but ${names(sheets)}` : 'it is empty');
}

/**
 * A label that spans rows belongs to each. An amount does not: it would be added up several times. A number is a label
 * if it is a year or leads its row.
 */
function fillMergedLabels(rows: Row[], merges: Sheet['merges']): { filled: boolean; merged: Set<number> } {
  const found = { filled: false, merged: new Set<number>() };
  for (const { top, bottom, left, right } of merges.toSorted((a, b) => a.left - b.left)) {
    const first = rows[top]?.cells ?? [];
    const label = first[left] ?? null;
    if (label === null || bottom === top) continue;
    const leads = Number.isInteger(label) && first.slice(0, left).every((cell) => cell === null);
    if (cellKind(label) === 'number' && !leads && !(isYear(label) && left < first.length - 1)) {
      found.merged.add(left);
      continue;
    }
    for (const { cells } of rows.slice(top + 1, bottom + 1)) {
      // Below a title that spans rows and columns there is nothing to label.
      if (right > left && cells.length === 0) continue;
      while (cells.length < left) cells.push(null);
      cells[left] = label;
      found.filled = true;
    }
  }
  return found;
}

export function sheetGrid(sheets: Sheet[], wanted: string | undefined): Grid {
  const sheet = chooseSheet(sheets, wanted);
  const rows: Row[] = Array.from(sheet.rows, (cells = [], index) => ({
    number: index + 1,
    cells: Array.from(cells, (cell = null) => (typeof cell === 'string' ? textCell(cell) : cell)),
  }));
  for (const { row, column, isSum } of sheet.summaries) {
    const summary = rows[row];
    if (summary) summary.formulas = [...(summary.formulas ?? []), { at: column, isSum }];
  }
  const others = sheets.filter((other) => other !== sheet && hasCells(other));
  const { filled, merged } = fillMergedLabels(rows, sheet.merges);
  const notes = present([
    others.length > 0 && `sheet "${sheet.name}" (not read: ${names(others)})`,
    !!sheet.hiddenRows && `${plural(sheet.hiddenRows, 'hidden row')} counted`,
    filled && 'merged labels repeated in each row',
  ]);
  return {
    batches: () => [rows],
    unit: 'row',
    layout: others.length > 0 ? [] : [`sheet "${sheet.name}"`],
    notes,
    merged,
  };
}
