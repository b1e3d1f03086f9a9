import { comment, flowingText, joinBlocks, type NoteKind, Notes, picture } from '../markup/blocks.js';
import { type CellShape, Flow } from '../markup/flow.js';
import { inFont, MIN_RAISE, type Run } from '../markup/runs.js';
import { DocFile, readRanges, TABLE_DEFINITION, TABLES } from './doc-file.js';
import { inherited, readFontNames, readLists, readStyles } from './doc-styles.js';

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
const CHARACTERS: Record<string, string> = { '\x01': picture(), '\t': '\t', '\v': '\n', '\x0e': '\n', '\x1e': '-' };
const POSITIONS = ['normal', 'super', 'sub'] as const;

function cellShapes(definition: Buffer | undefined): CellShape[] {
  const count = definition?.[2] ?? 0;
  return Array.from({ length: count }, (_, index) => ({
    right: definition?.readInt16LE(5 + 2 * index) ?? 0,
    continues: ((definition?.[5 + 2 * count + 20 * index] ?? 0) & 0x60) === 0x20,
  }));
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
    /** For each field that is open, whether its instruction is still being read. */
    const fields: boolean[] = [];
    for (let position = from; position < Math.min(to, this.#file.text.length); position++) {
      const char = this.#file.text.charAt(position);
      const addNote = this.#marks.get(position);
      this.#marks.delete(position);
      if (addNote) flow.add({ text: addNote() });
      else if (char === FIELD_START) fields.push(true);
      else if (char === FIELD_RESULT) fields.splice(-1, 1, false);
      else if (char === FIELD_END) fields.pop();
      else if (char === '\r' || char === '\f' || char === CELL_END) this.#endParagraph(position, flow);
      else if (!fields.includes(true)) flow.add(this.#run(position, char));
    }
    return flow.finish();
  }
}

export function fromDoc(streams: Map<string, Buffer>): string {
  const file = new DocFile(streams);
  const reader = new DocReader(file);
  const stories = (first: number, end = first + 1) => reader.read(file.storyStart(first), file.storyStart(end));
  const body = joinBlocks([stories(0), stories(STORIES.textBoxes, STORIES.end)]);
  return flowingText(body, reader.notes, [stories(STORIES.headers)]);
}
