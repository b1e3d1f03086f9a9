// Turns positioned text, from a PDF or from OCR, into lines in the order of reading.
import { MARGIN } from '../../schema/tool-output.js';
import { asContent } from '../dividers.js';
import { figureMark, isFigureCaption } from '../figures.js';
import { reportProgress } from '../job.js';
import { readingOrder } from './columns.js';
import { closeFalseGaps, collapseRuledTables, unruledTableLength } from './find-tables.js';
import { Hyphenation, joinBrokenWords, type Line, moveInterruptions } from './flow.js';
import {
  commonSize,
  type Figure,
  isRightToLeft,
  leading,
  median,
  neighbours,
  type Row,
  type Rules,
  type Span,
  splitWhere,
} from './geometry.js';
import { findMargins } from './margins.js';
import { type TableStyle, tableLines } from './table.js';

/** Text that runs in one direction. */
export interface Layer {
  spans: Span[];
  rules: Rules;
}

export interface Page extends Layer {
  height: number;
  /** Text at other angles than most of the page's. */
  turned: Layer[];
  ocr: boolean;
  figures: Figure[];
  /** Lines for the end of the page, such as what was not read. */
  notes: string[];
}

export const NO_RULES: Rules = { horizontal: [], vertical: [] };
/** Slides may build on one figure this often. */
const MAX_FIGURE_USES = 8;
const CAPTION =
  /^(?:fig(?:ure|\.)?|table|tab\.|listing|algorithm|chart|exhibit) ?[\dIVX]+(?:\.\d+)?(?:[:.|] |\s*$| [-–—]| {2})/i;

export function emptyPage(...notes: string[]): Page {
  return { spans: [], rules: NO_RULES, height: 0, turned: [], ocr: false, figures: [], notes };
}

/** Two spaces stand for a wide gap, so that figures on either side are not read as one. */
function rowText({ spans }: Row, rightToLeft: boolean): string {
  const gaps = neighbours(spans).map(([a, b]) => (b.left - a.right > 1.5 * b.size ? '  ' : ' '));
  const parts = spans.flatMap((span, at) => [span.text, gaps[at] ?? '']);
  return (rightToLeft ? parts.reverse() : parts).join('').trim();
}

function regionLines(region: Row[], rules: Rules, style: TableStyle, page: number): Line[] {
  const rows = region.map(closeFalseGaps);
  const usual = Math.min(2.4, median(neighbours(rows).map(([a, b]) => leading(a, b))));
  const lines: Line[] = [];
  let afterTable = false;
  const addTable = (texts: string[], size: number) => {
    for (const [at, text] of texts.entries()) lines.push({ text, size, page, startsBlock: !at, kind: 'float' });
    afterTable = true;
  };
  for (let at = 0; at < rows.length; ) {
    const row = rows[at] as Row;
    const length = unruledTableLength(rows, at);
    if (length) addTable(tableLines(rows.slice(at, at + length), { ...rules, vertical: [] }, style), row.size);
    const text = length ? '' : rowText(row, style.rightToLeft);
    if (text) {
      const above = rows[at - 1];
      const startsBlock = afterTable || (above ? leading(above, row) > 1.25 * Math.max(1.1, usual) : true);
      const isFloat = startsBlock ? CAPTION.test(text) : lines.at(-1)?.kind === 'float';
      lines.push({ text, size: commonSize(row.spans), page, startsBlock, kind: isFloat ? 'float' : 'text' });
      afterTable = false;
    }
    for (const { table } of row.spans) if (table) addTable(table.lines, row.size);
    at += length || 1;
  }
  return lines;
}

function layerLines({ spans, rules }: Layer, style: TableStyle, page: number): Line[] {
  const regions = readingOrder(collapseRuledTables(spans, rules, style), rules, style.rightToLeft);
  return regions.flatMap((region) => regionLines(region, rules, style, page));
}

/** Each page's figures, without what stands alike on most pages. */
function withoutLogos(pages: Page[]): Figure[][] {
  const uses = new Map<string | undefined, number>();
  for (const look of pages.flatMap(({ figures }) => [...new Set(figures.map(({ look }) => look))])) {
    if (look) uses.set(look, (uses.get(look) ?? 0) + 1);
  }
  const mostUses = Math.max(1, Math.min(MAX_FIGURE_USES, pages.length / 2));
  return pages.map(({ figures }) => figures.filter(({ look }) => (uses.get(look) ?? 0) <= mostUses));
}

/** A page's lines. Where something is drawn, each caption becomes a figure's mark, and a figure with none gets one last. */
function bodyLines(lines: Line[], figures: Figure[]): string[] {
  const isSure = figures.some((figure) => figure.isSure);
  const isCaption = ({ text, startsBlock, size }: Line, at: number) => {
    const [above, below] = [lines[at - 1], lines[at + 1]];
    // A plot's labels can pass for a table, whose last row is then the caption.
    if (!isFigureCaption(text) || (text.startsWith('|') && below?.startsBlock === false)) return false;
    const goesOn = !startsBlock && above?.size === size && /\p{Ll}{2} \p{Ll}+$/u.test(above.text);
    return !goesOn && (isSure || (figures.length > 0 && /^fig/i.test(text)));
  };
  const captions = new Set(lines.filter(isCaption));
  const texts = splitWhere(lines, (_, line) => line.startsBlock || captions.has(line)).map((block) => {
    const text = block.map((line) => line.text).join('\n');
    return captions.has(block[0] as Line)
      ? figureMark(text.replace(/^\|.*/, (row) => row.replaceAll('|', '')))
      : asContent(text);
  });
  const isUnmarked = isSure && captions.size === 0;
  return [texts.join('\n\n'), isUnmarked ? MARGIN + figureMark('') : ''].filter(Boolean);
}

/** The text of each page, with no line to name the page. */
function layOut(pages: Page[]): string[] {
  const hyphenation = new Hyphenation(pages.flatMap((page) => page.spans.map((span) => span.text)));
  const margins = findMargins(pages);
  const lines = pages.flatMap(({ spans, rules, turned }, index) => {
    const style = { rightToLeft: isRightToLeft(spans), join: hyphenation.join };
    reportProgress();
    const aside = turned.flatMap((layer) => layerLines(layer, style, index));
    const body = layerLines({ spans: margins[index]?.body ?? [], rules }, style, index);
    return [...body, ...aside.map((line): Line => ({ ...line, kind: 'float' }))];
  });
  moveInterruptions(lines);

  const bodies: Line[][] = pages.map(() => []);
  for (const line of joinBrokenWords(lines, hyphenation)) bodies[line.page]?.push(line);
  const figures = withoutLogos(pages);
  const marginLines = (rows: Row[] = []) => rows.map((row) => MARGIN + rowText(row, isRightToLeft(row.spans)));
  return pages.map(({ notes }, index) => {
    const { head, foot } = margins[index] ?? {};
    const all = [
      ...marginLines(head),
      ...bodyLines(bodies[index] ?? [], figures[index] ?? []),
      ...marginLines(foot),
      ...notes,
    ];
    return all.join('\n').replaceAll('\u00ad', '');
  });
}

/** Pages, each under a line such as `--- page 2 of 9, OCR ---`. */
export function paginate(pages: Page[]): string {
  const marked = layOut(pages).map((text, index) => {
    const lack = /\[not read: [^\]]*damaged/.test(text) ? ', not read' : ', no text';
    const remark = pages[index]?.ocr ? ', OCR' : pages[index]?.spans.length ? '' : lack;
    return `--- page ${index + 1} of ${pages.length}${remark} ---\n${text}`.trimEnd();
  });
  return marked.join('\n\n');
}

/** Says what a page's text lacks. It stands in the margin, so that it interrupts no sentence. */
export function unreadNote(what: string): string {
  return `${MARGIN}[not read: ${what}]`;
}
