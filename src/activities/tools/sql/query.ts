import { type DuckDBConnection, DuckDBTypeId, type DuckDBValue } from '@duckdb/node-api';
import { head } from '../../../core/text.js';
import { Problem, type Rows } from './protocol.js';

/** The others read files, or change the database's state. */
const TABLE_FUNCTIONS = new Set(['range', 'generate_series', 'unnest', 'json_each', 'json_tree', 'histogram']);
const MAX_COUNTED_ROWS = 1_000_000;
const ONLY_SELECT =
  'Only one read-only SELECT can be run. A PIVOT must list its values, as in ON year IN (2023, 2024).';

interface Node {
  type?: unknown;
  function?: { function_name?: string };
  column_names?: string[];
  using_columns?: string[];
}

function* nodes(tree: unknown): Generator<Node> {
  if (typeof tree !== 'object' || tree === null) return;
  yield tree;
  for (const child of Object.values(tree)) yield* nodes(child);
}

/** Goes by DuckDB's own parse of the query. */
export async function checkQuery(connection: DuckDBConnection, query: string, ambiguous: Map<string, string>) {
  const parsed = await connection.runAndReadAll('SELECT json_serialize_sql($1::VARCHAR)', [query]);
  const tree = JSON.parse(String(parsed.getRows()[0]?.[0]));
  if (tree.error_type === 'parser') throw new Problem(`Parser Error: ${tree.error_message}`);
  if (tree.statements?.length !== 1) throw new Problem(ONLY_SELECT);
  for (const node of nodes(tree)) {
    if (/^(INSERT|UPDATE|DELETE|MERGE|COPY)\w*_NODE$/.test(String(node.type))) throw new Problem(ONLY_SELECT);
    const called = node.type === 'TABLE_FUNCTION' && String(node.function?.function_name).toLowerCase();
    if (called && !TABLE_FUNCTIONS.has(called)) {
      throw new Problem(`${called}() is not available. List each file in tables, and select from its name.`);
    }
    for (const name of [...(node.column_names ?? []), ...(node.using_columns ?? [])]) {
      const ambiguity = ambiguous.get(name.toLowerCase());
      if (ambiguity) throw new Problem(ambiguity);
    }
  }
}

/** The fewest digits that give the same 32-bit number, which is how it was written. */
function shortestFloat(value: number): number {
  const candidates = [6, 7, 8].map((digits) => Number(value.toPrecision(digits)));
  return candidates.find((candidate) => Math.fround(candidate) === value) ?? Number(value.toPrecision(9));
}

function show(value: DuckDBValue, type: DuckDBTypeId, maxChars: number): string | null {
  if (value === null) return null;
  return head(String(type === DuckDBTypeId.FLOAT ? shortestFloat(value as number) : value), maxChars);
}

export async function runQuery(connection: DuckDBConnection, query: string, maxChars: number): Promise<Rows> {
  await connection.run('BEGIN TRANSACTION READ ONLY');
  try {
    // Not streamed: a stream that fails half-way can look like one that ended.
    const result = await connection.run(`SELECT * FROM query($1) LIMIT ${MAX_COUNTED_ROWS + 1}`, [query]);
    const rows: Rows['rows'] = [];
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
