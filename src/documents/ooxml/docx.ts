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
  picture,
  table,
} from '../markup/blocks.js';
import { inFont, joinRuns, type Run, withLink } from '../markup/runs.js';
import { child, children, descendants, setting, textContent, type XmlElement } from '../markup/xml.js';
import { WordStyles } from './docx-styles.js';
import { drawingText } from './drawing.js';
import { equation } from './equation.js';
import { chosenChildren, isTrue, Part } from './part.js';

interface Reading {
  part: Part;
  styles: WordStyles;
  /** Adds a note to the end of the text, and returns its mark. */
  addNote(kind: NoteKind, id: string | undefined): string;
  /** For each field that is open, whether its instruction is still being read. Fields can span paragraphs. */
  fields: boolean[];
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
  if (type !== 'begin') fields.pop();
  if (type !== 'end') fields.push(type === 'begin');
  const box = child(element, 'ffData', 'checkBox');
  const checked = child(box, 'checked') ?? child(box, 'default');
  if (box) return checked && isTrue(checked.attributes.val ?? '1') ? '☒' : '☐';
  const choices = child(element, 'ffData', 'ddList');
  return children(choices, 'listEntry')[Number(setting(choices, 'result') ?? 0)]?.attributes.val ?? '';
}

function readDrawing(element: XmlElement, line: Line): string {
  const text = drawingText(element, line.part, (box) => readBlocks(box, { ...line, fields: [] }));
  if (text === picture()) return picture(descendants(element, 'docPr')[0]?.attributes.descr);
  if (/^\[picture.*\]$/.test(text)) return text;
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
    if (line.fields.includes(true)) return [];
    if (name === 't' || name === 'delText') return { ...style, text: inFont(textContent(element), font) };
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
      cells.push(isContinued ? continued(rows.at(-1)?.[cells.length]) : text);
      cells.push(...emptyCells(Number(setting(cell, 'tcPr', 'gridSpan')) - 1));
    }
    rows.push(cells);
  }
  return table(rows);
}

function readBlocks(parent: XmlElement | undefined, reading: Reading): string {
  const blocks = chosenChildren(parent).map((element) => {
    if (element.name === 'tbl') return readTable(element, reading);
    if (element.name === 'altChunk') return '[embedded document, not read]';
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
  const read = (part: Part, element: XmlElement) => readBlocks(element, { part, styles, addNote, fields: [] });

  const unread = new Map<string, () => string>();
  for (const kind of ['footnote', 'endnote', 'comment']) {
    for (const part of document.related(`${kind}s`)) {
      for (const note of children(part.root, kind)) {
        const { id, author } = note.attributes;
        unread.set(`${kind} ${id}`, () => (kind === 'comment' ? comment(author, read(part, note)) : read(part, note)));
      }
    }
  }
  function addNote(kind: NoteKind, id: string | undefined): string {
    const text = unread.get(`${kind} ${id}`);
    unread.delete(`${kind} ${id}`);
    return text ? notes.add(kind, text()) : '';
  }

  const body = read(document, document.root);
  // A reply to a comment need not have a mark in the text.
  for (const [key, text] of unread) if (key.startsWith('comment')) notes.add('comment', text());
  const margins = [...document.related('header'), ...document.related('footer')].map((part) => read(part, part.root));
  return flowingText(body, notes, margins);
}
