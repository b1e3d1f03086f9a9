// How a document's text says that a figure went unread, and which of its pictures each such mark stands for.
import { MARGIN, type Region } from '../schema/tool-output.js';
import { findGap } from './dividers.js';

const FIGURE_WORD =
  'fig(?:ure|ura|uur|ur)?|abb(?:ildung)?|bild|grafik|gr[aá]fico|graph(?:ique)?|chart|diagram(?:me?)?|plot|exhibit|rys(?:unek)?|kuva|obr|рис(?:унок)?|[图圖図]|그림';
const LABEL = String.raw`^\W{0,3}(?:${FIGURE_WORD})\.?\s?(?:[A-Z][.-]?)?[\dIVX]+(?:[.-]\d+)*[a-z]?`;
const LABELLED = new RegExp(LABEL, 'iu');

/** "Figure 3: Sales" and "Fig. 3 Sales" are captions, and "Figure 3 shows" is not. */
export function isFigureCaption(line: string): boolean {
  const label = LABELLED.exec(line)?.[0];
  return label !== undefined && /^(?:[:：|]|\.(?!\d)|\s*$|\s+[-–—:|\p{Lu}\p{Lo}]|\s\s)/u.test(line.slice(label.length));
}

/** `picture` is the number by which it can be asked for, in a document whose pages cannot be drawn. */
export function figureMark(caption: string, picture?: number): string {
  return `[figure: ${caption.replace(/\s+/g, ' ').trim() || 'no caption'}${picture ? ` (picture ${picture})` : ''}]`;
}

export interface Embedded {
  /** The same for each use of one picture. */
  key?: string;
  /** As it is shown, in points. */
  size?: [width: number, height: number];
  load?(): Uint8Array;
}

/** A picture that is less high or wide than this, in points, is an icon, a logo or a formula. */
export const MIN_FIGURE_SIDE = 60;
export const MIN_FIGURE_AREA = 10_000;
/** One picture that is used this often is an ornament. */
const MAX_USES = 2;
const PLACEHOLDER = /\[picture(?:: ([^\ufdd1\n]*))?\ufdd1(\d+)\]/g;

/** Those of the document that is being converted. A thread converts one at a time. */
let embedded: Embedded[] = [];

/** Stands for a picture until `withFigures` knows whether it is a figure. */
export function placeholder(description: string, picture: Embedded): string {
  return `[picture${description && `: ${description}`}\ufdd1${embedded.push(picture) - 1}]`;
}

const isSmall = ({ size: [width, height] = [0, 0] }: Embedded) =>
  width * height > 0 && (Math.min(width, height) < MIN_FIGURE_SIDE || width * height < MIN_FIGURE_AREA);

/** The caption in the paragraph below a line, or else in the one above. It leaves the text. */
function takeCaption(lines: (string | undefined)[], at: number): string {
  const near = [at + 2, at - 2].find((other) => lines[(at + other) / 2] === '' && isFigureCaption(lines[other] ?? ''));
  if (near === undefined) return '';
  const caption = lines[near] ?? '';
  lines[near] = lines[(at + near) / 2] = undefined;
  return caption;
}

/** Converts a document, and marks those of its pictures that are figures. `pictures` are in the order of their numbers. */
export async function withFigures(convert: () => Promise<string>): Promise<{ text: string; pictures: Embedded[] }> {
  const all: Embedded[] = [];
  embedded = all;
  const text = await convert().finally(() => {
    embedded = [];
  });
  const pictures: Embedded[] = [];
  if (all.length === 0) return { text, pictures };
  const uses = new Map<string | undefined, number>();
  for (const { key } of all) if (key) uses.set(key, (uses.get(key) ?? 0) + 1);
  const lines: (string | undefined)[] = text.split('\n');
  for (const [at, line] of lines.entries()) {
    lines[at] = line?.replace(PLACEHOLDER, (whole, description = '', index) => {
      const picture = all[index];
      if (!picture || line.startsWith(MARGIN)) return whole.replace(/\ufdd1\d+/, '');
      const caption = whole === line.trim() ? takeCaption(lines, at) : '';
      const isOrnament = isSmall(picture) || (uses.get(picture.key) ?? 0) > MAX_USES;
      if (isOrnament && !caption) return whole.replace(/\ufdd1\d+/, '');
      return figureMark([caption, description].filter(Boolean).join('; '), picture.load && pictures.push(picture));
    });
  }
  return { text: lines.filter((line) => line !== undefined).join('\n'), pictures };
}

/** Notes on a page that a look at it makes up for. */
const VISIBLE_GAP =
  /\[not read: (?:a picture with no text|this page is a picture|the fonts on this page|lines that OCR)/;

/** What has to be looked at, as in `page 3` or `picture 2`, for the marks in a text. Its first line is number `first`. */
export function figuresIn(text: string, regions: Region[], first = 1): string[] {
  const views = new Set<string>();
  let next = 0;
  for (const [index, line] of text.split('\n').entries()) {
    while ((regions[next]?.line ?? Infinity) <= first + index) next++;
    if (!line.includes('[figure: ') && !VISIBLE_GAP.test(line)) continue;
    const numbered = Array.from(line.matchAll(/\((picture \d+)\)\]/g), ([, view = '']) => view);
    const page = regions[next - 1]?.page;
    for (const view of numbered.length ? numbered : [page ? `page ${page}` : 'one that cannot be shown'])
      views.add(view);
  }
  return [...views];
}

/** The pages whose text could not be had, or not all of it. */
export function pagesWithoutText(text: string, regions: Region[]): number[] {
  const lines = text.split('\n');
  const hasGap = (at: number) =>
    lines.slice(regions[at]?.line, regions[at + 1]?.line).some((line) => VISIBLE_GAP.test(line));
  return regions.flatMap(({ page }, at) => (page && hasGap(at) ? page : []));
}

/** Whether a text lacks something that no look can make up for. */
export const hasLastingGap = (text: string) => findGap(text.replace(new RegExp(VISIBLE_GAP, 'g'), '')) !== undefined;
