import { plural } from '../../../workflows/rules/text.js';
import type { ReadOptions } from '../protocol.js';
import { type DateOrder, FIRST_SHORT_YEAR } from './dates.js';
import { type Column, cellText, type Grid, present, quoted, type Row } from './grid.js';
import { type DecimalMark, numberType, plainValue } from './numbers.js';
import { cellNumber, type Evidence, isYear, type Reading, readCell, type Survey, usualKind } from './survey.js';

export interface Heading {
  name: string;
  /** The index of its cell in a row. */
  at: number;
}

interface Draft extends Heading {
  survey: Survey;
  /** As in `"1,234" on line 2`. */
  example(row: Row | undefined): string;
}

const MARKS = ['.', ','] as const;
const ORDERS = ['dmy', 'mdy'] as const;

/** The one way that all the evidence points to. */
function provenWay<Way extends string>(evidence: Evidence<Way>[], ways: readonly Way[]): Way | undefined {
  const proven = ways.filter((way) => evidence.some(({ only }) => only[way]));
  return proven.length === 1 ? proven[0] : undefined;
}

/** What one column proves about the file's way of writing holds for the others. */
export function decimalMarks(surveys: Survey[], grid: Grid, options: ReadOptions): (DecimalMark | undefined)[] {
  const evidence = surveys.filter((survey) => usualKind(survey) === 'number').map(({ numbers }) => numbers);
  const usual = provenWay(evidence, MARKS);
  return surveys.map(({ numbers }, at) => {
    // Where commas part the fields, a point is a decimal point unless something says otherwise.
    const point = grid.delimiter === ',' && cellText(numbers.either?.cells[at]).includes('.') ? '.' : undefined;
    const conflict = numbers.only['.'] && numbers.only[','];
    return provenWay([numbers], MARKS) ?? options.decimal ?? (conflict ? undefined : (usual ?? point));
  });
}

function textColumn({ name, at }: Draft, extra: Partial<Column> = {}): Column {
  return { name, type: 'VARCHAR', read: ({ cells }) => cellText(cells[at]) || null, remarks: [], notes: [], ...extra };
}

/** A column with a few words among its values stays text, so that nothing drops out of a sum unseen. */
function convertedColumn(
  draft: Draft,
  kind: 'number' | 'date',
  stray: Row | undefined,
  convert: (reading: Reading) => string | undefined,
): Column {
  const { name, at, survey } = draft;
  const read = ({ cells }: Row) => {
    const reading = readCell(cells[at]);
    return reading.kind === 'empty' ? null : (convert(reading) ?? cellText(reading.cell));
  };
  const first = quoted(cellText(survey.firstMissing?.cells[at]));
  const notes = survey.missing > 0 ? [`${plural(survey.missing, 'value')} such as ${first} read as NULL`] : [];
  const type = kind === 'number' ? numberType(survey.digits['.']) : survey.dateType;
  if (!stray) return { name, type, read, remarks: [], notes };
  const count = survey.texts + (kind === 'number' ? survey.dates : survey.numbers).count;
  const values = stray === survey.firstText ? plural(count, 'value') : 'values';
  const fact = `"${name}" is text, as it has ${values} that cannot be read as a ${kind}, such as ${draft.example(stray)}.`;
  return textColumn(draft, { read, notes, warning: { fact, advice: 'TRY_CAST gives the others.' } });
}

function numberColumn(draft: Draft, mark: DecimalMark | undefined): Column {
  const { name, at, survey, example } = draft;
  const { only, either } = survey.numbers;
  if (survey.codes > 0 && survey.codes === survey.texts) return textColumn(draft, { remarks: ['leading zeros'] });
  // Beside $5, a plain 20 is dollars. Beside 5%, it may be 20% or 2000%, and beside hours it may be days.
  const units = [...survey.units.keys()].filter((unit) => unit || survey.units.has('%') || survey.units.has('hours'));
  if (units.length > 1) {
    const examples = units.slice(0, 2).map((unit) => example(survey.units.get(unit)));
    return textColumn(draft, { warning: { fact: `"${name}" is text, as it mixes units: ${examples.join(' and ')}.` } });
  }
  if (!mark && either) {
    const { '.': point, ',': comma } = cellNumber(either.cells[at]) ?? {};
    const ambiguity = `In "${name}", ${example(either)} is ${point} with decimal="." and ${comma} with decimal=",". Set the table's decimal.`;
    return textColumn(draft, { ambiguity });
  }
  const stray = survey.firstText ?? survey.dates.first;
  const column = convertedColumn(
    draft,
    'number',
    stray,
    ({ number }) => number?.[mark ?? '.'] ?? number?.[','] ?? number?.['.'],
  );
  const [unit] = units;
  const isSerialDate = /dat(e|um)|day|fecha/i.test(name) && survey.least >= 20_000 && survey.greatest < 60_000;
  return {
    ...column,
    type: stray ? column.type : numberType(survey.digits[mark ?? '.']),
    // Most numbers are written as DuckDB reads them, and a large table has many.
    read: (row) => {
      const cell = row.cells[at];
      return (typeof cell === 'string' && plainValue(cell)) || column.read(row);
    },
    remarks: present([
      !either && only[','] && !only['.'] && 'decimal comma',
      unit === '%' ? '15% is 0.15' : unit && `in ${unit}`,
      isSerialDate && "perhaps a spreadsheet's day numbers: add them to DATE '1899-12-30'",
    ]),
    notes: present([
      only['.'] && only[','] && 'both decimal marks',
      either && `${quoted(cellText(either.cells[at]))} read as ${column.read(either)}`,
      unit === 'hours' && 'durations read as hours',
      ...column.notes,
    ]),
  };
}

function dateColumn(draft: Draft, given: DateOrder | undefined, usual: DateOrder | undefined): Column {
  const { name, at, survey, example } = draft;
  const { only, either } = survey.dates;
  const conflict = only.dmy && only.mdy;
  const dotted = readCell(either?.cells[at]).date?.dotted ? 'dmy' : undefined;
  const order = provenWay([survey.dates], ORDERS) ?? given ?? (conflict ? undefined : (dotted ?? usual));
  if (!order && (either || conflict)) {
    const cause = conflict
      ? `${example(only.dmy)} has the day first, but ${example(only.mdy)} the month`
      : `${example(either)} may have the day or the month first`;
    return textColumn(draft, { ambiguity: `In "${name}", ${cause}. Set the table's dates to "dmy" or "mdy".` });
  }
  const stray = survey.firstText ?? survey.numbers.first ?? only[order === 'mdy' ? 'dmy' : 'mdy'];
  const column = convertedColumn(draft, 'date', stray, ({ date }) => date?.[order ?? 'dmy']);
  const notes = present([
    (either ?? only.dmy ?? only.mdy) && (order === 'dmy' ? 'day first' : 'month first'),
    survey.shortYear && `years from ${FIRST_SHORT_YEAR} to ${FIRST_SHORT_YEAR + 99}`,
    column.type === 'TIMESTAMPTZ' && 'shown in UTC',
  ]);
  return { ...column, notes: [...notes, ...column.notes] };
}

/** As a pivot table names a group in its first row only: leading columns with blanks, whose values never follow themselves. */
export function markSpanningLabels(columns: Column[], rows: Row[]): void {
  for (const column of columns.slice(0, -2)) {
    const values = rows.map(column.read);
    const names = values.filter((value) => value !== null);
    const isLabel = !/INT|DECIMAL|DOUBLE/.test(column.type) || names.every(isYear);
    if (!isLabel || values[0] === null || names.length > values.length * 0.75) return;
    if (names.some((name, at) => name === names[at - 1])) return;
    column.spans ??= 'blank';
  }
}

/** Gives each column a type. `surveys` has one for each position in a row. */
export function readColumns(headings: Heading[], surveys: Survey[], grid: Grid, options: ReadOptions): Column[] {
  const marks = decimalMarks(surveys, grid, options);
  const dates = surveys.filter((survey) => usualKind(survey) === 'date').map(({ dates }) => dates);
  return headings.map(({ name, at }) => {
    const survey = surveys[at] as Survey;
    const example = (row?: Row) => `${quoted(cellText(row?.cells[at]))} on ${grid.unit} ${row?.number}`;
    const draft = { name, at, survey, example };
    if (survey.firstUnsaved) {
      const ambiguity = `In "${name}", the formula ${example(survey.firstUnsaved)} was saved with no result. Work it out from the other columns, or leave the row out with skip_rows. Opening and saving the workbook in a spreadsheet program stores the results.`;
      return textColumn(draft, { ambiguity });
    }
    if (usualKind(survey) === 'date') return dateColumn(draft, options.dates, provenWay(dates, ORDERS));
    if (usualKind(survey) === 'text')
      return textColumn(draft, survey.truths > 0 && survey.truths === survey.filled ? { type: 'BOOLEAN' } : {});
    const column = numberColumn(draft, marks[at]);
    if (!grid.merged?.has(at)) return column;
    return { ...column, spans: 'merged', notes: [...column.notes, 'a number merged over rows is in the first only'] };
  });
}
