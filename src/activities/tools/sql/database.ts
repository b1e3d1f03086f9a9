import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { oneLine, plural } from '../../../core/text.js';
import { DATABASE_MB, Problem, type Rows, type TableReport, type TableSource } from './protocol.js';
import { checkQuery, runQuery } from './query.js';
import type { Table } from './read/grid.js';
import { readTable } from './read/index.js';

const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  allow_persistent_secrets: 'false',
  memory_limit: `${DATABASE_MB}MiB`,
  // Nothing spills to disk.
  temp_directory: '',
  threads: '2',
};

const identifier = (name: string) => `"${name.replaceAll('"', '""')}"`;
const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;
const shownName = (name: string) => (/^[a-z_]\w*$/i.test(name) ? name : identifier(name));

/** Tables in memory. Once they are loaded, no file, address or setting can be reached. */
export class Database {
  /** By a column's name in lower case, why it cannot be used yet. */
  readonly #ambiguous = new Map<string, string>();

  private constructor(private readonly connection: DuckDBConnection) {}

  static async open(): Promise<Database> {
    return new Database(await (await DuckDBInstance.create(':memory:', SETTINGS)).connect());
  }

  async load(sources: TableSource[]): Promise<TableReport[]> {
    const reports: TableReport[] = [];
    for (const source of sources) {
      try {
        const table = await readTable(source);
        reports.push(await (table === 'parquet' ? this.#loadParquet(source) : this.#loadTable(source, table)));
      } catch (error) {
        const reason = (error as Error).message.replaceAll(source.absolute, source.path).split('\n\n')[0] ?? '';
        throw new Problem(`"${source.path}" cannot be read as a table: ${oneLine(reason, 1000).replace(/\.?$/, '.')}`);
      }
    }
    await this.connection.run(
      "SET TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true",
    );
    return reports;
  }

  async query(query: string, maxChars: number): Promise<Rows> {
    await checkQuery(this.connection, query, this.#ambiguous);
    return runQuery(this.connection, query, maxChars);
  }

  async #values(sql: string): Promise<string[][]> {
    return (await this.connection.runAndReadAll(sql)).getRows().map((row) => row.map(String));
  }

  async #loadParquet({ name, path, absolute }: TableSource): Promise<TableReport> {
    // DuckDB takes a path for a glob.
    const file = literal(absolute.replace(/[*?[]/g, '[$&]'));
    await this.connection.run(
      `CREATE TABLE ${identifier(name)} AS FROM read_parquet(${file}, hive_partitioning = false)`,
    );
    const count = Number(await this.#values(`SELECT count(*) FROM ${identifier(name)}`));
    const described = await this.#values(`DESCRIBE ${identifier(name)}`);
    const columns = described.map(([column = '', type]) => `${shownName(column)} ${type}`);
    return { name, layout: `${path}, ${plural(count, 'row')}`, columns, warnings: [] };
  }

  async #loadTable({ name, path }: TableSource, { columns, layout, warnings }: Table): Promise<TableReport> {
    await this.connection.run(`CREATE TEMP TABLE "#text" (${columns.map((_column, at) => `c${at} VARCHAR`)})`);
    const appender = await this.connection.createAppender('#text', 'main', 'temp');
    const count = columns[0]?.values.length ?? 0;
    for (let row = 0; row < count; row++) {
      for (const { values } of columns) {
        const value = values[row] ?? null;
        if (value === null) appender.appendNull();
        else appender.appendVarchar(value);
      }
      appender.endRow();
    }
    appender.closeSync();
    const casts: string[] = [];
    for (const [at, column] of columns.entries()) {
      casts.push(`${await this.#cast(`c${at}`, column.type)} AS ${identifier(column.name)}`);
      if (column.ambiguity) this.#ambiguous.set(column.name.toLowerCase(), column.ambiguity);
    }
    await this.connection.run(`CREATE TABLE ${identifier(name)} AS SELECT ${casts} FROM "#text"; DROP TABLE "#text"`);
    const types = (await this.#values(`DESCRIBE ${identifier(name)}`)).map(([, type = '']) => type);
    return {
      name,
      layout: [path, plural(count, 'row'), ...layout].join(', '),
      columns: columns.map(({ name: column, remarks }, at) => {
        const how = remarks.length > 0 ? ` (${remarks.join('; ')})` : '';
        return `${shownName(column)} ${types[at]?.replace(/^DECIMAL.*/, 'DECIMAL')}${how}`;
      }),
      warnings: [...warnings, ...columns.flatMap(({ ambiguity, warning }) => ambiguity ?? warning ?? [])],
    };
  }

  async #cast(column: string, type: string): Promise<string> {
    if (type !== 'JSON') return `${column}::${type}`;
    const structure = String(await this.#values(`SELECT json_group_structure(${column}::JSON) FROM "#text"`));
    return `from_json(${column}, ${literal(structure.replace(/"NULL"(?!:)/g, '"JSON"'))})`;
  }
}
