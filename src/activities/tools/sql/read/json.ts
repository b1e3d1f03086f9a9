import { MAX_COLUMNS, Problem, type ReadOptions } from '../protocol.js';
import { readColumns } from './columns.js';
import { type Cell, type Column, type Grid, type Table, uniqueNames } from './grid.js';

type Fields = Record<string, unknown>;

/** A string, which is passed over; an integer that a double cannot hold; or what Python writes for a missing number. */
const TOKEN = /"(?:[^"\\]|\\.)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])|NaN|-?Infinity/g;
const NEEDS_QUOTES = /\d{16}|NaN|Infinity/;

function parse(text: string, where: string): unknown {
  const quote = (token: string) => (token.startsWith('"') ? token : `"${token}"`);
  try {
    return JSON.parse(NEEDS_QUOTES.test(text) ? text.replace(TOKEN, quote) : text);
  } catch (error) {
    throw new Problem(`${where} is not valid JSON: ${(error as Error).message}`);
  }
}

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function readRecords(text: string, isArray: boolean): { number: number; fields: Fields }[] {
  const unit = isArray ? 'item' : 'line';
  const items = isArray
    ? (parse(text, 'it') as unknown[])
    : text.split(/\r\n?|\n/).map((line, at) => (line.trim() ? parse(line, `line ${at + 1}`) : undefined));
  return items.flatMap((fields, at) => {
    if (fields === undefined) return [];
    if (!isObject(fields)) throw new Problem(`${unit} ${at + 1} is not a JSON object`);
    return [{ number: at + 1, fields }];
  });
}

function toCell(value: unknown): Cell {
  if (value === undefined || value === null || value === '') return null;
  // As text, so that a fraction keeps every digit. Scientific notation has one reading whatever the decimal mark.
  if (typeof value === 'number' && Number(value.toPrecision(15)) !== value) return value.toExponential();
  return typeof value === 'object' ? JSON.stringify(value) : (value as Cell);
}

/** One object on each line, or an array of objects. */
export function jsonTable(text: string, options: ReadOptions): Table {
  const isArray = /^\s*\[/.test(text);
  const records = readRecords(text, isArray);
  const keys = new Set<string>();
  for (const { fields } of records) for (const key of Object.keys(fields)) keys.add(key);
  if (keys.size === 0) throw new Problem('it is empty');
  if (keys.size > MAX_COLUMNS) throw new Problem(`it has over ${MAX_COLUMNS} columns`);
  const order = [...keys];
  const field = (fields: Fields, key: string) => (Object.hasOwn(fields, key) ? fields[key] : null);
  const rows = records.map(({ number, fields }) => ({ number, cells: order.map((key) => toCell(field(fields, key))) }));
  const grid: Grid = { rows, unit: isArray ? 'row' : 'line', delimiter: ',', layout: [] };
  const headings = uniqueNames(order.map((key, at) => key || `column${at + 1}`)).map((name, at) => ({ name, at }));
  const columns = readColumns(headings, rows, grid, options).map((column, at): Column => {
    const isNested = records.every(({ fields }) => typeof field(fields, order[at] ?? '') === 'object');
    return isNested && column.values.some((value) => value !== null) ? { ...column, type: 'JSON' } : column;
  });
  return { columns, layout: [], warnings: [] };
}
