// The entry point of a conversion thread. The parsers are large, so each is loaded only here and only when needed.
import { parentPort, workerData } from 'node:worker_threads';
import { plural } from '../../core/text.js';
import { type Job, MAX_TEXT_CHARS, type Outcome } from './job.js';

const BOM_BYTES = 3;

async function run(job: Job): Promise<Outcome> {
  if (job.format === 'pdf') return (await import('./pdf/index.js')).fromPdf(job.bytes);
  const { decodeBuffer } = await import('encoding-sniffer');
  const text = decodeBuffer(Buffer.from(job.bytes), {
    transportLayerEncodingLabel: job.charset,
    defaultEncoding: 'utf-8',
    // A <meta charset> that plain text merely mentions declares nothing.
    maxBytes: job.format === 'text' ? BOM_BYTES : undefined,
  });
  if (job.format === 'html') return (await import('./html/index.js')).fromHtml(text, job.url);
  return { text: text.replaceAll('\r\n', '\n').trimEnd() };
}

const outcome = await run(workerData);
const tooLong = 'text' in outcome && outcome.text.length > MAX_TEXT_CHARS;
parentPort?.postMessage(tooLong ? { problem: `the text is over ${plural(MAX_TEXT_CHARS, 'character')}` } : outcome);
