// What is laid over a page: the values of a form, typed notes, comments and strike-outs.
import type { PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { MARGIN } from '../../schema/tool-output.js';
import type { Box } from '../layout/geometry.js';
import { unreadNote } from '../layout/index.js';
import { type Matrix, transformBox } from './matrix.js';

/** The part in use of what PDF.js gives. */
interface Annotation {
  subtype: string;
  rect: ArrayLike<number>;
  hidden?: boolean;
  quadPoints?: ArrayLike<number> | null;
  contentsObj?: { str: string };
  titleObj?: { str: string };
  richText?: { str?: string };
  /** The lines that its appearance draws. */
  textContent?: string[];
  file?: { filename?: string };
  fieldType?: string;
  fieldValue?: string | string[] | null;
  password?: boolean;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  options?: { exportValue: string; displayValue: string }[];
}

export interface Annotations {
  /** Text that a viewer shows on the page. */
  values: { text: string; box: Box }[];
  strikes: Box[];
  /** Lines for the end of the page. */
  comments: string[];
}

/** Those that show or hold more than their comment. */
const NOT_TEXT: Record<string, string> = {
  Stamp: 'a stamp',
  Watermark: 'a watermark',
  Ink: 'a drawing or handwriting',
  FileAttachment: 'the attached file',
  Sound: 'a recording',
  Movie: 'a film',
  Screen: 'a film',
  RichMedia: 'a film',
  '3D': 'a 3D model',
};

const oneLine = (text = '') => text.replace(/[\s\x85]+/g, ' ').trim();

export const isComment = (note: string) => note.startsWith(`${MARGIN}[comment`);

function shownValue(field: Annotation): string {
  if (field.subtype === 'FreeText')
    return field.contentsObj?.str || field.richText?.str || (field.textContent ?? []).join(' ');
  if (field.subtype !== 'Widget' || field.hidden || field.password) return '';
  if (field.checkBox || field.radioButton) {
    const isChosen =
      field.fieldValue !== 'Off' && field.fieldValue === (field.checkBox ? field.exportValue : field.buttonValue);
    return isChosen && field.fieldValue ? '[x]' : '[ ]';
  }
  if (field.fieldType !== 'Tx' && field.fieldType !== 'Ch') return '';
  const label = (value: string) => field.options?.find((option) => option.exportValue === value)?.displayValue ?? value;
  return [field.fieldValue ?? []].flat().map(label).join(', ');
}

export async function readAnnotations(page: PDFPageProxy): Promise<Annotations> {
  const matrix = page.getViewport({ scale: 1 }).transform as Matrix;
  const onPage = ([left = 0, top = 0, right = 0, bottom = 0]: number[]) =>
    transformBox(matrix, { left, top, right, bottom });
  const found: Annotations = { values: [], strikes: [], comments: [] };
  const [popUps, unread] = [[] as string[], new Set<string>()];
  for (const annotation of (await page.getAnnotations()) as Annotation[]) {
    const { subtype, rect, quadPoints, contentsObj, titleObj, richText, file } = annotation;
    const text = oneLine(shownValue(annotation));
    if (text) found.values.push({ text, box: onPage(Array.from(rect)) });
    const corners = subtype === 'StrikeOut' ? Array.from(quadPoints ?? []) : [];
    for (let at = 0; at < corners.length; at += 8) {
      const [left = 0, top = 0, right = 0, , , bottom = 0] = corners.slice(at, at + 8);
      found.strikes.push(onPage([left, (top + bottom) / 2, right, (top + bottom) / 2]));
    }
    const comment = ['Widget', 'FreeText', 'Link'].includes(subtype) ? '' : oneLine(contentsObj?.str || richText?.str);
    const author = oneLine(titleObj?.str);
    const line = `${MARGIN}[comment${author && ` by ${author}`}: ${comment}]`;
    // A pop-up mostly repeats the comment that it belongs to.
    if (comment) (subtype === 'Popup' ? popUps : found.comments).push(line);
    if (Object.hasOwn(NOT_TEXT, subtype))
      unread.add(unreadNote(oneLine(`${NOT_TEXT[subtype]} ${file?.filename ?? ''}`)));
  }
  const alone = popUps.filter((line) => !found.comments.includes(line));
  return { ...found, comments: [...found.comments, ...alone, ...unread] };
}
