import { CFB } from '@e965/xlsx';

/** The streams at the top of a compound file, the container of Office's binary formats. */
export function readStreams(bytes: Uint8Array): Map<string, Buffer> {
  const file: { FullPaths: string[]; FileIndex: { content?: number[] }[] } = CFB.parse(Buffer.from(bytes));
  const streams = new Map<string, Buffer>();
  for (const [index, path] of file.FullPaths.entries()) {
    const [, name, ...deeper] = path.split('/');
    if (name && !deeper.length) streams.set(name, Buffer.from(file.FileIndex[index]?.content ?? []));
  }
  return streams;
}
