// One model's vectors for one root, by the key of their text, at a byte for each dimension.
import { join } from 'node:path';
import { Database } from '../database.js';

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS vectors (key INTEGER NOT NULL UNIQUE, signs BLOB, vector BLOB);
  CREATE TABLE IF NOT EXISTS model (sample TEXT);`;
const IN_LIST = 'IN (SELECT value FROM json_each(?))';
/** Of a vector's length. A server's own rounding moves it far less, and another model far more. */
const MOST_DRIFT = 0.2;

const toBlob = (vector: number[]) => Buffer.from(Float32Array.from(vector).buffer);

/** A bit for each dimension, which is enough to pick out the candidates. */
function toSigns(vector: number[]): Buffer {
  const signs = Buffer.alloc(Math.ceil(vector.length / 8));
  for (const [at, value] of vector.entries()) if (value > 0) signs[at >> 3] = (signs[at >> 3] ?? 0) | (1 << (at & 7));
  return signs;
}

/** The signs of many vectors in one block of memory, which is several times quicker to go through. */
export class SignTable {
  #bytes = Buffer.alloc(0);
  /** By key. The pieces of a changed file come back to theirs. */
  readonly #rows = new Map<number, number>();

  /** Returns its row. */
  add(key: number, hex: string): number {
    const row = this.#rows.get(key) ?? this.#rows.size;
    const end = ((row + 1) * hex.length) / 2;
    if (end > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], 2 * end);
    this.#bytes.write(hex, end - hex.length / 2, 'hex');
    this.#rows.set(key, row);
    return row;
  }

  /** For each row, a score that is the higher, the nearer it is to `query`. */
  scores(query: number[]): Float32Array {
    const [bytes, width] = [this.#bytes, Math.ceil(query.length / 8)];
    // What each value of each byte adds.
    const sums = new Float32Array(width * 256);
    for (const [at, value] of query.entries()) {
      for (let byte = 0, sum = (at >> 3) * 256; byte < 256; byte++, sum++) {
        if (byte & (1 << (at & 7))) sums[sum] = (sums[sum] as number) + value;
      }
    }
    const scores = new Float32Array(this.#rows.size);
    for (let row = 0, from = 0; row < scores.length; row++) {
      let total = 0;
      for (let at = 0; at < width; at++) total += sums[(at << 8) | (bytes[from++] as number)] as number;
      scores[row] = total;
    }
    return scores;
  }
}

export function isSameModel(sample: number[], other: number[] | undefined): boolean {
  const drift = Math.hypot(...sample.map((value, at) => value - (other?.[at] ?? 0)));
  return sample.length === other?.length && drift <= MOST_DRIFT * Math.hypot(...sample);
}

export class Vectors extends Database {
  constructor(folder: string) {
    super(join(folder, 'vectors.db'), SCHEMA);
  }

  /** Drops them all, and returns false, if another model made them. */
  keepTo(sample: number[]): boolean {
    return this.transaction('IMMEDIATE', () => {
      const [stored] = this.json<number[][]>('SELECT json_group_array(json(sample)) AS json FROM model');
      if (isSameModel(sample, stored)) return true;
      for (const table of ['vectors', 'model']) this.run(`DELETE FROM ${table}`);
      this.run('INSERT INTO model VALUES (?)', JSON.stringify(sample));
      return false;
    });
  }

  add(vectors: [key: number, vector: number[]][]): void {
    const sql = 'INSERT OR IGNORE INTO vectors VALUES (?, ?, vector8(?))';
    this.transaction('IMMEDIATE', () => {
      for (const [key, vector] of vectors) this.run(sql, key, toSigns(vector), toBlob(vector));
    });
  }

  /** In hexadecimal, of those that have a vector. */
  signs(keys: number[]): Map<number, string> {
    const sql = `SELECT json_group_array(json_array(key, hex(signs))) AS json FROM vectors WHERE key ${IN_LIST}`;
    return new Map(this.json(sql, JSON.stringify(keys)));
  }

  cosines(query: number[], keys: number[]): Map<number, number | null> {
    const sql = `WITH query AS MATERIALIZED (SELECT vector8(?) AS sought)
      SELECT json_group_array(json_array(key, 1 - vector_distance_cos(vector, sought))) AS json
      FROM query, vectors WHERE key ${IN_LIST} AND length(vector) = length(sought)`;
    return new Map(this.json(sql, toBlob(query), JSON.stringify(keys)));
  }

  keepOnly(keys: number[]): void {
    this.run(`DELETE FROM vectors WHERE key NOT ${IN_LIST}`, JSON.stringify(keys));
  }
}
