import type { Citation } from '../../run/result.js';
import { type Figure, readFigures } from './read.js';
import { applyUnits, findUnits, rowReader, shiftFigures } from './units.js';

/** The figures of a passage, under the units that its table's header or its own words give. */
export function readPassage(text: string): Figure[] {
  const lines = text.split('\n');
  const isRow = (line: string) => /^\||\s\|(?:\s|$)/.test(line);
  const header = lines.find(isRow);
  const units = findUnits(lines.filter((line) => !isRow(line)).join('\n'));
  if (header === undefined) return applyUnits(readFigures(text), units);
  const readRow = rowReader(header);
  let offset = 0;
  return lines.flatMap((line) => {
    const figures = shiftFigures(isRow(line) ? readRow(line) : readFigures(line), offset);
    offset += line.length + 1;
    return applyUnits(figures, units);
  });
}

/** The figures that a tool worked out. One that was among its inputs proves nothing. */
export function readResult(text: string, inputs: string[]): Figure[] {
  const sizes = (figure: Figure) => figure.values.map(({ value }) => Math.abs(value));
  const echoes = new Set(readFigures(inputs.join('; '), false).flatMap(sizes));
  const figures = readPassage(text).filter((figure) => !echoes.has(sizes(figure)[0] ?? NaN));
  return echoes.has(100) ? applyUnits(figures, [{ factor: 1, percent: true }]) : figures;
}

/** The figures that a verified quote vouches for: those of its sentence or row, a year in its source's name, and its commit's date. */
export function readEvidence({ context, quote, location, inputs }: Citation, commitHeader = ''): Figure[] {
  const text = (context ?? quote).replace(/~~[^~\n]{1,500}~~/g, (struck) => ' '.repeat(struck.length));
  if (location === null) return [];
  if (inputs) return readResult(text, inputs);
  const years = location.replace(/:\d+$/, '').match(/(?<!\d)(?:19|20)\d\d(?!\d)/g) ?? [];
  const outside = readFigures([...years, commitHeader].join('; ')).map((figure) => ({ ...figure, from: -1, to: -1 }));
  return [...readPassage(text), ...outside];
}
