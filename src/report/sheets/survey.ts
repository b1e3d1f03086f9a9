import type { SurveyCell, SurveyColumn, SurveyRow } from '../../schema/survey.js';
import { cellOf, showValue } from '../survey/words.js';
import { asDate, type Cell, quoteCells, type Sheet } from './sheet.js';

const MAX_EXACT = 1e15;

/** Only the column's type makes a number or a date. A text that looks like one stays text. */
function valueCell({ value, check }: SurveyCell, { type }: SurveyColumn): Cell {
  const look = check === 'flagged' || check === 'unknown' ? check : undefined;
  if (typeof value === 'boolean') return { text: String(value), value, look };
  if (typeof value === 'number') return { text: String(value), ...(Math.abs(value) < MAX_EXACT && { value }), look };
  const text = showValue(value);
  return { ...((type === 'date' && asDate(text)) || { text }), look };
}

function remarks({ problem, others, review }: SurveyCell, { reason }: SurveyRow): string {
  return [
    problem !== reason && problem,
    others?.length && `Other values: ${others.map(showValue).join(' | ')}`,
    review && review !== 'supported' && `Model's opinion: ${review}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** The values come first, side by side. Their proof is in the same row, so that it survives sorting. */
export function gridSheet(columns: SurveyColumn[], rows: SurveyRow[]): Sheet {
  const names = columns.map(({ name }) => name);
  // Programs find a column by its title, so ours give way to the user's.
  const own = (title: string): string =>
    names.some((name) => name.toLowerCase() === title.toLowerCase()) ? own(`${title}_`) : title;
  const proofs = names.flatMap((name) => ['check', 'remarks', 'quotes', 'places'].map((part) => `${name}: ${part}`));
  return {
    name: 'Grid',
    header: [own('Item'), ...names, ...['Status', 'Reason', ...proofs].map(own)],
    rows: rows.map((row) => [
      { text: row.item },
      ...columns.map((column) => valueCell(cellOf(row, column.name), column)),
      { text: row.status },
      { text: row.reason ?? '' },
      ...names.flatMap((name) => {
        const cell = cellOf(row, name);
        return [{ text: cell.check }, { text: remarks(cell, row) }, ...quoteCells(cell.citations)];
      }),
    ]),
  };
}
