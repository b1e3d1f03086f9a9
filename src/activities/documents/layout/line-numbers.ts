import { count, least, most, neighbours, type Span, toRows } from './geometry.js';

const MIN_NUMBERS = 4;

/** The numbers beside the lines of a manuscript or a court paper, which would otherwise stand in every sentence. */
export function findLineNumbers(spans: Span[]): Span[] {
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
