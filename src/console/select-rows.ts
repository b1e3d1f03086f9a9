// Filters and sorts a survey's rows on the server, so that a page needs only those that it shows.
import { cellOf, countChecks, showValue } from '../report/survey/words.js';
import type { Parsed, RowPage } from '../schema/api.js';
import { DoggedError } from '../schema/errors.js';
import type { Survey, SurveyCell, SurveyColumn, SurveyRow } from '../schema/survey.js';

type Query = Parsed<'GET /api/runs/:id/rows', 'query'>;
type Test = (row: SurveyRow) => boolean;

const collator = new Intl.Collator('en', { numeric: true });
const fold = (text: string) => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/** Each entry of a list, and each value where the item's parts disagree. */
const valuesOf = ({ value, others = [] }: SurveyCell) => [value, ...others].flat().filter((each) => each !== null);
const spellings = (cell: SurveyCell) => valuesOf(cell).flatMap((value) => [String(value), showValue(value)].map(fold));

function columnNamed(columns: SurveyColumn[], name: string): SurveyColumn {
  const column = columns.find((each) => each.name === name);
  if (!column) throw new DoggedError('usage', `This survey has no column named ${JSON.stringify(name)}.`);
  return column;
}

/** Below 0 if the value comes before the bound. A date is compared only as far as the bound goes, so 2024 is a year. */
function comparer({ name, type }: SurveyColumn, bound: string): (value: unknown) => number {
  const number = /^-?(\d{1,3}(,\d{3})+|\d*)(\.\d+)?$/.test(bound) ? Number(bound.replaceAll(',', '')) : Number.NaN;
  if (type === 'number' && !Number.isNaN(number))
    return (value) => (typeof value === 'number' ? value - number : Number.NaN);
  if (type === 'date' && /^\d{4}(-\d\d){0,2}$/.test(bound))
    return (value) =>
      /^\d{4}/.test(String(value)) ? collator.compare(String(value).slice(0, bound.length), bound) : Number.NaN;
  const wanted = type === 'date' ? 'a date such as 2024-03-01' : 'a number such as 1500.5';
  throw new DoggedError('usage', `The filter on ${JSON.stringify(name)} must compare with ${wanted}.`);
}

/** `COLUMN:TEXT`. The text may start with `=`, or for a number or a date with `<`, `<=`, `>` or `>=`. */
function whereTest(columns: SurveyColumn[], where: string): Test {
  // A name can hold a colon.
  const names = columns.map(({ name }) => name).filter((name) => where.startsWith(`${name}:`));
  const column = columnNamed(columns, names.sort().at(-1) ?? where.replace(/:.*/s, ''));
  const isOrdered = column.type === 'number' || column.type === 'date';
  const text = where.slice(column.name.length + 1).trim();
  const [sign = ''] = (isOrdered ? /^[<>]?=?/ : /^=?/).exec(text) ?? [];
  const bound = text.slice(sign.length).trim();
  if (bound === '') return () => true;
  if (isOrdered && sign) {
    const compare = comparer(column, bound);
    const fits = (order: number) =>
      order < 0 ? sign[0] === '<' : order > 0 ? sign[0] === '>' : order === 0 && sign.endsWith('=');
    return (row) => valuesOf(cellOf(row, column.name)).some((value) => fits(compare(value)));
  }
  const wanted = fold(bound);
  return (row) => spellings(cellOf(row, column.name)).some((each) => (sign ? each === wanted : each.includes(wanted)));
}

function tests(columns: SurveyColumn[], { item, words, where = [], check, column }: Query): (Test | false)[] {
  const checked = column === undefined ? columns : [columnNamed(columns, column)];
  const wanted = fold(words ?? '').match(/\S+/g) ?? [];
  return [
    item !== undefined && ((row) => row.item === item),
    check !== undefined && ((row) => checked.some(({ name }) => cellOf(row, name).check === check)),
    ...where.map((each) => whereTest(columns, each)),
    wanted.length > 0 &&
      ((row) => {
        const text = [fold(row.item), ...Object.values(row.cells).flatMap(spellings)].join('\n');
        return wanted.every((word) => text.includes(word));
      }),
  ];
}

/** A cell with no value comes last, in either order. */
function sorted(rows: SurveyRow[], { name }: SurveyColumn, direction: number): SurveyRow[] {
  const keyed = rows.map((row) => ({ row, value: cellOf(row, name).value }));
  const rank = (value: unknown) => (value === null ? 2 : typeof value === 'number' ? 0 : 1);
  keyed.sort(({ value: one }, { value: other }) => {
    const order = typeof one === 'number' ? one - Number(other) : collator.compare(showValue(one), showValue(other));
    return rank(one) - rank(other) || order * direction;
  });
  return keyed.map(({ row }) => row);
}

export function selectRows({ columns, rows = [] }: Pick<Survey, 'columns' | 'rows'>, query: Query): RowPage {
  const { sort, descending, offset, limit } = query;
  const wanted = tests(columns, query);
  const found = rows.filter((row) => wanted.every((test) => !test || test(row)));
  if (sort === undefined && descending) found.reverse();
  const ordered = sort === undefined ? found : sorted(found, columnNamed(columns, sort), descending ? -1 : 1);
  return { rows: ordered.slice(offset, offset + limit), total: found.length, checks: countChecks(rows, columns) };
}
