import {
  type IParagraphOptions,
  type IRunOptions,
  Paragraph,
  type ParagraphChild,
  Table,
  TableCell,
  TableRow,
} from 'docx';
import type { Report } from '../../schema/report.js';
import { type Block, type Cell, parseAnswer, type Run, type TextRun } from '../answer/parse.js';
import { cellsOf } from '../chart/words.js';
import { neverRead } from '../links.js';
import { standings } from '../summary.js';
import { chartParagraphs, hasUndrawnLetters } from './chart.js';
import { Footnotes } from './footnotes.js';
import { COLOURS, LOOKS, link, MONO, runs, TAG } from './text.js';

const INDENT = 360;
const TEXT_WIDTH = 9020;
const DEEPEST_LEVEL = 8;
const RULE = { style: 'single', size: 4, color: COLOURS.rule } as const;
const NO_RULE = { style: 'none' } as const;

const RIGHT_TO_LEFT = /^\P{L}*[\p{Script=Arabic}\p{Script=Hebrew}]/u;
const textOf = (items: Run[]) => items.map((run) => (run.kind === 'text' ? run.text : '')).join('');

const hasFootnote = (cell: Cell) => cell.runs.some(({ kind }) => kind === 'footnote');

/** Footnotes 1 and 2 side by side would read as 12, and one after a number as its power. */
function beforeFootnote(previous: Run | undefined): ParagraphChild[] {
  if (previous?.kind === 'footnote') return runs(',', { style: 'FootnoteReference' });
  return previous?.kind === 'text' && /\d$/.test(previous.text) ? runs('\u00a0') : [];
}

/** Columns share the width by the square root of their longest text, so that a short one is not squeezed out. */
function columnWidths(rows: Cell[][]): number[] {
  const weights = (rows[0] ?? []).map((_, column) =>
    Math.sqrt(rows.reduce((most, row) => Math.max(most, textOf(row[column]?.runs ?? []).length), 6)),
  );
  const sum = weights.reduce((total, weight) => total + weight, 0);
  return weights.map((weight) => Math.floor((TEXT_WIDTH * weight) / sum));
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

  write(): (Paragraph | Table)[] {
    return parseAnswer(this.report).flatMap((block) => this.block(block, 0));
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
        return [this.table(block.rows), new Paragraph({ spacing: { after: 0 } })];
      case 'chart':
        return [
          this.paragraph(block.runs, { ...placed, keepNext: true, spacing: { before: 200 } }),
          ...chartParagraphs(block.chart),
          ...(hasUndrawnLetters(block.chart) ? this.block({ kind: 'table', rows: cellsOf(block.chart) }, depth) : []),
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

  private table(rows: Cell[][]): Table {
    const widths = columnWidths(rows);
    const row = (cells: Cell[], index: number) =>
      new TableRow({
        cantSplit: true,
        // Word drops a footnote from a header row that repeats.
        tableHeader: (index === 0 && !cells.some(hasFootnote)) || undefined,
        children: cells.map((cell) => {
          const content = index === 0 ? cell.runs.map((run) => ({ ...run, strong: true })) : cell.runs;
          const options = { style: 'Cell', alignment: cell.align, keepNext: index === 0 };
          return new TableCell({ children: [this.paragraph(content, options)] });
        }),
      });
    return new Table({
      rows: rows.map(row),
      width: { size: TEXT_WIDTH, type: 'dxa' },
      columnWidths: widths,
      margins: { left: 80, right: 80 },
      borders: {
        top: RULE,
        bottom: RULE,
        insideHorizontal: RULE,
        left: NO_RULE,
        right: NO_RULE,
        insideVertical: NO_RULE,
      },
    });
  }

  private paragraph(items: Run[], options: IParagraphOptions): Paragraph {
    const children = items.flatMap((run, index) => [
      ...(run.kind === 'footnote' ? beforeFootnote(items[index - 1]) : []),
      ...this.run(run),
    ]);
    return new Paragraph({ ...options, bidirectional: RIGHT_TO_LEFT.test(textOf(items)) || undefined, children });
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
    const check = statement === undefined ? undefined : this.statements[statement]?.check;
    return {
      ...(strong && { bold: true }),
      ...(em && { italics: true }),
      ...(s && { strike: true }),
      ...(code && { font: MONO, size: 19 }),
      ...(check && LOOKS[check === 'quoted' ? 'doubted' : check]),
    };
  }

  private standing(index: number): ParagraphChild[] {
    const { flag, opinion } = this.statements[index] ?? {};
    return [
      ...(flag ? runs(` [flag\u00a0${flag.number}]`, { ...TAG, bold: true }) : []),
      ...(opinion ? runs(` [model's opinion: ${opinion}]`, { ...TAG, color: COLOURS.opinion }) : []),
    ];
  }
}
