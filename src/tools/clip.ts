import { CUT } from '../schema/tool-output.js';
import { head } from '../workflows/rules/text.js';

/** At most `maxChars`. The mark touches the last word, which may be only part of a word or of a number. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return maxChars < CUT.length ? '' : head(text, maxChars - CUT.length).trimEnd() + CUT;
}
