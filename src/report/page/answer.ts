import type { Report } from '../../schema/report.js';
import { type Block, type Cell, parseAnswer, type Run, type TextRun } from '../answer/parse.js';
import { sum, textOf } from '../answer/widths.js';
import { cellsOf } from '../chart/words.js';
import { neverRead } from '../links.js';
import { describePlace, describeProblem } from '../quotes.js';
import { standings } from '../summary.js';
import { renderFigure } from './figure.js';
import { element, type Html, html } from './html.js';
import { renderTable } from './table.js';

export const quoteAnchor = (number: number) => `quote-${number}`;
export const citeAnchor = (number: number, use: number) => `cite-${number}-${use}`;
export const flagAnchor = (number: number) => `flag-${number}`;
export const flaggedAnchor = (number: number) => `flagged-${number}`;

/** Keeps a mark on the line of the word before it. */
const JOIN = html`&#8288;`;

/** What stands for a cell's edge or a line break, when a statement is repeated on one line. */
function gapAfter(run: Run | undefined): string {
  if (!run) return ' · ';
  return run.kind === 'break' ? ' ' : '';
}

/** The answer as HTML, with its footnotes and the standing of its statements. */
export class AnswerView {
  /** How many times each citation number is used. */
  readonly uses = new Map<number, number>();
  /** The words of each marked statement without their Markdown, by its index. */
  readonly words = new Map<number, string>();
  readonly statements: ReturnType<typeof standings>;
  readonly body: Html[];
  private readonly isUnread: (href: string) => boolean;

  constructor(private readonly report: Report) {
    this.statements = standings(report);
    this.isUnread = neverRead(report);
    this.body = this.blocks(parseAnswer(report));
  }

  private blocks(blocks: Block[]): Html[] {
    return blocks.map((block) => html`${this.block(block)}\n`);
  }

  private block(block: Block): Html {
    switch (block.kind) {
      case 'paragraph':
        return html`<p dir="auto">${this.runs(block.runs)}</p>`;
      case 'heading':
        // The question is the page's one h1.
        return element(`h${Math.max(2, block.level)}`, this.runs(block.runs));
      case 'code':
        return html`<pre dir="ltr"><code>${this.runs(block.runs)}</code></pre>`;
      case 'quote':
        return element('blockquote', this.blocks(block.blocks));
      case 'list': {
        const items = block.items.map((item) => element('li', this.blocks(item)));
        return block.start === undefined ? element('ul', items) : html`<ol start="${block.start}">${items}</ol>`;
      }
      case 'table':
        return this.table(block.rows);
      case 'chart':
        return renderFigure(block.chart, this.runs(block.runs), this.table(cellsOf(block.chart)));
      case 'rule':
        return html`<hr>`;
    }
  }

  private table(rows: Cell[][]): Html {
    const draw = (cell: Cell) => ({
      text: textOf(cell),
      marks: sum(cell.runs.map((run) => this.markLetters(run))),
      align: cell.align,
      content: this.runs(cell.runs),
    });
    return renderTable(rows.map((cells) => cells.map(draw)));
  }

  private markLetters(run: Run): number {
    if (run.kind === 'footnote') return this.report.citations[run.citation - 1]?.verified ? 3.5 : 13;
    const { flag, opinion } = (run.kind === 'end' && this.statements[run.statement]) || {};
    return (flag ? 7 : 0) + (opinion ? 11 : 0);
  }

  private runs(runs: Run[]): Html[] {
    return runs.map((run, index) => {
      switch (run.kind) {
        case 'text':
          return this.text(run, gapAfter(runs[index - 1]));
        case 'break':
          return html`<br>`;
        case 'address':
          return this.address(run);
        case 'footnote':
          return this.footnote(run.citation);
        default:
          return this.standing(run.statement);
      }
    });
  }

  private text(run: TextRun, gap: string): Html {
    let content = html`${run.text}`;
    for (const tag of ['code', 'em', 'strong', 's'] as const) if (run[tag]) content = element(tag, content);
    if (run.href) content = html`<a href="${run.href}">${content}</a>`;
    if (run.statement === undefined) return content;
    const before = this.words.get(run.statement) ?? '';
    this.words.set(run.statement, before + (before && gap) + run.text);
    const { check, opinion } = this.statements[run.statement] ?? {};
    if (check === 'seen' && !opinion) return content;
    if (check === 'unquoted') return html`<span class="unquoted" title="No evidence is given">${content}</span>`;
    return html`<span class="${check === 'flagged' ? check : 'doubted'}">${content}</span>`;
  }

  private address({ href, bare, linked }: Extract<Run, { kind: 'address' }>): Html {
    const unread = html` <span class="tag" title="The run never opened this page">not read</span>`;
    const address = linked ? html`<span class="address"> (${href})</span>` : ` (${href})`;
    return html`${!bare && address}${this.isUnread(href) && unread}`;
  }

  private footnote(number: number): Html {
    const citation = this.report.citations[number - 1];
    if (!citation) return html`${JOIN}<span class="ref unverified">unverified</span>`;
    const use = (this.uses.get(number) ?? 0) + 1;
    this.uses.set(number, use);
    const { name, details } = describePlace(citation);
    const [kind, label, title] = citation.verified
      ? ['ref', number, [name, ...details].join(', ')]
      : ['ref unverified', `${number} unverified`, describeProblem(citation)];
    return html`${JOIN}<a class="${kind}" id="${citeAnchor(number, use)}" href="#${quoteAnchor(number)}" title="${title}">${label}</a>`;
  }

  private standing(index: number): Html {
    const { check, flag, opinion } = this.statements[index] ?? {};
    const seen = check === 'seen' && html` <span class="tag seen" title="A model read this from a picture">seen</span>`;
    return html`${seen}${
      flag &&
      html`${JOIN}<a class="ref flag" id="${flaggedAnchor(flag.number)}" href="#${flagAnchor(flag.number)}" title="${flag.problem}">flag ${flag.number}</a>`
    }${opinion && html` <span class="tag opinion">model's opinion: ${opinion}</span>`}`;
  }
}
