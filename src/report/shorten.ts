// A report keeps only the start of a long tool result, and says how long it was.
import { head, plural } from '../workflows/rules/text.js';

export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const start = head(text, maxChars);
  // Joining makes a copy. A slice would keep the whole text in memory.
  return [start, `[${plural(text.length - start.length, 'more character')}, in the Temporal UI]`].join('\n');
}
