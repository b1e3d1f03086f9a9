import { posix } from 'node:path';
import { crc32 } from 'node:zlib';
import { unzipSync } from 'fflate';
import type { Embedded } from '../figures.js';
import { MAX_EXPANDED_MB, TOO_EXPANDED, Unreadable } from '../job.js';
import { parseXml, type XmlElement } from './xml.js';

const DIRECTORY_ENTRY = 'PK\x01\x02';
/** Pictures and films are never unpacked, so they do not count towards the limit. */
const MEDIA = /\.(png|jpe?g|gif|tiff?|bmp|emf|wmf|mp[34]|m4[av]|mov|wav|avi|wmv)$/i;

/** The checksums in a zip file's directory. The zip library neither checks nor gives them. */
function listedChecksums(bytes: Uint8Array): Set<number> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const checksums = new Set<number>();
  for (
    let at = file.indexOf(DIRECTORY_ENTRY);
    at >= 0 && at + 20 <= file.length;
    at = file.indexOf(DIRECTORY_ENTRY, at + 4)
  ) {
    checksums.add(file.readUInt32LE(at + 16));
  }
  return checksums;
}

/** The zip file that holds an Office, OpenDocument or EPUB document. Names ignore case, as in Office. */
export class Archive {
  readonly #bytes: Uint8Array;
  /** From a name as it is asked for to the name as it is stored. */
  readonly #names = new Map<string, string>();
  readonly #checksums: Set<number>;
  #unpackedBytes = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#checksums = listedChecksums(bytes);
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

  /** Throws if a part is damaged. For before a library reads the file by itself. */
  verify(): void {
    const parts = unzipSync(this.#bytes, { filter: ({ name }) => !MEDIA.test(name) });
    for (const [name, bytes] of Object.entries(parts)) this.#verifyPart(name, bytes);
  }

  #verifyPart(name: string, bytes: Uint8Array): void {
    if (!this.#checksums.has(crc32(bytes))) throw new Error(`its part ${name} fails its checksum`);
  }

  bytes(path: string): Uint8Array {
    const stored = this.#names.get(path.toLowerCase());
    const bytes = stored && unzipSync(this.#bytes, { filter: ({ name }) => name === stored })[stored];
    if (!bytes) throw new Error(`its part ${path} is missing`);
    this.#verifyPart(path, bytes);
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

  /** The picture that a link in the part `from` leads to. */
  picture(from: string, link: string): Embedded {
    const key = this.resolve(from, link);
    return this.has(key) ? { key, load: () => this.bytes(key) } : { key };
  }

  /** The part that a link in the part `from` leads to. */
  resolve(from: string, link: string): string {
    const path = posix.resolve('/', posix.dirname(from), link).slice(1);
    return this.has(path) ? path : path.replace(/(%[\da-f]{2})+/gi, decodeURIComponent);
  }
}
