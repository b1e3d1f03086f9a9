import { callOf } from '../../tools/origin.js';
import type { Place, Region, Source } from '../../tools/output.js';

/** Decides which signs are markup, which a quote may leave out. */
export type Format = 'prose' | 'html' | 'code' | 'csv' | 'diff';

/** Lines that are adjacent in their source. A quote must lie within one passage. */
export interface Passage {
  text: string;
  format: Format;
  isPdf?: boolean;
  /** A path when `line` is set. Otherwise the whole location. */
  place: string;
  line?: number;
  fetchedAt?: string;
  regions?: Region[];
  /** Set when the text is an earlier quote, whose source is no longer at hand. */
  kept?: { context?: string };
}

export interface Located extends Place {
  location: string;
  fetchedAt?: string;
}

const FILE_LINE = /^ *(\d+)\t(.*)$/s;
export const MATCH_LINE = /^(.*?):(\d+):(.*)$/s;

const FORMATS: [Format, RegExp][] = [
  ['html', /\.(?:x?html?|mhtml?|xml|svg|vue|svelte)$/i],
  ['csv', /\.[ct]sv$/i],
  ['diff', /\.(?:diff|patch)$/i],
  ['prose', /\.(?:md|mdx|markdown|rst|adoc|org|te?xt|tex|pdf|rtf|epub|eml|msg|ipynb|od[tsp]|(?:doc|ppt|xls)[xmb]?)$/i],
  ['prose', /\.(?:png|jpe?g|tiff?|webp|bmp|gif)$|^(?!\w*file$)[^.]*$/i],
];

export function isUrl(location: string): boolean {
  return /^https?:\/\//i.test(location);
}

export function formatOfPath(path: string): Format {
  // The git tools show a removed line under `path@commit`.
  const name = path.slice(path.lastIndexOf('/') + 1).replace(/@[\da-f]{7,40}$/, '');
  return FORMATS.find(([, pattern]) => pattern.test(name))?.[0] ?? 'code';
}

export function splitPassages({ origin, text }: Source): Passage[] {
  switch (origin.kind) {
    case 'file':
      return adjacentLines(text, origin.regions, (row) => [origin.path, ...(FILE_LINE.exec(row)?.slice(1) ?? [])]);
    case 'matches':
      return adjacentLines(text, origin.regions, (row) => MATCH_LINE.exec(row)?.slice(1) ?? []);
    case 'page': {
      const { url, fetchedAt, regions } = origin;
      return [{ text, format: 'html', isPdf: regions?.some(({ page }) => page), place: url, fetchedAt, regions }];
    }
    case 'quotes':
      return [];
    case 'computed':
      return [{ text, format: 'prose', place: callOf(origin) }];
    case 'tool': {
      const format = /^@@ -\d/m.test(text) ? 'diff' : 'prose';
      return [{ text, format, place: origin.call, regions: [{ line: 1, commit: origin.commit }] }];
    }
  }
}

function adjacentLines(text: string, regions: Region[] = [], parse: (row: string) => string[]): Passage[] {
  const passages: Passage[] = [];
  let nextLine = -1;
  for (const row of text.split('\n')) {
    const [place, number, content] = parse(row);
    if (place === undefined || content === undefined) continue;
    const line = Number(number);
    const last = passages.at(-1);
    if (last?.place === place && line === nextLine) last.text += `\n${content}`;
    else
      passages.push({ text: content, format: formatOfPath(place), isPdf: /\.pdf$/i.test(place), place, line, regions });
    nextLine = line + 1;
  }
  return passages;
}

export function pickPlace({ page, ocr, commit }: Place): Place {
  return { ...(page !== undefined && { page }), ...(ocr && { ocr }), ...(commit && { commit }) };
}

/** Where a quote stands that runs over these lines of a passage, counted from 0. */
export function locate(passage: Passage, firstLine: number, lastLine: number): Located {
  const { place, line, fetchedAt, regions = [] } = passage;
  const [first, last] = [(line ?? 1) + firstLine, (line ?? 1) + lastLine];
  const own = regions.filter(({ path = place }) => path === place).sort((a, b) => a.line - b.line);
  const region = own.findLast((region) => region.line <= first);
  const ocr = region?.ocr ?? own.find((later) => later.ocr && later.line > first && later.line <= last)?.ocr;
  return {
    location: line === undefined ? place : `${place}:${first}`,
    ...(fetchedAt && { fetchedAt }),
    ...pickPlace({ ...region, ocr }),
  };
}
