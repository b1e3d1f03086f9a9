import { plural } from '../../../../core/text.js';
import type { ReadOptions } from '../protocol.js';
import { type DateOrder, dateType, FIRST_SHORT_YEAR } from './dates.js';
import { type Column, cellText, type Grid, quoted, type Row } from './grid.js';
import { type DecimalMark, numberType } from './numbers.js';
import { cellDate, cellNumber, type Evidence, isMissing, MARKS, ORDERS, type Survey, surveyColumn } from './survey.js';

export interface Heading {
  name: string;
  /** The index of its cell in a row. */
  at: number;
}

interface Draft extends Heading {
  rows: Row[];
  survey: Survey;
  /** As in `"1,234" on line 2`. */
  example(row: Row | undefined): string;
}

const holdsNumbers = ({ numbers, dates, texts }: Survey) => numbers.count > 0 && numbers.count >= texts + dates.count;
const holdsDates = ({ numbers, dates, texts }: Survey) => dates.count > 0 && dates.count >= texts + numbers.count;

/** The one way that all the evidence points to. */
function provenWay<Way extends string>(evidence: Evidence<Way>[], ways: readonly Way[]): Way | undefined {
  const proven = ways.filter((way) => evidence.some(({ only }) => only[way]));
  return proven.length === 1 ? proven[0] : undefined;
}

function textColumn({ name, at, rows }: Draft, extra: Partial<Column> = {}): Column {
  const values = rows.map(({ cells }) => cellText(cells[at]) || null);
  return { name, type: 'VARCHAR', values, remarks: [], ...extra };
}

function missingRemark({ survey, at }: Draft): string | false {
  const first = quoted(cellText(survey.firstMissing?.cells[at]));
  return survey.missing > 0 && `${plural(survey.missing, 'value')} such as ${first} read as NULL`;
}

/** A column with a few words among its values stays text, so that nothing drops out of a sum unseen. */
function convertedColumn(draft: Draft, kind: 'number' | 'date', read: (row: Row) => string | undefined): Column {
  const { name, at, rows } = draft;
  const strays: Row[] = [];
  const values = rows.map((row) => {
    const cell = row.cells[at] ?? null;
    const value = cell === null ? null : (read(row) ?? (isMissing(cell) ? null : undefined));
    if (value === undefined) strays.push(row);
    return value === undefined ? cellText(cell) : value;
  });
  if (strays.length === 0)
    return { name, type: (kind === 'number' ? numberType : dateType)(values), values, remarks: [] };
  if (strays.every(({ cells }) => /^0\d+$/.test(cellText(cells[at]))))
    return textColumn(draft, { remarks: ['leading zeros'] });
  const warning =
    `"${name}" is text, as it has ${plural(strays.length, 'value')} that cannot be read as a ${kind}, such as ` +
    `${draft.example(strays[0])}. TRY_CAST gives the others.`;
  return { name, type: 'VARCHAR', values, remarks: [], warning };
}

function withRemarks(column: Column, ...remarks: (string | false | undefined)[]): Column {
  return column.remarks.length > 0
    ? column
    : { ...column, remarks: remarks.filter((remark) => typeof remark === 'string') };
}

function isSerialDate({ name, values }: Column): boolean {
  return (
    /dat(e|um)|day|fecha/i.test(name) && values.every((value) => value === null || /^[2-5]\d{4}(\.|$)/.test(value))
  );
}

function numberColumn(draft: Draft, given: DecimalMark | undefined, usual: DecimalMark | undefined): Column {
  const { name, at, survey, example } = draft;
  const { only, either } = survey.numbers;
  // Beside $5, a plain 20 is dollars. Beside 5%, it may be 20% or 2000%.
  const units = [...survey.units.keys()].filter((unit) => unit || survey.units.has('%'));
  if (units.length > 1) {
    const examples = units
      .slice(0, 2)
      .map((unit) => example(survey.units.get(unit)))
      .join(' and ');
    return textColumn(draft, { warning: `"${name}" is text, as it mixes units: ${examples}.` });
  }
  const proven = provenWay([survey.numbers], MARKS);
  const conflict = only['.'] && only[','];
  const mark = proven ?? given ?? (conflict ? undefined : usual);
  if (!mark && either) {
    const { '.': point, ',': comma } = cellNumber(either.cells[at]) ?? {};
    const ambiguity = `In "${name}", ${example(either)} is ${point} with decimal="." and ${comma} with decimal=",". Set the table's decimal.`;
    return textColumn(draft, { ambiguity });
  }
  const column = convertedColumn(draft, 'number', ({ cells }) => {
    const number = cellNumber(cells[at]);
    return mark && !conflict ? number?.[mark] : (number?.[mark ?? '.'] ?? number?.[','] ?? number?.['.']);
  });
  const [unit] = units;
  return withRemarks(
    column,
    conflict && 'both decimal marks',
    either
      ? `${quoted(cellText(either.cells[at]))} read as ${column.values[draft.rows.indexOf(either)]}`
      : proven === ',' && 'decimal comma',
    unit === '%' ? '15% is 0.15' : !!unit && `in ${unit}`,
    isSerialDate(column) && "perhaps a spreadsheet's day numbers: add them to DATE '1899-12-30'",
    missingRemark(draft),
  );
}

function dateColumn(draft: Draft, given: DateOrder | undefined, usual: DateOrder | undefined): Column {
  const { name, at, rows, survey, example } = draft;
  const { only, either } = survey.dates;
  const conflict = only.dmy && only.mdy;
  const dotted = cellDate(either?.cells[at])?.dotted ? 'dmy' : undefined;
  const order = provenWay([survey.dates], ORDERS) ?? given ?? (conflict ? undefined : (dotted ?? usual));
  if (!order && (either || conflict)) {
    const cause = conflict
      ? `${example(only.dmy)} has the day first, but ${example(only.mdy)} the month`
      : `${example(either)} may have the day or the month first`;
    return textColumn(draft, { ambiguity: `In "${name}", ${cause}. Set the table's dates to "dmy" or "mdy".` });
  }
  const column = convertedColumn(draft, 'date', ({ cells }) => cellDate(cells[at])?.[order ?? 'dmy']);
  const sample = either ?? only.dmy ?? only.mdy;
  return withRemarks(
    column,
    sample && (order === 'dmy' ? 'day first' : 'month first'),
    cellDate((sample ?? rows[0])?.cells[at])?.shortYear && `years from ${FIRST_SHORT_YEAR} to ${FIRST_SHORT_YEAR + 99}`,
    column.type === 'TIMESTAMPTZ' && 'shown in UTC',
    missingRemark(draft),
  );
}

/** Gives each column a type. What one column proves about the file's way of writing holds for the others. */
export function readColumns(headings: Heading[], rows: Row[], grid: Grid, options: ReadOptions): Column[] {
  const drafts = headings.map(({ name, at }): Draft => {
    const example = (row?: Row) => `${quoted(cellText(row?.cells[at]))} on ${grid.unit} ${row?.number}`;
    return { name, at, rows, example, survey: surveyColumn(rows, at) };
  });
  const surveys = drafts.map(({ survey }) => survey);
  const numbers = surveys.filter(holdsNumbers).map((survey) => survey.numbers);
  const usualMark = provenWay(numbers, MARKS);
  const usualOrder = provenWay(
    surveys.filter(holdsDates).map((survey) => survey.dates),
    ORDERS,
  );
  return drafts.map((draft) => {
    const { survey, at } = draft;
    // Where commas part the fields, a point is a decimal point unless something says otherwise.
    const isPoint = grid.delimiter === ',' && cellText(survey.numbers.either?.cells[at]).includes('.');
    if (holdsNumbers(survey)) return numberColumn(draft, options.decimal, usualMark ?? (isPoint ? '.' : undefined));
    if (holdsDates(survey)) return dateColumn(draft, options.dates, usualOrder);
    const column = textColumn(draft);
    const isBoolean =
      survey.texts > 0 && column.values.every((value) => value === null || /^(true|false)$/i.test(value));
    return isBoolean ? { ...column, type: 'BOOLEAN' } : column;
  });
}
