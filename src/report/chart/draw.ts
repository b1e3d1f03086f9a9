import type { Chart } from '../../schema/chart.js';
import { type Html, html } from '../page/html.js';
import { loadPlot } from './plot.js';
import { seriesOf } from './words.js';

const FONT_PX = 12;
const CHAR_PX = 6.8;
const BAR_SHARE = 0.8;
/** Up to this many rows, each point of a line is marked, and each mark names its row. */
const FEW_ROWS = 60;
const DATE = /^\d{4}-\d\d(?:-\d\d(?: \d\d:\d\d(?::[\d.]+)?)?)?$/;

const textWidth = (texts: string[]) =>
  CHAR_PX * texts.reduce((most, text) => Math.max(most, text.replace(/[\u2e80-\ud7ff]/g, '..').length), 0);
const toTime = (text: string) => (DATE.test(text) ? Date.parse(text.replace(/ (.*)/, 'T$1Z')) : Number.NaN);
const toNumber = (text: string) => (/^-?(?!0\d)\d/.test(text) ? Number(text) : Number.NaN);
const isSorted = (values: number[]) =>
  [1, -1].some((sign) => values.every((value, at) => sign * (value - (values[at - 1] ?? value)) >= 0));

/** Years have no comma, and no digit that tells two ticks apart is rounded away. */
function numberFormat(values: number[]): (value: number) => string {
  const areYears = values.every((value) => Number.isInteger(value) && value >= 1000 && value < 2200);
  const notation = values.some((value) => Math.abs(value) >= 1e6) ? 'compact' : 'standard';
  return new Intl.NumberFormat('en-US', { notation, useGrouping: !areYears, maximumSignificantDigits: 12 }).format;
}

/** Where each x stands. Dates and numbers keep their distances, except under bars. Other values keep the query's order. */
function placeValues({ mark, rows }: Chart) {
  const labels = [...new Set(rows.map(({ x }) => x))];
  const measure = [toTime, toNumber].find((read) => labels.every((label) => Number.isFinite(read(label))));
  if (measure && mark !== 'bar' && labels.length > 1) return { place: measure, isTime: measure === toTime };
  const isRanking = !isSorted(labels.map(measure ?? (() => 0))) && isSorted(rows.map(({ y }) => Number(y)));
  const isSequence = measure !== undefined && !isRanking;
  if (isSequence) labels.sort((a, b) => measure(a) - measure(b));
  const indexes = new Map(labels.map((label, index) => [label, index]));
  return { place: (label: string) => indexes.get(label) as number, labels, isSequence };
}

/** What draws the picture for Word knows no `em`. */
const inPixels = (value: string) =>
  value.replace(/^(-?[\d.]+)em$/, (_, size) => `${size * FONT_PX}`).replace(/(\.\d{3})\d+/g, '$1');

interface Node {
  /** Absent on text. */
  localName?: string;
  textContent: string;
  attributes: ArrayLike<{ name: string; value: string }>;
  childNodes: ArrayLike<Node>;
}

/** Plot's own styles are left out, since the page's policy allows none. */
function serialize({ localName, textContent, attributes, childNodes }: Node): Html {
  if (!localName) return html`${textContent.toWellFormed()}`;
  if (localName === 'style') return html``;
  const kept = Array.from(attributes).filter(({ name }) => !/^(?:style|class|aria-)/.test(name));
  // What draws the picture for Word misplaces a date's second line, unless that has a place of its own.
  const written = kept.map(({ name, value }) =>
    localName === 'tspan' && name === 'dy' ? html` y="${1.75 * FONT_PX}"` : html` ${name}="${inPixels(value)}"`,
  );
  return html`<${localName}${written}>${Array.from(childNodes, serialize)}</${localName}>`;
}

/** A chart as the content of an SVG of this width. Its text takes the current colour. */
export function drawChart(chart: Chart, width: number): { content: Html; height: number } {
  const { Plot, document } = loadPlot();
  const { mark } = chart;
  const series = seriesOf(chart);
  const { place, labels, isTime, isSequence } = placeValues(chart);
  const data = chart.rows
    .map(({ x, y, color }) => {
      const index = series.findIndex(({ name }) => name === color);
      const start = place(x) + BAR_SHARE * (index / series.length - 0.5);
      const title = `${[x, color].filter(Boolean).join(', ')}: ${y}`;
      const [value, end] = [Number(y ?? Number.NaN), start + BAR_SHARE / series.length];
      return { at: place(x), value, start, end, colour: series[index]?.colour, title };
    })
    .sort((a, b) => a.at - b.at);
  const values = data.map(({ value }) => value).filter(Number.isFinite);
  const positions = data.map(({ at }) => at);

  const spanned = mark === 'bar' || mark === 'area' || new Set(values).size === 1 ? [0, ...values] : values;
  const valueScale = Plot.scale({
    y: { type: 'linear', domain: [Math.min(...spanned), Math.max(...spanned)], nice: 5 },
  });
  const formatValue = numberFormat([0, ...values]);
  const [low = 0, high = 0] = valueScale.domain as number[];
  const valueRoom = 14 + textWidth([low, high, low + (high - low) / 5].map((end) => formatValue(+end.toPrecision(3))));
  const labelRoom = textWidth(labels ?? []) + 8;
  const fitting = Math.max(2, Math.floor((width - valueRoom - 20) / labelRoom));
  // Names that do not fit side by side go one below the other, where none is left out.
  const isSideways = !!labels && labels.length > fitting && !isSequence && (mark === 'bar' || mark === 'point');
  const every = isSideways ? 1 : Math.ceil((labels?.length ?? 1) / fitting);
  const marginLeft = isSideways ? Math.min(labelRoom + 6, width * 0.42) : valueRoom;
  const rowHeight = mark === 'bar' ? Math.max(22, 12 * series.length) : 22;
  const height = isSideways ? 70 + labels.length * rowHeight : Math.round(150 + width / 4);

  const [along, across] = isSideways ? (['y', 'x'] as const) : (['x', 'y'] as const);
  const axis = (name: 'x' | 'y', label: string, options: object) =>
    name === 'x'
      ? Plot.axisX({ label, labelAnchor: 'center', labelArrow: 'none', labelOffset: isTime ? 46 : 36, ...options })
      : Plot.axisY({ label, labelAnchor: 'top', labelArrow: 'none', tickSize: 0, ...options });
  /** A count has no tick at a half. */
  const wholeTicks = (all: number[], format: (value: number) => string) => (value: number) =>
    Number.isInteger(value) || !all.every(Number.isInteger) ? format(value) : '';
  const tickCount = isSideways ? Math.min(5, (width - marginLeft) / (valueRoom + 20)) : 5;
  const positionAxis = labels
    ? {
        ticks: labels.map((_, index) => index).filter((index) => index % every === 0),
        tickFormat: (index: number) => labels[index],
        textOverflow: 'ellipsis-middle',
        lineWidth: (isSideways ? marginLeft - 14 : (width - valueRoom) / Math.min(fitting, labels.length)) / FONT_PX,
      }
    : {
        ticks: Math.min(width / 90, new Set(positions).size - 1),
        ...(!isTime && { tickFormat: wholeTicks(positions, numberFormat(positions)) }),
      };

  const grid = { ticks: tickCount, strokeOpacity: 0.2 };
  const isFew = data.length <= FEW_ROWS;
  const point = { [along]: 'at', [across]: 'value', z: 'colour' };
  const bar = { [`${along}1`]: 'start', [`${along}2`]: 'end', [`${across}1`]: 0, [`${across}2`]: 'value' };
  const title = isFew ? 'title' : undefined;
  const isJoined = mark === 'line' || mark === 'area';
  const svg = Plot.plot({
    document,
    width,
    height,
    marginLeft,
    marginRight: 22,
    marginTop: 28,
    marginBottom: isTime ? 50 : 40,
    color: { type: 'identity' },
    [across]: { domain: [low, low === high ? 1 : high] },
    [along]: labels
      ? { domain: [-0.5, labels.length - 0.5], reverse: isSideways }
      : { type: isTime ? 'utc' : 'linear', inset: 8 },
    marks: [
      isSideways ? Plot.gridX(grid) : Plot.gridY(grid),
      axis(across, chart.y, { ticks: tickCount, tickFormat: wholeTicks(values, formatValue) }),
      axis(along, chart.x, positionAxis),
      mark === 'bar' ? Plot.rect(data, { ...bar, fill: 'colour', title }) : null,
      // Areas overlap: a stack would show sums that the query never gave.
      mark === 'area' ? Plot.areaY(data, { ...point, y1: 0, y2: 'value', fill: 'colour', fillOpacity: 0.2 }) : null,
      low <= 0 && high >= 0 ? Plot[isSideways ? 'ruleX' : 'ruleY']([0]) : null,
      isJoined ? Plot.line(data, { ...point, stroke: 'colour', strokeWidth: isFew ? 2 : 1.5 }) : null,
      mark === 'point' || (isJoined && isFew) ? Plot.dot(data, { ...point, fill: 'colour', r: 3, title }) : null,
    ],
  });
  const parts = Array.from(svg.childNodes, serialize);
  return { content: html`<g fill="currentColor" font-size="${FONT_PX}" text-anchor="middle">${parts}</g>`, height };
}
