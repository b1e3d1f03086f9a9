import {
  commonSize,
  count,
  leading,
  least,
  most,
  neighbours,
  type Row,
  type Rule,
  type Rules,
  type Span,
  splitWhere,
  toRows,
} from './geometry.js';
import { gapsIn, type TableStyle, tableLines } from './table.js';

/** How far apart the ends of two rules may be, in points, and still meet. */
const SLACK = 2.5;
/** A page with more is a drawing. */
const MAX_RULES = 2_000;
/** Lines with one cell, such as a section's name or wrapped text, that may stand between two full rows. */
const MAX_LONE_LINES = 6;
export const CLAUSE_NUMBER = /^(?:\d{1,2}(?:\.\d{1,2}){1,4}\.?|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]{1,4})[-.)])$/;
const PROSE_WORDS = 9;
const FORMULA = /[=∑∫∏≤≥≈]/;

/** Joins the pieces that a rule is often drawn in. */
export function mergeRules(pieces: Rule[]): Rule[] {
  const sorted = pieces.toSorted((a, b) => a.at - b.at);
  return splitWhere(sorted, (a, b) => b.at - a.at > 0.8).flatMap((level) => {
    const rules: Rule[] = [];
    for (const piece of level.sort((a, b) => a.from - b.from)) {
      const last = rules.at(-1);
      if (last && piece.from <= last.to + SLACK) last.to = Math.max(last.to, piece.to);
      else rules.push({ ...piece });
    }
    return rules;
  });
}

/** Sets of rules that are joined to each other. */
function grids({ horizontal, vertical }: Rules): Rules[] {
  if (horizontal.length + vertical.length > MAX_RULES) return [];
  const reaches = (a: Rule, b: Rule) => b.at > a.from - SLACK && b.at < a.to + SLACK;
  let found: Rules[] = vertical.map((rule) => ({ horizontal: [], vertical: [rule] }));
  for (const rule of horizontal) {
    const met = found.filter((grid) => grid.vertical.some((other) => reaches(rule, other) && reaches(other, rule)));
    if (!met.length) continue;
    found = found.filter((grid) => !met.includes(grid));
    found.push({
      horizontal: [rule, ...met.flatMap((grid) => grid.horizontal)],
      vertical: met.flatMap((grid) => grid.vertical),
    });
  }
  return found.filter((grid) => grid.horizontal.length);
}

/** Replaces the text of each ruled table with one span that stands for it. */
export function collapseRuledTables(spans: Span[], rules: Rules, style: TableStyle): Span[] {
  let rest = spans;
  for (const grid of grids(rules)) {
    const [left, right] = [least(grid.horizontal.map((r) => r.from)), most(grid.horizontal.map((r) => r.to))];
    const [top, bottom] = [least(grid.vertical.map((r) => r.from)), most(grid.vertical.map((r) => r.to))];
    const isInside = (span: Span) =>
      !span.table && span.y > top && span.y < bottom + 1 && span.left > left - SLACK && span.left < right;
    const inside = rest.filter(isInside);
    const rows = toRows(inside).map(closeFalseGaps);
    const bands = splitWhere(rows, (a, b) => grid.horizontal.some(({ at }) => at > a.y && at < b.y));
    const isDivided = (band: Row[]) => {
      const starts = band.flatMap((row) => row.spans.map((span) => span.left + 1));
      return grid.vertical.some(({ at }) => at > least(starts) && at < most(starts));
    };
    // Otherwise it is a frame, a chart, or a rule between columns of text.
    if (count(bands, isDivided) < 2) continue;
    const table = { lines: tableLines(rows, grid, style), bottom };
    const order = least(inside.map((span) => span.order));
    const whole = { text: '', left, right, y: rows[0]?.y ?? top, size: commonSize(inside), order, table };
    rest = [...rest.filter((span) => !isInside(span)), whole];
  }
  return rest;
}

const covers = (row: Row, other: Row) =>
  count(gapsIn(other), (gap) => row.spans.some((span) => span.left < gap.from && span.right > gap.to));

function linesUp(a: Row, b: Row): boolean {
  const shared = count(gapsIn(a), (gap) =>
    gapsIn(b).some((other) => Math.min(gap.to, other.to) - Math.max(gap.from, other.from) > 0.4 * a.size),
  );
  return shared >= (Math.min(a.spans.length, b.spans.length) - 1) / 2 || (!covers(a, b) && !covers(b, a));
}

/** The parts of a displayed formula stand at many heights, or it has its number at the right. */
function isFormula(rows: Row[]): boolean {
  const signs = count(rows, ({ spans }) => spans.some(({ text }) => FORMULA.test(text)));
  const isNumbered = rows.some(({ spans }) => /^\(\d{1,3}[a-z]?\)$/.test(spans.at(-1)?.text ?? ''));
  const tangled = count(neighbours(rows), ([a, b]) => leading(a, b) < 0.95);
  return signs > 0 && (tangled >= (rows.length - 1) / 3 || (isNumbered && signs >= rows.length / 2));
}

/** Clauses whose numbers hang in the margin. As a table, their sentences would be cut into rows. */
function isNumberedProse(rows: Row[]): boolean {
  const isNumbered = ({ spans }: Row) => spans.length === 2 && CLAUSE_NUMBER.test(spans[0]?.text ?? '');
  return rows.every(isNumbered) && rows.some(({ spans }) => (spans[1]?.text.split(' ').length ?? 0) >= PROSE_WORDS);
}

/** How many rows from `start` on make a table with no ruled columns. None, if no table starts there. */
export function unruledTableLength(rows: Row[], start: number): number {
  const isPlain = (row: Row) => !row.spans.some((span) => span.table);
  let full = rows[start];
  if (!full || full.spans.length < 2 || !isPlain(full)) return 0;
  const fullRows = [full];
  let widest = full;
  let end = start + 1;
  for (let at = end; at < rows.length && at - end <= MAX_LONE_LINES; at++) {
    const row = rows[at] as Row;
    const distance = leading(rows[at - 1] as Row, row);
    if (!isPlain(row) || distance > 4) break;
    if (row.spans.length > 1) {
      if (!linesUp(full, row)) break;
      // After a line that stands alone, such as a heading, only the same columns continue the table.
      if (at > end && covers(row, widest) + covers(widest, row) > 0 && fullRows.length > 1) break;
      full = row;
      fullRows.push(row);
      if (row.spans.length > widest.spans.length) widest = row;
      end = at + 1;
    } else if (covers(row, widest) && (covers(row, widest) > 1 || distance > 1.45 || widest.spans.length < 4)) break;
    else if (at === end && distance < 1.45 && (row.spans[0]?.left ?? 0) > (widest.spans[0]?.right ?? 0)) end = at + 1;
  }
  if (isFormula(rows.slice(start, end)) || isNumberedProse(fullRows)) return 0;
  // The stretched spaces of justified lines can line up by chance.
  const hasWideGap = fullRows.some((row) => gapsIn(row).some((gap) => gap.to - gap.from > 1.6 * row.size));
  const isDense = fullRows.length > 2 && fullRows.length > 0.7 * (end - start);
  return fullRows.length > 1 && (hasWideGap || isDense) ? end - start : 0;
}

// Gaps in a line that look like a table's and are not.

const BULLET = /^(?:[•◦▪▫■□●○‣∙·►▶➢➤✓\ue000-\uf8ff]|\[[ x]\])$/u;
const ITEM_MARK = /^(?:[-–—*o]|\^\S{1,3}|\[\w{1,4}\]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,4})[.)])$/;
const SECTION_NUMBER = /^\d{1,2}(?:\.\d{1,2}){0,4}\.?$/;

function join(spans: Span[]): Span {
  return { ...(spans.at(-1) as Span), left: spans[0]?.left ?? 0, text: spans.map((span) => span.text).join(' ') };
}

/** A justified line whose spaces are all stretched alike. */
function isStretched({ spans, size }: Row): boolean {
  const gaps = neighbours(spans).map(([a, b]) => b.left - a.right);
  const words = count(spans, ({ text }) => /^\p{Ll}\S*$/u.test(text));
  return gaps.length > 2 && most(gaps) - least(gaps) < 0.03 * size && most(gaps) < 4 * size && words > spans.length / 2;
}

/** Joins stretched words, and joins a bullet, an item's number or a currency sign to what follows it. */
export function closeFalseGaps(row: Row): Row {
  if (row.spans.length < 2 || row.spans.some((span) => span.table)) return row;
  if (isStretched(row)) return { ...row, spans: [join(row.spans)] };
  const isPrefix = (span: Span, next: Span) => {
    const gap = (next.left - span.right) / span.size;
    if (/^\p{Sc}$/u.test(span.text)) return /^[^\p{L}]+$/u.test(next.text);
    if (!/\p{L}/u.test(next.text)) return false;
    if (BULLET.test(span.text)) return gap < 3 && (span === row.spans[0] || gap < 1.5);
    return (
      row.spans.length === 2 &&
      ((ITEM_MARK.test(span.text) && gap < 3) || (SECTION_NUMBER.test(span.text) && gap < 1.5))
    );
  };
  return { ...row, spans: splitWhere(row.spans, (span, next) => !isPrefix(span, next)).map(join) };
}
