// Shapes, tables, charts and diagrams, which Word, Excel and PowerPoint store alike.
import { figureMark } from '../figures.js';
import {
  continued,
  embeddedObject,
  joinBlocks,
  paragraph,
  picture,
  singleLine,
  table,
  unread,
} from '../markup/blocks.js';
import { type Level, ListCounter } from '../markup/numbering.js';
import { inFont, joinRuns, type Run, withLink } from '../markup/runs.js';
import { child, children, descendants, textContent, type XmlElement } from '../markup/xml.js';
import { displayNumber } from '../sheets/numbers.js';
import { equation } from './equation.js';
import { chosenChildren, isTrue, type Part } from './part.js';

/** Placeholders that repeat on every slide and say nothing. */
const FURNITURE = new Set(['sldNum', 'sldImg']);
const EMU_PER_POINT = 12_700;
const NUMBER_FORMATS = { alphaLc: 'lowerLetter', alphaUc: 'upperLetter', romanLc: 'lowerRoman', romanUc: 'upperRoman' };

const words = (element: XmlElement | undefined) =>
  singleLine(
    descendants(element, 'p', 'v')
      .map((line) => (line.name === 'v' ? textContent(line) : descendants(line, 't').map(textContent).join('')))
      .join(' '),
  );

/** The values that a chart keeps for a series, by the index of the point. Levels of categories are joined. */
function points(data: XmlElement | undefined): Map<number, string> {
  const [code] = descendants(data, 'formatCode');
  const isNumeric = descendants(data, 'numCache', 'numLit').length > 0;
  const values = new Map<number, string>();
  for (const point of descendants(data, 'pt')) {
    const [index, value] = [Number(point.attributes.idx), textContent(point).trim()];
    const format = point.attributes.formatCode ?? textContent(code);
    const shown = isNumeric && value && Number.isFinite(Number(value)) ? displayNumber(Number(value), format) : value;
    values.set(index, `${shown} ${values.get(index) ?? ''}`.trim());
  }
  return values;
}

/** A chart's titles, and its data as tables with a column for each series. */
function chartText(root: XmlElement): string {
  const tables = new Map<string, { heading: string; values: Map<number, string> }[]>();
  for (const [index, series] of descendants(root, 'ser').entries()) {
    const categories = points(child(series, 'cat') ?? child(series, 'xVal'));
    const key = JSON.stringify([...categories]);
    const columns = tables.get(key) ?? [{ heading: '', values: categories }];
    const heading = words(child(series, 'tx')) || `Series ${index + 1}`;
    columns.push({ heading, values: points(child(series, 'val') ?? child(series, 'yVal')) });
    const sizes = child(series, 'bubbleSize');
    if (sizes) columns.push({ heading: `${heading}, size`, values: points(sizes) });
    tables.set(key, columns);
  }
  // Waterfalls, histograms and other newer charts keep their data apart from their series.
  for (const data of children(child(root, 'chartData'), 'data')) {
    const columns = children(data).map((dimension) => ({ heading: '', values: points(dimension) }));
    tables.set(`data ${data.attributes.id}`, columns);
  }
  const data = [...tables.values()].map((columns) => {
    const indexes = [...new Set(columns.flatMap(({ values }) => [...values.keys()]))].sort((a, b) => a - b);
    const rows = indexes.map((index) => columns.map(({ values }) => values.get(index) ?? ''));
    return table([columns.map(({ heading }) => heading), ...rows]);
  });
  const titles = descendants(root, 'title').map(words).filter(Boolean).join('; ');
  return joinBlocks([titles ? `[chart: ${titles}]` : '[chart]', ...data]);
}

function readRun(element: XmlElement, part: Part): Run {
  if (element.name === 'br') return { text: '\n' };
  if (element.name === 'm') return { text: children(element).map(equation).join('') };
  const properties = child(element, 'rPr');
  const { baseline = '0', strike = 'noStrike' } = properties?.attributes ?? {};
  const raised = Number.parseFloat(baseline);
  const font = (kind: string) => child(properties, kind)?.attributes.typeface;
  const stored = textContent(child(element, 't')).replace(/[\uf020-\uf0ff]/g, (char) => inFont(char, font('sym')));
  return {
    text: withLink(inFont(stored, font('latin')), part.target(child(properties, 'hlinkClick')?.attributes['r:id'])),
    position: raised > 0 ? 'super' : raised < 0 ? 'sub' : 'normal',
    struck: strike !== 'noStrike',
  };
}

function listLevel(properties: XmlElement | undefined, depth: number): Level {
  const { type, startAt = 1 } = child(properties, 'buAutoNum')?.attributes ?? {};
  if (!type) return { format: child(properties, 'buChar') || depth ? 'bullet' : 'none', pattern: '', start: 1 };
  const format = Object.entries(NUMBER_FORMATS).find(([prefix]) => type.startsWith(prefix))?.[1] ?? 'decimal';
  const closing = type.includes('Paren') ? ')' : type.endsWith('Period') ? '.' : '';
  return { format, pattern: `${type.endsWith('Both') ? '(' : ''}%${depth + 1}${closing}`, start: Number(startAt) };
}

function bodyText(body: XmlElement | undefined, part: Part): string {
  const counter = new ListCounter();
  const levels: Level[] = [];
  const lines = children(body, 'p').map((element) => {
    const text = joinRuns(chosenChildren(element).map((run) => readRun(run, part)));
    if (!text.trim()) return '';
    const properties = child(element, 'pPr');
    const depth = Math.min(Number(properties?.attributes.lvl) || 0, 8);
    const level = listLevel(properties, depth);
    const restartAt = JSON.stringify(level) === JSON.stringify(levels[depth]) ? undefined : level.start;
    levels[depth] = level;
    return paragraph(text, { label: counter.next(levels, depth, restartAt), depth });
  });
  return lines.filter(Boolean).join('\n');
}

function tableText(element: XmlElement, part: Part): string {
  const rows: string[][] = [];
  for (const row of children(element, 'tr')) {
    const cellText = (cell: XmlElement, column: number) => {
      if (isTrue(cell.attributes.vMerge)) return continued(rows.at(-1), column);
      return isTrue(cell.attributes.hMerge) ? '' : bodyText(child(cell, 'txBody'), part);
    };
    rows.push(children(row, 'tc').map(cellText));
  }
  return table(rows);
}

/** The words in shapes are read, but not which of them a line joins. */
export function diagramMark(shapes: XmlElement | undefined): string {
  return descendants(shapes, 'stCxn').length > 0 ? figureMark('a diagram, of which only the words were read') : '';
}

/** The text in and below an element. `readTextBox` reads Word's own paragraphs, which its shapes hold. */
export function drawingText(element: XmlElement, part: Part, readTextBox?: (box: XmlElement) => string): string {
  const inside = () => joinBlocks(chosenChildren(element).map((inner) => drawingText(inner, part, readTextBox)));
  switch (element.name) {
    case 'txbxContent':
      return readTextBox?.(element) ?? '';
    case 'txBody':
      return bodyText(element, part);
    case 'tbl':
      return tableText(element, part);
    case 'sp': {
      const role = child(element, 'nvSpPr', 'nvPr', 'ph')?.attributes.type ?? '';
      return FURNITURE.has(role)
        ? ''
        : paragraph(inside(), { heading: /title$/i.test(role) && role !== 'subTitle' ? 1 : 0 });
    }
    case 'pic': {
      const { cx = 0, cy = 0 } = child(element, 'spPr', 'xfrm', 'ext')?.attributes ?? {};
      return picture(child(element, 'nvPicPr', 'cNvPr')?.attributes.descr, {
        ...part.picture(descendants(element, 'blip')[0]?.attributes['r:embed']),
        size: [Number(cx) / EMU_PER_POINT, Number(cy) / EMU_PER_POINT],
      });
    }
    case 'shape': {
      const image = child(element, 'imagedata')?.attributes;
      const side = (name: string) =>
        Number(new RegExp(`\\b${name}:([\\d.]+)pt`).exec(element.attributes.style ?? '')?.[1]);
      const size: [number, number] = [side('width'), side('height')];
      return joinBlocks([image && picture(image.title, { ...part.picture(image['r:id']), size }), inside()]);
    }
    case 'wpc':
    case 'wgp':
    case 'wsDr':
      return joinBlocks([diagramMark(element), inside()]);
    case 'OLEObject':
    case 'oleObj':
      return embeddedObject(element.attributes.ProgID ?? element.attributes.progId);
    case 'textpath':
      return element.attributes.string ?? '';
    case 'chart': {
      const chart = part.linked(element.attributes['r:id']);
      return chart ? chartText(chart.root) : unread('a chart that is kept in another file');
    }
    case 'relIds': {
      const nodes = descendants(part.linked(element.attributes['r:dm'])?.root, 'pt');
      const lines = nodes.map((node) => paragraph(bodyText(child(node, 't'), part), { label: '-' }));
      return lines.filter(Boolean).join('\n');
    }
    default:
      return inside();
  }
}
