import { type IParagraphOptions, type IRunOptions, Paragraph, type ParagraphChild, type Table } from 'docx';
import type { Report } from '../../schema/report.js';
import { type Block, type Cell, parseAnswer, type Run, type TextRun } from '../answer/parse.js';
import { textOf } from '../answer/widths.js';
import { cellsOf } from '../chart/words.js';
import { neverRead } from '../links.js';
import { standings } from '../summary.js';
import { chartParagraphs, hasUndrawnLetters } from './chart.js';
import { Footnotes } from './footnotes.js';
import { drawTable, isWide, RULE, TURNED, UPRIGHT } from './table.js';
import { COLOURS, LOOKS, link, MONO, runs, TAG } from './text.js';

const INDENT = 360;
const DEEPEST_LEVEL = 8;

const RIGHT_TO_LEFT = /^\P{L}*[\p{Script=Arabic}\p{Script=Hebrew}]/u;

/** Footnotes 1 and 2 side by side would read as 12, and one after a number as its power. */
function beforeFootnote(previous: Run | undefined): ParagraphChild[] {
  if (previous?.kind === 'footnote') return runs(',', { style: 'FootnoteReference' });
  return previous?.kind === 'text' && /\d$/.test(previous.text) ? runs('\u00a0') : [];
}

/** Pages that lie the same way. */
interface Pages {
  isTurned: boolean;
  children: (Paragraph | Table)[];
}

/** The answer as Word's paragraphs and tables. */
export class AnswerWriter {
  private readonly statements: ReturnType<typeof standings>;
  private readonly isUnread: (href: string) => boolean;
  private readonly footnotes: Footnotes;
  private lists = 0;

  constructor(private readonly report: Report) {
    this.statements = standings(report);
    this.isUnread = neverRead(report);
    this.footnotes = new Footnotes(report.citations);
  }

  /** A wide table has turned pages, with the heading or the words that lead to it. */
  write(before: Paragraph[], after: Paragraph[]): Pages[] {
    const blocks = parseAnswer(this.report);
    const turned = blocks.map((block) => block.kind === 'table' && isWide(block.rows));
    for (const [index, block] of [...blocks.entries()].reverse()) {
      const leads = block.kind === 'heading' || (block.kind === 'paragraph' && blocks[index + 1]?.kind === 'table');
      if (leads && turned[index + 1]) turned[index] = true;
    }
    // The title is not left alone on its page.
    const pages: Pages[] = [{ isTurned: turned[0] ?? false, children: [...before] }];
    const add = (isTurned: boolean, children: Pages['children']) => {
      if (pages.at(-1)?.isTurned !== isTurned) pages.push({ isTurned, children: [] });
      for (const child of children) pages.at(-1)?.children.push(child);
    };
    for (const [index, block] of blocks.entries()) {
      const isTurned = turned[index] ?? false;
      add(isTurned, isTurned && block.kind === 'table' ? this.table(block.rows, TURNED) : this.block(block, 0));
    }
    add(false, after);
    return pages;
  }

  private table(rows: Cell[][], width: number): (Paragraph | Table)[] {
    const parts = drawTable(rows, width, (items, options) => this.paragraph(items, options));
    return parts.flatMap((part) => [part, new Paragraph({ spacing: { after: 0 } })]);
  }

  private block(block: Block, depth: number, options: IParagraphOptions = {}): (Paragraph | Table)[] {
    const placed = { indent: depth && !options.numbering ? { left: INDENT * depth } : undefined, ...options };
    switch (block.kind) {
      case 'paragraph':
        return [this.paragraph(block.runs, placed)];
      case 'heading':
        return [
          this.paragraph(block.runs, { ...placed, style: `Heading${Math.min(3, Math.max(1, block.level - 1))}` }),
        ];
      case 'code':
        return [new Paragraph({ ...placed, style: 'Code', children: block.runs.flatMap((run) => this.run(run)) })];
      case 'quote':
        return block.blocks.flatMap((inner) => this.block(inner, depth + 1, { style: 'Quote' }));
      case 'list':
        return this.list(block.items, block.start, depth);
      case 'table':
        return this.table(block.rows, UPRIGHT);
      case 'chart':
        return [
          this.paragraph(block.runs, { ...placed, keepNext: true, spacing: { before: 200 } }),
          ...chartParagraphs(block.chart),
          ...(hasUndrawnLetters(block.chart) ? this.table(cellsOf(block.chart), UPRIGHT) : []),
        ];
      case 'rule':
        return [new Paragraph({ border: { bottom: RULE } })];
    }
  }

  private list(items: Block[][], start: number | undefined, depth: number): (Paragraph | Table)[] {
    const level = Math.min(depth, DEEPEST_LEVEL);
    const levels = Array.from({ length: level + 1 }, (_, at) => ({
      level: at,
      start,
      format: start === undefined ? ('bullet' as const) : ('decimal' as const),
      text: start === undefined ? '•' : `%${at + 1}.`,
      style: { paragraph: { indent: { left: INDENT * (at + 1), hanging: INDENT } } },
    }));
    const numbering = { reference: { reference: `list-${++this.lists}`, levels }, level };
    return items.flatMap((item) =>
      item.flatMap((block, index) => this.block(block, depth + 1, index === 0 ? { numbering } : {})),
    );
  }

  private paragraph(items: Run[], options: IParagraphOptions): Paragraph {
    const children = items.flatMap((run, index) => [
      ...(run.kind === 'footnote' ? beforeFootnote(items[index - 1]) : []),
      ...this.run(run),
    ]);
    return new Paragraph({
      ...options,
      bidirectional: RIGHT_TO_LEFT.test(textOf({ runs: items })) || undefined,
      children,
    });
  }

  private run(run: Run): ParagraphChild[] {
    switch (run.kind) {
      case 'text':
        return run.href ? [link(run.href, run.text, this.look(run))] : runs(run.text, this.look(run));
      case 'break':
        return runs('\n');
      case 'address':
        return [
          ...(run.bare ? [] : runs(` (${run.href})`, { ...TAG, color: COLOURS.soft })),
          ...(this.isUnread(run.href) ? runs(' [not read]', TAG) : []),
        ];
      case 'footnote':
        return this.footnotes.use(run.citation);
      default:
        return this.standing(run.statement);
    }
  }

  private look({ strong, em, s, code, statement }: TextRun): IRunOptions {
    const { check, opinion } = this.statements[statement ?? -1] ?? {};
    return {
      ...(strong && { bold: true }),
      ...(em && { italics: true }),
      ...(s && { strike: true }),
      ...(code && { font: MONO, size: 19 }),
      ...(check === 'flagged' || check === 'unquoted' ? LOOKS[check] : opinion && LOOKS.doubted),
    };
  }

  private standing(index: number): ParagraphChild[] {
    const { check, flag, opinion } = this.statements[index] ?? {};
    return [
      ...(check === 'seen' ? runs(' [seen]', { ...TAG, color: COLOURS.opinion }) : []),
      ...(flag ? runs(` [flag\u00a0${flag.number}]`, { ...TAG, bold: true }) : []),
      ...(opinion ? runs(` [model's opinion: ${opinion}]`, { ...TAG, color: COLOURS.opinion }) : []),
    ];
  }
}
