import { strToU8, zipSync } from 'fflate';
import { convertBytes, documentFormat } from '../../src/documents/index.js';

export const never = new AbortController().signal;

export const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])));

/** Converts bytes as if they were a file of this name. */
export function convert(name, content) {
  const bytes = Buffer.from(content);
  return convertBytes({ name, bytes, format: documentFormat(name, bytes) }, never);
}

/** The lines of the text that are not empty. */
export const lines = async (name, content) => (await convert(name, content)).text.split('\n').filter(Boolean);

export const R = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"';

/** From `[kind, target]` pairs, whose ids are r0, r1 and so on. */
export const rels = (...links) =>
  `<Relationships>${links.map(([kind, target], n) => `<Relationship Id="r${n}" Type="x/${kind}" Target="${target}"/>`).join('')}</Relationships>`;

export const run = (text, properties = '') => `<w:r><w:rPr>${properties}</w:rPr><w:t>${text}</w:t></w:r>`;
export const p = (text, properties = '') => `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;

/** `parts` are by the kind of their relationship. */
export const docx = (body, parts = {}) =>
  zip({
    '_rels/.rels': rels(['officeDocument', 'word/document.xml']),
    'word/document.xml': `<w:document ${R}><w:body>${body}</w:body></w:document>`,
    'word/_rels/document.xml.rels': rels(...Object.keys(parts).map((kind) => [kind, `${kind}.xml`])),
    ...Object.fromEntries(Object.entries(parts).map(([kind, xml]) => [`word/${kind}.xml`, xml])),
  });

export const odf = (kind, body, files = {}) =>
  zip({
    mimetype: `application/vnd.oasis.opendocument.${kind}`,
    'content.xml': `<office:document-content><office:body><office:${kind}>${body}</office:${kind}></office:body></office:document-content>`,
    ...files,
  });
