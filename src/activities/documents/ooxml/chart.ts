import { joinBlocks, singleLine, table } from '../markup/blocks.js';
import { child, children, descendants, textContent, type XmlElement } from '../markup/xml.js';
import { displayNumber } from '../sheets/numbers.js';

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
export function chartText(root: XmlElement): string {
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
