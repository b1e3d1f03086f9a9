// Every method blocks, so only the index process uses it.
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'libsql';

const BUSY_MS = 120_000;

type Value = string | number | Buffer | null;

/** A SQLite file that only its owner can read, and that several workers share. */
export class Database {
  readonly #database: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  constructor(path: string, schema: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // SQLite gives its other files the mode of this one.
    closeSync(openSync(path, 'a', 0o600));
    this.#database = new Sqlite(path);
    this.#database.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
      PRAGMA journal_size_limit = 16000000; PRAGMA cache_size = -16000; ${schema}`);
  }

  #prepared(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql).all(values) as Row[];
  }

  protected run(sql: string, ...values: Value[]): Sqlite.RunResult {
    return this.#prepared(sql).run(values);
  }

  /** One value holds all the rows, since each row that crosses to JavaScript costs several microseconds. */
  protected json<Result>(select: string, ...values: Value[]): Result {
    return JSON.parse(this.all<{ json: string }>(select, ...values)[0]?.json ?? '');
  }

  /** libsql's own wrapper hides the first error behind that of its rollback. */
  protected transaction<Result>(mode: 'DEFERRED' | 'IMMEDIATE', work: () => Result): Result {
    this.#database.exec(`BEGIN ${mode}`);
    try {
      const result = work();
      this.#database.exec('COMMIT');
      return result;
    } finally {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
    }
  }
}
