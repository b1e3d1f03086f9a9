// A report keeps only the start of a long tool result, and says how long it was.
import { head, plural } from '../workflows/rules/text.js';

const LEFT_OUT = /\n\[([\d,]+) more characters?, in the Temporal UI\]$/;

export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const start = head(text, maxChars);
  // Joining makes a copy. A slice would keep the whole text in memory.
  return [start, `[${plural(text.length - start.length, 'more character')}, in the Temporal UI]`].join('\n');
}

/** The part of a result that `shorten` kept, and the length of the whole. */
export function unshorten(text: string): { start: string; chars: number } {
  const note = LEFT_OUT.exec(text);
  if (!note) return { start: text, chars: text.length };
  return { start: text.slice(0, note.index), chars: note.index + Number(note[1]?.replaceAll(',', '')) };
}
