// A survey's grid as an answer whose statements are its cells, so that each writer draws it as it does any report.
import { escapeLine } from '../../evidence/render-answer.js';
import type { Citation, Statement } from '../../schema/citation.js';
import { CELL_CHECKS } from '../../schema/names.js';
import type { SurveyCell, SurveyColumn, SurveyRow } from '../../schema/survey.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import type { Reportable } from '../summary.js';
import { CHECK_NAMES, cellOf, countChecks, describeColumn, grouped, ROW_NAMES, showValues } from './words.js';

export interface Room {
  /** Rows past this many cells are left to the spreadsheet, and the report says so. */
  cells: number;
  /** More columns go on in another table. */
  columns: number;
  /** So do those past this many characters. */
  width?: number;
}

export const ROOM = {
  md: { cells: 25_000, columns: 8 },
  html: { cells: 25_000, columns: 8 },
  docx: { cells: 10_000, columns: 8 },
} satisfies Record<string, Room>;

const MAX_PADDING = 44;
const MAX_NAMES = 500;
const ELSEWHERE = 'in the xlsx, CSV and JSON reports';

const plain = (text: string) => escapeLine(oneLine(text, Infinity));
const hasNews = (row: SurveyRow) => Object.values(row.cells).some(({ check }) => check !== 'unknown');

/** Items that have one reason share a line. */
function notRead(rows: SurveyRow[]): string[] {
  const lines = (['unreadable', 'partial', 'not_reached'] as const).flatMap((status) => {
    const all = rows.filter((row) => row.status === status);
    const byReason = new Map<string, string[]>();
    for (const { item, reason = '' } of all.slice(0, MAX_NAMES)) {
      if (!byReason.get(reason)?.push(item)) byReason.set(reason, [item]);
    }
    const lead = `- **${ROW_NAMES[status].replace(/^./, (letter) => letter.toUpperCase())}:**`;
    return [
      ...Array.from(byReason, ([reason, items]) => `${lead} ${plain(items.join(', ') + (reason && ` (${reason})`))}`),
      ...(all.length > MAX_NAMES ? [`${lead} ${grouped(all.length - MAX_NAMES)} more, listed ${ELSEWHERE}`] : []),
    ];
  });
  return lines.length > 0 ? ['## Not read whole', lines.join('\n')] : [];
}

function columnLine(column: SurveyColumn, rows: SurveyRow[]): string {
  const counts = countChecks(rows, [column]);
  const tally = CELL_CHECKS.flatMap((check) =>
    counts[check] ? `${grouped(counts[check])} ${CHECK_NAMES[check]}` : [],
  );
  return `- **${plain(column.name)}** (${plain(describeColumn(column))}): ${plain(column.question)} — ${tally.join(', ')}`;
}

function cellText(cell: SurveyCell, { status }: SurveyRow): string {
  if (cell.value !== null) return plain(showValues(cell)) || '(empty)';
  // Why an item was not read has been said above the grid.
  const why = status === 'read' && cell.problem ? `: ${plain(cell.problem)}` : '';
  return `*${CHECK_NAMES[cell.check]}*${why}`;
}

/** The Markdown writer adds this mark. */
const flagWidth = ({ check }: SurveyCell) => (check === 'flagged' ? ' [flag 1]'.length : 0);

class GridWriter {
  answer = '';
  readonly citations: Citation[] = [];
  readonly statements: Statement[] = [];

  constructor(private readonly rows: SurveyRow[]) {}

  add(...blocks: string[]): void {
    for (const block of blocks) this.answer += `${block}\n\n`;
  }

  /** Cells are padded, so that the Markdown lines up where it is read raw. */
  tables(columns: SurveyColumn[], { columns: most, width = Infinity }: Room): void {
    const widthOf = (title: string, length: (row: SurveyRow) => number) =>
      Math.min(
        MAX_PADDING,
        this.rows.reduce((widest, row) => Math.max(widest, length(row)), plain(title).length),
      );
    const itemWidth = widthOf('Item', ({ item }) => plain(item).length);
    const markWidth = ` [${this.rows.length * columns.length}]`.length;
    const groups: { name: string; width: number }[][] = [];
    for (const { name } of columns) {
      const own = widthOf(name, (row) => {
        const cell = cellOf(row, name);
        return cellText(cell, row).length + cell.citations.length * markWidth + flagWidth(cell);
      });
      const last = groups.at(-1);
      const used = (last ?? []).reduce((sum, column) => sum + column.width + 3, itemWidth + own + 7);
      if (last && last.length < most && used <= width) last.push({ name, width: own });
      else groups.push([{ name, width: own }]);
    }
    for (const group of groups) {
      const titles = [{ name: 'Item', width: itemWidth }, ...group];
      this.answer += `| ${titles.map(({ name, width }) => plain(name).padEnd(width)).join(' | ')} |\n`;
      this.answer += `| ${titles.map(({ width }) => '-'.repeat(width)).join(' | ')} |\n`;
      for (const row of this.rows) {
        this.answer += `| ${plain(row.item).padEnd(itemWidth)} |`;
        for (const { name, width } of group) this.cell(row, name, width);
        this.answer += '\n';
      }
      this.answer += '\n';
    }
  }

  private cell(row: SurveyRow, name: string, width: number): void {
    const cell = cellOf(row, name);
    const { check, problem = 'its evidence fails the check', review } = cell;
    const from = this.answer.length + 1;
    let text = cellText(cell, row);
    const citations = cell.citations.map((citation) => {
      const number = this.citations.length + 1;
      const start = from + text.length + 1;
      text += ` [${number}${citation.verified ? '' : ', unverified'}]`;
      return this.citations.push({ ...citation, markers: [{ from: start, to: from + text.length }] });
    });
    if (check === 'quoted' || check === 'seen' || check === 'flagged') {
      const range = { from, to: from + text.length };
      this.statements.push({ text, range, citations, check, review, problem: `${row.item}, ${name}: ${problem}` });
    }
    this.answer += ` ${text.padEnd(width - flagWidth(cell))} |`;
  }
}

/** Any other report stays as it is. */
export function gridAsAnswer<Run extends Reportable>(report: Run, room: Room): Run {
  const { columns = [], rows } = report.survey ?? {};
  if (!rows?.length) return report;
  const known = rows.filter((row) => row.status === 'read' || hasNews(row));
  const shown = known.slice(0, Math.max(1, Math.floor(room.cells / columns.length)));
  const grid = new GridWriter(shown);
  grid.add(...notRead(rows));
  if (shown.length > 0) {
    grid.add('## Grid');
    grid.tables(columns, room);
  }
  const left = known.length - shown.length;
  if (left > 0) grid.add(`**The grid has ${plural(left, 'more row')}, ${ELSEWHERE}.**`);
  grid.add('## Columns', columns.map((column) => columnLine(column, rows)).join('\n'));
  const { answer, citations, statements } = grid;
  return { ...report, answer, citations, statements, sources: undefined, unread: undefined, coverage: undefined };
}
