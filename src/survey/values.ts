// A model's value for a column, in the one form that its type has.
import { readFigures } from '../evidence/figures/read.js';
import type { SurveyColumn } from '../schema/survey.js';
import { parseDate } from '../tools/sql/read/dates.js';
import type { CellValue } from '../workflows/rules/survey/reading.js';
import { oneLine } from '../workflows/rules/text.js';

/** A value that does not fit its type is kept as text, with the `fault`. */
export interface Typed {
  value: CellValue;
  fault?: string;
}

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

/** Equal for two ways to type the same words. */
export const loosely = (text: string) => oneLine(text, Infinity).normalize('NFKC').toLowerCase().replace(/\.$/, '');

const asText = (value: unknown): string =>
  (typeof value === 'object' ? JSON.stringify(value) : String(value)).trim().toWellFormed().normalize();

function toNumber(text: string): Typed {
  const [figure, another] = readFigures(text).filter(({ kind }) => kind !== 'hint');
  if (!figure || another || figure.bound || figure.moment) return { value: text, fault: 'it is not one number' };
  const values = new Set(figure.values.map(({ value }) => Number(value.toPrecision(15))));
  const [value = text] = values;
  if (values.size === 1 && !/^\D*[1-9]\d{0,2}\.\d{3}\D*$/.test(text)) return { value };
  return { value: text, fault: 'it can be read as more than one number' };
}

/** A month or a year is kept as that, since a day would be invented. */
function toDate(text: string): Typed {
  if (/^\d{4}(-(0[1-9]|1[0-2]))?$/.test(text)) return { value: text };
  const [spelled, ...others] = new Set(readFigures(text).flatMap(({ moment }) => moment?.dates?.map(isoOf) ?? []));
  const written = parseDate(text) ?? (others.length === 0 && spelled ? parseDate(spelled) : undefined);
  const [dmy, mdy] = [written?.dmy?.slice(0, 10), written?.mdy?.slice(0, 10)];
  if (dmy && mdy && dmy !== mdy && !written?.dotted) return { value: text, fault: `it can be ${dmy} or ${mdy}` };
  const value = dmy ?? mdy ?? (others.length === 0 && /^\d{4}-\d\d$/.test(spelled ?? '') ? spelled : undefined);
  return value ? { value } : { value: text, fault: 'it is not one date with a year' };
}

const isoOf = ({ year, month, day }: { year?: number; month: number; day?: number }) =>
  [year, month, ...(day ? [day] : [])].map((part) => String(part).padStart(2, '0')).join('-');

function toChoice(text: string, choices: string[]): Typed {
  const value =
    choices.find((choice) => choice === text) ?? choices.find((choice) => loosely(choice) === loosely(text));
  return value ? { value } : { value: text, fault: `"${oneLine(text, 60)}" is not one of the choices` };
}

/** Without the entries that repeat an earlier one. */
export const distinct = (entries: string[]) =>
  [...new Map(entries.toReversed().map((entry) => [loosely(entry), entry])).values()].sort(
    (one, other) => entries.indexOf(one) - entries.indexOf(other),
  );

function toList(texts: string[], choices?: string[]): Typed {
  const entries = texts.map((text): Typed => (choices ? toChoice(text, choices) : { value: text }));
  return {
    value: distinct(entries.map(({ value }) => String(value))),
    fault: entries.find(({ fault }) => fault)?.fault,
  };
}

export function normalise(given: unknown, { type, choices }: SurveyColumn): Typed {
  const parts = [given].flat().filter((part) => part !== null && part !== undefined);
  const texts = parts.map(asText).filter(Boolean);
  if (texts.length === 0) return { value: null };
  const text = texts.join('; ');
  switch (type) {
    case 'list':
      return toList(texts, choices);
    case 'choice':
      return toChoice(text, choices ?? []);
    case 'date':
      return toDate(text);
    case 'number':
      return parts.length === 1 && Number.isFinite(parts[0]) ? { value: Number(parts[0]) } : toNumber(text);
    case 'boolean': {
      const value = BOOLEANS.get(loosely(text));
      return value === undefined ? { value: text, fault: 'it is neither true nor false' } : { value };
    }
    default:
      return { value: text };
  }
}

export const showValue = (value: CellValue) => (Array.isArray(value) ? value.join('; ') : String(value));
