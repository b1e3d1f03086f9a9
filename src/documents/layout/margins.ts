import { commonSize, count, leading, least, most, neighbours, type Row, type Span, toRows } from './geometry.js';

/** The share of a page's height, at each end, in which a margin's text can stand. */
const ZONE = 0.2;
const MAX_LINES = 3;
const PAGE_NUMBER = /^[-–—[( ]*(?:(?:page|p\.) ?)?(?:\d{1,4}|[ivxlc]{1,6})(?: ?(?:of|\/) ?\d{1,4})?[-–—\]) ]*$/i;
const MIN_NUMBERS = 4;

/** The numbers beside the lines of a manuscript or a court paper, which would otherwise stand in every sentence. */
function findLineNumbers(spans: Span[]): Span[] {
  const isNumber = (span: Span) => /^\d{1,4}$/.test(span.text);
  const text = spans.filter((span) => !isNumber(span));
  const [left, right] = [least(text.map((span) => span.left)), most(text.map((span) => span.right))];
  // The rows of a numbered table or list do not run on into each other.
  const runOn = count(text, (span) => /^\p{Ll}/u.test(span.text) && span.text.length > 30);
  if (runOn < Math.max(3, toRows(text).length / 4)) return [];
  const numbers = spans.filter(isNumber).sort((a, b) => a.y - b.y);
  return [numbers.filter((span) => span.right < left), numbers.filter((span) => span.left > right)].flatMap((side) => {
    const steps = neighbours(side).map(([a, b]) => Number(b.text) - Number(a.text));
    const isCounting = [1, 5, 10].some((step) => count(steps, (found) => found === step) >= 0.8 * steps.length);
    return side.length >= MIN_NUMBERS && isCounting ? side : [];
  });
}

interface Page {
  spans: Span[];
  height: number;
}

interface Margins {
  head: Row[];
  body: Span[];
  foot: Row[];
}

const textOf = (row: Row) => row.spans.map((span) => span.text).join(' ');

/** The groups of lines at one edge, outermost first, that a blank line parts from the rest of the page. */
function edgeGroups(rows: Row[], isInZone: (row: Row) => boolean): Row[][] {
  const groups: Row[][] = [];
  let start = 0;
  for (const [at, row] of rows.slice(0, MAX_LINES).entries()) {
    if (!isInZone(row)) break;
    const next = rows[at + 1];
    if (next && Math.abs(leading(row, next)) < 1.7) continue;
    groups.push(rows.slice(start, at + 1));
    start = at + 1;
  }
  return groups;
}

/** What a running line has in common with its fellows: its place, and its text or a number that follows the page's. */
function signatures(row: Row, pageIndex: number): string[] {
  const text = textOf(row);
  const numbers = (text.match(/(?<![\d^.,])\b\d{1,5}\b(?![.,]\d)/g) ?? []).map((number) => Number(number) - pageIndex);
  return [text, ...numbers].map((mark) => `${Math.round(row.y / 4)} ${mark}`);
}

/** Parts each page's running heads, footers and page number from its body. */
export function findMargins(pages: Page[]): Margins[] {
  const edges = pages.map(({ spans, height }) => {
    const rows = toRows(spans);
    return [
      edgeGroups(rows, (row) => row.y < ZONE * height),
      edgeGroups(rows.toReversed(), (row) => row.y > (1 - ZONE) * height),
    ];
  });
  const pagesWith = new Map<string, number>();
  for (const [index, groups] of edges.entries()) {
    const marks = new Set(groups.flat(2).flatMap((row) => signatures(row, index)));
    for (const mark of marks) pagesWith.set(mark, (pagesWith.get(mark) ?? 0) + 1);
  }
  const enough = pages.length > 6 ? 3 : 2;

  return pages.map(({ spans, height }, index) => {
    const bodySize = commonSize(spans);
    const isRunning = (row: Row, isOutermost: boolean) => {
      // Slides repeat their titles, and long tables their headers.
      if (row.size > 1.3 * bodySize || row.spans.length > 3) return false;
      if (signatures(row, index).some((mark) => (pagesWith.get(mark) ?? 0) >= enough)) return true;
      if (!isOutermost) return false;
      // With too few pages to compare, a head is known by the page number at one end.
      const isHead =
        pages.length < 2 * enough && row.y < ZONE * height && row.spans.length === 2 && row.size < bodySize;
      return (row.spans.length === 1 || isHead) && row.spans.some((span) => PAGE_NUMBER.test(span.text));
    };
    const [head = [], foot = []] = (edges[index] ?? []).map((groups) => {
      const end = groups.findIndex((rows, at) => !rows.every((row) => isRunning(row, at === 0 && rows.length === 1)));
      return (end < 0 ? groups : groups.slice(0, end)).flat();
    });
    const taken = new Set([...head, ...foot].flatMap((row) => row.spans));
    // A page that holds nothing else has no margin.
    if (taken.size === spans.length && !PAGE_NUMBER.test(spans[0]?.text ?? ''))
      return { head: [], body: spans, foot: [] };
    const body = spans.filter((span) => !taken.has(span));
    const numbers = findLineNumbers(body);
    const [first] = numbers;
    if (first)
      foot.push({ ...first, spans: [{ ...first, text: `[lines numbered ${first.text} to ${numbers.at(-1)?.text}]` }] });
    return { head, body: body.filter((span) => !numbers.includes(span)), foot: foot.reverse() };
  });
}
