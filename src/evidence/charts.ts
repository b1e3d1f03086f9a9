// The model names a query and its columns, and the values are taken from that result. So no chart holds a typed figure.

import { z } from 'zod';
import { type Chart, chartSchema } from '../schema/chart.js';
import type { Citation } from '../schema/citation.js';
import type { Source } from '../schema/tool-output.js';
import { jsonBytes, oneLine, plural } from '../workflows/rules/text.js';
import type { AnswerPart } from './cite-tags.js';
import { sizeOf } from './figures/arithmetic.js';
import { readFigures } from './figures/read.js';
import { FigurePool, findSupport } from './figures/support.js';
import { readPassage } from './figures/tables.js';
import { splitCode } from './markdown-code.js';
import { isQuery, readQueryRows } from './query-rows.js';

const MAX_SERIES = 10;
const MAX_BARS = 400;
/** For all the charts of one answer, which share a payload with it. */
const MAX_BYTES = 250_000;
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const TYPED_LANGUAGE = /^(?:vega(?:-?lite)?|plotly|chart\.?js|[eh](?:igh)?charts|xychart(?:-beta)?)$/;
/** Mermaid's diagrams that plot amounts. The others, such as flowcharts, hold none and stay code. */
const MERMAID_CHART = /^\s*(?:pie|xychart|quadrantChart|sankey|radar|treemap)\b/m;
const TEXT_BARS = /[█▇▓▒■]{2}.*\n.*[█▇▓▒■]/;

const specificationSchema = z.strictObject({
  src: z.string(),
  ...chartSchema.omit({ rows: true }).shape,
  color: z.string().nullish(),
  title: z.string().trim().min(1).max(300),
});

class Refusal extends Error {}

/** What a fenced block holds, if it is meant as a chart. */
function readBlock(block: string): { body: string; isTyped: boolean } | undefined {
  const [, language = '', rest = ''] = /^[^`~\n]*(?:`{3,}|~{3,}) *([\w.-]*).*\n?([\s\S]*)/.exec(block) ?? [];
  const body = rest.replace(/^[ \t>]+/gm, '').replace(/(?:^|\n)(?:`{3,}|~{3,})[\s\S]*$/, '');
  const name = language.toLowerCase();
  const isMislabelled = /^(?:json)?$/.test(name) && /"src"\s*:\s*"S\d+"/.test(body) && /"mark"\s*:/.test(body);
  if (name === 'chart' || isMislabelled) return { body, isTyped: false };
  const isTyped = TYPED_LANGUAGE.test(name) || (name === 'mermaid' ? MERMAID_CHART : TEXT_BARS).test(body);
  return isTyped ? { body, isTyped } : undefined;
}

const header = ({ text }: Source) => text.split('\n', 1)[0] ?? '';

/** Gives each chart a footnote to its query, which is then checked as any other quote of that result. */
export function citeCharts(parts: AnswerPart[], sources: Source[]): AnswerPart[] {
  const SLOT = '\0';
  const tags = parts.filter((part) => 'quote' in part).values();
  const outline = parts.map((part) => ('text' in part ? part.text.replaceAll(SLOT, '\ufffd') : SLOT)).join('');
  const refill = (text: string) =>
    text.split(SLOT).flatMap((piece, index) => [...(index ? [tags.next().value as AnswerPart] : []), { text: piece }]);
  return splitCode(outline).flatMap(({ kind, text }): AnswerPart[] => {
    const block = kind === 'block' ? readBlock(text) : undefined;
    const label = block?.isTyped === false && /"src"\s*:\s*"(S\d+)"/.exec(block.body)?.[1];
    const source = label && sources.find((each) => each.id === label && isQuery(each));
    if (!source) return refill(text);
    const infoEnd = text.indexOf('\n');
    const tag = { source: label, quote: header(source), footnote: true } as const;
    return [...refill(text.slice(0, infoEnd)), tag, ...refill(text.slice(infoEnd))];
  });
}

function readSpecification(body: string) {
  let value: unknown;
  try {
    value = JSON.parse(body);
  } catch {
    throw new Refusal('its specification is not JSON');
  }
  const { data, error } = specificationSchema.safeParse(value);
  if (data) return data;
  const faults = error.issues.map((issue) => {
    if (issue.code === 'unrecognized_keys') return `cannot have "${oneLine(issue.keys.join('", "'), 60)}"`;
    if (issue.path[0] === 'mark') return 'needs a "mark" of bar, line, point or area';
    return issue.path[0] ? `needs one short text as "${String(issue.path[0])}"` : 'is not one object';
  });
  throw new Refusal(`its specification ${faults.join(', and ')}`);
}

function readChart(body: string, sources: Source[], citations: Citation[]) {
  const { src, mark, title, ...named } = readSpecification(body);
  const label = oneLine(src, 20);
  const source = sources.find(({ id }) => id === src);
  if (!source) throw new Refusal(`there is no result ${label}, or it has left the conversation`);
  if (!isQuery(source)) throw new Refusal(`${label} is not the result of a query`);
  const result = readQueryRows(source);
  if (!result) throw new Refusal("its query's result was cut short, and a chart needs all of its rows");
  const citation = citations.find((each) => each.source === src && each.quote === header(source));
  if (!citation?.verified) throw new Refusal('its query failed the check');
  if (!citation.files?.length) throw new Refusal('its query reads no table, so its rows were typed');

  const column = (name: string) => {
    const index = result.columns.indexOf(name);
    if (index >= 0 && index === result.columns.lastIndexOf(name)) return result.rows.map((row) => row[index] ?? null);
    throw new Refusal(`its query has no single column "${oneLine(name, 40)}" among ${result.columns.join(', ')}`);
  };
  const findText = (name: string) =>
    column(name).find((value) => value !== null && !(NUMBER.test(value) && Number.isFinite(Number(value))));
  // Bars that lie on their side are asked for with the amounts as x.
  const isSideways = mark === 'bar' && findText(named.y) !== undefined && findText(named.x) === undefined;
  const [x, y] = isSideways ? [named.y, named.x] : [named.x, named.y];
  const color = named.color && named.color !== x ? named.color : undefined;
  const [xs, ys, colors] = [column(x), column(y), color === undefined ? undefined : column(color)];
  const text = findText(y);
  if (text !== undefined) throw new Refusal(`"${y}" holds "${oneLine(text ?? '', 40)}", which is not a number`);
  if (ys.every((value) => value === null)) throw new Refusal(`"${y}" holds no number`);
  if (mark !== 'bar' && xs.includes(null)) throw new Refusal(`a row has no "${x}", and so no place on the axis`);
  const typed = new Set(citation.typed?.map(sizeOf));
  const invented = ys.find((value) => value !== null && Number(value) !== 0 && typed.has(Math.abs(Number(value))));
  if (invented) throw new Refusal(`the value ${invented} was typed into its query`);

  const rows = ys.map((value, at) => ({
    x: xs[at] ?? 'NULL',
    y: value,
    ...(colors && { color: colors[at] ?? 'NULL' }),
  }));
  const series = new Set(colors).size;
  if (series > MAX_SERIES) throw new Refusal(`it has ${series} colours, and the limit is ${MAX_SERIES}`);
  if (mark === 'bar' && new Set(xs).size * (series || 1) > MAX_BARS) throw new Refusal(`it has over ${MAX_BARS} bars`);
  const places = new Set<string>();
  const repeated = rows.find((row) => places.size === places.add(JSON.stringify([row.x, row.color])).size);
  if (repeated && mark !== 'point')
    throw new Refusal(`"${oneLine(repeated.x, 40)}" has several rows, which only a sum or a colour could show`);
  citation.rows = rows.length;
  const chart: Chart = { mark, title: oneLine(title, Infinity), x, y, ...(color && { color }), rows };
  return { chart, evidence: [source.text, citation.location ?? '', `${rows.length}`] };
}

/** A title may name what its query chose, such as a year, as well as what that gave. */
function checkTitle(title: string, evidence: string[]): string | undefined {
  const claims = readFigures(title).filter(({ kind, inWords }) => kind !== 'name' && kind !== 'hint' && !inWords);
  const pools = claims.length > 0 ? [new FigurePool(evidence.flatMap(readPassage))] : [];
  const missing = claims.find((claim) => findSupport(claim, pools).found.length === 0);
  return missing && `the figure ${title.slice(missing.from, missing.to)} in the chart's title is not in its query`;
}

/** What a chart states, for the review to judge against its rows. */
export const describeClaim = ({ title, x, y }: Chart) => `A chart of ${y} by ${x}, titled: ${title}`;

/** Reads an answer's blocks of code, in order. It gives nothing for one that is no chart. */
export function chartReader(sources: Source[], citations: Citation[], asked: string[]) {
  let bytes = 0;
  return (text: string): { chart: Chart | null; fault?: string } | undefined => {
    const block = readBlock(splitCode(text)[0]?.text ?? '');
    if (!block) return undefined;
    const words = block.body.replace(/[\s>]+/g, '');
    const isQuoted = citations.some(({ verified, quote }) => verified && quote.replace(/[\s>]+/g, '').includes(words));
    if (words && isQuoted) return undefined;
    try {
      if (block.isTyped) throw new Refusal('its values were typed, and are not the rows of a query');
      const { chart, evidence } = readChart(block.body, sources, citations);
      bytes += jsonBytes(chart);
      if (bytes > MAX_BYTES) throw new Refusal(`an answer's charts can hold ${plural(MAX_BYTES, 'byte')} of rows`);
      return { chart, fault: checkTitle(chart.title, [...evidence, ...asked]) };
    } catch (error) {
      if (error instanceof Refusal) return { chart: null, fault: `the chart was not drawn: ${error.message}` };
      throw error;
    }
  };
}
