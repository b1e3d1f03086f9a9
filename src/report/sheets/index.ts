// A report's data, as the sheets that CSV and xlsx are written from.
import { DoggedError } from '../../schema/errors.js';
import type { QueryResult, Report } from '../../schema/report.js';
import { plural } from '../../workflows/rules/text.js';
import { type Block, parseAnswer, type Run } from '../answer/parse.js';
import { credit, dateline, outline } from '../outline.js';
import { standings } from '../summary.js';
import { describeColumn } from '../survey/words.js';
import { totalsLine } from '../usage.js';
import { type Cell, quoteCells, type Sheet, typedRows } from './sheet.js';
import { gridSheet } from './survey.js';

/** The runs of each cell of each table, wherever it is nested. */
function tablesIn(blocks: Block[]): Run[][][][] {
  return blocks.flatMap((block) => {
    if (block.kind === 'table') return [block.rows.map((cells) => cells.map(({ runs }) => runs))];
    if (block.kind === 'quote') return tablesIn(block.blocks);
    return block.kind === 'list' ? tablesIn(block.items.flat()) : [];
  });
}

function textOf(runs: Run[]): string {
  const parts = runs.map((run) => {
    if (run.kind === 'address') return run.bare ? '' : ` (${run.href})`;
    return run.kind === 'text' ? run.text : '';
  });
  return parts
    .join('')
    .trim()
    .replace(/^“([^“”]*)”$/, '$1');
}

/** A row keeps its check and its evidence, which a spreadsheet has no footnotes for. */
function answerTables(report: Report): Sheet[] {
  const statements = standings(report);
  const proof = (runs: Run[]): Cell[] => {
    const cited = runs.flatMap((run) => (run.kind === 'footnote' && report.citations[run.citation - 1]) || []);
    const marked = runs.flatMap((run) => (run.kind === 'end' && statements[run.statement]) || []);
    const checks = marked.map(({ check, flag, opinion }) =>
      [flag ? `flagged: ${flag.problem}` : check, opinion && `model's opinion: ${opinion}`].filter(Boolean).join('; '),
    );
    const isQuoted = cited.length > 0 && cited.every(({ verified }) => verified);
    return [
      {
        text: checks.join('\n') || (isQuoted ? 'quoted' : ''),
        look: marked.some(({ flag }) => flag) ? 'flagged' : undefined,
      },
      ...quoteCells(cited),
    ];
  };
  return tablesIn(parseAnswer(report)).map(([header = [], ...rows], index) => ({
    name: `Table ${index + 1}`,
    header: [...header.map(textOf), 'Check', 'Quotes', 'Places'],
    rows: typedRows(
      rows.map((row) => row.map(textOf)),
      report.answer ?? '',
    ).map((cells, at) => [...cells, ...proof(rows[at]?.flat() ?? [])]),
  }));
}

const queryName = (index: number) => `Query ${index + 1}`;

function queryTable({ columns, rows, partial }: QueryResult, index: number): Sheet {
  return {
    name: queryName(index),
    header: columns,
    rows: typedRows(rows.map((row) => row.map((cell) => cell ?? ''))),
    warning:
      partial && `Incomplete: the query gave more than the ${plural(rows.length, 'row')} that the run was shown.`,
  };
}

export function dataSheets(report: Report): Sheet[] {
  if (report.survey) return [gridSheet(report.survey.columns, report.survey.rows ?? [])];
  const sheets = [...answerTables(report), ...(report.queries ?? []).map(queryTable)];
  if (sheets.length > 0) return sheets;
  throw new DoggedError(
    'wrong_state',
    `The report of "${report.id}" has no table and cites no query, so there is nothing to put in a spreadsheet.`,
  );
}

/** What the head of any other format says, and where each query's rows are from. */
export function aboutSheet(report: Report): Sheet {
  const { title, rest, standing } = outline(report, 'md');
  const queries = (report.queries ?? []).flatMap(({ query, citations: [first = 0] }, index) => {
    const { files = [], notes = [] } = report.citations[first - 1] ?? {};
    return [query, ...files.map(({ path }) => `On ${path}`), ...notes].map((text) => [queryName(index), text]);
  });
  const facts = [
    ['Question', title + rest],
    ...standing.map(({ line }) => ['Standing', line.map((span) => Object(span).text ?? span).join('')]),
    ...queries,
    ...(report.survey?.columns ?? []).map((column) => [column.name, `${column.question} (${describeColumn(column)})`]),
    ...[dateline(report), credit(report), totalsLine(report)].map((text) => ['The run', text]),
  ];
  return { name: 'About', header: ['About', 'This workbook'], rows: facts.map((row) => row.map((text) => ({ text }))) };
}
