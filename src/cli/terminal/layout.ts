// Widths are in columns, of which a CJK character or an emoji takes two.
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import { oneLine, printable } from '../../workflows/rules/text.js';

const graphemes = new Intl.Segmenter();

export const flatten = (text: string, maxChars = Infinity) => printable(oneLine(text, maxChars));

/** The start of a line that fits the width, ending in an ellipsis when something was left out. */
export function fit(line: string, width: number): string {
  if (stringWidth(line) <= width) return line;
  let kept = '';
  let used = 1;
  for (const { segment } of graphemes.segment(line)) {
    used += stringWidth(segment);
    if (used > width) break;
    kept += segment;
  }
  return `${kept.trimEnd()}…`;
}

/** A line wrapped at words, with `lead` before its first row and spaces before the others. */
export function hang(lead: string, line: string, width: number, { hard = true } = {}): string {
  if (width === Infinity) return lead + line;
  const indent = stringWidth(lead);
  const rows = wrapAnsi(line, Math.max(10, width - indent), { hard });
  return lead + rows.replaceAll('\n', `\n${' '.repeat(indent)}`);
}

/** Markdown with its prose broken between words. Code, tables and addresses stay whole, so that they can be copied. */
export function wrapMarkdown(markdown: string, width: number): string {
  let inCode = false;
  const lines = markdown.split('\n').map((line) => {
    if (/^\s*(```|~~~)/.test(line)) inCode = !inCode;
    if (inCode || /^( {4}|\t|\|)/.test(line) || stringWidth(line) <= width) return line;
    const [lead = ''] = /^ *([-*] |\d+\. )?/.exec(line) ?? [];
    return hang(lead, line.slice(lead.length), width, { hard: false });
  });
  return lines.join('\n');
}
