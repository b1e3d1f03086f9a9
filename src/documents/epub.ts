import { decodeBuffer } from 'encoding-sniffer';
import { asContent } from './dividers.js';
import { htmlToMarkdown } from './html/index.js';
import { reportProgress, Unreadable } from './job.js';
import type { Archive } from './markup/archive.js';
import { joinBlocks, paragraph, picture } from './markup/blocks.js';
import { child, children, descendants, textContent } from './markup/xml.js';

/** To an HTML parser, `<title/>` opens a title that swallows the chapter. */
const SELF_CLOSED = /<(?!br\b)([\w:-]+)([^<>]*)\/>/g;

export function fromEpub(archive: Archive): string {
  const path = descendants(archive.xml('META-INF/container.xml'), 'rootfile')[0]?.attributes['full-path'] ?? '';
  const book = archive.xml(path);
  const files = new Map(children(child(book, 'manifest')).map(({ attributes }) => [attributes.id, attributes]));
  // Books without DRM list their fonts here too.
  const encrypted = descendants(archive.optionalXml('META-INF/encryption.xml'), 'CipherReference').map(
    ({ attributes }) => archive.resolve('', attributes.URI ?? ''),
  );
  const chapters = children(child(book, 'spine'), 'itemref').map(({ attributes }) => {
    const { href = '', 'media-type': type = '' } = files.get(attributes.idref) ?? {};
    const chapter = archive.resolve(path, href);
    if (encrypted.includes(chapter)) throw new Unreadable('the book is encrypted (DRM)');
    if (type.startsWith('image/')) return picture('', archive.picture(path, href));
    reportProgress();
    const xhtml = decodeBuffer(Buffer.from(archive.bytes(chapter)), { defaultEncoding: 'utf-8' });
    return htmlToMarkdown(xhtml.replace(SELF_CLOSED, '<$1$2></$1>'));
  });
  const metadata = (name: string) => descendants(child(book, 'metadata'), name).map(textContent);
  const title = paragraph(metadata('title')[0] ?? '', { heading: 1 });
  return asContent(joinBlocks([title, metadata('creator').join(', '), ...chapters]));
}
