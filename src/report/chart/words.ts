// What every format says of a chart, as plain text.
import type { Chart } from '../../schema/chart.js';
import { plural } from '../../workflows/rules/text.js';
import type { Cell } from '../answer/parse.js';

/** Each stands out on white and on the dark page. */
const COLOURS = '#2a8c7c #d9822b #5b7fd6 #c8517a #8a9a2f #9a6fd0 #3aa6c4 #a9764f #d1504a #858a91'.split(' ');
const MARKS = { bar: 'Bar chart', line: 'Line chart', point: 'Scatter plot', area: 'Area chart' };

/** A chart with no `color` has one series, with no name. */
export const seriesOf = ({ rows }: Chart) =>
  [...new Set(rows.map(({ color }) => color))].map((name, index) => ({ name, colour: COLOURS[index] as string }));

/** The first row is the header, and the last column has the amounts. */
export const tableOf = (chart: Chart): string[][] =>
  [chart, ...chart.rows].map(({ x, color, y }) => [x, ...(color === undefined ? [] : [color]), y ?? 'NULL']);

export const cellsOf = (chart: Chart): Cell[][] =>
  tableOf(chart).map((row) =>
    row.map((text, at) => ({ runs: [{ kind: 'text', text }], align: at === row.length - 1 ? 'right' : undefined })),
  );

export function describeGaps({ rows, y }: Chart): string | undefined {
  const count = rows.filter((row) => row.y === null).length;
  return count ? `Not drawn: ${plural(count, 'row')} with no ${y}.` : undefined;
}

/** For a reader who cannot see it. */
export function describeChart({ mark, title, x, y, color, rows }: Chart): string {
  const ranked = rows.filter((row) => row.y !== null).sort((a, b) => Number(a.y) - Number(b.y));
  const [lowest, highest] = [ranked[0], ranked.at(-1)].map(
    (row) => `${row?.y} (${[row?.x, row?.color].filter(Boolean).join(', ')})`,
  );
  const by = color ? `${x} and ${color}` : x;
  return `${title}. ${MARKS[mark]} of ${y} by ${by}, from ${plural(rows.length, 'row')}. Lowest: ${lowest}. Highest: ${highest}.`;
}
