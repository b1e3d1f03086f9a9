import type { Range } from '../../schema/citation.js';
import { CUT } from '../../schema/tool-output.js';
import { largestThat } from '../../workflows/rules/bisect.js';
import { head } from '../../workflows/rules/text.js';
import { sentenceEnds } from '../sentences.js';
import type { Match } from './attempt.js';
import { UNSPACED } from './gaps.js';
import { findLines, type Line } from './lines.js';
import { Role } from './markup.js';
import type { View } from './view.js';

export interface Context {
  context: string;
  highlight?: Range;
}

/** The most that is kept on each side of a quote. */
const SIDE_CHARS = 1500;
const HEADER_CHARS = 600;
/** How much of a quote is consulted on how its broken words are spelled. */
const SPELLING_CHARS = 2000;
/** Hold the quote's place while the text around it is tidied. */
const [OPEN, CLOSE] = ['\ufdd0', '\ufdd1'];
/** Holds the place of a line break that is to stay. */
const NEW_ITEM = '\ufdd2';
const ITEM_MARK = /^\s*(?:[-*+•◦▪‣●○■·\uf0b7o]|\(?(?:\d{1,2}|[a-z]|[ivx]{1,4})[.)]|\d{1,2}(?:\.\d{1,2})+\.?)(?=\s|$)/;

/** The whole sentences, rows or lines of code that a match lies in, as a reader of the source sees them. */
export function findContext({ passage, view, from, to }: Match, quote: string): Required<Context> {
  const lines = findLines(view, passage);
  const lineOf = (at: number) => {
    return lines[largestThat(0, lines.length - 1, (index) => (lines[index]?.from ?? 0) <= at)] as Line;
  };
  const [first, last] = [lineOf(from), lineOf(to - 1)];
  const reach = { from: Math.max(first.block.from, from - SIDE_CHARS), to: Math.min(last.block.to, to + SIDE_CHARS) };
  const ends = sentenceEnds(withoutLeaders(view, reach)).map((end) => reach.from + end);
  const start = first.kind === 'text' ? ends.findLast((end) => end <= from) : undefined;
  const end = last.kind === 'text' ? ends.find((end) => end >= to) : undefined;

  const show = (range: Range) => showRange(view, range, first.kind);
  let before = show({ from: start ?? reach.from, to: from });
  let after = show({ from: to, to: end ?? reach.to });
  if (start === undefined && reach.from > first.block.from) before = CUT + before.replace(/^\S{1,60}(?=\s)/, '');
  if (end === undefined && reach.to < last.block.to) after = after.replace(/(?<=\s)\S{1,60}$/, '') + CUT;
  else if (end === undefined && last.kind === 'text')
    for (const item of findItems(view, lines, last, to + SIDE_CHARS)) after += NEW_ITEM + item;
  const marked = `${before}${OPEN}${show({ from, to })}${CLOSE}${after}`;
  const above = (first.above ?? []).map((line) => `${shorten(tidyRows(showRange(view, line, line.kind)))}\n`).join('');
  const tidy = { code: tidyCode, row: tidyRows, text: (text: string) => tidyText(text, head(quote, SPELLING_CHARS)) }[
    first.kind
  ];
  const [lead = '', inside = '', rest = ''] = (above + tidy(marked).replace(/ ?\ufdd2/g, '\n'))
    .toWellFormed()
    .split(/[\ufdd0\ufdd1]/);
  return { context: lead + inside + rest, highlight: { from: lead.length, to: lead.length + inside.length } };
}

/** A sentence that ends its paragraph with a colon goes on in what follows, and through a list, up to its stop. */
function findItems(view: View, lines: Line[], { block: lead }: Line, limit: number): string[] {
  if (!/[:：][-*_\s]*$/.test(view.text.slice(Math.max(lead.from, lead.to - 8), lead.to))) return [];
  const items: string[] = [];
  const below = largestThat(0, lines.length - 1, (index) => (lines[index]?.from ?? 0) <= lead.to) + 1;
  for (let index = below; index < lines.length; index++) {
    const { kind, from, block } = lines[index] as Line;
    const text = from === block.from ? view.text.slice(from, Math.min(block.to, from + SIDE_CHARS)) : '';
    if (!text.trim()) continue;
    const [mark = ''] = ITEM_MARK.exec(text) ?? [];
    if (kind !== 'text' || /^\s*#/.test(text) || (items.length > 0 && !mark)) break;
    const [end] = sentenceEnds(`${text.slice(mark.length)} `);
    const to = end === undefined ? block.to : from + mark.length + end;
    if (to > limit) return [...items, CUT];
    items.push(showRange(view, { from, to }, kind).trim());
    if (end !== undefined) break;
  }
  return items;
}

/** A comment's next sentence starts after the leader of its line. */
function withoutLeaders({ text, roles }: View, { from, to }: Range): string {
  return text.slice(from, to).replace(/[^\w\s.,]/g, (sign, at) => (roles[from + at] === Role.leader ? ' ' : sign));
}

const shorten = (line: string) => (line.length > HEADER_CHARS ? head(line, HEADER_CHARS) + CUT : line);

/** A stretch of a view without its markup. Code keeps every sign, and a delimiter becomes a bar. */
function showRange({ text, roles }: View, { from, to }: Range, kind: Line['kind']): string {
  return text.slice(from, to).replace(/[^\p{L}\p{N} \n]/gu, (char, at) => {
    const role = roles[from + at];
    if (char === OPEN || char === CLOSE || char === NEW_ITEM) return '\ufffd';
    if (kind === 'code' || role === Role.required) return char;
    return role === Role.bar && /[|,;\t]/.test(char) ? ' | ' : '';
  });
}

const tidyCode = (text: string) => text.replaceAll('\f', '').replaceAll('\r', '').trim();

function tidyRows(text: string): string {
  const rows = text.split(/[\n\f]/).map((row) => row.replace(/\s+/g, ' ').trim());
  return rows.filter((row) => /[^| ]/.test(row)).join('\n');
}

function tidyText(text: string, quote: string): string {
  const spaced = text.replace(/\s{2,}|[^\S ]/g, (space) => (/[\n\f]/.test(space) ? '\n' : ' '));
  return spaced
    .replace(/[-\u00ad\u2010]?\n/g, (found, at) => {
      const left = /[\p{L}-]*$/u.exec(spaced.slice(Math.max(0, at - 20), at))?.[0] ?? '';
      const right = /^[\p{L}-]*/u.exec(spaced.slice(at + found.length, at + 20))?.[0] ?? '';
      if (found === '\n') {
        const joint = left.slice(-1) + right.slice(0, 1);
        const isOneWord = UNSPACED.test(joint) || (/^\p{sc=Hang}{2}$/u.test(joint) && quote.includes(left + right));
        return isOneWord ? '' : ' ';
      }
      if (spaced[at - 1] === ' ') return '- ';
      // Only the quote, or another hyphen in the word, tells a compound from a word that was broken.
      const isCompound = quote.includes(`${left}-${right}`) || (left + right).includes('-');
      return left && /^\p{Ll}/u.test(right) && !isCompound ? '' : '-';
    })
    .trim();
}
