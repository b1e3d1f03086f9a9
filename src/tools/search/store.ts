// The index on disk. Every method blocks, so only the index process uses it.

import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join, posix } from 'node:path';
import Database from 'libsql';
import type { Skip } from '../files/skipped.js';
import { indexedText } from './words.js';

/** A passage's rowid is its file's id followed by this many bits that count the file's passages. */
export const PASSAGE_BITS = 16;
const BUSY_MS = 120_000;
/** About 500 words: a page, or an abstract. The last passage of a file can be half as long again. */
const PASSAGE_CHARS = 3000;
/** The best places to end a passage come first. */
const BREAKS = ['\n\n', '\n', '. ', '。', ' '];

interface Passage {
  /** Where it starts, both from 1. */
  line: number;
  column: number;
  text: string;
}

function passageLength(rest: string): number {
  if (rest.length <= 1.5 * PASSAGE_CHARS) return rest.length;
  const most = rest.slice(0, PASSAGE_CHARS);
  for (const mark of BREAKS) {
    const at = most.lastIndexOf(mark);
    if (at >= PASSAGE_CHARS / 2) return at + mark.length;
  }
  return most.replace(/[\ud800-\udbff]$/, '').length;
}

/** The units that are ranked. Together they are the whole text. */
function* splitPassages(whole: string): Generator<Passage> {
  let [line, column] = [1, 1];
  for (let start = 0; start < whole.length; ) {
    const text = whole.slice(start, start + passageLength(whole.slice(start, start + 2 * PASSAGE_CHARS)));
    yield { line, column, text };
    const lines = text.split('\n');
    line += lines.length - 1;
    column = (lines.length > 1 ? 1 : column) + (lines.at(-1)?.length ?? 0);
    start += text.length;
  }
}

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, version TEXT NOT NULL, skip TEXT
  );
  CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(
    words, line UNINDEXED, col UNINDEXED, length UNINDEXED,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
  );`;

/** What was made of one file. It has both a text and a skip if it could be read only in part. */
export interface FileRecord {
  path: string;
  version: string;
  text?: string;
  skip?: Skip;
}

export class Store {
  readonly #database: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(folder: string) {
    const path = join(folder, 'index.db');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // SQLite gives its other files the mode of this one.
    closeSync(openSync(path, 'a', 0o600));
    this.#database = new Database(path);
    this.#database.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
      PRAGMA journal_size_limit = 16000000; PRAGMA cache_size = -16000; ${SCHEMA}`);
  }

  #prepared(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  all<Row>(sql: string, ...values: (string | number)[]): Row[] {
    return this.#prepared(sql).all(values) as Row[];
  }

  /** One value holds all the rows, since each row that crosses to JavaScript costs several microseconds. */
  #json<Value>(select: string): Value {
    return JSON.parse(this.all<{ json: string }>(select)[0]?.json ?? '');
  }

  versions(): Map<string, string> {
    return new Map(this.#json('SELECT json_group_array(json_array(path, version)) AS json FROM files'));
  }

  skips(): Skip[] {
    return this.#json('SELECT json_group_array(json(skip)) AS json FROM files WHERE skip IS NOT NULL');
  }

  /** Several statements see one state of the index, whatever other workers write meanwhile. */
  snapshot<Result>(read: () => Result): Result {
    return this.#transaction('DEFERRED', read);
  }

  /** libsql's own wrapper hides the first error behind that of its rollback. */
  #transaction<Result>(mode: string, work: () => Result): Result {
    this.#database.exec(`BEGIN ${mode}`);
    try {
      const result = work();
      this.#database.exec('COMMIT');
      return result;
    } finally {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
    }
  }

  #remove(path: string): void {
    const [file] = this.all<{ id: number }>('DELETE FROM files WHERE path = ? RETURNING id', path);
    if (!file) return;
    const first = file.id * 2 ** PASSAGE_BITS;
    const sql = 'DELETE FROM passages WHERE rowid >= CAST(? AS INTEGER) AND rowid < CAST(? AS INTEGER)';
    this.#prepared(sql).run([first, first + 2 ** PASSAGE_BITS]);
  }

  remove(paths: string[]): void {
    this.#transaction('IMMEDIATE', () => {
      for (const path of paths) this.#remove(path);
    });
  }

  /** All of them or none, so that a kill leaves no file half indexed. */
  add(records: FileRecord[]): void {
    const insertFile = this.#prepared('INSERT OR IGNORE INTO files (path, version, skip) VALUES (?, ?, ?)');
    const insertPassage = this.#prepared(
      'INSERT INTO passages (rowid, words, line, col, length) VALUES (CAST(? AS INTEGER), ?, ?, ?, ?)',
    );
    this.#transaction('IMMEDIATE', () => {
      for (const { path, version, text = '', skip } of records) {
        const row = [path, version, skip ? JSON.stringify(skip) : null];
        let inserted = insertFile.run(row);
        if (inserted.changes === 0) {
          // Another worker has been here first.
          if (this.all('SELECT 1 FROM files WHERE path = ? AND version = ?', path, version).length > 0) continue;
          this.#remove(path);
          inserted = insertFile.run(row);
        }
        let rowid = Number(inserted.lastInsertRowid) * 2 ** PASSAGE_BITS;
        // Only the first passage has the name, or its words would count as common.
        let name = `${posix.parse(path).name}\n`;
        for (const passage of splitPassages(text)) {
          const words = indexedText(name + passage.text).replaceAll('\0', ' ');
          insertPassage.run([rowid++, words, passage.line, passage.column, passage.text.length]);
          name = '';
        }
      }
    });
  }
}
