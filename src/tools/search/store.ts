// The index on disk: each file's passages, which are ranked, and their pieces, which get a vector each.
import { hash } from 'node:crypto';
import { join, posix } from 'node:path';
import type { Skip } from '../files/skipped.js';
import { Database } from './database.js';
import { detectLanguage, stemsOf, wordsToStem } from './languages.js';
import { indexedText } from './words.js';

/** A passage's id is its file's followed by a count below this, and so is a piece's id made of its passage's. */
export const PASSAGES_A_FILE = 2 ** 17;
export const PIECES_A_PASSAGE = 2 ** 4;
const PIECES_A_FILE = PASSAGES_A_FILE * PIECES_A_PASSAGE;
/** About 500 words: a page, or an abstract. */
const PASSAGE_CHARS = 3000;
/** The longest then has about the 256 tokens that small embedding models are made for. */
const PIECE_CHARS = 800;
/** The best places to end a passage come first. */
const BREAKS = ['\n\n', '\n', '. ', '。', ' '];

export const fileOf = (passage: number) => Math.floor(passage / PASSAGES_A_FILE);
export const passageOf = (piece: number) => Math.floor(piece / PIECES_A_PASSAGE);

/** Of the table `files`, those at or below the path in this parameter. */
export const filesBelow = (path: string) =>
  `SELECT id FROM files WHERE path = ${path} OR path > ${path} || '/' AND path < ${path} || '0'`;

/** A passage's id is even. If it is not in English, the next row has its stems and this tag, which is like no word. */
export const STEMS_TAG = '0stems0';

interface Stretch {
  /** Where it starts, both from 1. */
  line: number;
  column: number;
  text: string;
}

function firstLength(rest: string, chars: number): number {
  if (rest.length <= 1.5 * chars) return rest.length;
  const most = rest.slice(0, chars);
  for (const mark of BREAKS) {
    const at = most.lastIndexOf(mark);
    if (at >= chars / 2) return at + mark.length;
  }
  return most.replace(/[\ud800-\udbff]$/, '').length;
}

/** Together the parts are the whole text. The last can be half as long again as `chars`. */
function* split({ line, column, text: whole }: Stretch, chars: number): Generator<Stretch> {
  for (let start = 0; start < whole.length; ) {
    const text = whole.slice(start, start + firstLength(whole.slice(start, start + 2 * chars), chars));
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
    words, tags, line UNINDEXED, col UNINDEXED, length UNINDEXED,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
  );
  CREATE TABLE IF NOT EXISTS pieces (id INTEGER PRIMARY KEY, key INTEGER, isForeign, line, col, length, text);
  CREATE TABLE IF NOT EXISTS languages (isNamed, code, file INTEGER, PRIMARY KEY (isNamed, code, file)) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS languages_by_file ON languages (file);`;

/** What was made of one file. It has both a text and a skip if it could be read only in part. */
export interface FileRecord {
  path: string;
  version: string;
  text?: string;
  skip?: Skip;
}

export class Store extends Database {
  constructor(folder: string) {
    super(join(folder, 'index.db'), SCHEMA);
  }

  versions(): Map<string, string> {
    return new Map(this.json('SELECT json_group_array(json_array(path, version)) AS json FROM files'));
  }

  skips(): Skip[] {
    return this.json('SELECT json_group_array(json(skip)) AS json FROM files WHERE skip IS NOT NULL');
  }

  /** Changes whenever a file comes or goes, since no id is used twice. */
  stamp(): string {
    return this.json<number[]>(
      'SELECT json_array((SELECT count(*) FROM files), (SELECT max(id) FROM files)) AS json',
    ).join();
  }

  fileIds(path: string): number[] {
    return this.json(
      `SELECT json_group_array(id) AS json FROM files WHERE ?1 = '.' OR id IN (${filesBelow('?1')})`,
      path,
    );
  }

  /** New pieces have higher ids than all before them. Pieces with the same text have the same key. */
  piecesAfter(id: number, englishOnly: boolean): [id: number, key: number][] {
    const sql =
      'SELECT json_group_array(json_array(id, key)) AS json FROM pieces WHERE id > ? AND NOT (isForeign AND ?)';
    return this.json(sql, id, Number(englishOnly));
  }

  /** Nothing, once its file has changed. */
  pieceText(id: number): string | undefined {
    const [piece] = this.all<{ text: string }>('SELECT text FROM pieces WHERE id = ?', id);
    return piece?.text;
  }

  /** How many files there have text in each language, the commonest first. */
  namedLanguages(path: string): [code: string, files: number][] {
    const sql = `SELECT code, count(*) AS files FROM languages
      WHERE isNamed = 1 AND (?1 = '.' OR file IN (${filesBelow('?1')})) GROUP BY code ORDER BY 2 DESC, 1`;
    return this.all<{ code: string; files: number }>(sql, path).map(({ code, files }) => [code, files]);
  }

  stemmedLanguages(): string[] {
    return this.json('SELECT json_group_array(DISTINCT code) AS json FROM languages WHERE isNamed = 0');
  }

  /** Several statements see one state of the index, whatever other workers write meanwhile. */
  snapshot<Result>(read: () => Result): Result {
    return this.transaction('DEFERRED', read);
  }

  #remove(path: string): void {
    const [file] = this.all<{ id: number }>('DELETE FROM files WHERE path = ? RETURNING id', path);
    if (!file) return;
    for (const [table, count] of Object.entries({ passages: PASSAGES_A_FILE, pieces: PIECES_A_FILE })) {
      const sql = `DELETE FROM ${table} WHERE rowid >= CAST(? AS INTEGER) AND rowid < CAST(? AS INTEGER)`;
      this.run(sql, file.id * count, (file.id + 1) * count);
    }
    this.run('DELETE FROM languages WHERE file = ?', file.id);
  }

  remove(paths: string[]): void {
    this.transaction('IMMEDIATE', () => {
      for (const path of paths) this.#remove(path);
    });
  }

  #addPassage(id: number, passage: Stretch, name: string): void {
    const { line, column, text } = passage;
    const { named, stemmed } = detectLanguage(text);
    const insert =
      'INSERT INTO passages (rowid, words, tags, line, col, length) VALUES (CAST(? AS INTEGER), ?, ?, ?, ?, ?)';
    this.run(insert, id, indexedText(name + text), '', line, column, text.length);
    if (stemmed.length > 0) {
      const stems = wordsToStem(text).flatMap((word) => stemsOf(word, stemmed));
      this.run(insert, id + 1, indexedText(stems.join(' ')), STEMS_TAG, null, null, null);
    }

    const insertLanguage = 'INSERT OR IGNORE INTO languages VALUES (?, ?, ?)';
    if (named) this.run(insertLanguage, 1, named, fileOf(id));
    for (const code of stemmed) this.run(insertLanguage, 0, code, fileOf(id));

    const isForeign = Number(named !== undefined && named !== 'eng');
    let pieceId = id * PIECES_A_PASSAGE;
    for (const piece of split(passage, PIECE_CHARS)) {
      // Figures alone have no meaning to find.
      if (!/\p{L}{2}/u.test(piece.text)) continue;
      const key = Number.parseInt(hash('sha256', piece.text.trim()).slice(0, 13), 16);
      const row = [pieceId++, key, isForeign, piece.line, piece.column, piece.text.length, piece.text.trim()];
      this.run('INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)', ...row);
    }
  }

  /** All of them or none, so that a kill leaves no file half indexed. */
  add(records: FileRecord[]): void {
    this.transaction('IMMEDIATE', () => {
      for (const { path, version, text = '', skip } of records) {
        const row = [path, version, skip ? JSON.stringify(skip) : null];
        const insert = () => this.run('INSERT OR IGNORE INTO files (path, version, skip) VALUES (?, ?, ?)', ...row);
        let inserted = insert();
        if (inserted.changes === 0) {
          // Another worker has been here first.
          if (this.all('SELECT 1 FROM files WHERE path = ? AND version = ?', path, version).length > 0) continue;
          this.#remove(path);
          inserted = insert();
        }
        let id = Number(inserted.lastInsertRowid) * PASSAGES_A_FILE;
        // Only the first passage has the name, or its words would count as common.
        let name = `${posix.parse(path).name}\n`;
        for (const passage of split({ line: 1, column: 1, text: text.replaceAll('\0', ' ') }, PASSAGE_CHARS)) {
          this.#addPassage(id, passage, name);
          [id, name] = [id + 2, ''];
        }
      }
    });
  }
}
