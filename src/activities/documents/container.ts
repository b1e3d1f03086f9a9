import { COMPOUND_FILE, type Format, formatBySignature, GZIP, latin1Start, ZIP } from './detect.js';
import { ENCRYPTED, type Input, Unreadable } from './job.js';
import type { Archive } from './markup/archive.js';

/** A document with its container opened, and the format that its content shows: a .doc is often a .docx or RTF. */
export type Opened =
  | { format: 'docx' | 'pptx' | 'xlsx' | 'odt' | 'odp' | 'ods' | 'epub'; archive: Archive }
  | { format: 'doc' | 'ppt'; streams: Map<string, Buffer> }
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
  if (streams.has('Workbook') || streams.has('Book')) return { format: 'xls' };
  if (streams.has('__properties_version1.0')) return { format: 'msg' };
  throw new Error('it holds no document, workbook or message');
}

export async function openDocument({ bytes, format }: Input): Promise<Opened> {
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
