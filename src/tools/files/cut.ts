// Where a line may be cut, and how the cut is shown to the model and to the quote checker.
import { CUT } from '../../schema/tool-output.js';

/** The most that `markCuts` adds. */
export const MARKS_CHARS = 2 * (CUT.length + 1);
/** How far a cut moves to fall between words. */
const REACH = 40;

const isSpace = (text: string, index: number) => /\s/.test(text.charAt(index));
const isInsideCharacter = (text: string, index: number) => /[\udc00-\udfff]/.test(text.charAt(index));

/** A space between words, which the one inside `2 500 000` is not. */
function isGap(text: string, index: number): boolean {
  if (!isSpace(text, index)) return false;
  return !(/\d/.test(text.charAt(index - 1)) && /^\d{3}(?!\d)/.test(text.slice(index + 1, index + 5)));
}

/** The best place to start, from `index` to `latest`. */
export function wordStart(text: string, index: number, latest: number): number {
  if (index === 0) return 0;
  for (let at = index; at <= Math.min(latest, index + REACH); at++) if (isGap(text, at - 1)) return at;
  return isInsideCharacter(text, index) ? index + 1 : index;
}

/** The best place to end, from `index` back to `earliest`. */
export function wordEnd(text: string, index: number, earliest: number): number {
  if (index >= text.length) return text.length;
  for (let at = index; at >= Math.max(earliest, index - REACH); at--) if (isGap(text, at - 1)) return at;
  let at = index;
  while (at > earliest && (isSpace(text, at) || isSpace(text, at - 1))) at--;
  return isInsideCharacter(text, at) ? at - 1 : at;
}

/** Part of a line. A mark touches the text unless the cut falls between words. */
export function markCuts(text: string, from: number, to: number): string {
  const isBetweenWords = (index: number) => isGap(text, index - 1) || isGap(text, index);
  let piece = text.slice(from, to);
  if (from > 0) piece = CUT + (isBetweenWords(from) ? piece.replace(/^(?!\s)/, ' ') : piece.trimStart());
  if (to < text.length) piece = (isBetweenWords(to) ? piece.replace(/(?<!\s)$/, ' ') : piece.trimEnd()) + CUT;
  return piece;
}

/** Whether a line ends in the first part of a word, as in `un-` above `safe`. */
export const endsMidWord = (line: string) => /\p{L}[-\u2010\u00ad]$/u.test(line.slice(-3));

/** For a line that is shown without the one above, which ends in mid-word. */
export const markRestOfWord = (content: string) => content.replace(/^\s*(?=\p{L})/u, CUT);
