// What a number takes from the words that stand apart from it: a heading, a row's label, a caption or its sentence.

import { remember } from '../remember.js';
import { plainNumerals } from './numerals.js';
import { findWay } from './qualifiers.js';
import { type Figure, measured, readFigures, type Scale, scaled } from './read.js';
import {
  findCurrency,
  findUnit,
  type Measure,
  PERCENT_OR_POINTS,
  POINTS,
  readRate,
  readUnit,
  UNSCALED,
} from './units.js';
import * as words from './words.js';

/** Where a figure stands in a table. */
export interface Cell {
  /** Empty if the header was not read. */
  headings: string[];
  row: string[];
  column: number;
  /** For each cell of the row that holds a value and few words: its first figure. */
  values: (Figure | undefined)[];
}

interface Heading {
  scales: Scale[];
  measures: Measure[];
}

/** A longer text is a clause that was set in a table, or a row that stands where the header should. */
const MAX_HEADING_CHARS = 120;
const MAX_WORDS_WITH_VALUE = 3;
/** A whole number under "Notices" is no percentage whose sign was left out, though one under "Rates" may be. */
const COUNT_COLUMN = /(?:[a-rt-z]s|(?:^|[ _])(?:count|qty|quantity|n))$/i;
const SHARE = /share|rate|ratio|margin|growth|change|yield|proportion|discount|tax|vat|pct|percent|%/i;
const ID_COLUMN = /(?:^|[ _])(?:id|code|zip|sku)$/i;
const SCALE_WORD =
  /(?<![\d.][ -]?|\p{L})(?:\p{L}{2,12}|%|[百千]?[千万萬億亿천만억](?=[円元원人명]))|(?<=\p{Sc} ?|(?:USD|EUR|GBP|CHF) ?|\()[kKmMB](?=[)\]]|\p{Sc}|\s|$)|(?<=[('’$€£] ?)000s?(?!\d)/gu;
const SPELLED_NUMBER = /\b(?:a|one|two|three|four|five|six|seven|eight|nine|ten|\w+ty) $/i;
/** A unit ends its heading: "Dose (mg)", "Length, km", "Time in hours", `weight_kg`, or "Days" alone. */
const LAST_WORD =
  /(?:^|([([])|(?<![\d-]|\bper|\blast|\bof)[ ,]) ?((?:(?:square|business|calendar) )?[^\s\d()[\],/]+)((?:\/| per )\p{L}+)?[)\]]?$/iu;

/** The scales that a text gives apart from any number, as "€m" or "in thousands" does. */
function findScales(text: string): Scale[] {
  const scales = new Map<number, Scale>();
  for (const { 0: word, index } of text.matchAll(SCALE_WORD)) {
    const factor = word.startsWith('000')
      ? 1e3
      : (words.SCALES.get(word.toLowerCase()) ?? words.SCALE_LETTERS.get(word));
    if (/^[%p]/i.test(word) && words.POINTS.test(text.slice(index, index + 24)))
      scales.set(0, { factor: 1, unit: POINTS });
    else if (words.PERCENT.test(word)) scales.set(0, { factor: 1, unit: PERCENT_OR_POINTS });
    else if (factor && factor >= 1000 && !SPELLED_NUMBER.test(text.slice(Math.max(0, index - 9), index)))
      scales.set(factor, { factor });
  }
  return [...scales.values()];
}

/** Those scales, with the currency that is named beside them. */
export function findUnits(text: string): Scale[] {
  const scales = findScales(text);
  return scales.length ? measured(scales, [{ unit: findCurrency(text) }]) : [];
}

function readHeading(written: string): Heading {
  const text = plainNumerals(written)
    .replace(/\[\d+\]|\^\d+|\*|(?<=[²³]) /g, '')
    .replaceAll('_', ' ')
    .trim();
  const scales = findScales(text);
  const money = findCurrency(text);
  const per = readRate(/(?: per |\/).*/.exec(text)?.[0] ?? '');
  if (money) return { scales, measures: [{ unit: money, per }] };
  const [, bracket, word = '', rate] = LAST_WORD.exec(text) ?? [];
  const { measures, length } = readUnit(word);
  // "Year" and "Min" are no units, and "(m)" is millions as often as metres.
  const isSure = bracket || (word.length > 1 && !(measures[0]?.unit?.family === 'time' && !word.endsWith('s')));
  if (!isSure || length < word.length) return { scales, measures: [] };
  const rated = measures.map((measure) => ({ per: rate ? per : undefined, ...measure }));
  if (!words.SCALE_LETTERS.has(word)) return { scales, measures: rated };
  return { scales: [...scales, ...measured<Scale>([{ factor: 1 }], findUnit(word))], measures: [] };
}

/** Whether a line can be a table's caption that gives its units. */
export const givesUnits = (text: string) => findScales(text).length > 0 || findCurrency(text) !== undefined;

/** Lets each figure that has no scale of its own be read under these as well. */
export function allowScales(figures: Figure[], scales: Scale[]): Figure[] {
  if (!scales.length) return figures;
  return figures.map((figure) => ({
    ...figure,
    values: [...figure.values, ...(figure.scale || figure.whole ? [] : scaled(figure.values, scales))],
    pieces: figure.pieces && allowScales(figure.pieces, scales),
  }));
}

/** A value under its headings, the nearest first. A percentage or a length takes no scale from beyond its own heading. */
function underHeadings(figure: Figure, headings: Heading[]): Figure {
  const own = figure.values[0]?.unit;
  if (figure.whole || figure.moment || figure.kind === 'name' || (own && own.family !== 'money')) return figure;
  const isFinal = ({ scales, measures: [first] }: Heading) =>
    scales.length > 0 || (first && first.unit?.family !== 'money');
  const found = figure.scale ? [] : (headings.find(isFinal)?.scales ?? []);
  const scales = own ? found.filter((scale) => !scale.unit) : found;
  const measures = headings.find((heading) => heading.measures.length > 0)?.measures ?? [];
  const values = measured(scales.length ? scaled(figure.values, scales) : figure.values, measures);
  const asWritten = figure.exact ? figure.values : figure.values.map((value) => ({ ...value, unit: UNSCALED }));
  return { ...figure, values: scales.length || figure.exact ? [...values, ...asWritten] : values };
}

export const shiftFigures = (figures: Figure[], by: number): Figure[] =>
  figures.map((figure) => ({ ...figure, from: figure.from + by, to: figure.to + by }));

export const isRow = (line: string) => /^\||\s\|(?:\s|$)/.test(line);
export const splitCells = (line: string) => [...line.matchAll(/(?<=^(?!\s*\|)|(?<!\\)\|)(?:\\\||[^|])*/g)];
export const cellTexts = (line: string) => splitCells(line).map(([cell]) => cell.trim());

/** The figure of a cell that holds a value, such as `$4.2 million` or `5 March`, and not a name or a sentence. */
export function findValue(cell: string, figures = readFigures(cell)): Figure | undefined {
  const first = figures.find(({ kind }) => kind === 'quantity');
  return first && (cell.match(/\p{L}+/gu)?.length ?? 0) <= MAX_WORDS_WITH_VALUE ? first : undefined;
}

/** Reads a table's rows. A figure takes the units of the cell beside it, its column, its row, the corner or the caption. */
export function rowReader(header: string, caption = ''): (row: string) => Figure[] {
  const headings = cellTexts(header);
  // A heading that is merged over several columns stands in the first of them.
  for (const [column, heading] of headings.entries())
    if (column > 1) headings[column] = heading || `${headings[column - 1]}`;
  const read = remember((text: string) => readHeading(text.length > MAX_HEADING_CHARS ? '' : text));
  const isCommaTable = words.DECIMAL_COMMA.test(header);
  const hasExceptions = /\bexcept|unless/i.test(caption + headings[0]);
  return (line) => {
    const decimalComma = isCommaTable || words.DECIMAL_COMMA.test(line);
    const cells = splitCells(line);
    const row = cells.map(([cell]) => cell.trim());
    const isUnit = (text = '') => text.length > 0 && readUnit(text).length === text.length;
    const labels = [row[0] ?? '', headings[0] ?? '', caption];
    const isSure = !hasExceptions && !/\bper\b/i.test(row[0] ?? '');
    const values: Cell['values'] = [];
    return cells.flatMap(({ index, 0: text }, column) => {
      const heading = headings[column] ?? '';
      const figures = shiftFigures(readFigures(text, decimalComma), index);
      const value = findValue(text, figures);
      if (!value) return allowScales(figures, findScales([text, heading, ...labels].join('; ')));
      const beside = [row[column + 1], row[column - 1]].filter(isUnit).slice(0, 1);
      const near = [...beside.map((unit) => `(${unit})`), heading, ...(column > 0 ? labels.slice(0, 1) : [])];
      // The corner's unit is its own column's, if that holds values.
      const far = labels.slice(column > 0 && values[0] && !values[0].exact ? 2 : 1).map(read);
      const sure = [...near.map(read), ...(isSure ? far : far.map(({ measures }) => ({ measures, scales: [] })))];
      // Under "Change", a number with no sign is a rise.
      const [way, cell] = [
        heading.length < 40 ? findWay(heading.replace(/\bchange\b/i, 'rise')) : undefined,
        { headings, row, column, values },
      ];
      const isCounted = COUNT_COLUMN.test(heading) && !SHARE.test(`${heading} ${row[0]}`);
      const placed = figures.map((figure) => {
        const directed =
          way && !figure.way && !figure.exact && (figure.values[0]?.value ?? 0) > 0
            ? { ...figure, way, falls: way === 'down' }
            : figure;
        const counts = figure.counts || (isCounted && figure.values[0]?.step === 1);
        return {
          ...underHeadings({ ...directed, counts }, sure),
          exact: figure.exact || ID_COLUMN.test(heading),
          cell,
        };
      });
      values[column] = placed[figures.indexOf(value)];
      return isSure
        ? placed
        : allowScales(
            placed,
            far.flatMap(({ scales }) => scales),
          );
    });
  };
}

/** The figures of a passage, under the units that its table or its own words give. */
export function readPassage(text: string): Figure[] {
  const lines = text.split('\n');
  const isTitle = (line: string) => cellTexts(line).filter(Boolean).length === 1 && givesUnits(line);
  const rows = lines.filter(isRow);
  const [header, ...body] = rows.length > 2 && isTitle(rows[0] ?? '') ? rows.slice(1) : rows;
  if (header === undefined) return allowScales(readFigures(text), findUnits(text));
  const start = lines.indexOf(header);
  const caption = lines.filter((line, index) => index < start || !isRow(line)).join('\n');
  // A row that stands alone has no header.
  const readRow = rowReader(body.length ? header : '', caption);
  const units = findUnits(caption);
  let offset = 0;
  return lines.flatMap((line, index) => {
    const isBody = isRow(line) && (index > start || (index === start && !body.length));
    const figures = shiftFigures(isBody ? readRow(line) : allowScales(readHeader(line), units), offset);
    offset += line.length + 1;
    return figures;
  });
}

/** What stands above a table's rows may be a row itself, whose cells must not run together. */
const readHeader = (line: string) =>
  isRow(line) ? rowReader('')(line).map(({ cell: _cell, ...figure }) => figure) : readFigures(line);
