// A table is masked before it is stored, since a query could take a secret apart.
import type { DuckDBConnection } from '@duckdb/node-api';
import type { Sheet } from '../../documents/index.js';
import { countBreaks, MASK, maskChunks, maskSecrets } from '../secrets/mask.js';

export const MASKED_NOTE = `keys, tokens or passwords in it all read ${MASK}`;

/** As the scan's own first look, so that few of a large file's values need leave the database. */
const SUSPECT = String.raw`[\w+/=-]{20}|://\S+@|-----|Private-Lines`;

/** Masks one file, and remembers whether it had to. */
export class TableMasker {
  found = false;

  constructor(private readonly allowSecrets = false) {}

  async *chunks(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    if (this.allowSecrets) return yield* chunks;
    for await (const chunk of maskChunks(chunks)) {
      this.found ||= chunk.includes(MASK);
      yield chunk;
    }
  }

  async text(text: string): Promise<string> {
    const masked = this.allowSecrets ? text : await maskSecrets(text);
    this.found ||= masked !== text;
    return masked;
  }

  /** As one text, since a key may have a cell for each of its lines. */
  async #cells(cells: string[]): Promise<string[]> {
    const text = cells.join('\n');
    const masked = await this.text(text);
    if (masked === text) return cells;
    const lines = masked.split('\n');
    let taken = 0;
    return cells.map((cell) => {
      const from = taken;
      taken += countBreaks(cell) + 1;
      return lines.slice(from, taken).join('\n');
    });
  }

  async sheets(sheets: Sheet[]): Promise<Sheet[]> {
    for (const sheet of sheets) {
      const masked = (await this.#cells(sheet.rows.flat().filter((cell) => typeof cell === 'string'))).values();
      sheet.rows = sheet.rows.map((row) =>
        row.map((cell) => (typeof cell === 'string' ? (masked.next().value ?? '') : cell)),
      );
    }
    return sheets;
  }

  /** A table that DuckDB has read itself. `table` is an SQL name. A nested value that cannot be put back is NULL. */
  async stored(connection: DuckDBConnection, table: string): Promise<void> {
    if (this.allowSecrets) return;
    for (const [name, type] of (await connection.runAndReadAll(`DESCRIBE ${table}`)).getRows()) {
      if (!/VARCHAR|BLOB|JSON|VARIANT/.test(String(type))) continue;
      const column = `"${String(name).replaceAll('"', '""')}"`;
      const suspects = await connection.stream(
        `SELECT ${column}::VARCHAR FROM ${table} WHERE regexp_matches(${column}::VARCHAR, '${SUSPECT}')`,
      );
      const changes = new Map<string, string>();
      for await (const rows of suspects.yieldRows()) {
        const values = rows.map(([value]) => String(value));
        for (const [at, shown] of (await this.#cells(values)).entries()) {
          if (shown !== values[at]) changes.set(values[at] ?? '', shown);
        }
      }
      if (changes.size === 0) continue;
      // An UPDATE of a nested value would move its row.
      await connection.run(
        `CREATE OR REPLACE TABLE ${table} AS
        SELECT t.* REPLACE (if(c.held IS NULL, t.${column}, TRY_CAST(c.shown AS ${type})) AS ${column}) FROM ${table} AS t
        LEFT JOIN (SELECT unnest(from_json($1, '["VARCHAR"]')) AS held, unnest(from_json($2, '["VARCHAR"]')) AS shown) AS c
        ON t.${column}::VARCHAR = c.held ORDER BY t.rowid`,
        [JSON.stringify([...changes.keys()]), JSON.stringify([...changes.values()])],
      );
    }
  }
}
