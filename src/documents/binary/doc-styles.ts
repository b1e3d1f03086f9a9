import { formatForCode, type Level, ListCounter } from '../markup/numbering.js';
import { type DocFile, type Properties, readProperties, TABLES } from './doc-file.js';

const MAX_INHERITANCE = 20;
const PARAGRAPH_STYLE = 1;

interface DocStyle {
  /** 1 to 9 are Word's own headings. */
  builtIn: number;
  basedOn: number;
  properties: Properties;
}

/** One use of a list, which may start some levels again. */
interface ListUse {
  levels: Level[];
  counter: ListCounter;
  restarts: Map<number, number>;
}

export function readStyles(file: DocFile): (DocStyle | undefined)[] {
  const sheet = file.table(TABLES.styles);
  const baseBytes = sheet.readUInt16LE(4);
  let at = 2 + sheet.readUInt16LE(0);
  return Array.from({ length: sheet.readUInt16LE(2) }, () => {
    const stored = sheet.subarray(at + 2, at + 2 + sheet.readUInt16LE(at));
    at += 2 + stored.length + (stored.length % 2);
    if (!stored.length) return undefined;
    const [kind, properties] = [stored.readUInt16LE(2) & 0xf, new Map() as Properties];
    let next = baseBytes + 4 + 2 * stored.readUInt16LE(baseBytes);
    for (let list = 0; kind <= 2 && next + 2 <= stored.length; list++) {
      const size = stored.readUInt16LE(next);
      const skipped = kind === PARAGRAPH_STYLE && list === 0 ? 2 : 0;
      for (const [code, operand] of readProperties(stored.subarray(next + 2 + skipped, next + 2 + size))) {
        properties.set(code, operand);
      }
      next += 2 + size + (size % 2);
    }
    return { builtIn: stored.readUInt16LE(0) & 0xfff, basedOn: stored.readUInt16LE(2) >> 4, properties };
  });
}

/** A property as a style has it, itself or from those that it is based on. */
export function inherited(
  styles: (DocStyle | undefined)[],
  index: number | undefined,
  code: number,
): Buffer | undefined {
  let style = styles[index ?? -1];
  for (let step = 0; style && !style.properties.has(code) && step < MAX_INHERITANCE; step++)
    style = styles[style.basedOn];
  return style?.properties.get(code);
}

export function readFontNames(file: DocFile): string[] {
  const table = file.table(TABLES.fonts);
  const names: string[] = [];
  for (let at = 4; at < table.length; at += table.readUInt8(at) + 1) {
    names.push(table.toString('utf16le', at + 40, at + table.readUInt8(at) + 1).split('\0')[0] ?? '');
  }
  return names;
}

function readLevel(stream: Buffer, at: number): { level: Level; end: number } {
  const patternAt = at + 28 + stream.readUInt8(at + 24) + stream.readUInt8(at + 25);
  const end = patternAt + 2 + 2 * stream.readUInt16LE(patternAt);
  // The characters 0 to 8 stand for the numbers of the nine levels.
  const pattern = Array.from(stream.toString('utf16le', patternAt + 2, end), (char) =>
    char < '\t' ? `%${char.charCodeAt(0) + 1}` : char,
  ).join('');
  return { level: { start: stream.readInt32LE(at), format: formatForCode(stream.readUInt8(at + 4)), pattern }, end };
}

/** A paragraph names its list by an index into these, from 1. */
export function readLists(file: DocFile): ListUse[] {
  const [definitions, uses] = [file.table(TABLES.lists), file.table(TABLES.listUses)];
  if (!definitions.length || !uses.length) return [];
  const lists = new Map<number, Omit<ListUse, 'restarts'>>();
  const count = definitions.readUInt16LE(0);
  let at = file.tableRange(TABLES.lists).start + 2 + 28 * count;
  const nextLevel = (stream: Buffer) => {
    const { level, end } = readLevel(stream, at);
    at = end;
    return level;
  };
  for (let index = 0; index < count; index++) {
    const length = definitions.readUInt8(2 + 28 * index + 26) & 1 ? 1 : 9;
    const levels = Array.from({ length }, () => nextLevel(file.tableStream));
    lists.set(definitions.readInt32LE(2 + 28 * index), { levels, counter: new ListCounter() });
  }
  at = 4 + 16 * uses.readUInt32LE(0);
  return Array.from({ length: uses.readUInt32LE(0) }, (_, index) => {
    const list = lists.get(uses.readInt32LE(4 + 16 * index));
    const use: ListUse = {
      levels: [...(list?.levels ?? [])],
      counter: list?.counter ?? new ListCounter(),
      restarts: new Map(),
    };
    at += 4;
    for (let left = uses.readUInt8(4 + 16 * index + 12); left > 0; left--) {
      const [start, flags] = [uses.readInt32LE(at), uses.readUInt8(at + 4)];
      at += 8;
      const level = flags & 0x20 ? nextLevel(uses) : undefined;
      if (level) use.levels[flags & 0xf] = level;
      if (flags & 0x10) use.restarts.set(flags & 0xf, level?.start ?? start);
    }
    return use;
  });
}
