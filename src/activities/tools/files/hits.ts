// What grep and search_files have in common: results that are lines of several files.
import type { Origin, Region } from '../../../core/tools/output.js';
import { regionsBetween } from '../../documents/index.js';
import { nameSome } from './skipped.js';

export interface ShownLine {
  path: string;
  line: number;
  content: string;
  /** Those of the whole file. */
  regions: Region[];
}

export const formatLine = ({ path, line, content }: ShownLine) => `${path}:${line}:${content}`;

const regionOf = ({ regions, line }: ShownLine): Region | undefined => regionsBetween(regions, line)[0];

export function matchesOrigin(lines: ShownLine[]): Origin {
  const regions = new Map<string, Region>();
  for (const shown of lines) {
    const region = regionOf(shown);
    if (region) regions.set(`${region.line} ${shown.path}`, { path: shown.path, ...region });
  }
  const inOrder = [...regions.values()].sort((a, b) => a.line - b.line);
  return { kind: 'matches', ...(inOrder.length > 0 && { regions: inOrder }) };
}

export function ocrNote(lines: ShownLine[], maxChars: number): string | undefined {
  const paths = [...new Set(lines.filter((shown) => regionOf(shown)?.ocr).map(({ path }) => path))];
  if (paths.length === 0) return undefined;
  const names = [paths.length, 3].map((most) => nameSome(paths, most)).find(({ length }) => length <= maxChars);
  return `Read by OCR, so it may hold errors: ${names ?? nameSome(paths, 0)}.`;
}
