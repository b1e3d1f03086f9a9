// The tables in a document's text, or in a Markdown file. A row's number is its line, as read_file counts.

import { findRegions, regionsBetween } from '../../../documents/dividers.js';
import { DIVIDER, MARGIN } from '../../../schema/tool-output.js';
import { plural } from '../../../workflows/rules/text.js';
import { Problem, type ReadOptions } from '../protocol.js';
import { repeatsHeader } from './body.js';
import { describeRows, present, type Row, type Table, textCell } from './grid.js';
import { tableIn } from './table.js';

const ROW = /^\s*\|(.*)\|\s*$/;
const RULE = /^[\s|:]*-[\s|:-]*$/;
const EMPHASIS = /^\s*(\*{1,3}|_{1,3}|`)([^*_`]+)\1\s*$/;
const TABLES_NAMED = 10;

interface Found {
  header: Row;
  rows: Row[];
}

function readRow(line: string, number: number): Row | undefined {
  const cells = ROW.exec(line)?.[1]?.split(/(?<!\\)\|/);
  return cells && { number, cells: cells.map((cell) => textCell(cell.replaceAll('\\|', '|').replace(EMPHASIS, '$2'))) };
}

/** A table goes on after a page break, with its header repeated or without one. */
function findTables(lines: string[]): Found[] {
  const tables: Found[] = [];
  let open: Found | undefined;
  let [isNewPage, ruleAt] = [false, -1];
  for (const [index, line] of lines.entries()) {
    if (index === ruleAt) continue;
    const row = readRow(line, index + 1);
    if (!row) {
      if (DIVIDER.test(line)) isNewPage = true;
      else if (line.trim() && !line.startsWith(MARGIN)) open = undefined;
      continue;
    }
    const below = lines[index + 1] ?? '';
    const follows = open?.rows.at(-1)?.number === index;
    const isHeader = !follows && ROW.test(below) && RULE.test(below);
    if (isHeader) ruleAt = index + 1;
    const fits = isHeader
      ? isNewPage && repeatsHeader(row, open?.header)
      : row.cells.length === open?.header.cells.length;
    if (open && (follows || fits)) open.rows.push(row);
    else {
      open = { header: row, rows: [row] };
      tables.push(open);
    }
    isNewPage = false;
  }
  return tables;
}

const lastLine = ({ rows }: Found) => rows.at(-1)?.number ?? 0;

function listTables(tables: Found[]): string {
  const named = tables
    .slice(0, TABLES_NAMED)
    .map(({ header, rows }) => `${describeRows([header], 'line')} (${plural(rows.length - 1, 'row')})`);
  return named.join(', ') + (tables.length > TABLES_NAMED ? ` and ${tables.length - TABLES_NAMED} more` : '');
}

function chooseTable(tables: Found[], line: number | undefined): Found {
  if (tables.length === 0) throw new Problem('no table was found in it. Call read_file for its text');
  if (!line) return tables.reduce((longest, table) => (table.rows.length > longest.rows.length ? table : longest));
  const chosen = tables.find((table) => table.header.number <= line && line <= lastLine(table));
  if (!chosen) throw new Problem(`line ${line} is in no table. Its tables start at ${listTables(tables)}`);
  return chosen;
}

/** The longest table, or the one that holds `header_row`. */
export async function documentTable(text: string, options: ReadOptions): Promise<Table> {
  const tables = findTables(text.split(/\r\n?|\n/));
  const chosen = chooseTable(tables, options.header_row || options.last_row);
  const { header, rows } = chosen;
  const table = await tableIn(
    { batches: () => [rows], unit: 'line', layout: [`lines ${header.number}-${lastLine(chosen)}`], notes: [] },
    { ...options, header_row: options.header_row ?? header.number, last_row: options.last_row ?? lastLine(chosen) },
  );
  const others = tables.filter((other) => other !== chosen);
  const isScanned = regionsBetween(findRegions(text), header.number, lastLine(chosen)).some(({ ocr }) => ocr);
  const warnings = present([
    others.length > 0 && {
      fact: `other tables were not read, and may continue it: ${listTables(others)}.`,
      advice: 'Set header_row to read one.',
    },
    isScanned && { fact: 'it was read by OCR, which can misread figures.', advice: 'Say so wherever you use them.' },
  ]);
  return { ...table, warnings: [...table.warnings, ...warnings], partial: true };
}
