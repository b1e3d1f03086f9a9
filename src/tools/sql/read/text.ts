import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getEncoding } from 'encoding-sniffer';
import iconv from 'iconv-lite';
import { BYTE_ORDER_MARK_OR_UTF8, byteChunks, withLineFeeds } from '../../files/content.js';
import { MAX_FILE_GB, MAX_WHOLE_MB, Problem } from '../protocol.js';
import type { TableMasker } from '../secrets.js';

/** The whole process is stopped instead. */
export const NEVER: AbortSignal = new AbortController().signal;
export const TOO_LARGE = `it holds over ${MAX_FILE_GB} GB of text. Split it, or save it as Parquet`;
/** Rows that are made and dropped in small batches cost the garbage collector least. */
const CHUNK_BYTES = 64 * 1024;
const BINARY = 'it is binary, or UTF-16 with no byte-order mark: then set encoding to "utf-16le"';
const REPLACEMENT = Buffer.from('\ufffd');

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

async function* decode(chunks: AsyncIterable<Buffer>, named: string | undefined): AsyncGenerator<string> {
  if (named && !iconv.encodingExists(named)) throw new Problem(`no encoding is named "${named}"`);
  let [encoding, size, line] = ['', 0, 1];
  let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  let before: Buffer = Buffer.alloc(0);
  const check = (text: string, bytes: Buffer) => {
    if (encoding === 'utf-8' && /^(?:[^\0]\0){4}|^(?:\0[^\0]){4}/.test(text) && line === 1) throw new Problem(BINARY);
    const damaged = text.indexOf('\ufffd');
    if (damaged !== -1 && !Buffer.concat([before.subarray(-2), bytes]).includes(REPLACEMENT)) {
      throw new Problem(
        `line ${line + countLines(text.slice(0, damaged))} is not ${encoding}. Set the table's encoding, such as "windows-1252", which Excel uses in western Europe and America`,
      );
    }
    [line, before] = [line + countLines(text), bytes];
    return text;
  };
  for await (const bytes of chunks) {
    size += bytes.length;
    if (size > MAX_FILE_GB * 1e9) throw new Problem(TOO_LARGE);
    if (!decoder) {
      const marked = getEncoding(bytes, { ...BYTE_ORDER_MARK_OR_UTF8, defaultEncoding: 'x-user-defined' });
      encoding = marked === 'x-user-defined' ? named || 'utf-8' : marked;
      decoder = iconv.getDecoder(encoding);
    }
    yield check(decoder.write(bytes), bytes);
  }
  yield check(decoder?.end() ?? '', Buffer.alloc(0));
}

function withoutPadding(lines: string): string {
  if (!lines.includes('\0')) return lines;
  // Fixed-width exports pad a field with NULs.
  const text = lines.replace(/(?<!\0)\0+(?=[\t\n,;|"]|$)/g, '');
  if (!text.includes('\0')) return text;
  throw new Problem(BINARY);
}

/** A file's text, in pieces that end where a line does. */
export async function* readLines(
  path: string,
  gzipped: boolean,
  masker: TableMasker,
  encoding?: string,
): AsyncGenerator<string> {
  const stored = byteChunks(path, NEVER, CHUNK_BYTES);
  // A failure reaches whoever reads the last stream.
  const bytes = gzipped ? pipeline(Readable.from(stored), createGunzip({ chunkSize: CHUNK_BYTES }), () => {}) : stored;
  let rest = '';
  for await (const text of masker.chunks(withLineFeeds(decode(bytes, encoding)))) {
    for (let at = 0; at < text.length; at += CHUNK_BYTES) {
      const part = text.slice(at, at + CHUNK_BYTES);
      const end = part.lastIndexOf('\n') + 1;
      if (end > 0) yield withoutPadding(rest + part.slice(0, end));
      rest = end > 0 ? part.slice(end) : rest + part;
    }
    if (rest.length > MAX_WHOLE_MB * 1e6) throw new Problem(`it has a line of over ${MAX_WHOLE_MB} MB`);
  }
  if (rest) yield withoutPadding(rest);
}

/** At least `maxChars` of the start, if there is as much. */
export async function readStart(pieces: AsyncIterable<string>, maxChars: number): Promise<string> {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length >= maxChars) break;
  }
  return text;
}

export async function readWhole(pieces: AsyncIterable<string>): Promise<string> {
  const text = await readStart(pieces, MAX_WHOLE_MB * 1e6);
  if (text.length < MAX_WHOLE_MB * 1e6) return text;
  throw new Problem(`it holds over ${MAX_WHOLE_MB} MB of text. Save it as CSV, JSON lines or Parquet`);
}
