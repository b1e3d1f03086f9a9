import { cellText, filledCount, type Row } from './grid.js';
import { headsValues, holdsOnlyLabels } from './header.js';
import { cellKind, isYear } from './survey.js';
import { hasTotalLabel, rowLabel } from './totals/labels.js';

const REMARK = /^([#*]+\s|©|```|(sources?|notes?|quelle|generated|exported)\b[^:]{0,20}:|\(?\d+ rows?\b)/i;
/** As a sentence, a footnote or a firm called Source Media starts. */
const MAYBE_REMARK = /^([#*†]|(sources?|notes?|quelle|generated|exported)\b)|:\s|(\S+\s+){4}/i;

const isApart = (row: Row, above: Row) => row.number > above.number + 1;

export function repeatsHeader(row: Row, header: Row | undefined): boolean {
  // Most rows differ at once.
  if (!header || (typeof row.cells[0] === 'string' && row.cells[0] !== header.cells[0])) return false;
  return header.cells.every((cell, at) => cellText(cell) === cellText(row.cells[at]));
}

/** Whether a row has no value of its own, and words where the row below has values. */
function labelsValues(row: Row, below: Row | undefined): boolean {
  return holdsOnlyLabels(row) && headsValues(row, below);
}

/** The header of another table: after a blank row or a title, and with no cell in common with this table's data. */
export function startsTable(above: Row, row: Row, below: Row, first: Row): boolean {
  if (!isApart(row, above) && !isLone(above)) return false;
  if (filledCount(row) < Math.max(2, filledCount(below) - 1)) return false;
  // An amount may look like a year. In a header, years follow each other.
  const over = row.cells.filter((_cell, at) => ['number', 'date'].includes(cellKind(first.cells[at])));
  const years = over.filter(isYear).map((cell) => Number(cellText(cell)));
  const isYears = years.length > 1 && years.every((year, at) => Math.abs(year - (years[0] as number)) === at);
  if (years.length > 0 && !isYears) return false;
  return labelsValues(row, below) && row.cells.every((cell, column) => cell === null || cell !== first.cells[column]);
}

/** A first row such as `, kg, [EUR]`: it has labels over the values, and nothing that names a record. */
function isUnits(row: Row, below: Row | undefined): boolean {
  const fitsUnits = (text: string, at: number) =>
    /^([([].*[)\]]|-?)$/.test(text) || (cellKind(below?.cells[at]) !== 'text' && text.length <= 12);
  return labelsValues(row, below) && row.cells.map(cellText).every(fitsUnits) && !hasTotalLabel(row);
}

const isLone = (row: Row) => filledCount(row) === 1 && row.cells.some((cell) => cellKind(cell) === 'text');
const loneText = (row: Row) => cellText(row.cells.find((cell) => cell !== null));

/** After an id or a date, the words are a record's own. */
function isPart(row: Row): boolean {
  return rowLabel(row) === 'part' && (!['number', 'date'].includes(cellKind(row.cells[0])) || isYear(row.cells[0]));
}

export function isComment(row: Row, width: number): boolean {
  const [first] = row.cells;
  if (typeof first !== 'string' || first[0] !== '#' || width < 2) return false;
  return isLone(row) && (row.cells.length === 1 || /^#+\s/.test(first));
}

/** Rows that are not data, or may not be: units, headings of sections, "of which" rows, and at the foot remarks, or the next table's title. */
export function findRemarks(body: Row[], width: number, isFollowed: boolean): { certain: Row[]; doubtful: Row[] } {
  const [first, second] = body;
  if (width < 2 || !first) return { certain: [], doubtful: [] };
  const end = body.findLastIndex((row) => !isLone(row)) + 1;
  const foot = end > 0 ? body.slice(end) : [];
  const from = (starts: (row: Row, above: Row) => boolean) => {
    const start = foot.findIndex((row, at) => starts(row, body[end + at - 1] as Row));
    return start === -1 ? [] : foot.slice(start);
  };
  const certain = from(
    (row, above) =>
      REMARK.test(loneText(row)) ||
      rowLabel(above) === 'total' ||
      (isApart(row, above) && (isFollowed || MAYBE_REMARK.test(loneText(row)))),
  );
  const doubtful = from(
    (row, above) =>
      isApart(row, above) ||
      hasTotalLabel(above) ||
      MAYBE_REMARK.test(loneText(row)) ||
      // It counts the rows, as in "3 records".
      loneText(row).split(' ').includes(String(end)),
  );
  const lone = body.slice(0, end).filter(isLone);
  const headings: Row[] = lone[0] === first && lone.length > 1 && (width > 2 || lone.length < end / 2) ? lone : [];
  const parts = body.slice(1, end).filter((row) => isPart(row) && !headings.includes(row));
  return {
    certain: isUnits(first, second) ? [first, ...certain] : certain,
    doubtful: [...headings, ...parts, ...doubtful.slice(0, doubtful.length - certain.length)],
  };
}
