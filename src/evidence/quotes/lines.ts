import type { Range } from '../../schema/citation.js';
import { CUT } from '../../schema/tool-output.js';
import { givesUnits } from '../figures/tables.js';
import { UNSPACED } from './gaps.js';
import { Role } from './markup.js';
import type { Passage } from './passages.js';
import type { View } from './view.js';

export interface Line extends Range {
  kind: 'text' | 'row' | 'code';
  /** The paragraph that it is part of. A row or a line of code is one by itself. */
  block: Range;
  /** For a row: the table's header, after any caption that gives its units. */
  above?: Line[];
}

const SHORT_LINE = 36;
const CAPTION_LINES = 3;
const TITLE_LINES = 8;
/** A number that no header would hold, as it might `2024` or `Q1`. */
const AMOUNT = /(?<![\p{L}\d])(?!(?:19|20)\d\d\b)\d/u;
const LEADS_ON = /(?:[,(&–-]|\b(?:the|an?|of|in|on|at|to|by|for|from|with|and|or|is|was|are|were|than|not))$/;

const found = new WeakMap<View, Line[]>();

/** The lines of a passage, grouped into paragraphs and tables. */
export function findLines(view: View, passage: Passage): Line[] {
  const lines = found.get(view) ?? groupLines(view, passage);
  found.set(view, lines);
  return lines;
}

function groupLines(view: View, { format, isPdf, line: firstLine = 1 }: Passage): Line[] {
  const lines: Line[] = [];
  let above: Line[] | undefined;
  /** The table's first row, while it may yet turn out to be a title. */
  let title: Line | undefined;
  let inFence = false;
  let from = 0;
  let previous = '';
  for (const text of view.text.split('\n')) {
    const to = from + text.length;
    const content = text.trim();
    const start = from + text.indexOf(content);
    const roles = view.roles.subarray(start, start + content.length);
    const leader = roles.findIndex((role) => role !== Role.leader);
    const words = leader < 0 ? '' : content.slice(leader).trim();
    const isFence = /^(?:```|~~~)/.test(content);
    if (isFence) inFence = !inFence && (previous === '' || content.length > 3);
    const isCode = isFence || inFence || format === 'diff' || (format === 'code' && roles[0] !== Role.leader);
    const kind = format === 'csv' || roles.includes(Role.bar) ? 'row' : isCode ? 'code' : 'text';
    const line: Line = { from, to, kind, block: { from, to } };
    const last = lines.at(-1);
    const startsBlock =
      format !== 'code' && /^(?:[-*+•◦▪‣●○■·]|#{1,6}|\d{1,2}[.)]|\d{1,2}(?:\.\d{1,2})+\.? ) /.test(content);
    if (kind === 'text' && last?.kind === 'text' && !startsBlock && runsOn(previous, words)) {
      line.block = last.block;
      line.block.to = to;
    }
    // A column break can leave a blank line inside a sentence.
    const beforeBlank = previous === '' && last && last.to - last.from < 2 ? lines.at(-2) : undefined;
    const isOpen = beforeBlank?.kind === 'text' && /[\p{Ll},]/u.test(view.text[beforeBlank.to - 1] ?? '');
    if (isPdf && isOpen && kind === 'text' && /^\p{Ll}/u.test(content)) {
      line.block = beforeBlank.block;
      line.block.to = to;
    }
    if (kind !== 'row') above = undefined;
    else if (above && title && isTitleOver(view, title, line)) {
      above = [...findCaption(view, lines, TITLE_LINES), line];
      title = line;
    } else if (above) {
      line.above = above;
      if (title && filledCells(view, line).filter(Boolean).length > 1) title = undefined;
    }
    // A passage that starts inside a table has no header, and its first row must not pass for one.
    else if (last ? last.kind !== 'row' : firstLine === 1) above = [...findCaption(view, lines), line];
    else if (last && lines.length === 1 && /^[-|: ]+$/.test(content)) above = [last];
    if (above?.at(-1) === line || (above?.at(-1) === last && lines.length === 1)) title = above?.at(-1);
    lines.push(line);
    previous = /^#{1,6} /.test(content) && format !== 'code' ? '' : words;
    if (content === CUT) above = undefined;
    from = to + 1;
  }
  return lines;
}

/** Whether each cell of a row holds a letter or a digit. */
function filledCells({ text, roles }: View, { from, to }: Line): boolean[] {
  const cells = text.slice(from, to).replace(/[|,;\t]/g, (sign, at) => (roles[from + at] === Role.bar ? '\n' : sign));
  return cells
    .slice(text[from] === '|' ? 1 : 0)
    .split('\n')
    .map((cell) => /[\p{L}\p{N}]/u.test(cell));
}

/** A title fills few cells of its row, and the header below it many. A header may leave only its corner empty. */
function isTitleOver(view: View, first: Line, row: Line): boolean {
  const cells = filledCells(view, first);
  const [own, below] = [cells, filledCells(view, row)].map((each) => each.filter(Boolean).length) as [number, number];
  if (below > 2) return own <= 1 || (cells[0] === true && own * 2 < below);
  return below === 2 && own === 1 && cells[0] === true && !AMOUNT.test(view.text.slice(row.from, row.to));
}

function findCaption({ text }: View, before: Line[], reach = CAPTION_LINES): Line[] {
  const isCaption = ({ from, to }: Line) => to - from < 200 && givesUnits(text.slice(from, to));
  return before.slice(-reach).filter(isCaption).slice(-1);
}

/** Whether a line break is only where the text was wrapped, and not the end of a heading, an entry or a table's row. */
function runsOn(line: string, next: string): boolean {
  if (!line || !next) return false;
  if (isMostlyNumbers(line) && isMostlyNumbers(next)) return false;
  if (LEADS_ON.test(line.slice(-8))) return true;
  if (/^[\w ]{1,30}: /.test(line) && /^[\w ]{1,30}: /.test(next)) return false;
  if (/^\p{Ll}/u.test(next)) return true;
  const width = UNSPACED.test(line) || /\p{sc=Hang}/u.test(line) ? 2 * line.length : line.length;
  return width >= SHORT_LINE && !isMostlyNumbers(line) && !isMostlyNumbers(next);
}

function isMostlyNumbers(line: string): boolean {
  const words = line.slice(0, 400).split(/\s+/);
  const numbers = words.filter((word) => /^[^\p{L}\d]{0,2}\d[^\p{L}]*(?<![,;])$/u.test(word)).length;
  return numbers >= 2 && numbers > words.filter((word) => /^\p{Ll}/u.test(word)).length;
}
