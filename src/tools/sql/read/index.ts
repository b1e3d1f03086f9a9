import { readFile, stat } from 'node:fs/promises';
import { convertBytes, documentFormat, isWorkbook, readWorkbook } from '../../../documents/index.js';
import { firstBytes } from '../../files/content.js';
import { isPrivateKey } from '../../files/secrets.js';
import { MAX_FILE_GB, Problem, type TableSource } from '../protocol.js';
import { TableMasker } from '../secrets.js';
import { delimitedGrid } from './delimited.js';
import { documentTable } from './document.js';
import type { Table } from './grid.js';
import { jsonTable } from './json.js';
import { tableIn } from './table.js';
import { NEVER, readLines, readStart, readWhole, TOO_LARGE } from './text.js';
import { hasCells, sheetGrid } from './workbook.js';

const START_CHARS = 1000;

/** Parquet has types of its own, and is left to DuckDB. */
export async function readTable(source: TableSource, masker = new TableMasker()): Promise<Table | 'parquet'> {
  const { absolute, path, converted } = source;
  if (converted) return documentTable(await masker.text(await readFile(converted, 'utf8')), source);
  const start = await firstBytes(absolute, NEVER);
  if (start.toString('latin1', 0, 4) === 'PAR1' && start.includes(0)) return 'parquet';
  const format = documentFormat(path, start);
  if (isWorkbook(format)) {
    const sheets = await masker.sheets(await readWorkbook(absolute, NEVER));
    return {
      ...(await tableIn(sheetGrid(sheets, source.sheet), source)),
      ...(sheets.filter(hasCells).length > 1 && { partial: true }),
    };
  }
  if ((await stat(absolute)).size > MAX_FILE_GB * 1e9) throw new Problem(TOO_LARGE);
  const pieces = () => readLines(absolute, format === 'gzip', masker, source.encoding);
  const text = await readStart(pieces(), START_CHARS);
  if (isPrivateKey(text)) throw new Problem('it is a private key');
  if (text.startsWith('version https://git-lfs'))
    throw new Problem('it is a Git LFS pointer, and the data was not fetched');
  if (/\.(md|markdown)$/i.test(path)) return documentTable(await readWhole(pieces()), source);
  if (/\.x?html?$/i.test(path)) {
    return documentTable(
      (await convertBytes({ bytes: Buffer.from(await readWhole(pieces())), format: 'html', charset: 'utf-8' }, NEVER))
        .text,
      source,
    );
  }
  const isJson = /\.(jsonl?|ndjson)(\.gz)?$/i.test(path) || /^\s*(\[\s*)?\{\s*"/.test(text);
  if (isJson) return jsonTable(pieces, /^\s*\[/.test(text), source);
  return tableIn(await delimitedGrid(pieces, source), source);
}
