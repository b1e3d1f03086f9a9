import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { getEncoding } from 'encoding-sniffer';
import iconv from 'iconv-lite';

/** A file that was swapped for a pipe or a link after it was checked can neither hang a read nor lead elsewhere. */
const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
const START_BYTES = 8192;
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

export async function* textChunks(path: string, signal: AbortSignal, size = CHUNK_BYTES): AsyncGenerator<string> {
  let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  for await (const bytes of byteChunks(path, signal, size)) {
    decoder ??= iconv.getDecoder(getEncoding(bytes, BYTE_ORDER_MARK_OR_UTF8));
    yield decoder.write(bytes);
  }
  yield decoder?.end() ?? '';
}

export async function startOf(path: string, signal: AbortSignal): Promise<string> {
  for await (const text of textChunks(path, signal, START_BYTES)) return text;
  return '';
}

export type Format = 'text' | 'pdf' | 'binary';

export function formatOf(startOfFile: string): Format {
  if (/^\s*%PDF-\d/.test(startOfFile)) return 'pdf';
  return startOfFile.includes('\0') ? 'binary' : 'text';
}
