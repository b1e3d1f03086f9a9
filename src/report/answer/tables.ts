import type MarkdownIt from 'markdown-it';

export type Token = ReturnType<InstanceType<typeof MarkdownIt>['parse']>[number];

const BAR = /(?<!\\)\|/;

function foldRow(line: string, columns: number): string {
  const parts = line.split(BAR);
  const opening = /^[\s>]*$/.test(parts[0] ?? '') ? 1 : 0;
  const closing = parts.at(-1)?.trim() ? [] : parts.splice(-1);
  const last = parts.splice(opening + columns - 1);
  return last.length > 1 ? [...parts, last.join('\\|'), ...closing].join('|') : line;
}

/** Markdown drops the cells that a row has beyond its header's, with their footnotes. This moves them into its last. */
export function foldExtraCells(markdown: string, tokens: Token[]): string {
  const lines = markdown.split('\n');
  let columns = 0;
  for (const { type, map } of tokens) {
    if (type === 'table_open') columns = 0;
    if (type === 'th_open') columns++;
    if (type === 'tr_open' && columns > 0 && map) lines[map[0]] = foldRow(lines[map[0]] ?? '', columns);
  }
  return lines.join('\n');
}
