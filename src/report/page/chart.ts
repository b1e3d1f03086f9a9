import type { Step } from '../../schema/report.js';
import { formatTokens, formatUsd } from '../../workflows/rules/format.js';
import { plural } from '../../workflows/rules/text.js';
import { stepName } from '../steps.js';
import { type Html, html } from './html.js';

const MAX_COLUMNS = 120;
const MAX_STEP_LABELS = 6;

/** One or more model calls in a row. */
interface Column {
  name: string;
  step: number;
  context: number;
  usd: number;
  compacted: boolean;
}

// Positions are percentages, so that a plot takes any width while its text keeps its size.
export const percent = (share: number) => `${Number((share * 100).toFixed(2))}%`;

/** Context size and spend by step, one above the other. */
export function renderChart(timeline: Step[]): Html | undefined {
  if (timeline.length < 2) return undefined;
  const callsPerColumn = Math.ceil(timeline.length / MAX_COLUMNS);
  const columns = toColumns(timeline, callsPerColumn);
  const compactions = timeline.filter(({ kind }) => kind === 'compaction').length;
  const legend = compactions > 0 && html`<span class="legend"><i></i>${plural(compactions, 'compaction')}</span>`;
  const spent = columns.some(({ usd }) => usd > 0);
  return html`<figure class="chart">
<h3>Context size, in tokens ${legend}</h3>${contextPlot(columns)}
${spent && html`<h3>Spend so far</h3>${spendPlot(columns)}`}
<svg class="axis" aria-hidden="true"><text x="-8" y="14" text-anchor="end">step</text>${stepLabels(columns)}</svg>
${callsPerColumn > 1 && html`<figcaption>Each bar shows the largest context of ${callsPerColumn} model calls.</figcaption>`}
</figure>`;
}

function toColumns(timeline: Step[], size: number): Column[] {
  return timeline.flatMap((first, index) => {
    if (index % size) return [];
    const calls = timeline.slice(index, index + size);
    const last = calls.at(-1) ?? first;
    return {
      name: size === 1 ? stepName(first) : `Steps ${first.step} to ${last.step}`,
      step: first.step,
      context: Math.max(...calls.map(({ inTokens }) => inTokens)),
      usd: last.usdTotal,
      compacted: calls.some(({ kind }) => kind === 'compaction'),
    };
  });
}

function contextPlot(columns: Column[]): Html {
  const largest = Math.max(...columns.map(({ context }) => context));
  const width = 1 / columns.length;
  const barWidth = Math.min(width * 0.72, 0.06);
  const radius = columns.filter(({ compacted }) => compacted).length > 30 ? 1.5 : 3.5;
  return plot(`Context size by step, at most ${formatTokens(largest)} tokens`, largest, formatTokens, (top) =>
    columns.map(({ name, context, usd, compacted }, index) => {
      const middle = (index + 0.5) * width;
      const y = percent(1 - context / top);
      return html`<rect class="bar" x="${percent(middle - barWidth / 2)}" width="${percent(barWidth)}" y="${y}" height="${percent(context / top)}"><title>${name}: ${formatTokens(context)} tokens, ${formatUsd(usd)} so far</title></rect>${
        compacted &&
        html`<circle class="compaction" cx="${percent(middle)}" cy="${y}" r="${radius}" transform="translate(0 -7)"/>`
      }`;
    }),
  );
}

function spendPlot(columns: Column[]): Html {
  const total = Math.max(...columns.map(({ usd }) => usd));
  return plot(`Spend by step, rising to ${formatUsd(total)}`, total, formatUsd, (top) => {
    const points = columns.map(({ usd }, index) => `${index + 0.5},${(100 - (100 * usd) / top).toFixed(2)}`).join(' ');
    return html`<svg viewBox="0 0 ${columns.length} 100" preserveAspectRatio="none"><polygon class="area" points="0.5,100 ${points} ${columns.length - 0.5},100"/><polyline class="line" points="${points}"/></svg>`;
  });
}

/** A frame with grid lines at round values. `draw` is told the value at its top. */
function plot(label: string, largest: number, format: (value: number) => string, draw: (top: number) => Html | Html[]) {
  const interval = roundUp((largest || 4) / 4);
  const intervals = Math.ceil(largest / interval) || 1;
  const grid = Array.from({ length: intervals + 1 }, (_, index) => {
    const y = percent(1 - index / intervals);
    return html`<line x2="100%" y1="${y}" y2="${y}"/><text x="-8" y="${y}" dy="4" text-anchor="end">${format(index * interval)}</text>`;
  });
  return html`<svg class="plot" role="img" aria-label="${label}">${grid}${draw(interval * intervals)}</svg>`;
}

/** The next number of the form 1, 2 or 5 times a power of ten. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/** Labels round step numbers, each under the column that holds it. */
function stepLabels(columns: Column[]): Html[] {
  const first = columns[0]?.step ?? 0;
  const last = columns.at(-1)?.step ?? 0;
  const interval = roundUp(Math.max(1, (last - first) / MAX_STEP_LABELS));
  const labels: Html[] = [];
  for (let value = Math.ceil(first / interval) * interval; value <= last; value += interval) {
    const exact = columns.findIndex(({ step }) => step === value);
    const index = exact >= 0 ? exact : columns.findLastIndex(({ step }) => step < value);
    const x = percent((index + 0.5) / columns.length);
    labels.push(html`<text x="${x}" y="14" text-anchor="middle">${value.toLocaleString('en-US')}</text>`);
  }
  return labels;
}
