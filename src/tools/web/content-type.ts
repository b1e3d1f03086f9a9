import { documentFormat, type Format, isContainer } from '../../documents/index.js';
import { ToolError } from '../../schema/errors.js';
import { oneLine } from '../../workflows/rules/text.js';

/** `unknown` is left to the name and the bytes, as is every Office type: servers call a CSV file Excel. */
const FORMATS: [RegExp, Format | 'unknown'][] = [
  [/^(text\/html|application\/xhtml\+xml)$/, 'html'],
  [/^application\/(x-)?pdf$/, 'pdf'],
  [/^(message\/rfc822|multipart\/related)$/, 'eml'],
  [/ipynb/, 'ipynb'],
  [/[/+]xml$/, 'xml'],
  [/^text\/|[/+](x-)?(json|ndjson|jsonl|javascript|yaml|toml|sh|sql|tex|bibtex)$/, 'text'],
  [/^image\//, 'image'],
  [/^$|^application\/|\/(octet-stream|(x-|force-)?download)$/, 'unknown'],
];

function unreadable(what: string): ToolError {
  return new ToolError(`the content is ${what}. Only pages, text, documents and pictures of text can be read`);
}

/** Throws for a type that is not worth downloading, such as a video. */
export function declaredFormat(contentType: string): Format | 'unknown' {
  const type = contentType
    .replace(/[;,].*/, '')
    .trim()
    .toLowerCase();
  const format = FORMATS.find(([pattern]) => pattern.test(type))?.[1];
  if (!format) throw unreadable(oneLine(type, 100));
  return format;
}

/** File stores serve documents as plain text, or with no useful type. */
export function actualFormat(contentType: string, name: string, bytes: Buffer): Format {
  const declared = declaredFormat(contentType);
  if (declared !== 'unknown' && declared !== 'text') return declared;
  const format = documentFormat(name, bytes);
  if (format && format !== 'html') return format;
  if (isContainer(bytes)) return 'container';
  if (declared === 'text') return declared;
  const start = bytes.toString('latin1', 0, 1024);
  if (/^(?!\xff\xfe|\xfe\xff).*\0/s.test(start)) {
    throw unreadable(`binary data (${oneLine(contentType, 100) || 'no type given'})`);
  }
  return /^\W*<(!doctype html|html)/i.test(start) ? 'html' : 'text';
}
