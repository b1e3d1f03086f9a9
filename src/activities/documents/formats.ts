// Sends a document to the converter for its format. Each is loaded on first use.
import { gunzipSync } from 'node:zlib';
import { oneLine } from '../../core/text.js';
import { type Opened, openDocument } from './container.js';
import { documentFormat, formatByName, latin1Start } from './detect.js';
import { asContent } from './dividers.js';
import { ENCRYPTED, type Input, type Outcome, type Sheet, Unreadable } from './job.js';
import type { Message } from './mail/message.js';
import { reportProgress } from './progress.js';
import type { Worksheet } from './sheets/workbook.js';

const BOM_BYTES = 3;
/** Of attachments in attachments, and gzip in gzip. */
const MAX_NESTING = 5;
const MAX_GUNZIPPED_MB = 100;

function orThrow(outcome: Outcome): string {
  if ('problem' in outcome) throw new Unreadable(outcome.problem);
  return outcome.text;
}

async function decode({ bytes, charset, format }: Input): Promise<string> {
  return (await import('encoding-sniffer')).decodeBuffer(Buffer.from(bytes), {
    transportLayerEncodingLabel: charset,
    defaultEncoding: 'utf-8',
    // A <meta charset> that plain text merely mentions declares nothing.
    maxBytes: format === 'text' || format === 'ipynb' ? BOM_BYTES : undefined,
  });
}

/** The text of a file inside another. */
function innerText(name: string, bytes: Uint8Array, depth: number): Promise<string> {
  if (depth >= MAX_NESTING) throw new Unreadable(`files are nested more than ${MAX_NESTING} deep`);
  reportProgress();
  const format = formatByName(name) === 'html' ? 'html' : documentFormat(name, bytes);
  if (!format && /^(?!\xff\xfe|\xfe\xff).*\0/s.test(latin1Start(bytes))) {
    throw new Unreadable('it holds binary data that is not a document');
  }
  return toText({ name, bytes: new Uint8Array(bytes), format: format ?? 'text' }, depth + 1);
}

function gunzip(bytes: Uint8Array): Uint8Array {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_GUNZIPPED_MB * 1e6 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE') throw error;
    throw new Unreadable(`the file expands to more than the limit of ${MAX_GUNZIPPED_MB} MB`);
  }
}

async function mailText(message: Message, depth: number): Promise<string> {
  const { messageText } = await import('./mail/message.js');
  return messageText(message, async ({ name, bytes }) => innerText(name, bytes, depth));
}

async function worksheets(opened: Opened, bytes: Uint8Array): Promise<Worksheet[]> {
  if (opened.format === 'ods') return (await import('./odf/ods.js')).readOds(opened.archive);
  if (opened.format !== 'xlsx' && opened.format !== 'xls') throw new Unreadable('the file is not a workbook');
  if (opened.format === 'xlsx') opened.archive.verify();
  const sheets = (await import('./sheets/workbook.js')).readWorksheets(bytes);
  if (opened.format === 'xlsx') (await import('./ooxml/xlsx.js')).addXlsxDetails(opened.archive, sheets);
  return sheets;
}

async function convert(input: Input, depth: number): Promise<string> {
  const { bytes, name = '', url } = input;
  const opened = await openDocument(input);
  switch (opened.format) {
    case 'text':
    case 'xml':
      return asContent(await decode(input));
    case 'pdf':
      return orThrow(await (await import('./pdf/index.js')).fromPdf(bytes));
    case 'image':
      return orThrow(await (await import('./ocr/index.js')).fromImage(bytes));
    case 'html': {
      const { fromHtml, htmlToMarkdown } = await import('./html/index.js');
      const html = await decode(input);
      // What was exported or attached has no navigation to leave out.
      if (depth > 0 || input.format !== 'html') return asContent(htmlToMarkdown(html));
      const outcome = fromHtml(html, url ?? 'about:blank');
      // A file that shows nothing without its scripts can still be read as source.
      return asContent(!url && 'problem' in outcome ? html : orThrow(outcome));
    }
    case 'docx':
      return (await import('./ooxml/docx.js')).fromDocx(opened.archive);
    case 'pptx':
      return (await import('./ooxml/pptx.js')).fromPptx(opened.archive);
    case 'odt':
      return (await import('./odf/index.js')).fromOdt(opened.archive);
    case 'odp':
      return (await import('./odf/index.js')).fromOdp(opened.archive);
    case 'epub':
      return (await import('./epub.js')).fromEpub(opened.archive);
    case 'doc':
      return (await import('./binary/doc.js')).fromDoc(opened.streams);
    case 'ppt':
      return (await import('./binary/ppt.js')).fromPpt(opened.streams);
    case 'rtf':
      return (await import('./rtf/index.js')).fromRtf(bytes);
    case 'ipynb':
      return (await import('./notebook.js')).fromNotebook(await decode(input));
    case 'eml':
      return mailText(await (await import('./mail/eml.js')).readEml(bytes), depth);
    case 'msg':
      return mailText((await import('./mail/msg.js')).readMsg(bytes), depth);
    case 'gzip':
      return innerText(name.replace(/\.gz$/i, ''), gunzip(bytes), depth);
    case 'xlsx':
    case 'xls':
    case 'ods': {
      const sheets = await worksheets(opened, bytes);

      return sheets.map((await import('./sheets/text.js')).sheetText).join('\n\n');
    }
  }
}

/** Parsers fail in their own words, on bytes that are not what they expect. */
function explain({ format }: Input, error: NodeJS.ErrnoException): never {
  if (error instanceof Unreadable || error.code === 'ERR_MODULE_NOT_FOUND') throw error;
  if (/password|encrypt/i.test(error.message)) throw new Unreadable(ENCRYPTED);
  const expected = format === 'container' ? 'a document' : `in ${format} format`;
  throw new Unreadable(`the file is damaged, or is not ${expected} (${oneLine(`${error.message}`, 150)})`);
}

export function toText(input: Input, depth = 0): Promise<string> {
  return convert(input, depth).catch((error) => explain(input, error));
}

export async function toSheets(input: Input): Promise<Sheet[]> {
  const { typedSheet } = await import('./sheets/workbook.js');
  const read = async () => (await worksheets(await openDocument(input), input.bytes)).map(typedSheet);
  return read().catch((error) => explain(input, error));
}
