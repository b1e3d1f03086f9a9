import { type DateOrder, parseDate, type WrittenDate } from './dates.js';
import { type Cell, cellText, isUnsaved, type Row } from './grid.js';
import {
  countDigits,
  type DecimalMark,
  type Digits,
  MAX_VALUE_CHARS,
  parseNumber,
  plainNumber,
  type WrittenNumber,
} from './numbers.js';
import { type Label, readLabel } from './totals/labels.js';

/** What stands for "no value" among numbers and dates. Among words it is a word: NA is Namibia. */
const MISSING = /^(n\/?a|n\.a\.|nan|null|none|nil|\\N|[-–—]+|\.{1,3}|…|:|\?|#[A-Z/0]+[!?]?|\p{Sc}\s*-|-\s*\p{Sc})$/iu;

type Kind = 'empty' | 'number' | 'date' | 'text';

/** What a cell holds, as far as it says so itself. */
export interface Reading {
  cell: Cell;
  kind: Kind;
  number?: WrittenNumber;
  /** Its amount with either decimal mark, or 0. */
  point: number;
  comma: number;
  date?: WrittenDate;
  label?: Label;
}

function reading(cell: Cell, kind: Kind, number?: WrittenNumber, date?: WrittenDate, label?: Label): Reading {
  const point = number ? Number(number['.'] ?? number[',']) : 0;
  const comma = number?.[','] && number[','] !== number['.'] ? Number(number[',']) : point;
  return { cell, kind, number, point, comma, date, label };
}

const BLANK = reading(null, 'empty');
/** A table has few days and names, each many times. */
const remembered = new Map<string, Reading>();
const MAX_REMEMBERED = 20_000;

function readText(text: string): Reading {
  const number = parseNumber(text);
  if (number) return reading(text, 'number', number);
  const date = parseDate(text);
  if (date) return reading(text, 'date', undefined, date);
  return MISSING.test(text) ? reading(text, 'empty') : reading(text, 'text', undefined, undefined, readLabel(text));
}

export function readCell(cell: Cell | undefined): Reading {
  if (cell === null || cell === undefined) return BLANK;
  if (typeof cell === 'string') {
    const plain = plainNumber(cell);
    if (plain) return reading(cell, 'number', plain);
    let known = remembered.get(cell);
    if (known) return known;
    if (remembered.size === MAX_REMEMBERED) remembered.clear();
    if (cell.length > MAX_VALUE_CHARS) return reading(cell, 'text');
    // A copy, as a piece of a string keeps the whole of it alive.
    known = readText(` ${cell}`.slice(1));
    remembered.set(known.cell as string, known);
    return known;
  }
  if (typeof cell === 'number') return reading(cell, 'number', { '.': cellText(cell), ',': cellText(cell) });
  if (typeof cell === 'boolean') return reading(cell, 'text');
  if (cell.type === 'amount') return reading(cell, 'number', { ...cellNumber(cell.value), unit: cell.unit });
  const date = parseDate(cell.value);
  return reading(cell, cell.type === 'error' ? 'empty' : date ? 'date' : 'text', undefined, date);
}

export const cellNumber = (cell: Cell | undefined): WrittenNumber | undefined => readCell(cell).number;
export const cellKind = (cell: Cell | undefined) => readCell(cell).kind;
export const isYear = (cell: Cell | undefined) => /^(1[89]|2[01])\d\d$/.test(cellText(cell));

/** The values of one kind in a column, with the first row that shows each thing about how they are written. */
export interface Evidence<Way extends string> {
  count: number;
  first?: Row;
  /** Makes sense in this way alone. */
  only: Partial<Record<Way, Row>>;
  /** Makes sense in both, with different values. */
  either?: Row;
}

export interface Survey {
  filled: number;
  numbers: Evidence<DecimalMark>;
  digits: Record<DecimalMark, Digits>;
  dates: Evidence<DateOrder>;
  dateType: 'DATE' | 'TIMESTAMP' | 'TIMESTAMPTZ';
  shortYear: boolean;
  /** A number other than 0 that has no unit counts as the empty one. */
  units: Map<string, Row>;
  lastUnit: string | undefined | null;
  /** Neither a number, a date nor missing. */
  texts: number;
  firstText?: Row;
  /** Among the texts: codes such as 007, and true or false. */
  codes: number;
  truths: number;
  missing: number;
  firstMissing?: Row;
  firstUnsaved?: Row;
  least: number;
  greatest: number;
}

export function newSurvey(): Survey {
  const digits = () => ({ whole: 0, scale: 0, longest: 0, exponent: false });
  return {
    filled: 0,
    numbers: { count: 0, only: {} },
    digits: { '.': digits(), ',': digits() },
    dates: { count: 0, only: {} },
    dateType: 'DATE',
    shortYear: false,
    units: new Map(),
    lastUnit: null,
    texts: 0,
    codes: 0,
    truths: 0,
    missing: 0,
    least: Infinity,
    greatest: -Infinity,
  };
}

export function usualKind({ numbers, dates, texts }: Survey): Kind {
  if (numbers.count > 0 && numbers.count >= texts + dates.count) return 'number';
  return dates.count > 0 && dates.count >= texts + numbers.count ? 'date' : 'text';
}

function addNumber(survey: Survey, { '.': point, ',': comma, unit }: WrittenNumber, value: number, row: Row): void {
  const { numbers, digits, units } = survey;
  numbers.count++;
  numbers.first ??= row;
  if (!comma) numbers.only['.'] ??= row;
  else if (!point) numbers.only[','] ??= row;
  else if (point !== comma) numbers.either ??= row;
  countDigits(digits['.'], point ?? comma ?? '');
  countDigits(digits[','], comma ?? point ?? '');
  if ((unit || value !== 0) && unit !== survey.lastUnit) {
    if (!units.has(unit ?? '')) units.set(unit ?? '', row);
    survey.lastUnit = unit;
  }
  survey.least = Math.min(survey.least, value);
  survey.greatest = Math.max(survey.greatest, value);
}

function addDate(survey: Survey, { dmy, mdy, shortYear }: WrittenDate, row: Row): void {
  const { dates } = survey;
  dates.count++;
  dates.first ??= row;
  if (!mdy) dates.only.dmy ??= row;
  else if (!dmy) dates.only.mdy ??= row;
  else if (dmy !== mdy) dates.either ??= row;
  survey.shortYear ||= !!shortYear;
  const iso = dmy ?? mdy ?? '';
  if (iso.length > 10 && survey.dateType !== 'TIMESTAMPTZ')
    survey.dateType = /[+-]/.test(iso.slice(10)) ? 'TIMESTAMPTZ' : 'TIMESTAMP';
}

/** Every row is added, as a sample would miss the one value that matters. */
export function addCell(survey: Survey, { cell, kind, number, point, date }: Reading, row: Row): void {
  if (cell === null) return;
  survey.filled++;
  if (number) addNumber(survey, number, point, row);
  else if (date) addDate(survey, date, row);
  else if (isUnsaved(cell)) survey.firstUnsaved ??= row;
  else if (kind === 'empty') {
    survey.missing++;
    survey.firstMissing ??= row;
  } else {
    // One text of another kind makes these counts useless.
    if (survey.codes === survey.texts && /^0\d+$/.test(cellText(cell))) survey.codes++;
    if (survey.truths === survey.texts && /^(true|false)$/i.test(cellText(cell))) survey.truths++;
    survey.texts++;
    survey.firstText ??= row;
  }
}
