import { regionsBetween } from '../../documents/index.js';
import { CUT, PASSAGE_BREAK, type Region, type ToolOutput } from '../../schema/tool-output.js';
import { placeIn } from '../../workflows/rules/calls/origin.js';
import { head, oneLine } from '../../workflows/rules/text.js';
import type { Page } from './pages.js';

export interface Range {
  from: number;
  /** Exclusive. */
  to: number;
}

/** The most that marking adds to one passage, with the break that follows it. */
export const MARKS_CHARS = 2 * CUT.length + PASSAGE_BREAK.length;

const lineCount = (text: string) => text.length - text.replaceAll('\n', '').length + 1;

/** Whether a cut here leaves part of a word: also of `2 500 000`, or of a word that is hyphenated at a line's end. */
function splitsWord(text: string, at: number): boolean {
  const [before, after] = [text.slice(Math.max(0, at - 8), at), text.slice(at, at + 8)];
  if (/[^\s。！？]$/.test(before) && /^\S/.test(after)) return true;
  if (/\p{L}[-‐]\s*\n\s*$/u.test(before) && /^\p{L}/u.test(after.trimStart())) return true;
  return /\d[^\S\n]?$/.test(before) && /^[^\S\n]?\d{3}(?!\d)/.test(after);
}

/** At most `maxChars` of a text, ending after a line or else a word where that wastes little. */
export function excerpt(text: string, maxChars: number): string {
  const part = head(text, Math.max(2, maxChars));
  if (part === text) return part;
  const ends = ['\n', ' '].map((separator) => part.lastIndexOf(separator) + 1);
  return part.slice(
    0,
    ends.find((end) => end > 0.8 * maxChars),
  );
}

/** The start of a text in at most `maxChars`, ending in CUT if there is more. */
export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const part = excerpt(text, maxChars - CUT.length - 1);
  return part.trimEnd() + (splitsWord(text, part.length) ? CUT : ` ${CUT}`);
}

/** Parts of a page, in order, with CUT wherever text is left out, and the page's regions by the lines as shown. */
export function showRanges(page: { text: string; regions: Region[] }, ranges: Range[]): typeof page {
  const regions: Region[] = [];
  let text = '';
  for (const [index, { from, to }] of ranges.entries()) {
    const [startsInWord, endsInWord] = [splitsWord(page.text, from), splitsWord(page.text, to)];
    if (index) text += PASSAGE_BREAK;
    else if (from && !startsInWord) text += PASSAGE_BREAK.trimStart();
    const passage = page.text.slice(from, to);
    if (page.regions.length) {
      const [first, shownAt] = [lineCount(page.text.slice(0, from)), lineCount(text)];
      for (const region of regionsBetween(page.regions, first, first + lineCount(passage.trimEnd()) - 1)) {
        regions.push({
          ...placeIn(region, Math.max(first, region.line)),
          line: shownAt + Math.max(0, region.line - first),
        });
      }
    }
    text += startsInWord ? CUT + passage.replace(/^ /, '') : passage;
    if (endsInWord) text = text.trimEnd() + CUT;
    else if (index === ranges.length - 1 && to < page.text.length) text += PASSAGE_BREAK.trimEnd();
  }
  return { text, regions };
}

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
