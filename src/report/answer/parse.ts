// An answer as blocks of styled runs, from which the page and the Word document are both drawn.

import MarkdownIt from 'markdown-it';
import type { Chart } from '../../schema/chart.js';
import { printable } from '../../workflows/rules/text.js';
import { isWebAddress, type Linkable, wasGiven } from '../links.js';
import { type Answer, answerMarks, isData, type Mark, splice } from './marks.js';

type Token = ReturnType<InstanceType<typeof MarkdownIt>['parse']>[number];

const BAR = /(?<!\\)\|/;

function foldRow(line: string, columns: number): string {
  const parts = line.split(BAR);
  const opening = /^[\s>]*$/.test(parts[0] ?? '') ? 1 : 0;
  const closing = parts.at(-1)?.trim() ? [] : parts.splice(-1);
  const last = parts.splice(opening + columns - 1);
  return last.length > 1 ? [...parts, last.join('\\|'), ...closing].join('|') : line;
}

/** Markdown drops the cells that a row has beyond its header's, with their footnotes. This moves them into its last. */
function foldExtraCells(markdown: string, tokens: Token[]): string {
  const lines = markdown.split('\n');
  let columns = 0;
  for (const { type, map } of tokens) {
    if (type === 'table_open') columns = 0;
    if (type === 'th_open') columns++;
    if (type === 'tr_open' && columns > 0 && map) lines[map[0]] = foldRow(lines[map[0]] ?? '', columns);
  }
  return lines.join('\n');
}

export interface TextRun {
  kind: 'text';
  text: string;
  strong?: boolean;
  em?: boolean;
  s?: boolean;
  code?: boolean;
  href?: string;
  /** The index of the marked statement that it is part of. */
  statement?: number;
}

export type Run =
  | TextRun
  | { kind: 'break' }
  /** Follows a link's text. `bare` is set when that text is the address, and `linked` when a source gave it. */
  | { kind: 'address'; href: string; bare: boolean; linked: boolean }
  | { kind: 'footnote'; citation: number }
  /** Follows a marked statement. */
  | { kind: 'end'; statement: number };

export interface Cell {
  runs: Run[];
  align?: 'center' | 'right';
}

export type Block =
  | { kind: 'paragraph' | 'code'; runs: Run[] }
  | { kind: 'heading'; level: number; runs: Run[] }
  | { kind: 'quote'; blocks: Block[] }
  | { kind: 'list'; start?: number; items: Block[][] }
  /** The first row is the header. */
  | { kind: 'table'; rows: Cell[][] }
  /** `runs` are its caption. */
  | { kind: 'chart'; chart: Chart; runs: Run[] }
  | { kind: 'rule' };

const markdown = new MarkdownIt({ linkify: true }).disable('image');
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Decoding an address could bring a control character back.
markdown.normalizeLinkText = (address) => address;
// Any link is parsed, so that its text is kept. Only a web address that a source gave stays a link.
markdown.validateLink = () => true;

// A mark goes through the parser as its index between control characters, which `printable` has removed from the text.
// The angle brackets end a bare address, and count as punctuation beside emphasis.
const [OPEN, CLOSE] = ['<\x01', '\x02>'];
const CARRIED = new RegExp(`${OPEN}(\\d+)${CLOSE}`);

/** The space keeps the full stop after a bare address out of its link. */
function carry(mark: Mark, index: number): string {
  if (mark.kind === 'markdown') return printable(mark.text);
  const carried = `${OPEN}${index}${CLOSE}`;
  if (mark.kind === 'chart') return `${carried}\n${mark.indent}`;
  return mark.kind === 'end' ? ` ${carried}` : carried;
}

class Parser {
  private at = 0;
  private statement: number | undefined;
  /** The chart whose caption is being read. */
  private chart: Chart | undefined;

  constructor(
    private readonly tokens: Token[],
    private readonly marks: Mark[],
    private readonly isGiven: (href: string) => boolean,
  ) {}

  /** Reads up to and including the token that closes the current container. */
  private children<Item>(read: (token: Token) => Item): Item[] {
    const items: Item[] = [];
    for (let token = this.tokens[this.at++]; token && token.nesting >= 0; token = this.tokens[this.at++]) {
      items.push(read(token));
    }
    return items;
  }

  blocks(): Block[] {
    return this.children((token) => this.block(token));
  }

  private block(token: Token): Block {
    switch (token.type) {
      case 'paragraph_open': {
        const runs = this.runs();
        const { chart } = this;
        this.chart = undefined;
        return chart ? { kind: 'chart', chart, runs } : { kind: 'paragraph', runs };
      }
      case 'heading_open':
        return { kind: 'heading', level: Number(token.tag.slice(1)), runs: this.runs() };
      case 'blockquote_open':
        return { kind: 'quote', blocks: this.blocks() };
      case 'bullet_list_open':
        return { kind: 'list', items: this.children(() => this.blocks()) };
      case 'ordered_list_open':
        return { kind: 'list', start: Number(token.attrGet('start') ?? 1), items: this.children(() => this.blocks()) };
      case 'table_open':
        return { kind: 'table', rows: this.children(() => this.children(() => this.row())).flat() };
      case 'hr':
        return { kind: 'rule' };
      default:
        return { kind: 'code', runs: this.text(token.content.replace(/\n$/, '')) };
    }
  }

  private row(): Cell[] {
    return this.children((cell) => ({
      align: /center|right/.exec(String(cell.attrGet('style')))?.[0] as Cell['align'],
      runs: this.runs(),
    }));
  }

  private runs(): Run[] {
    const style: Partial<TextRun> = {};
    let href = '';
    return this.children((inline) => inline.children ?? [])
      .flat()
      .flatMap((token): Run | Run[] => {
        const { type, tag, content, nesting } = token;
        // A model does not wrap its prose, so a new line is meant as one.
        if (type === 'hardbreak' || type === 'softbreak') return { kind: 'break' };
        if (nesting === 0) return this.text(content, { ...style, code: type === 'code_inline' });
        if (tag === 'strong' || tag === 'em' || tag === 's') style[tag] = nesting > 0;
        if (tag !== 'a') return [];
        href = String(token.attrGet('href') ?? href);
        const linked = this.isGiven(href);
        style.href = linked && nesting > 0 ? href : undefined;
        return nesting < 0 && isWebAddress(href) ? { kind: 'address', href, bare: token.info === 'auto', linked } : [];
      });
  }

  text(content: string, style: Partial<TextRun> = {}): Run[] {
    const parts = content.split(CARRIED);
    const markAt = (index: number) => this.marks[Number(parts[index])];
    return parts.flatMap((part, index): Run | Run[] => {
      const mark = index % 2 ? markAt(index) : undefined;
      if (!mark) {
        // A footnote, like a statement's end, stands close to the word before it.
        const next = markAt(index + 1);
        const text = next && next.kind !== 'start' ? part.replace(/ $/, '') : part;
        return text ? { ...style, kind: 'text', text, statement: this.statement } : [];
      }
      if (mark.kind === 'footnote') return { kind: 'footnote', citation: mark.citation };
      if (mark.kind === 'chart') this.chart = mark.chart;
      this.statement = mark.kind === 'start' ? mark.statement : undefined;
      return mark.kind === 'end' ? { kind: 'end', statement: mark.statement } : [];
    });
  }
}

export function parseAnswer(result: Answer & Linkable): Block[] {
  const answer = result.answer ?? '';
  const data = isData(answer);
  const marks = answerMarks(result).filter(({ kind }) => !data || kind === 'footnote');
  const carried = splice(answer, marks, carry, printable);
  if (data) return [{ kind: 'code', runs: new Parser([], marks, () => false).text(carried) }];
  const whole = foldExtraCells(carried, markdown.parse(carried, {}));
  return new Parser(markdown.parse(whole, {}), marks, wasGiven(result)).blocks();
}
