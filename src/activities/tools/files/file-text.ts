import { buffer } from 'node:stream/consumers';
import { LRUCache } from 'lru-cache';
import { plural } from '../../../core/text.js';
import { pdfText } from '../../documents/pdf.js';
import { ToolError } from '../define.js';
import { byteChunks, textChunks } from './content.js';
import { type Entry, explainingFaults } from './root.js';

const MAX_PDF_MB = 100;

/** So that paging through a PDF, or searching it, extracts its text once. */
const extracted = new LRUCache<string, string>({
  max: 16,
  maxSize: 20_000_000,
  sizeCalculation: (text) => text.length + 1,
});

/** Changes when the file does. */
export function versionOf({ path, stats }: Entry): string {
  return `${path} ${stats.size} ${stats.mtimeMs}`;
}

export function refuseBinary(file: Entry): void {
  if (file.kind !== 'binary') return;
  throw new ToolError(
    `"${file.path}" is a binary file of ${plural(file.stats.size, 'byte')}, not UTF-8 text or UTF-16 with a byte-order mark. Only hash can read it.`,
  );
}

export async function textOfPdf(file: Entry, signal: AbortSignal): Promise<string> {
  if (file.stats.size > MAX_PDF_MB * 1e6) {
    throw new ToolError(`"${file.path}" is a PDF of more than ${MAX_PDF_MB} MB, which is too large to read.`);
  }
  const key = `${file.absolute} ${versionOf(file)}`;
  const read = () => buffer(byteChunks(file.absolute, signal));
  const text = extracted.get(key) ?? (await pdfText(await explainingFaults(file.path, read), signal));
  extracted.set(key, text);
  return text;
}

export async function* fileText(file: Entry, signal: AbortSignal): AsyncGenerator<string> {
  refuseBinary(file);
  if (file.kind === 'pdf') yield await textOfPdf(file, signal);
  else yield* textChunks(file.absolute, signal);
}
