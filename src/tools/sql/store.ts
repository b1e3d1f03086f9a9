// Puts tables into DuckDB. They are kept in a file, so that memory does not grow with them.

import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { DuckDBConnection } from '@duckdb/node-api';
import { MAX_COLUMNS, Problem, type TableSource } from './protocol.js';
import type { Row, Table } from './read/grid.js';
import { tableIn } from './read/table.js';
import type { TableMasker } from './secrets.js';

const CELLS_IN_BATCH = 100_000;
const MAX_BATCH_CHARS = 4_000_000;
const MAX_JUDGED_CELLS = 5_000_000;
const DOUBTFUL = '"#doubtful"';

export type StoredTable = Omit<Table, 'batches'>;

export const identifier = (name: string) => `"${name.replaceAll('"', '""')}"`;
const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
const stored = (name: string) => `"#store".${identifier(name)}`;

/** The file loses its name at once, so no other program can open it, and it is gone however the process ends. */
export async function openStore(connection: DuckDBConnection): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'dogged-tables-'));
  try {
    await connection.run(
      `ATTACH ${literal(join(folder, 'tables'))} AS "#store" (RECOVERY_MODE no_wal_writes, ROW_GROUP_SIZE 32768)`,
    );
  } finally {
    // Windows may refuse while the file is open.
    await rm(folder, { recursive: true }).catch(() => {});
  }
}

/** DuckDB types its columns, and only its rows are judged. That takes a second for a million cells. */
async function judgeStored(connection: DuckDBConnection, source: TableSource): Promise<StoredTable> {
  const table = stored(source.name);
  const names = (await connection.run(`FROM ${table} LIMIT 0`)).columnNames();
  const count = Number((await connection.runAndReadAll(`SELECT count(*) FROM ${table}`)).getRows()[0]?.[0]);
  const plain = names.map((name) => ({ name, type: '', read: () => null, remarks: [], notes: [] }));
  if (count === 0 || count * names.length > MAX_JUDGED_CELLS || names.length > MAX_COLUMNS) {
    const notes = count === 0 ? [] : ['too large to be checked for rows of totals'];
    return { columns: plain, layout: [], notes, warnings: [], leftOut: new Set(source.skip_rows) };
  }
  async function* batches() {
    let number = 0;
    const result = await connection.stream(`SELECT nullif(trim(left(COLUMNS(*)::VARCHAR, 100)), '') FROM ${table}`);
    for await (const rows of result.yieldRows()) yield rows.map((cells) => ({ number: ++number, cells }) as Row);
  }
  const { skip_rows, keep_totals } = source;
  const judged = await tableIn(
    { batches, names, unit: 'row', layout: [], notes: [] },
    { skip_rows, keep_totals, decimal: '.' },
  );
  return { ...judged, columns: plain.map((column, at) => ({ ...column, parts: judged.columns[at]?.parts })) };
}

export async function storeParquet(
  connection: DuckDBConnection,
  source: TableSource,
  masker: TableMasker,
): Promise<StoredTable> {
  const { name, absolute } = source;
  // DuckDB takes a path for a glob.
  const file = literal(absolute.replace(/[*?[]/g, '[$&]'));
  await connection.run(`CREATE TABLE ${stored(name)} AS FROM read_parquet(${file}, hive_partitioning = false)`);
  await masker.stored(connection, stored(name));
  const table = await judgeStored(connection, source);
  const { leftOut, doubt } = table;
  if (leftOut.size > 0 || doubt) {
    const isAmong = (numbers: Iterable<number>) => `"#row" IN (${[0, ...numbers]})`;
    await connection.run(`CREATE OR REPLACE TABLE ${stored(name)} AS
      SELECT *, ${isAmong(doubt?.numbers ?? [])} AS ${DOUBTFUL}
      FROM (SELECT *, row_number() OVER () AS "#row" FROM ${stored(name)}) WHERE NOT ${isAmong(leftOut)} ORDER BY "#row"`);
  }
  await showTable(connection, name, table, true);
  return table;
}

/** Each column goes as one JSON array, which is many times as fast as a call for each value. */
async function insertRows(connection: DuckDBConnection, name: string, { columns, batches, doubt }: Table) {
  const readers = columns.map(({ read }) => read);
  if (doubt) readers.push(({ number }) => String(doubt.numbers.has(number)));
  const lists = readers.map((_read, at) => `unnest(from_json($${at + 1}, '["VARCHAR"]'))`);
  let values: (string | null)[][] = readers.map(() => []);
  let [cells, chars] = [0, 0];
  let running: Promise<unknown> | undefined;
  // DuckDB works on one batch while the next is read.
  const send = async () => {
    const texts = values.map((list) => JSON.stringify(list));
    [values, cells, chars] = [readers.map(() => []), 0, 0];
    await running;
    running = connection.run(`INSERT INTO ${stored(name)} SELECT ${lists}`, texts);
    running.catch(() => {});
  };
  for await (const rows of batches()) {
    for (const row of rows) {
      for (let at = 0; at < readers.length; at++) {
        const value = readers[at]?.(row) ?? null;
        values[at]?.push(value);
        chars += value?.length ?? 0;
      }
      cells += readers.length;
      if (cells >= CELLS_IN_BATCH || chars >= MAX_BATCH_CHARS) await send();
    }
  }
  await send();
  await running;
}

export async function storeTable(connection: DuckDBConnection, source: TableSource, table: Table): Promise<void> {
  const { name } = source;
  const definitions = table.columns.map((column) => `${identifier(column.name)} ${column.type}`);
  if (table.doubt) definitions.push(`${DOUBTFUL} BOOLEAN`);
  await connection.run(`BEGIN; CREATE TABLE ${stored(name)} (${definitions})`);
  await insertRows(connection, name, table);
  await connection.run('COMMIT');
  const { size, mtimeMs } = await stat(source.absolute);
  if (!source.version.startsWith(`${size} ${mtimeMs} `)) throw new Problem('it changed while it was read. Try again');
  await showTable(connection, name, table, true);
}

/** Makes the name that queries use stand for the table, with or without its doubtful rows. */
export async function showTable(connection: DuckDBConnection, name: string, table: StoredTable, withDoubtful: boolean) {
  const selected: string[] = [];
  for (const { name: column, type } of table.columns) {
    const id = identifier(column);
    if (type !== 'JSON') selected.push(id);
    else {
      const found = await connection.runAndReadAll(`SELECT json_group_structure(${id}) FROM ${stored(name)}`);
      const structure = String(found.getRows()[0]?.[0]).replace(/"NULL"(?!:)/g, '"JSON"');
      selected.push(`from_json(${id}, ${literal(structure)}) AS ${id}`);
    }
  }
  const filter = withDoubtful ? '' : `WHERE NOT ${DOUBTFUL}`;
  await connection.run(
    `CREATE OR REPLACE VIEW ${identifier(name)} AS SELECT ${selected} FROM ${stored(name)} ${filter}`,
  );
}
