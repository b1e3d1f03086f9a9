// Gaps in a line that look like a table's and are not.
import { count, least, most, neighbours, type Row, type Span, splitWhere } from './geometry.js';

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
