import type { Region, ToolOutput } from '../../schema/tool-output.js';
import { oneLine } from '../../workflows/rules/text.js';
import { excerpt, MARKS_CHARS, showRanges } from './cuts.js';
import type { Page } from './pages.js';

/** What is shown of a page. The regions count the lines of `text`. */
export type Reading = Pick<ToolOutput, 'text' | 'note' | 'span'> & { regions: Region[] };

/** Joins remarks, the most important first, into a note that leaves at least half of the room to the text. */
export function joinRemarks(remarks: string[], maxChars: number): string {
  return oneLine(remarks.join(' '), Math.floor(maxChars / 2));
}

export function ocrRemark(regions: Region[]): string {
  if (!regions.some(({ ocr }) => ocr)) return '';
  return `${regions.every(({ ocr }) => ocr) ? 'This' : 'Some of this'} was read by OCR, and may be misread.`;
}

/** As much of a page as fits, from a character offset. */
export function readFrom(page: Page, from: number, maxChars: number, remark = ''): Required<Reading> {
  const total = page.text.length;
  const note = (position: string, regions: Region[]) =>
    joinRemarks([position, ocrRemark(regions), remark, `URL: ${page.url}`], maxChars);
  const goOn = (to: number) => `Characters ${from}-${to} of ${total}. Go on with offset=${to}.`;
  const end = from ? `Characters ${from}-${total}, the end of the page.` : '';
  const room = (position: string) => maxChars - note(position, page.regions).length - 1 - MARKS_CHARS;

  const isLast = total - from <= room(end);
  const to = isLast ? total : from + excerpt(page.text.slice(from), room(goOn(total))).length;
  const shown = showRanges(page, [{ from, to }]);
  const span = { resource: `${page.url}#${page.hash}`, from, to };
  return { ...shown, note: note(isLast ? end : goOn(to), shown.regions), span };
}
