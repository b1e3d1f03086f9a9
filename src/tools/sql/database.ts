import { type DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';
import { oneLine, plural } from '../../workflows/rules/text.js';
import { findInputs } from './inputs.js';
import { refuseMisuse } from './misuse.js';
import { refuseMixedUnits } from './mixed-units.js';
import { DATABASE_MB, Problem, type Rows, type TableReport, type TableSource } from './protocol.js';
import { fingerprint, runQuery } from './query.js';
import { present, type Warning } from './read/grid.js';
import { readTable } from './read/index.js';
import { MASKED_NOTE, TableMasker } from './secrets.js';
import { identifier, openStore, type StoredTable, showTable, storeParquet, storeTable } from './store.js';
import { type Node, onlyLooks, parseSelect, takesColumn } from './syntax.js';

const SETTINGS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  allow_persistent_secrets: 'false',
  // A query's work never spills to disk, where it would outlive a process that is killed.
  temp_directory: '',
  threads: '2',
};

/** While rows are stored, DuckDB fills whatever memory it is given. It needs a little for each column. */
const STORING_MB = 128;

const shownName = (name: string) => (/^[a-z_]\w*$/i.test(name) ? name : identifier(name));
const forModel = ({ fact, advice }: Warning) => (advice ? `${fact} ${advice}` : fact);
const withWayBack = (note: string) =>
  note.startsWith('skipped as totals') ? `${note} (keep_totals keeps them)` : note;
const sentence = (text: string) => text.replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, '.');

/** What a reader must know of how a table was read, to judge this query's result. */
function footnotes({ notes, warnings, doubt, columns }: StoredTable, query: Node): string[] {
  const used = columns.filter(({ name }) => takesColumn(query, name));
  const facts = present([...warnings, ...used.map(({ warning }) => warning), onlyLooks(query) && doubt]);
  const ofColumns = used.flatMap(({ name, notes }) => (notes.length > 0 ? `in "${name}": ${notes.join('; ')}` : []));
  return [...notes, ...facts.map(({ fact }) => fact), ...ofColumns].map(sentence);
}

/** Once the tables are loaded, no file, address or setting can be reached. */
export class Database {
  readonly #tables = new Map<string, StoredTable>();

  private constructor(private readonly connection: DuckDBConnection) {}

  static async open(): Promise<Database> {
    const connection = await (await DuckDBInstance.create(':memory:', SETTINGS)).connect();
    await openStore(connection);
    return new Database(connection);
  }

  async load(sources: TableSource[]): Promise<TableReport[]> {
    const reports: TableReport[] = [];
    for (const source of sources) {
      try {
        reports.push(await this.#load(source));
      } catch (error) {
        const reason = (error as Error).message.replaceAll(source.absolute, source.path).split('\n\n')[0] ?? '';
        throw new Problem(`"${source.path}" cannot be read as a table: ${oneLine(reason, 1000).replace(/\.?$/, '.')}`);
      }
    }
    await this.#limitMemory(DATABASE_MB);
    await this.connection.run(
      "SET TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true",
    );
    return reports;
  }

  async query(text: string, maxChars: number): Promise<Rows> {
    const query = await parseSelect(this.connection, text);
    const inputs = findInputs(query);
    const read = [...this.#tables].filter(([name]) => inputs.tables.includes(name.toLowerCase()));
    for (const [, table] of read) refuseMisuse(table, query);
    const rows = await runQuery(this.connection, text, maxChars);
    for (const [name] of read) await refuseMixedUnits(this.connection, name, query);
    if (!onlyLooks(query)) for (const [name, table] of read) await this.#refuseDoubt(name, table, text);
    return {
      ...rows,
      ...inputs,
      notes: Object.fromEntries(read.map(([name, table]) => [name, footnotes(table, query)])),
    };
  }

  /** A doubt matters only if the two readings give two answers. */
  async #refuseDoubt(name: string, table: StoredTable, query: string): Promise<void> {
    const { doubt } = table;
    if (!doubt) return;
    const withThem = await fingerprint(this.connection, query);
    await showTable(this.connection, name, table, false);
    const without = await fingerprint(this.connection, query).catch(() => undefined);
    await showTable(this.connection, name, table, true);
    if (withThem === without && !doubt.endless) return;
    throw new Problem(`The answer depends on how ${name} is read: ${forModel(doubt)} SELECT * shows the rows.`);
  }

  async #limitMemory(megabytes: number): Promise<void> {
    await this.connection.run(`SET memory_limit = '${Math.min(megabytes, DATABASE_MB)}MiB'`);
  }

  async #values(sql: string): Promise<string[][]> {
    return (await this.connection.runAndReadAll(sql)).getRows().map((row) => row.map(String));
  }

  async #load(source: TableSource): Promise<TableReport> {
    const { name, path } = source;
    const masker = new TableMasker(source.allowSecrets);
    const read = await readTable(source, masker);
    await this.#limitMemory(read === 'parquet' ? DATABASE_MB : STORING_MB + read.columns.length * 4);
    if (read !== 'parquet') await storeTable(this.connection, source, read);
    const table = read === 'parquet' ? await storeParquet(this.connection, source, masker) : read;
    if (masker.found) table.notes.push(MASKED_NOTE);
    this.#tables.set(name, table);
    const { columns, layout, notes, warnings, doubt, partial } = table;
    const count = Number(await this.#values(`SELECT count(*) FROM ${identifier(name)}`));
    const described = await this.#values(`DESCRIBE ${identifier(name)}`);
    return {
      name,
      layout: [path, plural(count, 'row'), ...layout, ...notes.map(withWayBack)].join(', '),
      columns: described.map(([column = '', type = ''], at) => {
        const { remarks = [], notes = [], parts } = columns[at] ?? {};
        const how = present([...remarks, ...notes, parts && `the sum of ${parts[0]} to ${parts.at(-1)}`]).join('; ');
        return `${shownName(column)} ${type.replace(/^DECIMAL\(.*\)$/, 'DECIMAL')}${how && ` (${how})`}`;
      }),
      warnings: present([
        ...[doubt, ...warnings].map((warning) => warning && forModel(warning)),
        ...columns.map(({ ambiguity, warning }) => ambiguity ?? (warning && forModel(warning))),
      ]),
      partial,
    };
  }
}
