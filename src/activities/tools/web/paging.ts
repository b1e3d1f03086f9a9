import { head, oneLine } from '../../../core/text.js';
import type { ToolOutput } from '../../../core/tools/output.js';
import type { Page } from './pages.js';

/** Joins remarks, the most important first, into a note that leaves at least half of the room to the text. */
export function noteOf(remarks: string[], maxChars: number): string {
  return oneLine(remarks.join(' '), Math.floor(maxChars / 2));
}

/** At most `maxChars` of a text, ending after a line or else a word where that wastes little. */
export function excerpt(text: string, maxChars: number): string {
  const part = head(text, maxChars);
  if (part === text) return part;
  const ends = ['\n', ' '].map((separator) => part.lastIndexOf(separator) + 1);
  return part.slice(
    0,
    ends.find((end) => end > 0.8 * maxChars),
  );
}

/** As much of a page as fits, from a character offset. */
export function readFrom(
  page: Page,
  from: number,
  maxChars: number,
  remark = '',
): Required<Pick<ToolOutput, 'text' | 'note' | 'span'>> {
  const total = page.text.length;
  const note = (position: string) => noteOf([position, remark, `URL: ${page.url}`], maxChars);
  const partNote = (to: number) => note(`Characters ${from}-${to} of ${total}. Go on with offset=${to}.`);
  const lastNote = note(from ? `Characters ${from}-${total}, the end of the page.` : '');

  const rest = page.text.slice(from);
  const isLast = rest.length + lastNote.length < maxChars;
  const text = isLast ? rest : excerpt(rest, maxChars - partNote(total).length - 1);
  const to = from + text.length;
  return { text, note: isLast ? lastNote : partNote(to), span: { resource: `${page.url}#${page.hash}`, from, to } };
}
