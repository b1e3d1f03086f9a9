import { CUT, type ToolOutput } from '../../schema/tool-output.js';
import { plural } from '../../workflows/rules/text.js';
import { clip } from '../clip.js';
import { joinNotes } from '../files/page.js';
import type { Rows, TableReport } from './protocol.js';

/** Only when a whole row does not fit. */
const MIN_CELL_CHARS = 20;

/** How the tables were read. Where room is short, what could make a result wrong is the last to go. */
export function describeTables(reports: TableReport[], maxChars: number): string {
  const warnings = reports.flatMap(({ name, warnings }) =>
    warnings.map((warning) => `WARNING for ${name}: ${warning}`),
  );
  const layouts = reports.map(({ name, layout }) => `${name}: ${layout}.`);
  const columns = reports.map(({ name, columns }) => `Columns of ${name}: ${columns.join(', ')}.`);
  return clip([...warnings, ...layouts, ...columns].join('\n'), maxChars);
}

function tableRow(values: (string | null)[], cellChars = Infinity): string {
  const cell = (value: string) => clip(value.replace(/\s*[\r\n]\s*/g, ' '), cellChars).replaceAll('|', '\\|');
  return `| ${values.map((value) => cell(value ?? 'NULL')).join(' | ')} |`;
}

function firstRowInPart(header: string, values: (string | null)[], room: number): string {
  const left = room - header.length - 1;
  let cellChars = left;
  while (cellChars > MIN_CELL_CHARS && tableRow(values, cellChars).length > left)
    cellChars = Math.floor(cellChars * 0.9);
  return clip(`${header}\n${tableRow(values, Math.max(cellChars, MIN_CELL_CHARS))}`, room);
}

export function presentRows(
  { columns, rows, count, more, tables: read }: Rows,
  reports: TableReport[],
  maxChars: number,
): ToolOutput {
  const header = `${tableRow(columns)}\n${tableRow(columns.map(() => '---'))}`;
  const lines = rows.map((row) => tableRow(row));
  const total = `${more ? 'over ' : ''}${plural(count, 'row')}`;
  const cutNote = (shown: number) => `Showing ${shown} of ${total}. Aggregate, or use ORDER BY with OFFSET ${shown}.`;
  const whole = [header, ...lines].join('\n');
  const noteRoom = maxChars - cutNote(count).length - 2;
  const tables = describeTables(read.length > 0 ? reports : [], Math.max(noteRoom / 2, noteRoom - whole.length));
  if (count === 0) return { text: '', note: joinNotes('The query gave no rows.', tables), empty: true };
  if (rows.length === count && whole.length + tables.length < maxChars)
    return { text: whole, note: tables || undefined };
  const room = noteRoom - tables.length - CUT.length - 1;
  let used = header.length;
  const firstOver = lines.findIndex((line) => {
    used += line.length + 1;
    return used > room;
  });
  const shown = firstOver === -1 ? lines.length : firstOver;
  if (shown > 0)
    return { text: [header, ...lines.slice(0, shown), CUT].join('\n'), note: joinNotes(cutNote(shown), tables) };
  const text = firstRowInPart(header, rows[0] ?? [], room) + (count > 1 ? `\n${CUT}` : '');
  return { text, note: joinNotes(`Part of row 1 of ${total}. Select less.`, tables) };
}
