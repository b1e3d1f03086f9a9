import type { Archive } from '../markup/archive.js';
import {
  comment,
  continued,
  flowingText,
  joinBlocks,
  MAX_SPAN,
  type NoteKind,
  Notes,
  paragraph,
  singleLine,
  table,
  unread,
} from '../markup/blocks.js';
import { Fields, fieldText } from '../markup/fields.js';
import { type Level, ListCounter } from '../markup/numbering.js';
import { inFont, joinRuns, MIN_RAISE, type Run, type Style, withLink } from '../markup/runs.js';
import { child, children, descendants, setting, textContent, type XmlElement } from '../markup/xml.js';
import { drawingText } from './drawing.js';
import { equation } from './equation.js';
import { chosenChildren, isTrue, Part } from './part.js';

const MAX_INHERITANCE = 20;
const POSITIONS: Record<string, Style['position']> = { superscript: 'super', subscript: 'sub' };

const indexBy = (elements: XmlElement[], key: string) =>
  new Map(elements.map((element) => [element.attributes[key], element]));

function readLevel(level: XmlElement): Level {
  return {
    format: descendants(level, 'numFmt').at(-1)?.attributes.val ?? 'decimal',
    pattern: setting(level, 'lvlText') ?? '',
    start: Number(setting(level, 'start') ?? 0),
  };
}

/** Resolves a Word document's styles, and counts its numbered paragraphs as they are met. */
class WordStyles {
  readonly #styles: Map<string | undefined, XmlElement>;
  readonly #lists: Map<string | undefined, XmlElement>;
  readonly #definitions: Map<string | undefined, XmlElement>;
  /** Lists that have one definition go on from each other's numbers. */
  readonly #counters = new Map<XmlElement, ListCounter>();
  readonly #restarted = new Set<XmlElement | undefined>();

  constructor(document: Part) {
    const numbering = document.related('numbering')[0]?.root;
    this.#styles = indexBy(children(document.related('styles')[0]?.root, 'style'), 'styleId');
    this.#lists = indexBy(children(numbering, 'num'), 'numId');
    this.#definitions = indexBy(children(numbering, 'abstractNum'), 'abstractNumId');
  }

  /** A style and those that it is based on, nearest first. */
  #lineage(id: string | undefined): XmlElement[] {
    const found: XmlElement[] = [];
    let style = id && this.#styles.get(id);
    while (style && found.push(style) < MAX_INHERITANCE) style = this.#styles.get(setting(style, 'basedOn') ?? '');
    return found;
  }

  runStyle(run: XmlElement, paragraph: XmlElement): Style {
    const styleIds = [setting(run, 'rPr', 'rStyle'), setting(paragraph, 'pPr', 'pStyle')];
    const sources = [run, ...styleIds.flatMap((id) => this.#lineage(id))];
    const properties = sources.flatMap((source) => children(child(source, 'rPr')));
    const find = (wanted: string) => properties.find(({ name }) => name === wanted)?.attributes;
    const isOn = (name: string) => Boolean(find(name)) && isTrue(find(name)?.val ?? '1');
    return {
      position: Number(find('position')?.val) >= MIN_RAISE ? 'super' : POSITIONS[find('vertAlign')?.val ?? ''],
      struck: isOn('strike') || isOn('dstrike'),
      hidden: isOn('vanish'),
      font: find('rFonts')?.ascii,
    };
  }

  /** Call it once for each paragraph, in order. */
  layout(paragraph: XmlElement): { heading: number; label: string; depth: number } {
    const styles = this.#lineage(setting(paragraph, 'pPr', 'pStyle'));
    const inherited = (...path: string[]) =>
      [paragraph, ...styles].map((source) => setting(source, 'pPr', ...path)).find((value) => value !== undefined);
    const name = setting(styles[0], 'name') ?? '';
    const outline = Number(inherited('outlineLvl') ?? 9);
    const heading = Number(/^heading (\d)$/i.exec(name)?.[1] ?? (/^title$/i.test(name) ? 1 : (outline + 1) % 10));
    const depth = Number(inherited('numPr', 'ilvl') ?? 0);
    const isRemoved = child(paragraph, 'pPr', 'rPr', 'del') ?? child(paragraph, 'pPr', 'rPr', 'moveFrom');
    const list = isRemoved ? undefined : this.#lists.get(inherited('numPr', 'numId') ?? '');
    return { heading, depth, label: list ? this.#nextLabel(list, depth) : '' };
  }

  #definition(list: XmlElement): XmlElement | undefined {
    const own = this.#definitions.get(setting(list, 'abstractNumId'));
    const link = setting(own, 'numStyleLink');
    return link ? [...this.#definitions.values()].find((other) => setting(other, 'styleLink') === link) : own;
  }

  #nextLabel(list: XmlElement, depth: number): string {
    const definition = this.#definition(list);
    if (!definition) return '';
    const overrides = indexBy(children(list, 'lvlOverride'), 'ilvl');
    const stored = indexBy([...children(definition, 'lvl'), ...descendants(list, 'lvl')], 'ilvl');
    // In legal numbering, the section under Article IV is 4.1.
    const isLegal = child(stored.get(`${depth}`), 'isLgl');
    const levels = Array.from({ length: 9 }, (_, at) => {
      const element = stored.get(`${at}`);
      const level = element && readLevel(element);
      return level && isLegal && !level.format.startsWith('decimal') ? { ...level, format: 'decimal' } : level;
    });
    const override = overrides.get(`${depth}`);
    const restartAt = this.#restarted.has(override) ? undefined : setting(override, 'startOverride');
    this.#restarted.add(override);
    const counter = this.#counters.get(definition) ?? new ListCounter();
    this.#counters.set(definition, counter);
    return counter.next(levels, depth, restartAt === undefined ? undefined : Number(restartAt));
  }
}

interface Reading {
  part: Part;
  styles: WordStyles;
  /** Adds a note to the end of the text, and returns its mark. */
  addNote(kind: NoteKind, id: string | undefined): string;
  fields: Fields;
}

/** A paragraph while it is read. Its text boxes and charts follow it. */
interface Line extends Reading {
  element: XmlElement;
  floating: string[];
}

const CHARACTERS: Record<string, string> = { tab: '\t', ptab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' };
const emptyCells = (count: number) => Array<string>(Math.max(0, Math.min(count || 0, MAX_SPAN))).fill('');

function fieldMark(element: XmlElement, { fields }: Line): string {
  const type = element.attributes.fldCharType;
  if (type === 'end') return fields.end().shown;
  if (type === 'begin') fields.begin();
  else fields.beginResult();
  const box = child(element, 'ffData', 'checkBox');
  const checked = child(box, 'checked') ?? child(box, 'default');
  if (box) return checked && isTrue(checked.attributes.val ?? '1') ? '☒' : '☐';
  const choices = child(element, 'ffData', 'ddList');
  return children(choices, 'listEntry')[Number(setting(choices, 'result') ?? 0)]?.attributes.val ?? '';
}

function readDrawing(element: XmlElement, line: Line): string {
  const text = drawingText(element, line.part, (box) => readBlocks(box, { ...line, fields: new Fields() }));
  const description = singleLine(descendants(element, 'docPr')[0]?.attributes.descr ?? '');
  if (/^\[picture.*\]$/.test(text))
    return text.replace(/^\[picture(?!:)/, (start) => start + (description && `: ${description}`));
  line.floating.push(text);
  return '';
}

function readRun(run: XmlElement, line: Line): Run[] {
  const { font, ...style } = line.styles.runStyle(run, line.element);
  return chosenChildren(run).flatMap((element): Run | [] => {
    const { name, attributes } = element;
    const note = /^(footnote|endnote|comment)Reference$/.exec(name)?.[1];
    if (note) return { text: line.addNote(note as NoteKind, attributes.id) };
    if (name === 'fldChar') return { text: fieldMark(element, line) };
    if (/^(t|delText|instrText)$/.test(name)) {
      const text = line.fields.take(textContent(element));
      return name === 'instrText' ? [] : { ...style, text: inFont(text, font) };
    }
    if (line.fields.inInstruction) return [];
    if (name === 'sym') {
      return {
        ...style,
        text: inFont(String.fromCharCode(Number.parseInt(attributes.char ?? '', 16)), attributes.font),
      };
    }
    if (name === 'ruby') return { text: joinRuns(readInline(child(element, 'rubyBase'), line)) };
    if (/^(drawing|pict|object)$/.test(name)) return { text: readDrawing(element, line) };
    return { text: CHARACTERS[name] ?? '', hidden: style.hidden };
  });
}

function readInline(parent: XmlElement | undefined, line: Line): Run[] {
  return chosenChildren(parent).flatMap((element): Run | Run[] => {
    const { name, attributes } = element;
    if (name === 'r') return readRun(element, line);
    if (name === 'oMath' || name === 'oMathPara') return { text: equation(element) };
    if (name.endsWith('Pr')) return [];
    const runs = readInline(element, line);
    if (name === 'fldSimple' && !runs.length) return { text: fieldText(attributes.instr ?? '') };
    if (name === 'del' || name === 'moveFrom') return runs.map((run) => ({ ...run, struck: true }));
    const url = name === 'hyperlink' && line.part.target(attributes['r:id']);
    return url ? { text: withLink(joinRuns(runs), url) } : runs;
  });
}

function readTable(element: XmlElement, reading: Reading): string {
  const rows: string[][] = [];
  for (const row of descendants(element, 'tr')) {
    const cells = emptyCells(Number(setting(row, 'trPr', 'gridBefore')));
    for (const cell of descendants(row, 'tc')) {
      const merge = child(cell, 'tcPr', 'vMerge');
      const text = readBlocks(cell, reading);
      const isContinued = merge && merge.attributes.val !== 'restart' && !text;
      cells.push(isContinued ? continued(rows.at(-1), cells.length) : text);
      cells.push(...emptyCells(Number(setting(cell, 'tcPr', 'gridSpan')) - 1));
    }
    rows.push(cells);
  }
  return table(rows);
}

function readBlocks(parent: XmlElement | undefined, reading: Reading): string {
  const blocks = chosenChildren(parent).map((element) => {
    if (element.name === 'tbl') return readTable(element, reading);
    if (element.name === 'altChunk') return unread('an embedded document');
    if (element.name !== 'p') return readBlocks(element, reading);
    const layout = reading.styles.layout(element);
    const line: Line = { ...reading, element, floating: [] };
    return joinBlocks([paragraph(joinRuns(readInline(element, line)), layout), ...line.floating]);
  });
  return joinBlocks(blocks);
}

export function fromDocx(archive: Archive): string {
  const document = Part.main(archive);
  const styles = new WordStyles(document);
  const notes = new Notes();
  const read = (part: Part, element: XmlElement) =>
    readBlocks(element, { part, styles, addNote, fields: new Fields() });

  const waiting = new Map<string, () => string>();
  for (const kind of ['footnote', 'endnote', 'comment']) {
    for (const part of document.related(`${kind}s`)) {
      for (const note of children(part.root, kind)) {
        const { id, author } = note.attributes;
        waiting.set(`${kind} ${id}`, () => (kind === 'comment' ? comment(author, read(part, note)) : read(part, note)));
      }
    }
  }
  function addNote(kind: NoteKind, id: string | undefined): string {
    const text = waiting.get(`${kind} ${id}`);
    waiting.delete(`${kind} ${id}`);
    return text ? notes.add(kind, text()) : '';
  }

  const body = read(document, document.root);
  // A reply to a comment need not have a mark in the text.
  for (const [key, text] of waiting) if (key.startsWith('comment')) notes.add('comment', text());
  const margins = [...document.related('header'), ...document.related('footer')].map((part) => read(part, part.root));
  return flowingText(body, notes, margins);
}
