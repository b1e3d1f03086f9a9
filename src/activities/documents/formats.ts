import { asContent } from './dividers.js';
import { type Input, type Outcome, type Sheet, Unreadable } from './job.js';

function orThrow(outcome: Outcome): string {
  if ('problem' in outcome) throw new Unreadable(outcome.problem);
  return outcome.text;
}

export async function toText(job: Input): Promise<string> {
  if (job.format === 'pdf') return orThrow(await (await import('./pdf/index.js')).fromPdf(job.bytes));
  if (!['html', 'xml', 'text'].includes(job.format)) throw new Unreadable(`${job.format} files cannot be read`);
  const { decodeBuffer } = await import('encoding-sniffer');
  const text = decodeBuffer(Buffer.from(job.bytes), {
    transportLayerEncodingLabel: job.charset,
    defaultEncoding: 'utf-8',
    // A <meta charset> that plain text merely mentions declares nothing.
    maxBytes: job.format === 'text' ? 3 : undefined,
  });
  if (job.format !== 'html') return asContent(text);
  return asContent(orThrow((await import('./html/index.js')).fromHtml(text, job.url ?? 'about:blank')));
}

export async function toSheets(input: Input): Promise<Sheet[]> {
  return (await import('./sheets/cells.js')).typedSheets(input.bytes);
}
