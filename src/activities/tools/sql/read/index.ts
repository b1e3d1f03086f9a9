import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { getEncoding } from 'encoding-sniffer';
import iconv from 'iconv-lite';
import { convertBytes, documentFormat, isWorkbook, readWorkbook } from '../../../documents/index.js';
import { BYTE_ORDER_MARK_OR_UTF8, byteChunks, firstBytes } from '../../files/content.js';
import { isPrivateKey } from '../../files/secrets.js';
import { MAX_FILE_MB, Problem, type TableSource } from '../protocol.js';
import { delimitedGrid } from './delimited.js';
import { documentTable } from './document.js';
import type { Table } from './grid.js';
import { jsonTable } from './json.js';
import { tableIn } from './table.js';
import { sheetGrid } from './workbook.js';

/** The whole process is stopped instead. */
const NEVER = new AbortController().signal;
const TOO_LARGE = `it holds over ${MAX_FILE_MB} MB of text. Split it, or save it as Parquet`;

function gunzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_FILE_MB * 1e6 });
  } catch (error) {
    throw error instanceof RangeError ? new Problem(TOO_LARGE) : error;
  }
}

function decode(bytes: Buffer, named: string | undefined): string {
  if (named && !iconv.encodingExists(named)) throw new Problem(`no encoding is named "${named}"`);
  const encoding = getEncoding(bytes, { ...BYTE_ORDER_MARK_OR_UTF8, defaultEncoding: 'x-user-defined' });
  const chosen = encoding === 'x-user-defined' ? named || 'utf-8' : encoding;
  // Fixed-width exports pad a field with NULs.
  const decoded = iconv.decode(bytes, chosen);
  const text = decoded.includes('\0') ? decoded.replace(/(?<!\0)\0+(?=[\t\r\n,;|"]|$)/g, '') : decoded;
  if (text.includes('\0'))
    throw new Problem('it is binary, or UTF-16 with no byte-order mark: then set encoding to "utf-16le"');
  const damaged = text.indexOf('\ufffd');
  if (damaged === -1 || isUtf8(bytes)) return text;
  const line = text.slice(0, damaged).split('\n').length;
  throw new Problem(
    `line ${line} is not ${chosen}. Set the table's encoding, such as "windows-1252", which Excel uses in western Europe and America`,
  );
}

/** Parquet has types of its own, and is left to DuckDB. */
export async function readTable(source: TableSource): Promise<Table | 'parquet'> {
  const { absolute, path, converted } = source;
  if (converted) return documentTable(await readFile(converted, 'utf8'), source);
  const start = await firstBytes(absolute, NEVER);
  if (start.toString('latin1', 0, 4) === 'PAR1' && start.includes(0)) return 'parquet';
  const format = documentFormat(path, start);
  if (isWorkbook(format)) return tableIn(sheetGrid(await readWorkbook(absolute, NEVER), source.sheet), source);
  if ((await stat(absolute)).size > MAX_FILE_MB * 1e6) throw new Problem(TOO_LARGE);
  const bytes = await buffer(byteChunks(absolute, NEVER));
  const text = decode(format === 'gzip' ? gunzip(bytes) : bytes, source.encoding);
  if (isPrivateKey(text)) throw new Problem('it is a private key');
  if (text.startsWith('version https://git-lfs'))
    throw new Problem('it is a Git LFS pointer, and the data was not fetched');
  if (/\.(md|markdown)$/i.test(path)) return documentTable(text, source);
  if (/\.x?html?$/i.test(path)) {
    return documentTable(
      (await convertBytes({ bytes: Buffer.from(text), format: 'html', charset: 'utf-8' }, NEVER)).text,
      source,
    );
  }
  const isJson = /\.(jsonl?|ndjson)(\.gz)?$/i.test(path) || /^\s*(\[\s*)?\{\s*"/.test(text);
  return isJson ? jsonTable(text, source) : tableIn(delimitedGrid(text, source.delimiter), source);
}
