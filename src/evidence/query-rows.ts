import { CUT, type Source } from '../schema/tool-output.js';

export interface QueryRows {
  columns: string[];
  rows: (string | null)[][];
}

const splitRow = (line: string) =>
  ` ${line} `
    .split(/(?<= )\|(?= )/)
    .slice(1, -1)
    .map((cell) => cell.slice(1, -1).replaceAll('\\|', '|'));

export const isQuery = ({ origin }: Source) => origin.kind === 'computed' && origin.rows !== undefined;

/** The rows that the run was shown. */
export function shownRows(text: string): QueryRows {
  const [columns = [], , ...rows] = text
    .split('\n')
    .filter((line) => line !== CUT)
    .map(splitRow);
  return { columns, rows: rows.map((row) => row.map((cell) => (cell === 'NULL' ? null : cell))) };
}

/** A query's whole result, or nothing if the run was shown only a part of it. */
export function readQueryRows({ origin, text }: Source): QueryRows | undefined {
  const { columns, rows } = shownRows(text);
  const isWhole = origin.kind === 'computed' && origin.rows === rows.length && !text.includes(CUT);
  if (!isWhole || rows.some(({ length }) => length !== columns.length)) return undefined;
  return { columns, rows };
}
