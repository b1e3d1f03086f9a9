import { stripVTControlCharacters } from 'node:util';
import { DIVIDER, MARGIN, type Region } from '../../core/tools/output.js';

const PAGE = /^--- (?:page|slide) (\d+) of \d+(.*) ---$/;

/** NFC, with line feeds, and without colour codes or the control characters that would make a search take the text for binary. */
export function normalizeText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\v\f\x85\u2028\u2029]/g, '\n')
    .replace(/(?![\t\n])[\p{Cc}\ufeff]/gu, '')
    .toWellFormed()
    .normalize();
}

/** A document's own text, with a backslash before each line that would pass for a divider or a margin. */
export function asContent(text: string): string {
  return normalizeText(text).replace(/^(?:---|\[).*/gm, (line) =>
    DIVIDER.test(line.trimEnd()) || line.startsWith(MARGIN) ? `\\${line}` : line,
  );
}

/** A document's own text under a divider. The label is as in `slide 2 of 5`. */
export function section(label: string, text: string): string {
  return `--- ${normalizeText(label).replaceAll('\n', ' ')} ---\n${asContent(text)}`.trimEnd();
}

/** The places that a converted text's dividers give to its lines. */
export function findRegions(text: string): Region[] {
  const regions: Region[] = [];
  for (const [index, content] of text.split('\n').entries()) {
    if (!DIVIDER.test(content)) continue;
    const [, page, remarks] = PAGE.exec(content) ?? [];
    if (!page && !regions.at(-1)?.page) continue;
    regions.push({
      line: index + 1,
      ...(page && { page: Number(page) }),
      ...(remarks?.includes(', OCR') && { ocr: true }),
    });
  }
  return regions;
}

/** The regions that hold for some line from `first` to `last`. */
export function regionsBetween(regions: Region[], first: number, last = first): Region[] {
  const start = regions.findLastIndex(({ line }) => line <= first);
  return regions.slice(Math.max(0, start)).filter(({ line }) => line <= last);
}
