import type { FileVersion, Place, Provenance } from '../../../schema/citation.js';
import type { Computed, Lines, Origin, Region, ShownFile, Viewed } from '../../../schema/tool-output.js';
import { oneLine } from '../text.js';

const LABEL_AT_LINE_START = /(?<=^|[\v\f\x85])([\t\p{Zs}\p{Cf}]*)([[［] ?S ?\d+ ?[\]］])/gimu;

/** Puts quote marks around anything in a tool's text that could pass for a source label. Matching ignores them. */
export function defangLabels(text: string): string {
  return text.replace(LABEL_AT_LINE_START, '$1"$2"');
}

/** A row of a result that is a line of a file. */
export interface ShownLine {
  path: string;
  /** Null for what is no file. */
  hash?: string | null;
  line: number;
  place?: Place;
}

/** Lines that are adjacent both in a result and in their file. */
export interface Stretch {
  /** A path, or what a tool calls something that is no file. */
  name: string;
  file?: FileVersion;
  line: number;
  lines: string[];
  regions: Region[];
}

const PLACE = ['page', 'sheet', 'row', 'heading', 'ocr', 'commit'] as const;
const PROVENANCE = [...PLACE, 'fetchedAt', 'files', 'inputs', 'chain', 'typed', 'notes', 'alsoAt', 'seen'] as const;

export function pickProvenance(from: Provenance): Provenance {
  return Object.fromEntries(PROVENANCE.flatMap((key) => (from[key] === undefined ? [] : [[key, from[key]]])));
}

/** The place of a line in a region. */
export function placeIn({ path: _path, line: first, ...place }: Region, line: number): Place {
  return place.row === undefined ? place : { ...place, row: place.row + line - first };
}

/** What a row shows before its line's content. A line break in a name must not start another row. */
export const gutter = (path: string, line: number) => `${path.replace(/[\r\n]/g, '\ufffd')}:${line}:`;

/** The origin of a text that has a row for each of these lines, in this order. */
export function linesOrigin(shown: ShownLine[], more: Omit<Lines, 'kind' | 'files'> = {}): Lines {
  const files: ShownFile[] = [];
  let region: Region = { line: 0 };
  for (const [index, { path, hash = '', line, place = {} }] of shown.entries()) {
    const before = shown[index - 1];
    if (before?.path !== path) {
      const startsRows = !more.numbered && defangLabels(gutter(path, line)).startsWith(path);
      files.push([startsRows ? path.length : path, hash]);
      region = { line };
    }
    const file = files.at(-1) as ShownFile;
    if (JSON.stringify(placeIn(region, line)) !== JSON.stringify(place)) {
      file.push(place, line);
      region = { ...place, line };
    } else if (before?.path === path && before.line === line - 1) {
      file.push([[file.pop()].flat()[0] as number, line]);
    } else file.push(line);
  }
  return { kind: 'lines', files, ...more };
}

/** The stretches that a text holds of its origin. A line whose row was cut off or masked is left out. */
export function readLines({ files, numbered }: Lines, text: string): Stretch[] {
  const rows = text.split('\n');
  const stretches: Stretch[] = [];
  let next = 0;
  for (const [path, hash, ...items] of files) {
    let place: Place | undefined;
    let region: Region = { line: 0 };
    for (const item of items) {
      if (typeof item === 'object' && !Array.isArray(item)) {
        place = item;
        continue;
      }
      const [first, last] = typeof item === 'number' ? [item, item] : item;
      if (place) [region, place] = [{ ...place, line: first }, undefined];
      for (let line = first; line <= last; line++) {
        const nameIn = (row = '') => (typeof path === 'string' ? path : row.slice(0, path));
        const startOf = (row = '') => (numbered ? `${line}\t` : defangLabels(gutter(nameIn(row), line)));
        let at = next;
        while (at < rows.length && !rows[at]?.startsWith(startOf(rows[at]))) at++;
        const row = rows[at];
        if (row === undefined) break;
        next = at + 1;
        const name = nameIn(row);
        let stretch = stretches.at(-1);
        if (stretch?.name !== name || stretch.line + stretch.lines.length !== line) {
          const file = hash === null ? undefined : { path: name, ...(hash && { hash }) };
          stretch = { name, file, line, lines: [], regions: [] };
          stretches.push(stretch);
          region = { ...placeIn(region, line), line };
        }
        if (stretch.regions.at(-1) !== region) stretch.regions.push(region);
        stretch.lines.push(row.slice(startOf(row).length));
      }
    }
  }
  return stretches;
}

/** What a look took in whole, in the words of `figuresIn`. */
export const viewOf = ({ shows, page, picture }: Viewed) =>
  shows === 'part' ? [] : [picture ? `picture ${picture}` : `page ${page}`];

/** A quote's location. A reader needs what was asked, and of which files, to judge a value. */
export function callOf(origin: Computed | Extract<Origin, { kind: 'tool' }>): string {
  if (origin.kind === 'tool') return origin.call;
  if (origin.call) return origin.call;
  const { tool, asked, files = [] } = origin;
  const names = files.map(({ path, part, as }) => `${path}${part ? `, ${part},` : ''}${as ? ` as ${as}` : ''}`);
  return `${tool} "${oneLine(asked, 1000)}"${files.length > 0 ? ` on ${oneLine(names.join('; '), 400)}` : ''}`;
}
