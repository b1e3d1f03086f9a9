import { asContent } from '../dividers.js';
import type { Embedded } from '../figures.js';
import { htmlToMarkdown } from '../html/index.js';
import { comment, embeddedObject, flowingText, Notes, picture } from '../markup/blocks.js';
import { fieldText } from '../markup/fields.js';
import { type CellShape, Flow } from '../markup/flow.js';
import { inFont } from '../markup/runs.js';
import type { XmlElement } from '../markup/xml.js';
import { equation } from '../ooxml/equation.js';
import { decodeCodePage } from './code-pages.js';
import { CHARACTERS, CODE_PAGES, formatting, NOT_TEXT, type State } from './words.js';

/** Groups that start with `\*`, which a reader may pass over, and yet hold text. */
const OPTIONAL_TEXT = /^(shpinst|shppict|do|dptxbxtext)$/;

/** A control word such as `\fs24`, or a control symbol such as `\*`. */
interface Control {
  word: string;
  value?: number;
}

/** A string holds bytes, one to a character, in the code page of the font that is in force. */
type Group = (Group | Control | string)[];

const TOKEN = /\\([a-z]+)(-?\d+)? ?|\\'([\da-f]{2})|\\([^a-z])|([{}])|([^\\{}\r\n]+)|[\r\n]+/iy;

const isControl = (node: Group[number] | undefined): node is Control =>
  typeof node === 'object' && !Array.isArray(node);

/** The word that says what a group holds, such as `footnote`. */
function destination(group: Group): string {
  const [first, second] = group;
  const control = isControl(first) && first.word === '*' ? second : first;
  return isControl(control) ? control.word : '';
}

function subgroups(group: Group, name?: string): Group[] {
  return group.filter((node): node is Group => Array.isArray(node) && (!name || destination(node) === name));
}

function hasText(group: Group): boolean {
  return group.some((node) =>
    Array.isArray(node) ? hasText(node) : isControl(node) ? node.word === 'u' : node.trim(),
  );
}

function controlValue(group: Group, word: string): number | undefined {
  return group.filter(isControl).find((control) => control.word === word)?.value;
}

function embeddedIn(group: Group): Embedded {
  const points = (goal: string, scale: string) =>
    ((controlValue(group, goal) ?? 0) * (controlValue(group, scale) ?? 100)) / 2000;
  return {
    size: [points('picwgoal', 'picscalex'), points('pichgoal', 'picscaley')],
    load: () =>
      Buffer.from(
        group
          .filter((node) => typeof node === 'string')
          .join('')
          .replace(/\s/g, ''),
        'hex',
      ),
  };
}

function parseRtf(bytes: Uint8Array): Group {
  const source = Buffer.from(bytes).toString('latin1');
  const open: Group[] = [];
  let group: Group = [];
  TOKEN.lastIndex = Math.max(0, source.indexOf('{'));
  for (let token = TOKEN.exec(source); token; token = TOKEN.exec(source)) {
    const [, word, value, hex, symbol, brace, plain] = token;
    const text = plain ?? (hex ? String.fromCharCode(Number.parseInt(hex, 16)) : symbol?.match(/[\\{}]/)?.[0]);
    const last = group.at(-1);
    if (text && typeof last === 'string') group[group.length - 1] = last + text;
    else if (text) group.push(text);
    else if (word === 'bin') TOKEN.lastIndex += Math.max(0, Number(value ?? 0));
    else if (word) group.push({ word, value: value === undefined ? undefined : Number(value) });
    else if (symbol) group.push({ word: /[\r\n]/.test(symbol) ? 'par' : symbol });
    else if (brace === '{') {
      open.push(group);
      group = [];
    } else if (brace) {
      const finished = group;
      if (open.length === 1) return finished;
      group = open.pop() ?? [];
      group.push(finished);
    }
  }
  throw new Error('it is cut short');
}

class RtfReader {
  readonly notes = new Notes();
  readonly margins: string[] = [];
  /** The source of a mail that Outlook wrapped in RTF. */
  html: string | undefined;
  readonly #root: Group;
  readonly #fonts = new Map<number | undefined, { name: string; codePage?: number }>();
  readonly #codePage: number;
  #flow = new Flow();
  #shapes: CellShape[] = [];
  #continuesCell = false;
  #label = '';
  #author = '';
  #toSkip = 0;

  constructor(root: Group) {
    this.#root = root;
    this.#codePage = controlValue(root, 'ansicpg') || 1252;
    if (controlValue(root, 'fromhtml')) this.html = '';
    const [table = []] = subgroups(root, 'fonttbl');
    let font = { name: '' } as { name: string; codePage?: number };
    for (const node of table.flat()) {
      if (typeof node === 'string') font.name += node.replace(';', '').trim();
      else if (isControl(node) && node.word === 'fcharset') font.codePage = CODE_PAGES[node.value ?? 0];
      else if (isControl(node) && node.word === 'f') {
        font = { name: '' };
        this.#fonts.set(node.value, font);
      }
    }
  }

  /** The text of a group, apart from the text around it. */
  read(group: Group, fallbackChars = 1): string {
    const outer = [this.#flow, this.#label] as const;
    [this.#flow, this.#label] = [new Flow(), ''];
    this.#walk(group, { fallbackChars, font: controlValue(this.#root, 'deff') });
    const text = this.#flow.finish();
    [this.#flow, this.#label] = outer;
    return text;
  }

  #add(text: string, state: State): void {
    if (this.html !== undefined) this.html += state.rtfOnly ? '' : text;
    else
      this.#flow.add({ text, position: state.position, hidden: state.hidden, struck: state.struck || state.deleted });
  }

  #walk(group: Group, outer: State): void {
    const state = { ...outer };
    for (const node of group) {
      const skipped = this.#toSkip;
      this.#toSkip = 0;
      if (Array.isArray(node)) this.#group(node, state);
      else if (isControl(node)) this.#control(node, state);
      else {
        const font = this.#fonts.get(state.font);
        const bytes = Buffer.from(node.slice(skipped), 'latin1');
        this.#add(inFont(decodeCodePage(bytes, font?.codePage ?? this.#codePage), font?.name), state);
      }
    }
    this.#toSkip = 0;
  }

  #group(group: Group, state: State): void {
    const name = destination(group);
    const text = () => this.read(group, state.fallbackChars);
    const inner = (part: string) => this.read(subgroups(group, part).flat(), state.fallbackChars);
    const addPlain = (mark: string) => this.#add(mark, { ...state, position: 'normal' });
    const isOptional = isControl(group[0]) && group[0].word === '*';
    if (this.html !== undefined) {
      if (name === 'htmltag') this.#walk(group, { ...state, rtfOnly: false });
      else if (!isOptional && !NOT_TEXT.test(name)) this.#walk(group, state);
    } else if (name === 'footnote') {
      const isEndnote = group.some((node) => isControl(node) && node.word === 'ftnalt');
      addPlain(this.notes.add(isEndnote ? 'endnote' : 'footnote', text()));
    } else if (name === 'atnauthor') this.#author = text();
    else if (name === 'annotation') addPlain(this.notes.add('comment', comment(this.#author, text())));
    else if (/^(header|footer)[lrf]?$/.test(name)) this.margins.push(text());
    else if (name === 'listtext' || name === 'pntext') this.#label = text().replace(/^([^\p{L}\p{N}]+|o)$/u, '-');
    else if (name === 'shptxt') addPlain(`\n${text()}\n`);
    else if (name === 'field' && !hasText(subgroups(group, 'fldrslt'))) {
      this.#add(fieldText(inner('fldinst')), state);
      this.#walk(group, state);
    } else if (name === 'object') {
      addPlain(embeddedObject(inner('objclass')));
      this.#walk(subgroups(group, 'result'), state);
    } else if (name === 'sp' && subgroups(group, 'sn')[0]?.includes('gtextUNICODE')) addPlain(`\n${inner('sv')}\n`);
    else if (name === 'nesttableprops') addPlain('\n');
    else if (name === 'pict') addPlain(picture('', embeddedIn(group)));
    else if (name === 'moMath' || name === 'moMathPara') addPlain(equation(this.#mathElement(group, state)));
    else if (name === 'upr') this.#walk(subgroups(group, 'ud').flat(), state);
    else if (/^(sp|shprslt|mmathPict)$/.test(name) || NOT_TEXT.test(name)) return;
    else if (!isOptional || OPTIONAL_TEXT.test(name)) this.#walk(group, state);
  }

  /** RTF spells an Office equation's elements as groups, with an `m` before each name. */
  #mathElement(group: Group, state: State): XmlElement {
    const name = destination(group).replace(/^m/, '');
    const isLeaf = name === 'r' || !subgroups(group).length;
    const text = isLeaf ? this.read(group, state.fallbackChars) : '';
    if (name === 'r') return { name, attributes: {}, content: [{ name: 't', attributes: {}, content: [text] }] };
    const inner = subgroups(group).map((part) => this.#mathElement(part, state));
    const isElement = destination(group).startsWith('m');
    return { name: isElement ? name : '', attributes: { val: text }, content: inner };
  }

  #control({ word, value }: Control, state: State): void {
    Object.assign(state, formatting(word, value));
    if (Object.hasOwn(CHARACTERS, word)) this.#add(CHARACTERS[word] ?? '', state);
    else if (word === 'u') {
      const char = String.fromCharCode(value ?? 0);
      this.#add(/[\uf020-\uf0ff]/.test(char) ? inFont(char, this.#fonts.get(state.font)?.name) : char, state);
      this.#toSkip = state.fallbackChars;
    } else if (/^(par|sect|page|cell)$/.test(word)) {
      if (this.html !== undefined) this.#add('\n', state);
      this.#flow.endParagraph(word === 'cell' || Boolean(state.inTable), { ...state, label: this.#label });
      this.#label = '';
      if (word === 'cell') this.#flow.endCell();
    } else if (word === 'row') this.#flow.endRow(this.#shapes);
    else if (word === 'trowd') this.#shapes = [];
    else if (word === 'clvmrg') this.#continuesCell = true;
    else if (word === 'cellx') {
      this.#shapes.push({ right: value ?? 0, continues: this.#continuesCell });
      this.#continuesCell = false;
    }
  }
}

export function fromRtf(bytes: Uint8Array): string {
  const root = parseRtf(bytes);
  const reader = new RtfReader(root);
  // The last paragraph need not be ended, and would lose its list number.
  const body = reader.read([...root, { word: 'par' }]);
  return reader.html ? asContent(htmlToMarkdown(reader.html)) : flowingText(body, reader.notes, reader.margins);
}
