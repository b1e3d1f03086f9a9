import type { Provenance } from '../../schema/citation.js';
import type { Computed, Region, Source } from '../../schema/tool-output.js';
import { callOf, pickProvenance, placeIn, readLines } from '../../workflows/rules/calls/origin.js';
import { upgrade } from '../older-origins.js';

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
  /** What holds for all of it. */
  provenance?: Provenance;
  /** In order. */
  regions?: Region[];
  /** Set when the text is an earlier quote, whose source is no longer at hand. */
  kept?: { context?: string };
}

export interface Located extends Provenance {
  location: string;
}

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

function ofComputed({ inputs = [], files, notes: own = [] }: Computed): Provenance {
  const named = (path: string, note: string) => (files?.length === 1 ? note : `${path}: ${note}`);
  const notes = [...own, ...(files ?? []).flatMap(({ path, notes = [] }) => notes.map((note) => named(path, note)))];
  return { inputs, files: files?.map(({ path, hash }) => ({ path, hash })), ...(notes.length > 0 && { notes }) };
}

export function splitPassages(source: Source): Passage[] {
  const { origin, text } = upgrade(source);
  switch (origin.kind) {
    case 'lines':
      return readLines(origin, text).map(({ name, file, line, lines, regions }) => ({
        text: lines.join('\n'),
        format: formatOfPath(name),
        isPdf: /\.pdf$/i.test(name),
        place: name,
        line,
        provenance: file?.hash ? { files: [file] } : undefined,
        regions,
      }));
    case 'page': {
      const { url, fetchedAt, regions } = origin;
      const isPdf = regions?.some(({ page }) => page);
      return [{ text, format: 'html', isPdf, place: url, provenance: { fetchedAt }, regions }];
    }
    case 'picture': {
      const { id, source: path, hash, fetchedAt, page } = origin;
      const provenance = { seen: [id], page, fetchedAt, files: fetchedAt ? undefined : [{ path, hash }] };
      return [{ text, format: 'prose', place: path, provenance }];
    }
    case 'quotes':
      return [];
    case 'computed':
      return [{ text, format: 'prose', place: callOf(origin), provenance: ofComputed(origin) }];
    case 'tool': {
      const format = /^@@ -\d/m.test(text) ? 'diff' : 'prose';
      return [{ text, format, place: origin.call, provenance: { commit: origin.commit } }];
    }
  }
}

/** Where a quote stands that runs over these lines of a passage, counted from 0. */
export function locate(passage: Passage, firstLine: number, lastLine: number): Located {
  const { place, line, provenance, regions = [] } = passage;
  const [first, last] = [(line ?? 1) + firstLine, (line ?? 1) + lastLine];
  const region = regions.findLast((region) => region.line <= first);
  const ocr = region?.ocr ?? regions.find((later) => later.ocr && later.line > first && later.line <= last)?.ocr;
  return {
    location: line === undefined ? place : `${place}:${first}`,
    ...pickProvenance({ ...provenance, ...(region && placeIn(region, first)), ...(ocr && { ocr }) }),
  };
}
