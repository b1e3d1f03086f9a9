// What in a source is not its words: page furniture, markup, comment leaders and the bars of a table.

import MarkdownIt from 'markdown-it';
import { CUT, DIVIDER, MARGIN } from '../../schema/tool-output.js';
import type { Format, Passage } from './passages.js';

/** What a sign is to a quote. All but `required` may be left out: `inline` as nothing, the others as a space. */
export const Role = { required: 0, inline: 1, leader: 2, bar: 3 } as const;

/** Text with letters in it that a reader may not see, or may not copy. */
export type Layer = 'furniture' | 'markup' | 'footnotes';

/** Either gives a stretch a role, or belongs to a layer and is replaced by `text` when that is hidden. */
export type Mark = { from: number; to: number } & ({ role: number } | { layer: Layer; text: string });

/** Stands for a hidden line at a page break, which does not end a paragraph as a blank line does. */
export const PAGE_TURN = '\f';

const { unescapeAll } = new MarkdownIt().utils;
const ENTITY = /&(?:[a-z][a-z\d]{1,30}|#\d{1,7}|#x[\da-f]{1,6});/gi;

export const decodeEntities = (text: string) => text.replace(ENTITY, (entity) => unescapeAll(entity));

const LINK =
  /(!?\[)((?:[^[\]]|\[[^[\]]{0,200}\]){0,500})\](?:\((?:\\.|[^()\s\\]|\([^()\s]{0,200}\)){0,2000}(?: "[^"\n]{0,300}")?\)|\[(?:[a-z][^[\]\n]{0,80})?\])/gi;
const TAG = /<(\/?)([a-z][\w:-]{0,30})(?:\s+[\w:@.-]+(?:=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))?){0,40}\s*\/?>/gi;
const INLINE_TAG = /^(?:a|abbr|b|bdi|cite|code|em|font|i|ins|kbd|mark|q|samp|small|span|strong|sub|time|tt|u|var|wbr)$/;
const BLOCK_TAG = /^(?:blockquote|br|d[dlt]|details|div|h[1-6r]|img|li|[ou]l|p|pre|summary|t(?:able|body|head|r))$/;
/** A raised number after a word is taken for a footnote's mark, unless the word is one that takes powers. */
const FOOTNOTE =
  /\[\^[\w-]{1,20}\]|(?=[\^¹²³⁰⁴-⁹])(?<=\p{L}{3}|\p{L}[.,;:”"])(?<!met(?:re|er)s?|feet|miles?|inch|inches|\b(?:sin|cos|tan|sec|log))(?:\^\d{1,3}(?:,\d{1,3}){0,9}|[¹²³⁰⁴-⁹]{1,3})(?!\d)/gu;
const WEB_FOOTNOTE = /\^?(?:\[\[\w{1,3}\]\]\([^()\s]{0,300}\)|\[(?:\d{1,3}|[a-z]|note \d+|citation needed)\])/g;

const COMMENT = /^(?:\/\/[/!]?|\/\*+!?|#+'?(?![\w[!])|;+(?= )|%+(?= )|--(?= |$))/;
const STAR = /^\*+(?:\/|(?=\s|$))/;
const BLOCK_SIGNS = /^(?:(?:>|#{1,6}(?= )|[-*+](?= )|[•◦▪‣●○■·\uf0b7])[ \t]*){1,8}/;
const RULE = /^(?=.*?(?:--|==|\|))[-=|:+ \t]+$/;

export function findMarks({ text, format, kept }: Passage): Mark[] {
  const marks = [...furniture(text), ...lineMarks(text, format, kept !== undefined)];
  const inline = format === 'csv' ? delimiters(text) : format === 'code' ? [] : inlineMarks(text, format);
  // Hiding a cut would join the text on its two sides.
  return [...marks, ...inline]
    .filter(({ from, to }) => !text.slice(from, to).includes(CUT))
    .sort((a, b) => a.from - b.from || b.to - a.to);
}

function* furniture(text: string): Generator<Mark> {
  let run: { from: number; text: string; found: boolean } | undefined;
  let at = 0;
  for (const line of [...text.split('\n'), CUT]) {
    const found = (line.startsWith(MARGIN) || DIVIDER.test(line)) && !line.includes(CUT);
    if (found || !line.trim()) {
      run ??= { from: at, text: '', found };
      run.found ||= found;
      run.text += found && /^--- s/.test(line) ? '\n' : PAGE_TURN;
    } else {
      if (run?.found) yield { from: run.from, to: Math.min(at, text.length), layer: 'furniture', text: run.text };
      run = undefined;
    }
    at += line.length + 1;
  }
}

function* lineMarks(text: string, format: Format, startsInMidLine: boolean): Generator<Mark> {
  const isProse = format === 'prose' || format === 'html';
  let at = 0;
  let inComment = true;
  let lastChange = '';
  for (const line of text.split('\n')) {
    let start = 0;
    if (format === 'diff') {
      const change = /^[-+]/.exec(line)?.[0] ?? '';
      // A removed line and an added one never stood together.
      if (change && (!lastChange || change === lastChange)) yield { from: at, to: at + 1, role: Role.leader };
      lastChange = change;
      start = change.length;
    }
    const content = line.slice(start).trim();
    const from = at + line.indexOf(content, start);
    const star: RegExpExecArray | null = inComment ? STAR.exec(content) : null;
    const leader: string | undefined = (COMMENT.exec(content) ?? star)?.[0];
    const signs = (isProse ? BLOCK_SIGNS.exec(content)?.[0] : undefined) ?? leader;
    if (content.length > 2 && RULE.test(content)) yield { from, to: from + content.length, role: Role.bar };
    else if (signs && format !== 'csv') yield { from, to: from + signs.length, role: Role.leader };
    if (content.startsWith('|') ? format !== 'code' || content.endsWith('|') : isProse || startsInMidLine) {
      const bars = content.startsWith('|') ? /(?<!\\)\|/g : / \|(?= )|\t/g;
      if (format !== 'code' || content.startsWith('|')) yield* marksFor(content, bars, Role.bar, from);
    }
    inComment = (leader !== undefined && !content.endsWith('*/')) || (startsInMidLine && at === 0);
    at += line.length + 1;
  }
}

function* marksFor(text: string, pattern: RegExp, role: number, offset = 0): Generator<Mark> {
  for (const { index, 0: found } of text.matchAll(pattern)) {
    yield { from: offset + index, to: offset + index + found.length, role };
  }
}

/** The delimiter is the one that most lines hold, a comma last: it is also part of many numbers. */
function* delimiters(text: string): Generator<Mark> {
  const quoted = /"[^"\n]*"/g;
  const lines = text.replace(quoted, '').split('\n').filter(Boolean);
  const isCommon = (sign: string) => lines.filter((line) => line.includes(sign)).length > lines.length / 2;
  const delimiter = ['\t', ';', '|'].find(isCommon) ?? ',';
  for (const { index, 0: found } of text.matchAll(new RegExp(`${quoted.source}|[${delimiter}]`, 'g'))) {
    if (found === delimiter) yield { from: index, to: index + 1, role: Role.bar };
  }
}

function* inlineMarks(text: string, format: Format): Generator<Mark> {
  const hide = (layer: Layer, from: number, length: number, shown = ''): Mark => {
    const lineBreaks = text.slice(from, from + length).replace(/[^\n]+/g, '');
    return { from, to: from + length, layer, text: shown + lineBreaks };
  };
  if (format === 'diff') return;
  yield* marksFor(text, /`+|(?<!`)\\(?=[!-/:-@[-_{-~])|\\$/gm, Role.inline);
  for (const { index, 0: run } of text.matchAll(/\*+|_+/g)) {
    if (isEmphasis(run, text[index - 1], text[index + run.length])) {
      yield { from: index, to: index + run.length, role: Role.inline };
    }
  }
  const links = function* (part: string, offset: number): Generator<Mark> {
    for (const { index, 0: link, 1: opening = '', 2: label = '' } of part.matchAll(LINK)) {
      const start = offset + index + opening.length;
      // In `rows[i][key]`, the second index is no link's name.
      if (link.endsWith(']') && /[\w\])]/.test(text[offset + index - 1] ?? '')) continue;
      yield hide('markup', offset + index, opening.length);
      yield* links(label, start);
      yield hide('markup', start + label.length, link.length - opening.length - label.length);
    }
  };
  yield* links(text, 0);
  for (const { index, 0: tag, 1: closes, 2: name = '' } of text.matchAll(TAG)) {
    const sign = showTag(name.toLowerCase(), Boolean(closes), format);
    // A raised `[1]` cannot be taken for part of a number, and needs no sign.
    const shown = sign === '^' && !/^(?:<[^<>]*>)*[-−+&\p{L}\p{N}]/u.test(text.slice(index, index + 300)) ? '' : sign;
    const isComparison = /\s\w/.test(tag) && !tag.includes('=');
    if (shown !== undefined && !isComparison && text[index - 1] !== '`') yield hide('markup', index, tag.length, shown);
  }
  for (const { index, 0: entity } of text.matchAll(ENTITY)) {
    yield hide('markup', index, entity.length, unescapeAll(entity).replace(/[\n\f]/, ' '));
  }
  for (const pattern of format === 'html' ? [FOOTNOTE, WEB_FOOTNOTE] : [FOOTNOTE]) {
    for (const { index, 0: mark } of text.matchAll(pattern)) {
      if (/\S/.test(text[index - 1] ?? '')) yield hide('footnotes', index, mark.length);
    }
  }
}

/** What a reader sees of an HTML tag. Undefined if it may be no tag at all, as in `List<String>`. */
function showTag(name: string, closes: boolean, format: Format): string | undefined {
  if (name === 'sup') return closes ? '' : '^';
  if (/^(?:del|s|strike)$/.test(name)) return '~~';
  if (INLINE_TAG.test(name)) return '';
  if (/^t[dh]$/.test(name)) return '\t';
  return BLOCK_TAG.test(name) || (format === 'html' && closes) ? ' ' : undefined;
}

function isEmphasis(run: string, before = ' ', after = ' '): boolean {
  const bothSides = (kind: RegExp) => kind.test(before) && kind.test(after);
  const isWordCharacter = run.startsWith('**') ? /\d/ : run.startsWith('*') ? /[\da-z]/i : /[\p{L}\p{N}]/u;
  // `[***]` stands for words that were withheld.
  return before + after !== '[]' && !bothSides(/\s/) && !bothSides(isWordCharacter);
}
