import type { Range } from '../../schema/citation.js';
import { splitCode } from '../markdown-code.js';
import type { Rendered } from '../render-answer.js';
import { MARKER, sentenceEnds } from '../sentences.js';

export interface Piece extends Range {
  kind: 'sentence' | 'row' | 'header' | 'heading' | 'code';
  /** For a row: its table's header. */
  header?: Range;
}

/** Stands for each character of a fenced block. */
const FENCED = '\u0002';
const LINE_LEAD = /^(?:[ \t]*>){0,20}[ \t]*((?:(?:[-*+•]|\d{1,9}[.)])[ \t]+){1,8}(?:\[[ xX]\] )?)?(#{1,6}[ \t]+)?/;
const DELIMITER_ROW = /^(?=[^|]*\|)(?=[^-]*-)[-|: \t\r>]+$/;
const RULE = /^[-*_= \t\r]+$/;

/** Overwrites ranges, which must be in order, with as many characters. */
export function overwrite(text: string, ranges: Range[], fill: (part: string) => string): string {
  let done = 0;
  const pieces = ranges.map(({ from, to }) => {
    const piece = text.slice(done, from) + fill(text.slice(from, to));
    done = to;
    return piece;
  });
  return pieces.join('') + text.slice(done);
}

/** The answer with nothing in its code, quotations and source names that could end a sentence or a cell. */
function outline({ answer, markers, mentions }: Rendered): string {
  const blank = (part: string) => part.replace(/[^\p{L}\p{N} “”]/gu, (sign) => '_'.repeat(sign.length));
  let text = splitCode(answer.replaceAll(FENCED, ' '))
    .map(({ kind, text }) => {
      if (kind === 'block') return text.replace(/[\s\S](?!$)|[^\n]/g, FENCED);
      return kind === 'span' ? 'X'.repeat(text.length) : text;
    })
    .join('');
  const quotations = markers.flatMap(({ quoteFrom, from }) =>
    // The quotation's own last stop can end the sentence.
    quoteFrom === undefined ? [] : { from: quoteFrom, to: Math.max(quoteFrom, from - '.” '.length) },
  );
  text = overwrite(text, quotations, blank);
  text = overwrite(text, mentions, (part) => MARKER.repeat(part.length));
  return overwrite(text, markers, (part) => MARKER.repeat(part.length));
}

/** Cuts an answer into its sentences, table rows, headings and blocks of code, in order. */
export function splitAnswer(rendered: Rendered): Piece[] {
  const text = outline(rendered);
  const lines = text.split('\n');
  const pieces: Piece[] = [];
  let paragraph: Range | undefined;
  let header: Range | undefined;
  let inList = false;
  let at = 0;

  const add = (kind: Piece['kind'], from: number, to: number) => {
    const part = text.slice(from, to);
    const start = to - part.replace(/^[\s>]+/, '').length;
    if (start < to) pieces.push({ kind, from: start, to: from + part.trimEnd().length, header });
  };
  const endParagraph = () => {
    if (!paragraph) return;
    const { from, to } = paragraph;
    // The number in "**1. Costs**" ends no sentence.
    const ends = sentenceEnds(text.slice(from, to)).filter(
      (end) => end > 8 || /\p{L}/u.test(text.slice(from, from + end)),
    );
    for (const [index, start] of [0, ...ends].entries())
      add('sentence', from + start, from + (ends[index] ?? to - from));
    paragraph = undefined;
  };

  for (const [index, line] of lines.entries()) {
    const [lead = '', bullet, heading] = LINE_LEAD.exec(line) ?? [];
    const [from, to] = [at + lead.length, at + line.length];
    at = to + 1;
    const content = line.slice(lead.length);
    const isIndented = /^(?: {4}|\t)/.test(line);
    const isCode = content.startsWith(FENCED) || (isIndented && !paragraph && !inList && !bullet && !header);
    const isHeader = !header && content.includes('|') && DELIMITER_ROW.test(lines[index + 1] ?? '');
    if (!content.includes('|') || bullet || heading) header = undefined;
    if (content.trim()) inList = Boolean(bullet) || (inList && (/^\s/.test(line) || paragraph !== undefined));
    const isBreak = !content.trim() || RULE.test(content) || DELIMITER_ROW.test(content);
    const isRow = header !== undefined || content.startsWith('|');
    // Lines such as "Revenue: 5" stand alone, with no stop to end them.
    const startsAnew =
      /^(?:\*\*|\p{Lu}[^:.]{0,40}: )/u.test(content) || (line.startsWith('>') && !lines[index - 1]?.startsWith('>'));
    if (isBreak || isCode || isHeader || isRow || bullet || heading || startsAnew) endParagraph();
    if (isBreak) continue;
    if (isCode || heading) add(isCode ? 'code' : 'heading', from, to);
    else if (isHeader) {
      add('header', from, to);
      header = { from, to };
    } else if (isRow) add('row', from, to);
    else if (paragraph) paragraph.to = to;
    else paragraph = { from, to };
    if (paragraph && lines[index - 1]?.endsWith(FENCED) && content.startsWith(MARKER)) endParagraph();
  }
  endParagraph();
  return pieces;
}
