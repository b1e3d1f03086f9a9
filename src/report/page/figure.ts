import type { Chart } from '../../schema/chart.js';
import { plural } from '../../workflows/rules/text.js';
import { drawChart } from '../chart/draw.js';
import { describeChart, describeGaps, seriesOf } from '../chart/words.js';
import { type Html, html } from './html.js';

/** A drawing that shrank to a phone's width would have text too small to read, so the style sheet picks one of two. */
const WIDTHS = { wide: 660, narrow: 330 };

/** An answer's chart under its caption, with its rows folded below it. */
export function renderFigure(chart: Chart, caption: Html[], table: Html): Html {
  const drawings = Object.entries(WIDTHS).map(([name, width]) => {
    const { content, height } = drawChart(chart, width);
    return html`<svg class="drawing ${name}" viewBox="0 0 ${width} ${height}" role="img" aria-label="${describeChart(chart)}">${content}</svg>`;
  });
  const key = seriesOf(chart).map(
    ({ name, colour }) =>
      html`<span><svg viewBox="0 0 1 1" aria-hidden="true"><rect width="1" height="1" fill="${colour}"/></svg>${name}</span>`,
  );
  const gaps = describeGaps(chart);
  return html`<figure class="figure"><figcaption dir="auto">${caption}</figcaption>
${chart.color && html`<div class="key"><span>${chart.color}:</span>${key}</div>`}${drawings}
${gaps && html`<div class="small">${gaps}</div>`}<details><summary>Its ${plural(chart.rows.length, 'row')}</summary>${table}</details></figure>`;
}
