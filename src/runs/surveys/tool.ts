// The `survey` tool, apart from its workflow: what the model is told of it, and what it is shown of a grid.

import { DoggedError } from '../../schema/errors.js';
import type { Report } from '../../schema/report.js';
import { parseSurveyInput, type Survey, type SurveyCell, type SurveyRow } from '../../schema/survey.js';
import { type GridTable, type Seen, SURVEYED_PAGES } from '../../schema/tool-output.js';
import { fitOutput } from '../../workflows/rules/calls/observation.js';
import { FAILED, MAX_HANDED_BYTES, marked, PART, WHOLE, within } from '../../workflows/rules/calls/seen.js';
import type { ToolOutcome } from '../../workflows/rules/run/protocol.js';
import type { RunState } from '../../workflows/rules/run/state.js';
import { surveyOrigin } from '../../workflows/rules/run/sub-agent.js';
import type { SurveyCall } from '../../workflows/rules/survey/protocol.js';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { surveyState } from './setup.js';

const COMMON_VALUES = 8;
const SHOWN_ROWS = 30;
const VALUE_CHARS = 80;

/** The first state of the survey that a call asks for. The workflow sets its budget. */
export function planSurvey({ args, setup, review }: SurveyCall): RunState | { error: string } {
  // Only these are the model's to choose.
  const { columns, files, rows } = Object(args);
  try {
    const input = parseSurveyInput({ columns, files: files || undefined, rows: rows || undefined, review });
    return surveyState(input, {}, setup);
  } catch (error) {
    if (!(error instanceof DoggedError)) throw error;
    return { error: `bad arguments for survey: ${error.message} Fix them and call again.` };
  }
}

const show = (value: SurveyCell['value']) => oneLine([value].flat().join('; '), VALUE_CHARS).replaceAll('|', '\\|');

/** The commonest first. */
function tally(names: string[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((one, other) => other[1] - one[1]);
}

function describeColumn(name: string, rows: SurveyRow[]): string {
  const cells = rows.flatMap((row) => row.cells[name] ?? []);
  const checks = tally(cells.map(({ check }) => check)).map(([check, count]) => `${count} ${check}`);
  const values = tally(cells.flatMap(({ check, value }) => (check === 'quoted' ? [value].flat().map(show) : [])));
  const common = values.slice(0, COMMON_VALUES).map(([value, count]) => `${value} (${count})`);
  const others = values.length > COMMON_VALUES ? `, and ${values.length - COMMON_VALUES} others` : '';
  return `${name}: ${checks.join(', ')}.${common.length > 0 ? ` Quoted values: ${common.join(', ')}${others}.` : ''}`;
}

function seenBy({ source, rows = [] }: Survey): Seen {
  const itemsThat = (status: SurveyRow['status']) => rows.flatMap((row) => (row.status === status ? row.item : []));
  const read = itemsThat('read');
  if (source.rows === undefined)
    return {
      ...marked(itemsThat('unreadable'), FAILED),
      ...marked(itemsThat('partial'), PART),
      ...marked(read, WHOLE),
    };
  return marked(
    read.slice(0, 1).map((item) => item.replace(/:\d+$/, '')),
    read.length === rows.length ? WHOLE : PART,
  );
}

/** What a run's model is told of a survey that has ended. */
export function presentSurvey({ id, status, detail, answer, notices, survey }: Report, maxChars: number): ToolOutcome {
  const { columns = [], rows = [] } = survey ?? {};
  if (!survey || status === 'failed') return { error: detail ?? 'the survey failed.' };
  const names = columns.map(({ name }) => name);
  const note = [
    status !== 'done' && `The survey ended early, so say nothing of all items. ${detail}`,
    ...notices,
    `To count, filter or list the rows, call sql with the path "survey:" and this result's label, as in "survey:S4". That table has item, item_status, and for each column its value and "NAME check", "NAME quote" and "NAME location". A flagged value failed its check, so it is NULL: read that item yourself. An unknown one is not known to be absent.`,
  ]
    .filter(Boolean)
    .join(' ');
  const lines = [answer, ...names.map((name) => describeColumn(name, rows))];
  // This text can be cited, so it holds only values that code has checked.
  const cellText = ({ value, check }: SurveyCell) => (check === 'quoted' ? show(value) : `(${check})`);
  const table = [
    '',
    `| item | ${names.map(show).join(' | ')} |`,
    `|${' --- |'.repeat(names.length + 1)}`,
    ...rows.slice(0, SHOWN_ROWS).map(
      ({ item, cells }) =>
        `| ${show(item)} | ${names
          .flatMap((name) => cells[name] ?? [])
          .map(cellText)
          .join(' | ')} |`,
    ),
  ];
  // Some of the rows would tempt it to count those.
  const isWhole = rows.length <= SHOWN_ROWS && [...lines, ...table, note].join('\n').length <= maxChars;
  const text = [...lines, ...(isWhole ? table : [])].join('\n');
  const output = fitOutput({ text, note, origin: surveyOrigin(id) }, maxChars);
  return { ...output, seen: within(seenBy(survey), MAX_HANDED_BYTES) };
}

/** A flagged value is left out, since whatever a query gives can be cited. */
export function gridTable({ id, survey }: Report): GridTable {
  const { columns = [], rows = [] } = survey ?? {};
  const taken = new Set(columns.map(({ name }) => name.toLowerCase()));
  const free = (name: string): string => (taken.has(name.toLowerCase()) ? free(`${name}_`) : name);
  const records = rows.map(({ item, status, cells }) => {
    const fields = Object.entries(cells).flatMap(([name, { value, check, citations }]) => {
      const quotes = citations.filter(({ verified }) => verified);
      return [
        [name, check === 'flagged' ? null : value],
        [free(`${name} check`), check],
        [free(`${name} quote`), quotes.map(({ quote }) => oneLine(quote, Infinity)).join(' / ')],
        [free(`${name} location`), quotes.map(({ location }) => location).join(', ')],
      ];
    });
    return Object.fromEntries([[free('item'), item], [free('item_status'), status], ...fields]);
  });
  const unread = rows.filter(({ status }) => status !== 'read').length;
  const checks = rows.flatMap(({ cells }) => Object.values(cells).map(({ check }) => check));
  const doubtful = checks.filter((check) => check === 'flagged' || check === 'unknown').length;
  const notes = [
    `A model read these values from ${plural(rows.length, 'item')}, in the survey ${id}, whose report has each one's quotes.`,
    ...(unread > 0 ? [`${unread.toLocaleString('en-US')} of the items were not read whole.`] : []),
    ...(doubtful > 0 ? [`Cells that are flagged or unknown, and so NULL: ${doubtful.toLocaleString('en-US')}.`] : []),
  ];
  return { records, notes, ...(checks.includes('seen') && { seen: [SURVEYED_PAGES] }) };
}
