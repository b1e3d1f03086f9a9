import { type DateOrder, parseDate, type WrittenDate } from './dates.js';
import { type Cell, cellText, type Row } from './grid.js';
import { type DecimalMark, parseNumber, type WrittenNumber } from './numbers.js';

/** What stands for "no value" among numbers and dates. Among words it is a word: NA is Namibia. */
const MISSING = /^(n\/?a|n\.a\.|nan|null|none|nil|\\N|[-–—]+|\.{1,3}|…|:|\?|#[A-Z/0]+[!?]?|\p{Sc}\s*-|-\s*\p{Sc})$/iu;

export function isMissing(cell: Cell): boolean {
  return typeof cell === 'object' ? cell?.type === 'error' : typeof cell === 'string' && MISSING.test(cell);
}

export function cellNumber(cell: Cell | undefined): WrittenNumber | undefined {
  if (typeof cell === 'string') return parseNumber(cell);
  return typeof cell === 'number' ? { '.': cellText(cell), ',': cellText(cell) } : undefined;
}

export function cellDate(cell: Cell | undefined): WrittenDate | undefined {
  return cell && typeof cell !== 'number' ? parseDate(cellText(cell)) : undefined;
}

export function cellKind(cell: Cell | undefined): 'empty' | 'number' | 'date' | 'text' {
  if (cell === null || cell === undefined || isMissing(cell)) return 'empty';
  return cellNumber(cell) ? 'number' : cellDate(cell) ? 'date' : 'text';
}

/** The values of one kind in a column, with the first row that shows each thing about how they are written. */
export interface Evidence<Way extends string> {
  count: number;
  /** Makes sense in this way alone. */
  only: Partial<Record<Way, Row>>;
  /** Makes sense in both, with different values. */
  either?: Row;
}

export interface Survey {
  numbers: Evidence<DecimalMark>;
  dates: Evidence<DateOrder>;
  /** A number other than 0 that has no unit counts as the empty one. */
  units: Map<string, Row>;
  /** Neither a number, a date nor missing. */
  texts: number;
  firstText?: Row;
  missing: number;
  firstMissing?: Row;
}

function weigh<Way extends string>(
  evidence: Evidence<Way>,
  written: Partial<Record<Way, string>>,
  [one, other]: readonly [Way, Way],
  row: Row,
): void {
  evidence.count++;
  if (!written[other]) evidence.only[one] ??= row;
  else if (!written[one]) evidence.only[other] ??= row;
  else if (written[one] !== written[other]) evidence.either ??= row;
}

export const MARKS = ['.', ','] as const;
export const ORDERS = ['dmy', 'mdy'] as const;

/** Looks at every row, as a sample would miss the one value that matters. */
export function surveyColumn(rows: Row[], at: number): Survey {
  const survey: Survey = {
    numbers: { count: 0, only: {} },
    dates: { count: 0, only: {} },
    units: new Map(),
    texts: 0,
    missing: 0,
  };
  for (const row of rows) {
    const cell = row.cells[at] ?? null;
    if (cell === null) continue;
    const number = cellNumber(cell);
    const date = number ? undefined : cellDate(cell);
    if (number) {
      weigh(survey.numbers, number, MARKS, row);
      const unit = number.unit ?? (Number(number['.']) === 0 ? undefined : '');
      if (unit !== undefined && !survey.units.has(unit)) survey.units.set(unit, row);
    } else if (date) weigh(survey.dates, date, ORDERS, row);
    else if (isMissing(cell)) {
      survey.missing++;
      survey.firstMissing ??= row;
    } else {
      survey.texts++;
      survey.firstText ??= row;
    }
    // More than half are words, so the rest cannot change what the column is.
    if (survey.texts > rows.length / 2) break;
  }
  return survey;
}
