import { type DuckDBConnection, DuckDBTypeId, type DuckDBValue } from '@duckdb/node-api';
import { head } from '../../workflows/rules/text.js';
import type { Result } from './protocol.js';

const MAX_COUNTED_ROWS = 1_000_000;

/** The fewest digits that give the same 32-bit number, which is how it was written. */
function shortestFloat(value: number): number {
  const candidates = [6, 7, 8].map((digits) => Number(value.toPrecision(digits)));
  return candidates.find((candidate) => Math.fround(candidate) === value) ?? Number(value.toPrecision(9));
}

function show(value: DuckDBValue, type: DuckDBTypeId, maxChars: number): string | null {
  if (value === null) return null;
  // Past 15 digits a fraction holds only the noise of binary arithmetic.
  if (type === DuckDBTypeId.DOUBLE && !Number.isInteger(value))
    return String(Number((value as number).toPrecision(15)));
  return head(String(type === DuckDBTypeId.FLOAT ? shortestFloat(value as number) : value), maxChars);
}

/** The same for two results with the same rows, in whatever order. */
export async function fingerprint(connection: DuckDBConnection, query: string): Promise<string> {
  const rows = `SELECT * FROM query($1) LIMIT ${MAX_COUNTED_ROWS + 1}`;
  const result = await connection.runAndReadAll(`SELECT count(*), sum(hash(*COLUMNS(*))) FROM (${rows})`, [query]);
  return String(result.getRows());
}

export async function runQuery(connection: DuckDBConnection, query: string, maxChars: number): Promise<Result> {
  await connection.run('BEGIN TRANSACTION READ ONLY');
  try {
    // Not streamed: a stream that fails half-way can look like one that ended.
    const result = await connection.run(`SELECT * FROM query($1) LIMIT ${MAX_COUNTED_ROWS + 1}`, [query]);
    const rows: Result['rows'] = [];
    for (let chars = 0, at = 0; at < result.chunkCount && chars <= maxChars; at++) {
      const chunk = result.getChunk(at);
      for (let row = 0; row < chunk.rowCount && chars <= maxChars; row++) {
        const values = chunk
          .getRowValues(row)
          .map((value, column) => show(value, result.columnTypeId(column), maxChars));
        chars += values.join(' | ').length + 4;
        rows.push(values);
      }
    }
    const count = Math.min(result.rowCount, MAX_COUNTED_ROWS);
    return { columns: result.columnNames(), rows, count, more: result.rowCount > count };
  } finally {
    await connection.run('ROLLBACK');
  }
}
