import { posix } from 'node:path';
import { unzipSync } from 'fflate';
import { MAX_EXPANDED_MB, TOO_EXPANDED, Unreadable } from '../job.js';
import { parseXml, type XmlElement } from './xml.js';

/** Pictures and films are never unpacked, so they do not count towards the limit. */
const MEDIA = /\.(png|jpe?g|gif|tiff?|bmp|emf|wmf|mp[34]|m4[av]|mov|wav|avi|wmv)$/i;

/** The zip file that holds an Office, OpenDocument or EPUB document. Names ignore case, as in Office. */
export class Archive {
  readonly #bytes: Uint8Array;
  /** From a name as it is asked for to the name as it is stored. */
  readonly #names = new Map<string, string>();
  #unpackedBytes = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    let total = 0;
    unzipSync(bytes, {
      filter: ({ name, originalSize }) => {
        this.#names.set(name.replaceAll('\\', '/').toLowerCase(), name);
        if (!MEDIA.test(name)) total += originalSize;
        return false;
      },
    });
    if (total > MAX_EXPANDED_MB * 1e6) throw new Unreadable(TOO_EXPANDED);
  }

  has(path: string): boolean {
    return this.#names.has(path.toLowerCase());
  }

  bytes(path: string): Uint8Array {
    const stored = this.#names.get(path.toLowerCase());
    const bytes = stored && unzipSync(this.#bytes, { filter: ({ name }) => name === stored })[stored];
    if (!bytes) throw new Error(`its part ${path} is missing`);
    // One part may be referred to any number of times.
    this.#unpackedBytes += bytes.length;
    if (this.#unpackedBytes > MAX_EXPANDED_MB * 1e6) throw new Unreadable(TOO_EXPANDED);
    return bytes;
  }

  xml(path: string): XmlElement {
    return parseXml(this.bytes(path));
  }

  optionalXml(path: string | undefined): XmlElement | undefined {
    return path && this.has(path) ? this.xml(path) : undefined;
  }

  /** The part that a link in the part `from` leads to. */
  resolve(from: string, link: string): string {
    const path = posix.resolve('/', posix.dirname(from), link).slice(1);
    return this.has(path) ? path : path.replace(/(%[\da-f]{2})+/gi, decodeURIComponent);
  }
}
