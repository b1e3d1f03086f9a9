import { createRequire } from 'node:module';
import { ImageRun, Paragraph } from 'docx';
import type { Chart } from '../../schema/chart.js';
import { drawChart } from '../chart/draw.js';
import { describeChart, describeGaps, seriesOf } from '../chart/words.js';
import { html } from '../page/html.js';
import { paragraph, runs, xmlSafe } from './text.js';

/** The text's width and a page's height, in Word's pixels. */
const [WIDTH, MAX_HEIGHT] = [600, 820];
/** For 288 dots an inch. */
const SHARPNESS = 3;

/** The picture's font has only some alphabets. With others, the rows are needed beside it. */
export const hasUndrawnLetters = ({ x, y, rows }: Chart) =>
  [x, y, ...rows.map((row) => row.x)].some((text) => /(?![\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}])\p{L}/u.test(text));

function toPicture(chart: Chart) {
  const require = createRequire(import.meta.url);
  const { GlobalFonts, Image, createCanvas } = require('@napi-rs/canvas') as typeof import('@napi-rs/canvas');
  // A server may have no font of its own.
  if (!GlobalFonts.has('Chart'))
    GlobalFonts.registerFromPath(require.resolve('pdfjs-dist/standard_fonts/LiberationSans-Regular.ttf'), 'Chart');
  const { content, height } = drawChart(chart, WIDTH);
  const canvas = createCanvas(WIDTH * SHARPNESS, height * SHARPNESS);
  const image = new Image();
  const svg = html`<svg xmlns="http://www.w3.org/2000/svg" width="${canvas.width}" height="${canvas.height}" viewBox="0 0 ${WIDTH} ${height}" color="#22201c" font-family="Chart"><rect width="100%" height="100%" fill="#fff"/>${content}</svg>`;
  image.src = Buffer.from(xmlSafe(svg.markup));
  canvas.getContext('2d').drawImage(image, 0, 0);
  const scale = Math.min(1, MAX_HEIGHT / height);
  return { data: canvas.toBuffer('image/png'), transformation: { width: WIDTH * scale, height: height * scale } };
}

/** A chart's key and its picture. */
export function chartParagraphs(chart: Chart): Paragraph[] {
  const key = seriesOf(chart).flatMap(({ name, colour }) => [
    ...runs('  ■\u00a0', { color: colour }),
    ...runs(`${name}`),
  ]);
  const altText = { name: 'Chart', title: xmlSafe(chart.title), description: xmlSafe(describeChart(chart)) };
  const gaps = describeGaps(chart);
  return [
    ...(chart.color
      ? [new Paragraph({ style: 'Note', keepNext: true, children: [...runs(`${chart.color}:`), ...key] })]
      : []),
    new Paragraph({ children: [new ImageRun({ type: 'png', ...toPicture(chart), altText })] }),
    ...(gaps ? [paragraph('Note', gaps)] : []),
  ];
}
