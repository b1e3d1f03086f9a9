// Turns positioned text, from a PDF or from OCR, into lines in the order of reading.
import { MARGIN } from '../../schema/tool-output.js';
import { asContent } from '../dividers.js';
import { reportProgress } from '../job.js';
import { readingOrder } from './columns.js';
import { closeFalseGaps, collapseRuledTables, unruledTableLength } from './find-tables.js';
import { Hyphenation, joinBrokenWords, type Line, moveInterruptions } from './flow.js';
import { commonSize, isRightToLeft, leading, median, neighbours, type Row, type Rules, type Span } from './geometry.js';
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
  /** Lines for the end of the page, such as what was not read. */
  notes: string[];
}

export const NO_RULES: Rules = { horizontal: [], vertical: [] };
const CAPTION =
  /^(?:fig(?:ure|\.)?|table|tab\.|listing|algorithm|chart|exhibit) ?[\dIVX]+(?:\.\d+)?(?:[:.|] |\s*$| [-–—]| {2})/i;

export function emptyPage(...notes: string[]): Page {
  return { spans: [], rules: NO_RULES, height: 0, turned: [], ocr: false, notes };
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

  const bodies: string[][] = pages.map(() => []);
  for (const { text, page, startsBlock } of joinBrokenWords(lines, hyphenation)) {
    bodies[page]?.push(startsBlock && bodies[page].length ? `\n${text}` : text);
  }
  const marginLines = (rows: Row[] = []) => rows.map((row) => MARGIN + rowText(row, isRightToLeft(row.spans)));
  return pages.map(({ notes }, index) => {
    const { head, foot } = margins[index] ?? {};
    const all = [...marginLines(head), ...(bodies[index] ?? []).map(asContent), ...marginLines(foot), ...notes];
    return all.join('\n').replaceAll('\u00ad', '');
  });
}

/** Pages, each under a line such as `--- page 2 of 9, OCR ---`. */
export function paginate(pages: Page[]): string {
  const marked = layOut(pages).map((text, index) => {
    const remark = pages[index]?.ocr ? ', OCR' : pages[index]?.spans.length ? '' : ', no text';
    return `--- page ${index + 1} of ${pages.length}${remark} ---\n${text}`.trimEnd();
  });
  return marked.join('\n\n');
}

/** Says what a page's text lacks. It stands in the margin, so that it interrupts no sentence. */
export function unreadNote(what: string): string {
  return `${MARGIN}[not read: ${what}]`;
}
