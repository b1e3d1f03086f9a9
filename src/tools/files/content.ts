import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { getEncoding } from 'encoding-sniffer';
import iconv from 'iconv-lite';
import { documentFormat, SNIFF_BYTES } from '../../documents/index.js';

/** A file that was swapped for a pipe or a link after it was checked can neither hang a read nor lead elsewhere. */
export const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
const CHUNK_BYTES = 256 * 1024;
/** How a file's encoding is found: the same rule as ripgrep's. */
export const BYTE_ORDER_MARK_OR_UTF8 = { maxBytes: 3, defaultEncoding: 'utf-8' };

export async function* byteChunks(path: string, signal: AbortSignal, size = CHUNK_BYTES): AsyncGenerator<Buffer> {
  const file = await open(path, READ_FLAGS);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

export async function* textChunks(path: string, signal: AbortSignal): AsyncGenerator<string> {
  let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  for await (const bytes of byteChunks(path, signal)) {
    decoder ??= iconv.getDecoder(getEncoding(bytes, BYTE_ORDER_MARK_OR_UTF8));
    yield decoder.write(bytes);
  }
  yield decoder?.end() ?? '';
}

/** A lone CR ends a line too. */
export async function* withLineFeeds(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let heldBack = '';
  for await (const chunk of chunks) {
    const text = heldBack + chunk;
    heldBack = text.endsWith('\r') ? '\r' : '';
    yield text.slice(0, text.length - heldBack.length).replace(/\r\n?/g, '\n');
  }
  if (heldBack) yield '\n';
}

export function decode(bytes: Buffer): string {
  return iconv.decode(bytes, getEncoding(bytes, BYTE_ORDER_MARK_OR_UTF8));
}

export async function firstBytes(path: string, signal: AbortSignal): Promise<Buffer> {
  for await (const bytes of byteChunks(path, signal, SNIFF_BYTES)) return bytes;
  return Buffer.alloc(0);
}

/** A document and a picture are read through the converter. */
export type FileKind = 'text' | 'document' | 'picture' | 'binary';

export const isConverted = (kind: string) => kind === 'document' || kind === 'picture';

export function fileKind(name: string, start: Buffer): FileKind {
  const format = documentFormat(name, start);
  if (format) return format === 'image' ? 'picture' : 'document';
  return start.includes(0) && decode(start).includes('\0') ? 'binary' : 'text';
}
