import type { Element } from '@mixmark-io/domino';
import Turndown from 'turndown';
import { figureMark } from '../figures.js';
import { continued } from '../markup/blocks.js';
import { all, outermost, webUrl, weight } from './dom.js';
import { grouped, subscript, superscript, wouldFuse } from './scripts.js';

/** The text of a link to a heading or a line of the same page. */
const PERMALINK = /^[\s#¶§🔗\u200b]*$/u;
/** Keeps a span such as 65535, which stands for "all", from filling the page. */
const MAX_COLUMN_SPAN = 100;

/** A table inside a cell is written on the cell's line, which only a small one can bear. */
const MAX_INNER_TABLE_CHARS = 500;

function span(cell: Element, attribute: string, max: number): number {
  if (attribute === 'rowspan' && cell.getAttribute(attribute) === '0') return max;
  return Math.min(max, Math.max(1, Number.parseInt(cell.getAttribute(attribute) ?? '', 10) || 1));
}

function rowsOf(table: Element): Element[] {
  return all(table, 'tr').filter((row) => row.closest('table') === table);
}

function cellsOf(row: Element): Element[] {
  return Array.from(row.children).filter((child) => /^T[DH]$/.test(child.nodeName));
}

const ARIA_TABLES = '[role=table]:not(table), [role=grid]:not(table), [role=treegrid]:not(table)';

/** Rebuilds a table that is made of other elements, which only their roles make one. */
function toTableElements(source: Element): void {
  const create = (tag: string) => source.ownerDocument.createElement(tag);
  const table = create('table');
  const rows = all(source, '[role=row]');
  for (const row of rows) {
    const tr = create('tr');
    for (const cell of outermost(all(row, '[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]'))) {
      const td = create(cell.matches('[role$=header]') ? 'th' : 'td');
      for (const name of ['colspan', 'rowspan']) td.setAttribute(name, cell.getAttribute(`aria-${name}`) ?? '1');
      td.appendChild(cell);
      tr.appendChild(td);
    }
    table.appendChild(tr);
  }
  // Whatever stood outside its cells stays, before it.
  if (rows.length) source.appendChild(table);
}

/** A table that only arranges things, such as a whole page, or code beside its line numbers. */
function isLayout(table: Element): boolean {
  if (table.getAttribute('role') === 'presentation') return true;
  const rows = rowsOf(table);
  const hasHeaders = rows.some((row) => cellsOf(row).some((cell) => cell.nodeName === 'TH'));
  if (hasHeaders) return all(table, 'table').some((inner) => weight(inner) > MAX_INNER_TABLE_CHARS);
  return rows.length < 2 || Boolean(table.querySelector('table, pre, h1, h2, h3'));
}

function markdownTable(table: Element, contentOf: (cell: Element) => string): string {
  const rows = rowsOf(table);
  const grid: string[][] = rows.map(() => []);
  for (const [top, row] of rows.entries()) {
    let column = 0;
    for (const cell of cellsOf(row)) {
      while (grid[top]?.[column] !== undefined) column++;
      const text = contentOf(cell).replace(/\s+/g, ' ').trim().replaceAll('|', '\\|');
      const width = span(cell, 'colspan', MAX_COLUMN_SPAN);
      for (const [below, line] of grid.slice(top, top + span(cell, 'rowspan', rows.length)).entries()) {
        line[column] = below ? continued(grid[top], column) : text;
        for (let step = 1; step < width; step++) line[column + step] = '';
      }
    }
  }
  const columns = grid.reduce((widest, line) => Math.max(widest, line.length), 0);
  const format = (line: string[]) => `| ${Array.from({ length: columns }, (_, at) => line[at] ?? '').join(' | ')} |`;
  const lines = grid.filter((line) => line.some(Boolean)).map(format);
  return lines.length ? lines.toSpliced(1, 0, format(Array(columns).fill('---'))).join('\n') : '';
}

const block = (text: string) => `\n\n${text}\n\n`;

function link(text: string, url: URL): string {
  return `[${text.replace(/\s+/g, ' ').trim()}](${url.href.replaceAll('(', '%28').replaceAll(')', '%29')})`;
}

/** Raised or lowered text. Around a slash, the two make a fraction. */
function script(content: string, element: Element): string {
  const text = content.trim();
  const before = element.previousSibling?.textContent ?? '';
  const after = element.nextSibling?.textContent ?? '';
  if (!text) return content;
  const isRaised = element.nodeName === 'SUP';
  const partner = isRaised ? element.nextSibling?.nextSibling : element.previousSibling?.previousSibling;
  if (/^[/⁄]$/.test(isRaised ? after : before) && partner?.nodeName === (isRaised ? 'SUB' : 'SUP')) {
    return (isRaised && /\d$/.test(before) ? ' ' : '') + grouped(text);
  }
  // Once its link is taken for markup, a linked mark needs its sign as much as any.
  if (isRaised && /^\[[\p{L}\p{N}][^\]]*\]\(/u.test(text)) return `^${text}`;
  const written = isRaised ? superscript(text) : subscript(text, before);
  const isFollowedByText = !/^SU[BP]$/.test(element.nextSibling?.nodeName ?? '');
  return isFollowedByText && wouldFuse(written, after) ? `${written} ` : written;
}

/** Highlighters end lines with elements as often as with line feeds, and put the line numbers among the code. */
function flattenCode(pre: Element): void {
  const classes = [pre.querySelector('code'), pre, pre.parentElement].map((element) => element?.getAttribute('class'));
  const language = /\b(?:language|lang|highlight-source)-([\w+#-]+)/.exec(classes.join(' '))?.[1];
  pre.setAttribute('data-language', language ?? '');
  for (const number of all(pre, '.linenos, .lineno, .line-number, [data-nosnippet]')) number.remove();
  for (const lineBreak of all(pre, 'br')) lineBreak.replaceWith('\n');
  for (const line of all(pre, 'div, code + code').reverse()) {
    line.replaceWith(line.nodeName === 'DIV' ? line.textContent.replace(/\n?$/, '\n') : `\n\n${line.textContent}`);
  }
  pre.textContent = pre.textContent.trimEnd();
}

function fenced(pre: Element): string {
  const code = pre.textContent;
  const fence = (code.match(/`{3,}/g) ?? []).reduce(
    (most, run) => (run.length < most.length ? most : `${run}\``),
    '```',
  );
  return block(`${fence}${pre.getAttribute('data-language') ?? ''}\n${code}\n${fence}`);
}

/** Markdown that stays close to the words on the page, so that they can be quoted: no escapes and no emphasis. */
export function toMarkdown(root: Element, pageUrl: string, baseUrl: string): string {
  const turndown = new Turndown({ headingStyle: 'atx', bulletListMarker: '-', hr: '---', br: '' });
  turndown.escape = (text) => text;
  const rule = (tags: string, replacement: (content: string, element: Element) => string) => {
    const names = new Set(tags.toUpperCase().split(' '));
    turndown.addRule(tags, { filter: (element) => names.has(element.nodeName.toUpperCase()), replacement });
  };

  rule('b strong i em', (content) => content);
  // Each line is marked by itself, so that one read alone still shows it.
  rule('del s strike', (content) => content.replace(/\S(?:.*\S)?/g, '~~$&~~'));
  rule('sup sub', script);
  rule('rp', () => '');
  rule('rt', (content) => `(${content})`);
  rule('summary', block);
  rule('pre', (_, pre) => fenced(pre));
  rule('a', (content, anchor) => {
    const url = webUrl(anchor.getAttribute('href'), baseUrl);
    if (url?.href.split('#')[0] === pageUrl) return PERMALINK.test(content) ? '' : content;
    return url && content.trim() && !anchor.parentElement?.closest('code') ? link(content, url) : content;
  });
  rule('img', (_, image) => image.getAttribute('alt')?.trim() ?? '');
  rule('figure', (content, figure) => {
    const image = figure.querySelector('img');
    if (!image || !figure.querySelector('figcaption') || figure.querySelector('figure, table, pre'))
      return block(content);
    const url = webUrl(image.getAttribute('src'), baseUrl);
    return block(figureMark(content) + (url ? ` ${link('picture', url)}` : ''));
  });
  rule('iframe frame', (content, frame) => {
    const url = webUrl(frame.getAttribute('src'), baseUrl);
    return url ? block(link(content, url)) : '';
  });

  const cells = new Map<Element, string>();
  rule('td th caption', (content, cell) => {
    cells.set(cell, content);
    return block(content);
  });
  rule('table', (content, table) => {
    if (isLayout(table)) return block(content);
    const contentOf = (cell?: Element) => (cell && cells.get(cell)) ?? '';
    return block(`${contentOf(table.querySelector('caption')).trim()}\n\n${markdownTable(table, contentOf)}`);
  });

  for (const table of all(root, ARIA_TABLES).reverse()) toTableElements(table);
  for (const frame of all(root, 'iframe, frame')) frame.textContent = frame.getAttribute('title') || 'frame';
  for (const gutter of all(root, 'td.linenos, td.gutter')) gutter.remove();
  for (const pre of all(root, 'pre')) flattenCode(pre);
  return turndown.turndown(root).replace(/^[ \t]+$/gm, '');
}
