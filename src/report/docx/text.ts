// Text as Word's runs and paragraphs, and the styles that they name.
import {
  ExternalHyperlink,
  type IRunOptions,
  type IStylesOptions,
  Paragraph,
  type ParagraphChild,
  Tab,
  TextRun,
} from 'docx';
import { printable } from '../../workflows/rules/text.js';
import type { Line, Look } from '../outline.js';

export const COLOURS = { soft: '676258', rule: 'CFC9BC', panel: 'F4F1EA', warn: 'A1400C', opinion: '55489B' };
/** A remark in square brackets, inside the answer. */
export const TAG = { size: 17, color: COLOURS.warn };
export const MONO = 'Consolas';

/** How each kind of statement and a quote's own words look. */
export const LOOKS = {
  unquoted: { underline: { type: 'dotted', color: '8A8578' } },
  flagged: { shading: { fill: 'FCEBDC' } },
  doubted: { shading: { fill: 'EEEBF8' } },
  quote: { shading: { fill: 'FBEEB4' } },
  warning: { color: COLOURS.warn, bold: true },
} as const satisfies Record<string, IRunOptions>;

/** A table's type, by the name of its style, from the largest. */
export const TABLE_SIZES = { Cell: 19, CellSmall: 17, CellTiny: 15 };

const heading = (size: number, before: number) => ({
  run: { size, bold: true, color: '22201C' },
  paragraph: { keepNext: true, spacing: { before, after: 100 } },
});

/** Sizes are in half points, and distances in twentieths of a point. */
export const STYLES: IStylesOptions = {
  default: {
    document: { run: { font: 'Calibri', size: 22 }, paragraph: { spacing: { after: 140 } } },
    title: heading(38, 0),
    heading1: heading(28, 320),
    heading2: heading(24, 240),
    heading3: heading(22, 200),
    footnoteReference: { run: { superScript: true, bold: true, color: '17655A' } },
    footnoteText: { run: { size: 17 }, paragraph: { spacing: { after: 50 } } },
  },
  paragraphStyles: [
    { id: 'Note', name: 'Note', run: { size: 19, color: COLOURS.soft }, paragraph: { spacing: { after: 70 } } },
    ...Object.entries(TABLE_SIZES).map(([id, size]) => ({
      id,
      name: id.replace('Cell', 'Table Text ').trim(),
      run: { size },
      paragraph: { spacing: { before: 50, after: 50 } },
    })),
    { id: 'Code', name: 'Code', run: { font: MONO, size: 18 }, paragraph: { shading: { fill: COLOURS.panel } } },
    { id: 'Quote', name: 'Quote', run: { color: COLOURS.soft } },
  ],
};

/** One character that XML forbids would keep the whole document from opening. */
export const xmlSafe = (text: string) => printable(text.toWellFormed()).replace(/[\ufffe\uffff]/g, '\ufffd');

/** Text whose line breaks and tabs are kept. */
export function runs(text: string, options: IRunOptions = {}): TextRun[] {
  return xmlSafe(text)
    .split('\n')
    .map((line, index) => {
      const children = line.split(/(\t)/).map((part) => (part === '\t' ? new Tab() : part));
      return new TextRun({ ...options, children, break: index > 0 ? 1 : undefined });
    });
}

export function link(href: string, text: string, options: IRunOptions = {}): ExternalHyperlink {
  return new ExternalHyperlink({ link: new URL(href).href, children: runs(text, { ...options, style: 'Hyperlink' }) });
}

export const flowing = (text: string) => text.replace(/\s+/g, ' ');

const SPAN_LOOKS: Partial<Record<Look, IRunOptions>> = {
  strong: { bold: true },
  warning: LOOKS.warning,
  unquoted: LOOKS.unquoted,
  flagged: { ...LOOKS.flagged, ...LOOKS.warning },
};

/** `pointer` is the look of a span that would lead to a section, which is no link here. */
export function spans(line: Line, pointer: IRunOptions = {}): ParagraphChild[] {
  return line.flatMap((span): ParagraphChild[] => {
    if (typeof span === 'string') return runs(span);
    const { text, look, href } = span;
    if (href && !href.startsWith('#')) return [link(href, text)];
    if (look === 'passage') return runs(`“${flowing(text)}”`);
    return runs(text, look ? SPAN_LOOKS[look] : href ? pointer : {});
  });
}

export function paragraph(style: string | undefined, ...parts: (string | ParagraphChild[])[]): Paragraph {
  return new Paragraph({ style, children: parts.flatMap((part) => (typeof part === 'string' ? runs(part) : part)) });
}
