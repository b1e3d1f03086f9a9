// Sends a document to the converter for its format. Each is loaded on first use.
import { gunzipSync } from 'node:zlib';
import { oneLine } from '../workflows/rules/text.js';
import {
  COMPOUND_FILE,
  documentFormat,
  type Format,
  formatByName,
  formatBySignature,
  GZIP,
  latin1Start,
  ZIP,
} from './detect.js';
import { asContent } from './dividers.js';
import { withFigures } from './figures.js';
import {
  ENCRYPTED,
  type Input,
  type Outcome,
  type Rendered,
  reportProgress,
  type Sheet,
  Unreadable,
  type View,
} from './job.js';
import type { Message } from './mail/message.js';
import type { Archive } from './markup/archive.js';
import type { Worksheet } from './sheets/workbook.js';

const BOM_BYTES = 3;
/** Of attachments in attachments, and gzip in gzip. */
const MAX_NESTING = 5;
const MAX_GUNZIPPED_MB = 100;

/** A document with its container opened, and the format that its content shows: a .doc is often a .docx or RTF. */
type Opened =
  | { format: 'docx' | 'pptx' | 'xlsx' | 'odt' | 'odp' | 'ods' | 'epub'; archive: Archive }
  | { format: 'doc' | 'ppt' | 'xls'; streams: Map<string, Buffer> }
  | {
      format: Exclude<Format, 'docx' | 'pptx' | 'xlsx' | 'odt' | 'odp' | 'ods' | 'epub' | 'doc' | 'ppt' | 'container'>;
    };

const ODF_FORMATS = { text: 'odt', spreadsheet: 'ods', presentation: 'odp', graphics: 'odp' } as const;

async function openZip(bytes: Uint8Array): Promise<Opened> {
  const archive = new (await import('./markup/archive.js')).Archive(bytes);
  const text = (path: string) => (archive.has(path) ? new TextDecoder().decode(archive.bytes(path)) : '');
  if (archive.has('META-INF/container.xml')) return { format: 'epub', archive };
  const manifest = text('META-INF/manifest.xml');
  if (manifest.includes(':encryption-data')) throw new Unreadable(ENCRYPTED);
  const kind = /opendocument\.(text|spreadsheet|presentation|graphics)/.exec(text('mimetype') + manifest)?.[1];
  if (kind) return { format: ODF_FORMATS[kind as keyof typeof ODF_FORMATS], archive };
  const folder = /Target=["']\/?(word|ppt|xl)\//.exec(text('_rels/.rels'))?.[1];
  if (!folder) throw new Unreadable('the file is a zip archive, not a document. Unpack it first');
  return { format: folder === 'word' ? 'docx' : folder === 'ppt' ? 'pptx' : 'xlsx', archive };
}

async function openCompoundFile(bytes: Uint8Array): Promise<Opened> {
  const streams = (await import('./binary/compound-file.js')).readStreams(bytes);
  if (streams.has('EncryptedPackage')) throw new Unreadable(ENCRYPTED);
  if (streams.has('WordDocument')) return { format: 'doc', streams };
  if (streams.has('PowerPoint Document')) return { format: 'ppt', streams };
  if (streams.has('Workbook') || streams.has('Book')) return { format: 'xls', streams };
  if (streams.has('__properties_version1.0')) return { format: 'msg' };
  throw new Error('it holds no document, workbook or message');
}

async function openDocument({ bytes, format }: Input): Promise<Opened> {
  if (format === 'text' || format === 'xml') return { format };
  const start = latin1Start(bytes);
  if (start.startsWith(ZIP)) return openZip(bytes);
  if (start.startsWith(COMPOUND_FILE)) return openCompoundFile(bytes);
  if (start.startsWith(GZIP)) return { format: 'gzip' };
  const proven = formatBySignature(start);
  if (proven === 'pdf' || proven === 'rtf' || proven === 'image') return { format: proven };
  if ((format === 'doc' || format === 'xls') && /^\W*(MIME-Version|Date|Message-ID):/i.test(start))
    return { format: 'eml' };
  if (format === 'doc' && /<(html|table|meta)\b/i.test(start.replaceAll('\0', ''))) return { format: 'html' };
  // The spreadsheet library would read any bytes at all as a CSV file.
  if (format === 'xls' && /^(\W*<|\t)/.test(start)) return { format };
  if (format === 'pdf' || format === 'image' || format === 'html' || format === 'eml' || format === 'ipynb')
    return { format };
  throw new Error('it does not start as one');
}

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
  const input = { name, bytes: new Uint8Array(bytes), format: format ?? 'text' } as const;
  return convert(input, depth + 1).catch((error) => explain(input, error));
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
  else if ('streams' in opened) (await import('./binary/xls.js')).addXlsDetails(opened.streams, sheets);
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
      const outcome = fromHtml(html, url);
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

export async function toText(input: Input): Promise<string> {
  return (await withFigures(() => convert(input, 0)).catch((error) => explain(input, error))).text;
}

export function toPicture(input: Input, view: View): Promise<Rendered> {
  async function draw(): Promise<Rendered> {
    const { format } = await openDocument(input);
    if (format === 'pdf') return (await import('./pdf/draw.js')).drawPdfPage(input.bytes, view);
    const { drawEmbedded, drawImage } = await import('./pictures/draw.js');
    if (format === 'image') return drawImage(input.bytes, view);
    return drawEmbedded(await withFigures(() => convert(input, 0)), view);
  }
  return draw().catch((error) => explain(input, error));
}

export async function toSheets(input: Input): Promise<Sheet[]> {
  const { typedSheet } = await import('./sheets/workbook.js');
  const read = async () => (await worksheets(await openDocument(input), input.bytes)).map(typedSheet);
  return read().catch((error) => explain(input, error));
}
