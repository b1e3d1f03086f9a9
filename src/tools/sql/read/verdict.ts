import type { ReadOptions } from '../protocol.js';
import { findRemarks } from './body.js';
import { decimalMarks } from './columns.js';
import type { Digest } from './digest.js';
import { type Doubt, describeRows, filledCount, type Grid, type Row } from './grid.js';
import type { Body } from './scan.js';
import type { Survey } from './survey.js';
import { findTotals } from './totals/index.js';

const DOUBTS_NAMED = 6;
/** As many as a message has room for. */
const MAX_LISTED = 150;

/** What becomes of the rows that a digest holds. */
interface Verdict {
  held: Row[];
  /** These three are left out. `asked` are those of `skip_rows`. */
  remarks: Row[];
  totals: Row[];
  asked: Row[];
  /** Counted as data, though they look like something else. */
  kept: Row[];
  doubt?: Doubt;
}

const list = (numbers: number[]) => `skip_rows: [${numbers.toSorted((a, b) => a - b).join(', ')}]`;
export const numbersOf = (rows: Row[]) => rows.map(({ number }) => number);

/** `keep_totals` keeps the certain totals too, so they are named again. */
export function keepOptions(leftOut: number[]): string {
  if (leftOut.length > MAX_LISTED) return 'keep_totals: true, and filter every total out in the query';
  return `keep_totals: true${leftOut.length > 0 ? ` with ${list(leftOut)}` : ''}`;
}

function describeDoubt(rows: Row[], endless: boolean, given: number[], certain: Row[], { unit }: Grid): Doubt {
  const named = `${describeRows(rows, unit, rows.length, DOUBTS_NAMED)}${endless ? ', and more further on,' : ''}`;
  const [they, are] = rows.length > 1 ? ['they', 'are'] : ['it', 'is'];
  const keep = keepOptions([...given, ...numbersOf(certain)]);
  const some = rows.length > 1 ? ' If only some are, do that, and add the others to skip_rows.' : '';
  return {
    numbers: new Set(numbersOf(rows)),
    endless,
    fact: `${named} may be ${rows.length > 1 ? 'totals or remarks' : 'a total or a remark'}, or data.`,
    advice:
      endless || rows.length > MAX_LISTED
        ? "Set the table's keep_totals: true, and filter every total out in the query."
        : `If ${they} ${are} no data, set the table's ${list([...given, ...numbersOf(rows)])}. If ${they} ${are} data, set ${keep}.${some}`,
  };
}

/** Tells the rows of data from the rest. What `skip_rows` names is judged too, so that naming a row unsettles no other. */
export function judgeRows(digest: Digest, { start, nextTable }: Body, grid: Grid, options: ReadOptions): Verdict {
  const given = new Set(options.skip_rows);
  const held = digest.entries.filter((entry) => 'cells' in entry);
  const remarks = findRemarks(grid.names ? [] : held, filledCount(start.first), !!nextTable);
  const notTotals = new Set<unknown>([...remarks.certain, ...remarks.doubtful]);
  const surveys: Survey[] = [];
  for (const row of held) if (!notTotals.has(row)) digest.survey(row, surveys);
  const entries = digest.entries.filter((entry) => !notTotals.has(entry));
  const totals = findTotals(entries, surveys, decimalMarks(surveys, grid, options));
  const open = (rows: Row[]) => rows.filter(({ number }) => !given.has(number)).sort((a, b) => a.number - b.number);
  const [certain, doubtful] = [open(totals.certain), open([...totals.doubtful, ...remarks.doubtful])];
  const judged = { held, remarks: open(remarks.certain), asked: held.filter(({ number }) => given.has(number)) };
  if (options.keep_totals) return { ...judged, totals: [], kept: open([...certain, ...doubtful, ...totals.namesakes]) };
  const many = [...certain, ...doubtful].filter((row) => digest.mayHaveMore(row));
  const endless = many.length > 2;
  const unsure = endless && doubtful.length === 0 ? many : doubtful;
  const doubt = unsure.length > 0 ? describeDoubt(unsure, endless, [...given], certain, grid) : undefined;
  return { ...judged, totals: endless ? [] : certain, kept: open(totals.namesakes), doubt };
}
