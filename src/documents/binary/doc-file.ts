// The structures of a Word 97-2003 file, as named in Microsoft's [MS-DOC].
import iconv from 'iconv-lite';
import { ENCRYPTED, Unreadable } from '../job.js';

/** From the code of a property (a "sprm") to its operand. */
export type Properties = Map<number, Buffer>;

interface Formatting {
  /** An offset in the main stream, exclusive. */
  end: number;
  style: number;
  properties: Properties;
}

/** Indexes into the header's list of the tables in the table stream. */
export const TABLES = {
  styles: 1,
  footnoteMarks: 2,
  footnotes: 3,
  commentMarks: 4,
  comments: 5,
  characterPages: 12,
  paragraphPages: 13,
  fonts: 15,
  pieces: 33,
  commentAuthors: 36,
  endnoteMarks: 46,
  endnotes: 47,
  drawings: 50,
  lists: 73,
  listUses: 74,
};

const FIRST_WORD_97_VERSION = 0xc0;
const PAGE_BYTES = 512;
const OPERAND_BYTES = [1, 1, 2, 4, 2, 2, undefined, 3];
export const TABLE_DEFINITION = 0xd608;
const PROPERTIES_ELSEWHERE = 0x6646;
const UNFORMATTED: Formatting = { end: 0, style: 0, properties: new Map() };

export function readProperties(list: Buffer): Properties {
  const properties: Properties = new Map();
  for (let at = 0; at + 2 < list.length; ) {
    const code = list.readUInt16LE(at);
    const variable = () => (code === TABLE_DEFINITION ? list.readUInt16LE(at + 2) : list.readUInt8(at + 2)) + 1;
    const end = at + 2 + (OPERAND_BYTES[code >> 13] ?? variable());
    if (end <= list.length) properties.set(code, list.subarray(at + 2, end));
    at = end;
  }
  return properties;
}

/** A "PLC": positions, and between each two of them an item of a fixed size. */
export function readRanges(table: Buffer, itemBytes: number): { from: number; to: number; item: Buffer }[] {
  const count = Math.max(0, Math.floor((table.length - 4) / (4 + itemBytes)));
  return Array.from({ length: count }, (_, index) => {
    const at = 4 * (count + 1) + index * itemBytes;
    const item = table.subarray(at, at + itemBytes);
    return { from: table.readUInt32LE(4 * index), to: table.readUInt32LE(4 * index + 4), item };
  });
}

function firstEndingAfter<Item extends { end: number }>(items: Item[], position: number): Item | undefined {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.end ?? 0) > position) high = middle;
    else low = middle + 1;
  }
  return items[low];
}

export class DocFile {
  /** The body, then footnotes, headers, comments, endnotes and text boxes. */
  readonly text: string;
  readonly tableStream: Buffer;
  readonly #main: Buffer;
  readonly #data: Buffer | undefined;
  readonly #pieces: { start: number; end: number; offset: number; width: number }[];
  readonly #characters: Formatting[];
  readonly #paragraphs: Formatting[];

  constructor(streams: Map<string, Buffer>) {
    const main = streams.get('WordDocument') ?? Buffer.alloc(0);
    const flags = main.readUInt16LE(0x0a);
    if (flags & 0x100) throw new Unreadable(ENCRYPTED);
    if (main.readUInt16LE(2) < FIRST_WORD_97_VERSION) {
      throw new Unreadable('files from Word 95 and earlier are not supported. Save it as .docx');
    }
    this.#main = main;
    this.#data = streams.get('Data');
    this.tableStream = streams.get(flags & 0x200 ? '1Table' : '0Table') ?? Buffer.alloc(0);

    let pieces = this.table(TABLES.pieces);
    while (pieces.readUInt8(0) === 1) pieces = pieces.subarray(3 + pieces.readUInt16LE(1));
    this.#pieces = readRanges(pieces.subarray(5), 8).map(({ from, to, item }) => {
      const stored = item.readUInt32LE(2);
      const width = stored & 0x40000000 ? 1 : 2;
      return { start: from, end: to, width, offset: width === 1 ? (stored & 0x3fffffff) / 2 : stored };
    });
    const texts = this.#pieces.map(({ start, end, offset, width }) => {
      const bytes = main.subarray(offset, offset + (end - start) * width);
      if (bytes.length < (end - start) * width) throw new Error('it is cut short');
      return width === 1 ? iconv.decode(bytes, 'cp1252') : bytes.toString('utf16le');
    });
    this.text = texts.join('');
    this.#characters = this.#readPages(TABLES.characterPages, 1, (stored) => ({
      style: 0,
      properties: readProperties(stored.subarray(1, 1 + stored.readUInt8(0))),
    }));
    this.#paragraphs = this.#readPages(TABLES.paragraphPages, 13, (stored) => this.#readParagraph(stored));
  }

  tableRange(index: number): { start: number; end: number } {
    const start = this.#main.readUInt32LE(0x9a + index * 8);
    return { start, end: start + this.#main.readUInt32LE(0x9e + index * 8) };
  }

  table(index: number): Buffer {
    const { start, end } = this.tableRange(index);
    return this.tableStream.subarray(start, end);
  }

  /** Where a part of `text` starts: 0 is the body, 1 footnotes, 2 headers, 4 comments, 5 endnotes, 6 text boxes. */
  storyStart(story: number): number {
    return story && this.storyStart(story - 1) + this.#main.readUInt32LE(0x4c + (story - 1) * 4);
  }

  characterAt(position: number): Formatting {
    return firstEndingAfter(this.#characters, this.#offset(position)) ?? UNFORMATTED;
  }

  paragraphAt(position: number): Formatting {
    return firstEndingAfter(this.#paragraphs, this.#offset(position)) ?? UNFORMATTED;
  }

  #offset(position: number): number {
    const piece = firstEndingAfter(this.#pieces, position);
    return piece ? piece.offset + (position - piece.start) * piece.width : Infinity;
  }

  #readParagraph(stored: Buffer): Omit<Formatting, 'end'> {
    const size = stored.readUInt8(0);
    const list = size ? stored.subarray(1, 2 * size) : stored.subarray(2, 2 + 2 * stored.readUInt8(1));
    const style = list.length >= 2 ? list.readUInt16LE(0) : 0;
    const properties = readProperties(list.subarray(2));
    const at = properties.get(PROPERTIES_ELSEWHERE)?.readUInt32LE(0);
    if (at === undefined || !this.#data) return { style, properties };
    return { style, properties: readProperties(this.#data.subarray(at + 2, at + 2 + this.#data.readUInt16LE(at))) };
  }

  #readPages(table: number, itemBytes: number, read: (stored: Buffer) => Omit<Formatting, 'end'>): Formatting[] {
    return readRanges(this.table(table), 4).flatMap(({ item }) => {
      const start = (item.readUInt32LE(0) & 0x3fffff) * PAGE_BYTES;
      const page = this.#main.subarray(start, start + PAGE_BYTES);
      const index = page.subarray(0, 4 + page.readUInt8(PAGE_BYTES - 1) * (4 + itemBytes));
      return readRanges(index, itemBytes).map(({ to, item: [half] }) => ({
        ...(half ? read(page.subarray(2 * half)) : UNFORMATTED),
        end: to,
      }));
    });
  }
}
