import { decodeBuffer } from 'encoding-sniffer';
import { Parser } from 'htmlparser2';
import { plural } from '../../workflows/rules/text.js';
import { Unreadable } from '../job.js';

/** Names have no prefix, except that an attribute that names a relationship is `r:id`, `r:embed` and so on. */
export interface XmlElement {
  name: string;
  attributes: Record<string, string | undefined>;
  content: (XmlElement | string)[];
}

const MAX_MB = 150;
const MAX_ELEMENTS = 3_000_000;
const MAX_DEPTH = 500;

const localName = (name: string) => name.slice(name.indexOf(':') + 1);

/** The root element. Entities that a document defines are not expanded. */
export function parseXml(source: Uint8Array | string): XmlElement {
  if (source.length > MAX_MB * 1e6) throw new Unreadable(`the document has more than ${MAX_MB} MB of XML`);
  const top: XmlElement = { name: '', attributes: {}, content: [] };
  const open = [top];
  const relationshipPrefixes = new Set<string>();
  let count = 0;
  const parser = new Parser(
    {
      onopentag(name, given) {
        if (++count > MAX_ELEMENTS)
          throw new Unreadable(`the document has more than ${plural(MAX_ELEMENTS, 'XML element')}`);
        if (open.length > MAX_DEPTH) throw new Error(`its XML is nested more than ${MAX_DEPTH} deep`);
        const element: XmlElement = { name: localName(name), attributes: {}, content: [] };
        for (const key in given) {
          if (key.startsWith('xmlns:') && given[key]?.endsWith('/relationships'))
            relationshipPrefixes.add(localName(key));
        }
        for (const key in given) {
          const isRelationship = relationshipPrefixes.has(key.slice(0, key.indexOf(':')));
          element.attributes[isRelationship ? `r:${localName(key)}` : localName(key)] ??= given[key];
        }
        open.at(-1)?.content.push(element);
        open.push(element);
      },
      ontext: (text) => open.at(-1)?.content.push(text),
      onclosetag: () => open.pop(),
    },
    { xmlMode: true },
  );
  parser.write(typeof source === 'string' ? source : decodeBuffer(Buffer.from(source), { defaultEncoding: 'utf-8' }));
  const [root] = children(top);
  if (!root || open.length !== 1) throw new Error('its XML is incomplete');
  return root;
}

export function children(parent: XmlElement | undefined, name?: string): XmlElement[] {
  const wanted = (node: XmlElement | string): node is XmlElement =>
    typeof node !== 'string' && (!name || node.name === name);
  return parent?.content.filter(wanted) ?? [];
}

/** The first element at a path of names below `parent`. */
export function child(parent: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((element, name) => children(element, name)[0], parent);
}

/** The `val` attribute at a path, which is where Office keeps most settings. */
export function setting(parent: XmlElement | undefined, ...path: string[]): string | undefined {
  return child(parent, ...path)?.attributes.val;
}

/** The outermost elements below `parent` that have one of these names, in document order. */
export function descendants(parent: XmlElement | undefined, ...names: string[]): XmlElement[] {
  return children(parent).flatMap((element) =>
    names.includes(element.name) ? [element] : descendants(element, ...names),
  );
}

export function textContent(node: XmlElement | string | undefined): string {
  return typeof node === 'object' ? node.content.map(textContent).join('') : (node ?? '');
}
