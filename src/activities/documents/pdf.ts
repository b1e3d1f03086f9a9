import { convertBytes } from './index.js';

export async function pdfText(bytes: Uint8Array, signal: AbortSignal): Promise<string> {
  return (await convertBytes({ format: 'pdf', bytes }, signal)).text;
}
