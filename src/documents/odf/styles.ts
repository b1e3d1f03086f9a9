import type { Level } from '../markup/numbering.js';
import type { Style } from '../markup/runs.js';
import { child, children, type XmlElement } from '../markup/xml.js';

const MAX_INHERITANCE = 20;
const FORMATS: Record<string, string> = {
  a: 'lowerLetter',
  A: 'upperLetter',
  i: 'lowerRoman',
  I: 'upperRoman',
  '': 'none',
};

function readLevel({ name, attributes }: XmlElement, depth: number): Level {
  if (/-(bullet|image)$/.test(name)) return { format: 'bullet', pattern: '', start: 1 };
  const shown = Math.min(Number(attributes['display-levels'] ?? 1), depth + 1);
  const numbers = Array.from({ length: shown }, (_, at) => `%${depth + 2 - shown + at}`).join('.');
  const plain = `${attributes['num-prefix'] ?? ''}${numbers}${attributes['num-suffix'] ?? ''}`;
  return {
    format: FORMATS[attributes['num-format'] ?? ''] ?? 'decimal',
    pattern: attributes['num-list-format']?.replace(/(%\d+)%/g, '$1') ?? plain,
    start: Number(attributes['start-value'] ?? 1),
  };
}

/** The styles of an OpenDocument file. Of two with one name, the one under the later root is used. */
export class OdfStyles {
  readonly #styles = new Map<string | undefined, XmlElement>();
  readonly #lists = new Map<string | undefined, XmlElement>();
  readonly #resolved = new Map<string | undefined, Style>();
  /** How headings are numbered. */
  readonly outline: Level[];

  constructor(...roots: (XmlElement | undefined)[]) {
    const groups = roots.flatMap((root) => [child(root, 'styles'), child(root, 'automatic-styles')]);
    const definitions = groups.flatMap((group) => children(group));
    for (const element of definitions) {
      if (element.name === 'style') this.#styles.set(element.attributes.name, element);
      else if (/^(list|outline)-style$/.test(element.name)) this.#lists.set(element.attributes.name, element);
    }
    this.outline = children(definitions.find(({ name }) => name === 'outline-style')).map(readLevel);
  }

  /** A style and those that it is based on, nearest first. */
  #lineage(name: string | undefined): XmlElement[] {
    const found: XmlElement[] = [];
    let style = name && this.#styles.get(name);
    while (style && found.push(style) < MAX_INHERITANCE) {
      style = this.#styles.get(style.attributes['parent-style-name'] ?? '');
    }
    return found;
  }

  masterPageName(name: string | undefined): string | undefined {
    return this.#lineage(name)[0]?.attributes['master-page-name'];
  }

  /** `group` is as in `text-properties`. */
  property(name: string | undefined, group: string, key: string): string | undefined {
    return this.#lineage(name)
      .map((style) => child(style, group)?.attributes[key])
      .find(Boolean);
  }

  /** Only what the style sets, so that it can be laid over the style of the text around it. */
  textStyle(name: string | undefined): Style {
    const known = this.#resolved.get(name);
    if (known) return known;
    const get = (key: string) => this.property(name, 'text-properties', key);
    const [offset, font] = [get('text-position'), get('font-name')];
    const line = get('text-line-through-style') ?? get('text-line-through-type');
    const isRaised = offset?.startsWith('super') || Number.parseFloat(offset ?? '') > 0;
    const style: Style = {
      ...(offset && { position: isRaised ? 'super' : /^(sub|-)/.test(offset) ? 'sub' : 'normal' }),
      ...(font && { font: font.replace(/\d+$/, '') }),
      ...(line && { struck: line !== 'none' }),
      ...(get('display') === 'none' && { hidden: true }),
    };
    this.#resolved.set(name, style);
    return style;
  }

  /** The list style that a paragraph style asks for. An empty name turns numbering off. */
  listStyleName(paragraphStyle: string | undefined): string | undefined {
    return this.#lineage(paragraphStyle)
      .map(({ attributes }) => attributes['list-style-name'])
      .find((name) => name !== undefined);
  }

  listLevels(name: string | undefined): Level[] {
    return children(this.#lists.get(name ?? '')).map(readLevel);
  }
}
