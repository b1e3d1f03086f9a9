import { cellText, filledCount, type Row } from './grid.js';
import { headsValues, holdsOnlyLabels } from './header.js';
import { cellKind } from './survey.js';
import { hasTotalLabel } from './totals.js';

const REMARK = /^(#|\*|©|```|(sources?|notes?|quelle|generated|exported)\b|\(?\d+ rows?\b)/i;

const isApart = (row: Row, above: Row) => row.number > above.number + 1;

export function repeatsHeader(row: Row, header: Row | undefined): boolean {
  return !!header && header.cells.every((cell, at) => cellText(cell) === cellText(row.cells[at]));
}

/** Whether a row has no value of its own, and words where the row below has values. */
function labelsValues(row: Row, below: Row | undefined): boolean {
  return holdsOnlyLabels(row) && headsValues(row, below);
}

/** The header of another table: after a blank row or a title, and with no cell in common with this table's data. */
export function findNextTable(body: Row[], header: Row | undefined): Row | undefined {
  return body.find((row, at) => {
    const [above, below] = [body[at - 1], body[at + 1]];
    if (!above || !below || !(isApart(row, above) || filledCount(above) === 1)) return false;
    if (filledCount(row) < Math.max(2, filledCount(below) - 1) || repeatsHeader(row, header)) return false;
    return (
      labelsValues(row, below) && row.cells.every((cell, column) => cell === null || cell !== body[0]?.cells[column])
    );
  });
}

/** A first row such as `, kg, [EUR]`: it has labels over the values, and nothing that names a record. */
function isUnits(row: Row, below: Row | undefined): boolean {
  const fitsUnits = (text: string, at: number) =>
    /^([([].*[)\]]|-?)$/.test(text) || (cellKind(below?.cells[at]) !== 'text' && text.length <= 12);
  return labelsValues(row, below) && row.cells.map(cellText).every(fitsUnits) && !hasTotalLabel(row);
}

/** Rows among the data that are not data: units, comment lines, and remarks at the foot. */
export function findRemarks(body: Row[], width: number): Set<Row> {
  const [first, second] = body;
  if (width < 2 || !first) return new Set();
  const isLone = (row: Row) => filledCount(row) === 1 && row.cells.some((cell) => cellKind(cell) === 'text');
  const isMarked = (row: Row) => REMARK.test(cellText(row.cells.find((cell) => cell !== null)));
  const foot = body.findLastIndex((row) => !isLone(row)) + 1;
  const start = body.findIndex((row, at) => {
    const above = at >= foot ? body[at - 1] : undefined;
    return above && (isApart(row, above) || hasTotalLabel(above) || hasTotalLabel(row) || isMarked(row));
  });
  const comments = body.filter((row) => /^#/.test(cellText(row.cells[0])) && isLone(row));
  return new Set([...(isUnits(first, second) ? [first] : []), ...comments, ...(start === -1 ? [] : body.slice(start))]);
}
