import { utils } from '@e965/xlsx';
import { normalizeText, sheetSection } from '../dividers.js';
import { reportProgress } from '../job.js';
import { comment, continued, joinBlocks, marginLines, table } from '../markup/blocks.js';
import { joinRuns, type Run } from '../markup/runs.js';
import { child, children, parseXml, setting, textContent } from '../markup/xml.js';
import { isPageLabel } from './details.js';
import { displayNumber } from './numbers.js';
import { type SheetCell, storedValue, type Worksheet } from './workbook.js';

const PROGRESS_ROWS = 10_000;

/** The text of a cell whose parts are formatted apart, if some part is raised, lowered or struck. */
function richText(xml: unknown): string | undefined {
  if (typeof xml !== 'string' || !/<(\w+:)?(vertAlign|strike)\b/.test(xml)) return undefined;
  const runs = children(parseXml(`<si>${xml}</si>`), 'r').map((run): Run => {
    const strike = child(run, 'rPr', 'strike');
    const align = setting(run, 'rPr', 'vertAlign');
    return {
      text: textContent(child(run, 't')),
      position: align === 'superscript' ? 'super' : align === 'subscript' ? 'sub' : 'normal',
      struck: strike && !/^(0|false)$/.test(strike.attributes.val ?? ''),
    };
  });
  return joinRuns(runs);
}

function cellText(cell: SheetCell, date1904: boolean): string {
  if (cell.shown !== undefined) return cell.shown;
  if (cell.t === 'n' && typeof cell.v === 'number') return displayNumber(cell.v, String(cell.z ?? ''), date1904);
  const value = storedValue(cell, date1904);
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  return typeof value === 'object' ? (value?.value ?? '') : (richText(cell.r) ?? String(value));
}

/** The row of each line of a table. A single column has no rule under its first row, and keeps its cells' line breaks. */
function rowsOfLines(grid: string[][], cells: string, width: number): (number | undefined)[] {
  const rows: (number | undefined)[] = Object.keys(grid).map((index) => Number(index) + 1);
  if (width > 1) rows.splice(1, 0, undefined);
  const texts = width > 1 ? cells.split('\n') : Object.values(grid).map((row) => row.join(''));
  return texts.flatMap((text, index) =>
    normalizeText(text)
      .split('\n')
      .map(() => rows[index]),
  );
}

/** A sheet as one table. Rows and columns with nothing in them are left out. */
export function sheetText({ name, hidden, rows, merges, date1904, drawings, margins = [] }: Worksheet): string {
  const grid: string[][] = [];
  const columns = new Set<number>();
  const comments: string[] = [];
  // Unlike a loop, forEach passes over the holes, and a sheet has up to 17 billion cells.
  rows.forEach((row, r) => {
    if (r % PROGRESS_ROWS === 0) reportProgress();
    const texts: string[] = [];
    row?.forEach((cell, c) => {
      for (const { a, t } of cell?.c ?? []) comments.push(`${utils.encode_cell({ r, c })}: ${comment(a, t ?? '')}`);
      const text = cell && cellText(cell, date1904);
      if (!text?.trim()) return;
      texts[c] = cell?.struck && !text.includes('~~') ? `~~${text}~~` : text;
      columns.add(c);
    });
    if (texts.length) grid[r] = texts;
  });
  for (const { s, e } of merges) {
    const label = continued(grid[s.r], s.c);
    for (const row of label ? grid.slice(s.r + 1, e.r + 1) : []) if (row) row[s.c] ??= label;
  }
  const used = [...columns].sort((a, b) => a - b);
  const cells = table(grid.filter(Boolean).map((row) => used.map((column) => row[column] ?? '')));
  const text = joinBlocks([cells, comments.join('\n'), drawings]);
  const body = sheetSection(`${name}${hidden ? ', hidden' : ''}`, text, rowsOfLines(grid, cells, used.length));
  return [body, ...marginLines(margins.filter((line) => !isPageLabel(line)))].join('\n');
}
