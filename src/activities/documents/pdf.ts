import { convert } from './convert.js';

/**
 * The text of a PDF, each page under a line such as `--- page 2 of 9 ---`. Throws `ToolError` for a scanned,
 * encrypted or broken file, and the signal's reason on an abort.
 */
export function pdfText(bytes: Uint8Array, signal: AbortSignal): Promise<string> {
  return convert({ format: 'pdf', bytes }, signal);
}
