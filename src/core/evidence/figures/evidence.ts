import type { Citation } from '../../run/result.js';
import { type Figure, readFigures } from './read.js';
import { applyUnits, findUnits, rowReader, shiftFigures } from './units.js';

/** Whether a location is a call that works figures out, rather than a file of that name. */
export const isComputed = (location: string) => /^(?:calculate|sql) /.test(location) && !/:\d+$/.test(location);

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

/** The figures that a `calculate` or `sql` call worked out. One that the call itself was given proves nothing. */
export function readResult(text: string, call: string): Figure[] {
  // What follows FROM picks rows, and a value that picked a row is in that row.
  const given = call.startsWith('sql') ? call.replace(/\bfrom\b(?:(?!\bselect\b|\bvalues\b).)*/gis, ' ') : call;
  const sizes = (figure: Figure) => figure.values.map(({ value }) => Math.abs(value));
  // A query's ROUND(x, 2) must not hide a count of 2.
  const literals = given.replace(/,\s*\d\s*\)/g, ')').replaceAll(',', ', ');
  const echoes = new Set(readFigures(literals, false).flatMap(sizes));
  const figures = readPassage(text).filter((figure) => !echoes.has(sizes(figure)[0] ?? NaN));
  return /\b100\b/.test(call) ? applyUnits(figures, [{ factor: 1, percent: true }]) : figures;
}

/** The figures that a verified quote vouches for: those of its sentence or row, a year in its source's name, and its commit's date. */
export function readEvidence({ context, quote, location }: Citation, commitHeader = ''): Figure[] {
  const text = (context ?? quote).replace(/~~[^~\n]{1,500}~~/g, (struck) => ' '.repeat(struck.length));
  if (location === null) return [];
  if (isComputed(location)) return readResult(text, location);
  const years = location.replace(/:\d+$/, '').match(/(?<!\d)(?:19|20)\d\d(?!\d)/g) ?? [];
  const outside = readFigures([...years, commitHeader].join('; ')).map((figure) => ({ ...figure, from: -1, to: -1 }));
  return [...readPassage(text), ...outside];
}
