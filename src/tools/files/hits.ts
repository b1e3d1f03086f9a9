// What the file tools have in common: results whose rows are lines of files.

import type { Place } from '../../schema/citation.js';
import type { Lines, Region } from '../../schema/tool-output.js';
import { largestThat } from '../../workflows/rules/bisect.js';
import { gutter, linesOrigin, placeIn } from '../../workflows/rules/calls/origin.js';
import { nameSome } from './skipped.js';

export const NO_ROOM = 'There are matches, but too little room to show one. Make fewer calls at once.';

export interface FileLine {
  path: string;
  hash?: string;
  line: number;
  content: string;
  /** Those of the whole file. */
  regions: Region[];
}

export const formatLine = ({ path, line, content }: FileLine) => gutter(path, line) + content;

export function placeAt(regions: Region[], line: number): Place | undefined {
  const region = regions[largestThat(0, regions.length - 1, (index) => (regions[index]?.line ?? 0) <= line)];
  return region && region.line <= line ? placeIn(region, line) : undefined;
}

export function hitsOrigin(lines: FileLine[]): Lines {
  return linesOrigin(lines.map((shown) => ({ ...shown, place: placeAt(shown.regions, shown.line) })));
}

export function ocrNote(lines: FileLine[], maxChars: number): string | undefined {
  const paths = [...new Set(lines.filter(({ regions, line }) => placeAt(regions, line)?.ocr).map(({ path }) => path))];
  if (paths.length === 0) return undefined;
  const names = [paths.length, 3].map((most) => nameSome(paths, most)).find(({ length }) => length <= maxChars);
  return `Read by OCR, so it may hold errors: ${names ?? nameSome(paths, 0)}.`;
}
