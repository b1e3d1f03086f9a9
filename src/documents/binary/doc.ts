import { figureMark } from '../figures.js';
import { comment, embeddedObject, flowingText, joinBlocks, type NoteKind, Notes, unread } from '../markup/blocks.js';
import { Fields } from '../markup/fields.js';
import { type CellShape, Flow } from '../markup/flow.js';
import { formatForCode, type Level, ListCounter } from '../markup/numbering.js';
import { inFont, MIN_RAISE, type Run } from '../markup/runs.js';
import { DocFile, type Properties, readProperties, readRanges, TABLE_DEFINITION, TABLES } from './doc-file.js';
import { wordArtIn } from './word-art.js';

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

function readStyles(file: DocFile): (DocStyle | undefined)[] {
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
function inherited(styles: (DocStyle | undefined)[], index: number | undefined, code: number): Buffer | undefined {
  let style = styles[index ?? -1];
  for (let step = 0; style && !style.properties.has(code) && step < MAX_INHERITANCE; step++)
    style = styles[style.basedOn];
  return style?.properties.get(code);
}

function readFontNames(file: DocFile): string[] {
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
function readLists(file: DocFile): ListUse[] {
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

const CHARACTER = {
  deleted: 0x0800,
  struck: 0x0837,
  twiceStruck: 0x2a53,
  hidden: 0x083c,
  position: 0x2a48,
  raise: 0x4845,
  style: 0x4a30,
  font: 0x4a4f,
  symbol: 0x6a09,
};
const PARAGRAPH = { inTable: 0x2416, endsRow: 0x2417, list: 0x460b, depth: 0x260a, outline: 0x2640 };
const STORIES = { footnotes: 1, headers: 2, comments: 4, endnotes: 5, textBoxes: 6, end: 8 };
const [FIELD_START, FIELD_RESULT, FIELD_END, CELL_END] = ['\x13', '\x14', '\x15', '\x07'];
const CHARACTERS: Record<string, string> = {
  '\x01': figureMark(''),
  '\t': '\t',
  '\v': '\n',
  '\x0e': '\n',
  '\x1e': '-',
};
const POSITIONS = ['normal', 'super', 'sub'] as const;

function cellShapes(definition: Buffer | undefined): CellShape[] {
  const count = definition?.[2] ?? 0;
  return Array.from({ length: count }, (_, index) => ({
    right: definition?.readInt16LE(5 + 2 * index) ?? 0,
    continues: ((definition?.[5 + 2 * count + 20 * index] ?? 0) & 0x60) === 0x20,
  }));
}

/** An object's result is only a picture of it, and a form keeps its answers elsewhere. */
function fieldEnding({ instruction, shown }: ReturnType<Fields['end']>): string {
  const [kind = '', program] = instruction.trim().split(/\s+/);
  if (/^EMBED$/i.test(kind)) return embeddedObject(program);
  return /^FORM(CHECKBOX|DROPDOWN)/i.test(kind) ? unread("a form's tick or choice") : shown;
}

class DocReader {
  readonly notes = new Notes();
  readonly #file: DocFile;
  readonly #styles: ReturnType<typeof readStyles>;
  readonly #lists: ReturnType<typeof readLists>;
  readonly #fonts: string[];
  /** By the position of the mark in the body. Each adds its note, and returns the mark's text. */
  readonly #marks = new Map<number, () => string>();

  constructor(file: DocFile) {
    this.#file = file;
    this.#styles = readStyles(file);
    this.#lists = readLists(file);
    this.#fonts = readFontNames(file);
    this.#findNotes('footnote', TABLES.footnoteMarks, TABLES.footnotes, STORIES.footnotes);
    this.#findNotes('endnote', TABLES.endnoteMarks, TABLES.endnotes, STORIES.endnotes);
    this.#findNotes('comment', TABLES.commentMarks, TABLES.comments, STORIES.comments);
  }

  #findNotes(kind: NoteKind, marks: number, texts: number, story: number): void {
    const file = this.#file;
    const [ranges, start] = [readRanges(file.table(texts), 0), file.storyStart(story)];
    for (const [index, mark] of readRanges(file.table(marks), kind === 'comment' ? 30 : 2).entries()) {
      const { from = 0, to = 0 } = ranges[index] ?? {};
      this.#marks.set(mark.from, () => {
        const text = this.read(start + from, start + to);
        return this.notes.add(
          kind,
          kind === 'comment' ? comment(this.#author(mark.item.readUInt16LE(20)), text) : text,
        );
      });
    }
  }

  #author(index: number): string {
    let names = this.#file.table(TABLES.commentAuthors).toString('utf16le');
    for (let step = 0; step < index && names; step++) names = names.slice(1 + names.charCodeAt(0));
    return names.slice(1, 1 + names.charCodeAt(0));
  }

  #run(position: number, char: string): Run {
    const { properties } = this.#file.characterAt(position);
    const style = properties.get(CHARACTER.style)?.readUInt16LE(0);
    const get = (code: number) => properties.get(code) ?? inherited(this.#styles, style, code);
    const isOn = (code: number) => Boolean((get(code)?.[0] ?? 0) & 1);
    const symbol = properties.get(CHARACTER.symbol);
    const font = this.#fonts[(symbol ?? get(CHARACTER.font))?.readUInt16LE(0) ?? -1];
    return {
      text: char < ' ' ? (CHARACTERS[char] ?? '') : inFont(symbol?.toString('utf16le', 2) ?? char, font),
      position:
        (get(CHARACTER.raise)?.readInt16LE(0) ?? 0) >= MIN_RAISE
          ? 'super'
          : POSITIONS[get(CHARACTER.position)?.[0] ?? 0],
      struck: isOn(CHARACTER.deleted) || isOn(CHARACTER.struck) || isOn(CHARACTER.twiceStruck),
      hidden: isOn(CHARACTER.hidden),
    };
  }

  #endParagraph(position: number, flow: Flow): void {
    const { style, properties } = this.#file.paragraphAt(position);
    const get = (code: number) => properties.get(code) ?? inherited(this.#styles, style, code);
    if (get(PARAGRAPH.endsRow)?.[0]) {
      flow.endRow(cellShapes(properties.get(TABLE_DEFINITION)));
      return;
    }
    const builtIn = this.#styles[style]?.builtIn ?? 0;
    const heading = builtIn >= 1 && builtIn <= 9 ? builtIn : ((get(PARAGRAPH.outline)?.[0] ?? 9) + 1) % 10;
    const depth = get(PARAGRAPH.depth)?.[0] ?? 0;
    const list = this.#lists[(get(PARAGRAPH.list)?.readInt16LE(0) ?? 0) - 1];
    const label = list?.counter.next(list.levels, depth, list.restarts.get(depth));
    list?.restarts.delete(depth);
    const endsCell = this.#file.text[position] === CELL_END;
    flow.endParagraph(endsCell || Boolean(get(PARAGRAPH.inTable)?.[0]), { heading, depth, label });
    if (endsCell) flow.endCell();
  }

  read(from: number, to: number): string {
    const flow = new Flow();
    const fields = new Fields();
    for (let position = from; position < Math.min(to, this.#file.text.length); position++) {
      const char = this.#file.text.charAt(position);
      const addNote = this.#marks.get(position);
      this.#marks.delete(position);
      if (addNote) flow.add({ text: addNote() });
      else if (char === FIELD_START) fields.begin();
      else if (char === FIELD_RESULT) fields.beginResult();
      else if (char === FIELD_END) flow.add({ ...this.#run(position, char), text: fieldEnding(fields.end()) });
      else if (char === '\r' || char === '\f' || char === CELL_END) this.#endParagraph(position, flow);
      else if (fields.take(char)) flow.add(this.#run(position, char));
    }
    return flow.finish();
  }
}

export function fromDoc(streams: Map<string, Buffer>): string {
  const file = new DocFile(streams);
  const reader = new DocReader(file);
  const stories = (first: number, end = first + 1) => reader.read(file.storyStart(first), file.storyStart(end));
  const body = joinBlocks([
    stories(0),
    stories(STORIES.textBoxes, STORIES.end),
    ...new Set(wordArtIn(file.table(TABLES.drawings))),
  ]);
  return flowingText(body, reader.notes, [stories(STORIES.headers)]);
}
