import { MAX_COLUMNS, Problem, type ReadOptions } from '../protocol.js';
import type { Cell, Row, Table } from './grid.js';
import { tableIn } from './table.js';
import { readWhole } from './text.js';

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

const ITEMS_IN_BATCH = 2000;

/** A blank line gives undefined. */
async function* parseLines(pieces: AsyncIterable<string>): AsyncGenerator<unknown[]> {
  let number = 0;
  for await (const piece of pieces) {
    yield piece
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => {
        number++;
        return line.trim() ? parse(line, `line ${number}`) : undefined;
      });
  }
}

function* inBatches(items: unknown[]): Generator<unknown[]> {
  for (let at = 0; at < items.length; at += ITEMS_IN_BATCH) yield items.slice(at, at + ITEMS_IN_BATCH);
}

function toCell(value: unknown): Cell {
  if (value === undefined || value === null || value === '') return null;
  // As text, so that a fraction keeps every digit. Scientific notation has one reading whatever the decimal mark.
  if (typeof value === 'number' && Number(value.toPrecision(15)) !== value) return value.toExponential();
  return typeof value === 'object' ? JSON.stringify(value) : (value as Cell);
}

/** One object on each line, or an array of objects. */
export async function jsonTable(
  pieces: () => AsyncIterable<string>,
  isArray: boolean,
  options: ReadOptions,
): Promise<Table> {
  const array = isArray ? (parse(await readWhole(pieces()), 'it') as unknown[]) : undefined;
  const names: string[] = [];
  const positions = new Map<string, number>();
  /** By position: whether all of a column's values are objects or arrays, if it has any. */
  const nested: boolean[] = [];
  function toRow(fields: unknown, number: number): Row {
    if (!isObject(fields)) throw new Problem(`${array ? 'item' : 'line'} ${number} is not a JSON object`);
    const cells: Cell[] = names.map(() => null);
    for (const [key, value] of Object.entries(fields)) {
      if (!positions.has(key)) positions.set(key, names.push(key) - 1);
      const at = positions.get(key) as number;
      cells[at] = toCell(value);
      if (value !== null) nested[at] = (nested[at] ?? true) && typeof value === 'object';
    }
    if (names.length > MAX_COLUMNS) throw new Problem(`it has over ${MAX_COLUMNS} columns`);
    return { number, cells };
  }
  async function* batches() {
    let count = 0;
    for await (const items of array ? inBatches(array) : parseLines(pieces())) {
      yield items.flatMap((item, at) => (item === undefined ? [] : toRow(item, count + at + 1)));
      count += items.length;
    }
  }
  const table = await tableIn(
    { batches, names, unit: array ? 'row' : 'line', delimiter: ',', layout: [], notes: [] },
    options,
  );
  return { ...table, columns: table.columns.map((column, at) => (nested[at] ? { ...column, type: 'JSON' } : column)) };
}
