import { stripVTControlCharacters } from 'node:util';
import { DIVIDER, MARGIN, type Region } from '../schema/tool-output.js';
import { oneLine } from '../workflows/rules/text.js';

const PAGE = /^--- (?:page|slide) (\d+) of \d+(.*) ---$/;
const HEADING_CHARS = 80;
/** Follows a sheet's name in its divider until `takePlaces`: the line below it and the row at which each run of rows starts. */
const ROWS = /\ufdd0([\d= ]*)(?= ---$)/gm;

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

/** A sheet under its divider. `rows` has the row of each line from the first, or undefined for a line that is none. */
export function sheetSection(label: string, text: string, rows: (number | undefined)[]): string {
  const runs = [...rows, undefined].flatMap((row, index) =>
    row === (rows[index - 1] && (rows[index - 1] as number) + 1) ? [] : `${index + 1}=${row ?? ''}`,
  );
  return section(`sheet ${label}\ufdd0${runs.join(' ')}`, text);
}

function sheetRegions(divider: string, line: number): Region[] {
  const [, sheet = '', runs = ''] = /^--- sheet (.*?)(?:, hidden)?(?:\ufdd0([\d= ]*))? ---$/.exec(divider) ?? [];
  const starts = Array.from(runs.matchAll(/(\d+)=(\d*)/g), ([, below, row]) => ({
    line: line + Number(below),
    sheet,
    ...(row && { row: Number(row) }),
  }));
  return [{ line, sheet }, ...starts];
}

const plainHeading = (words: string) =>
  oneLine(words.replace(/\[\^\w+]|\]\([^()]*\)|\*\*|[[`¶\\]/g, ''), HEADING_CHARS);

/** The places that a converted text's dividers give to its lines, and where there are none, its headings. */
export function findRegions(text: string, hasHeadings = true): Region[] {
  const regions: Region[] = [];
  let inFence = false;
  for (const [index, content] of text.split('\n').entries()) {
    const line = index + 1;
    const { page: inPage, sheet: inSheet } = regions.at(-1) ?? {};
    if (/^(?:```|~~~)/.test(content)) inFence = !inFence;
    if (DIVIDER.test(content)) {
      const [, page, remarks] = PAGE.exec(content) ?? [];
      if (page) regions.push({ line, page: Number(page), ...(remarks?.includes(', OCR') && { ocr: true }) });
      else if (content.startsWith('--- sheet ')) for (const region of sheetRegions(content, line)) regions.push(region);
      else if (inPage) regions.push({ line });
    } else if (hasHeadings && !inFence && !inPage && inSheet === undefined) {
      const heading = plainHeading(/^#{1,6} (.{1,400})/.exec(content)?.[1] ?? '');
      if (heading) regions.push({ line, heading });
    }
  }
  return regions;
}

/** A converter's text as it is shown, and the places of its lines. */
export function takePlaces(text: string, hasHeadings: boolean): { text: string; regions: Region[] } {
  return { text: text.replace(ROWS, ''), regions: findRegions(text, hasHeadings) };
}

/** The regions that hold for some line from `first` to `last`. */
export function regionsBetween(regions: Region[], first: number, last = first): Region[] {
  const start = regions.findLastIndex(({ line }) => line <= first);
  return regions.slice(Math.max(0, start)).filter(({ line }) => line <= last);
}

/** The marks that converters leave for a page, an attachment or an object. A figure is not counted. */
const GAP = /\[not read: ([^\]\n]{1,200})/;

/** The first part of a document that its converter could not read. */
export function findGap(text: string): string | undefined {
  return GAP.exec(text)?.[1];
}
