import { extname } from 'node:path';

const EXTENSIONS = {
  pdf: 'pdf',
  docx: 'docx docm dotx dotm',
  doc: 'doc dot',
  xlsx: 'xlsx xlsm xlsb xltx xltm',
  xls: 'xls xlt',
  ods: 'ods ots',
  pptx: 'pptx pptm ppsx potx',
  ppt: 'ppt pps',
  odt: 'odt ott',
  odp: 'odp otp',
  epub: 'epub',
  rtf: 'rtf',
  eml: 'eml mht mhtml',
  msg: 'msg',
  ipynb: 'ipynb',
  html: 'html htm xhtml',
  gzip: 'gz',
  image: 'png jpg jpeg tif tiff bmp webp gif',
};

export type DocumentFormat = keyof typeof EXTENSIONS;
/** `text` and `xml` are only decoded. A `container` has no name to go by, and is opened to see what it is. */
export type Format = DocumentFormat | 'container' | 'text' | 'xml';

/** How many of a file's first bytes `documentFormat` looks at. */
export const SNIFF_BYTES = 8192;

const BY_EXTENSION = new Map(
  Object.entries(EXTENSIONS).flatMap(([format, list]) =>
    list.split(' ').map((extension) => [extension, format as DocumentFormat] as const),
  ),
);

export const ZIP = 'PK\x03\x04';
/** The container of doc, xls, ppt and msg files, and of any Office file that has a password. */
export const COMPOUND_FILE = '\xd0\xcf\x11\xe0';

export const GZIP = '\x1f\x8b';

const SIGNATURES: [RegExp, DocumentFormat][] = [
  [/^(\xef\xbb\xbf)?\s*%PDF-\d/, 'pdf'],
  [/^(\xef\xbb\xbf)?\s*\{\\rtf/, 'rtf'],
  [/^(\x89PNG\r\n|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a.*\0|RIFF.{4}WEBP)/s, 'image'],
];
const ZIP_CONTENTS: [RegExp, DocumentFormat][] = [
  [/^.{30}mimetype.{0,60}epub\+zip/s, 'epub'],
  [/^.{30}mimetype.{0,80}opendocument\.text/s, 'odt'],
  [/^.{30}mimetype.{0,80}opendocument\.spreadsheet/s, 'ods'],
  [/^.{30}mimetype.{0,80}opendocument\.presentation/s, 'odp'],
  [/\0word\/(document|_rels)/, 'docx'],
  [/\0xl\/(workbook|_rels|worksheets)/, 'xlsx'],
  [/\0ppt\/(presentation|_rels|slide)/, 'pptx'],
];

const SAVED_BY_BROWSER = /<!--\s*(saved from url=|Page saved with|Mirrored from)|(src|href)="[^"]+_files\//i;
const TEMPLATE = /\{\{|\{%|<%|<\?php|%PUBLIC_URL%|\bth:\w+=|<script[^>]+src="\.?\/?src\//;
const GENERATED = /<meta[^>]+name=["']?(generator|citation_title|dc\.title)\b|schemas-microsoft-com:office|xbrl\.org/i;
const PUBLISHED = /<link[^>]+rel=["']?canonical|<meta[^>]+property=["']?og:/i;
/** Nobody types so many tags on one line. Pasted icons do not count. */
const MINIFIED_TAGS = 30;
const MIN_PROSE_CHARS = 1_000;

/** Whether HTML is a page to read, and not source that somebody edits. */
function isSavedPage(start: string): boolean {
  if (SAVED_BY_BROWSER.test(start)) return true;
  if (!/<(!doctype html|html|head|body)\b/i.test(start)) return false;
  const isMinified = (line: string) => line.split('<').length > MINIFIED_TAGS && !/^\s*<svg/.test(line);
  if (start.split('\n').some(isMinified)) return true;
  if (TEMPLATE.test(start)) return false;
  const prose = start.replace(/<(script|style|!--)\b.*?(<\/\1>|-->|$)|<[^<>]*>?/gis, '').replace(/\s+/g, ' ');
  const isProse = prose.length > Math.max(MIN_PROSE_CHARS, start.length / 2);
  return isProse || GENERATED.test(start) || (PUBLISHED.test(start) && !/<body\b/i.test(start));
}

export function latin1Start(bytes: Uint8Array): string {
  return Buffer.from(bytes.subarray(0, SNIFF_BYTES)).toString('latin1');
}

export function formatByName(name: string): DocumentFormat | undefined {
  return BY_EXTENSION.get(extname(name).slice(1).toLowerCase());
}

/** The format that first bytes prove, whatever the name. */
export function formatBySignature(start: string): DocumentFormat | undefined {
  return (start.startsWith(ZIP) ? ZIP_CONTENTS : SIGNATURES).find(([pattern]) => pattern.test(start))?.[1];
}

/** The format of a file that has to be converted. Undefined for plain text, source, and binary files of other kinds. */
export function documentFormat(name: string, firstBytes: Uint8Array): DocumentFormat | undefined {
  const start = latin1Start(firstBytes);
  const named = formatByName(name);
  const proven = formatBySignature(start);
  if (proven || !named || !start) return proven;
  const isUtf16 = /^(\xff\xfe|\xfe\xff)/.test(start);
  const text = isUtf16 ? start.replaceAll('\0', '') : start;
  if (named === 'html') return isSavedPage(text) ? named : undefined;
  if (named === 'gzip') return /\.tar\.gz$/i.test(name) ? undefined : named;
  if (named === 'eml' || named === 'ipynb') return named;
  // Reporting systems export HTML and XML under Word's and Excel's extensions.
  if ((named === 'doc' || named === 'xls') && /^\W*(<(html|table|!doctype|\?xml|meta)|MIME-Version:)/i.test(text)) {
    return named;
  }
  // Plain text is read as it is: a .dot graph, a .doc manual, a .msg definition, a Git LFS pointer.
  return text.includes('\0') || (named === 'pdf' && text.includes('%PDF-')) ? named : undefined;
}

export function isContainer(firstBytes: Uint8Array): boolean {
  const start = latin1Start(firstBytes);
  return [ZIP, COMPOUND_FILE, GZIP].some((signature) => start.startsWith(signature));
}

export function isWorkbook(format: Format | undefined): boolean {
  return format === 'xlsx' || format === 'xls' || format === 'ods';
}
