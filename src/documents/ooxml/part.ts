import { posix } from 'node:path';
import type { Embedded } from '../figures.js';
import type { Archive } from '../markup/archive.js';
import { child, children, type XmlElement } from '../markup/xml.js';

/** One XML file of an Office document, and the links from it to others. */
export class Part {
  readonly archive: Archive;
  readonly path: string;
  readonly #relationships: XmlElement['attributes'][];
  #root: XmlElement | undefined;

  constructor(archive: Archive, path: string) {
    this.archive = archive;
    this.path = path;
    const list = archive.optionalXml(posix.join(posix.dirname(path), '_rels', `${posix.basename(path)}.rels`));
    this.#relationships = children(list).map(({ attributes }) => attributes);
  }

  /** The part that holds the document, the workbook or the presentation. */
  static main(archive: Archive): Part {
    const [main] = new Part(archive, '').related('officeDocument');
    if (!main) throw new Error('it has no main part');
    return main;
  }

  get root(): XmlElement {
    this.#root ??= this.archive.xml(this.path);
    return this.#root;
  }

  /** Where a relationship leads, as it is written. */
  target(id: string | undefined): string | undefined {
    return id && this.#relationships.find(({ Id }) => Id === id)?.Target;
  }

  linked(id: string | undefined): Part | undefined {
    return this.#open(this.target(id));
  }

  /** The picture that a relationship leads to. One that is only linked to is never fetched. */
  picture(id: string | undefined): Embedded {
    const target = this.target(id);
    return target ? this.archive.picture(this.path, target) : {};
  }

  /** The parts with this kind of relationship, such as `footnotes`. */
  related(kind: string): Part[] {
    return this.#relationships.flatMap(({ Type, Target }) => (Type?.endsWith(`/${kind}`) && this.#open(Target)) || []);
  }

  #open(target: string | undefined): Part | undefined {
    const path = target && this.archive.resolve(this.path, target);
    return path && this.archive.has(path) ? new Part(this.archive, path) : undefined;
  }
}

/** An element's children. Of content that is stored twice, for newer and older programs, only the newer is given. */
export function chosenChildren(parent: XmlElement | undefined): XmlElement[] {
  return children(parent).flatMap((element) =>
    element.name === 'AlternateContent' ? chosenChildren(child(element, 'Choice')) : [element],
  );
}

export const isTrue = (value: string | undefined) => value === '1' || value === 'true' || value === 'on';
