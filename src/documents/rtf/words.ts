// What RTF's control words mean for the text.
import { MIN_RAISE, type Style } from '../markup/runs.js';

/** The formatting in force. It returns to what it was when a group ends. */
export interface State extends Omit<Style, 'font'> {
  font?: number;
  deleted?: boolean;
  inTable?: boolean;
  heading?: number;
  depth?: number;
  /** How many characters follow a Unicode one, for readers that do not know Unicode. */
  fallbackChars: number;
  /** In a mail that was made from HTML, what only an RTF reader needs. */
  rtfOnly?: boolean;
}

export const CHARACTERS: Record<string, string> = {
  tab: '\t',
  line: '\n',
  emdash: '—',
  endash: '–',
  bullet: '•',
  lquote: '‘',
  rquote: '’',
  ldblquote: '“',
  rdblquote: '”',
  emspace: ' ',
  enspace: ' ',
  qmspace: ' ',
  nestcell: '; ',
  '~': '\xa0',
  _: '-',
};

/** Groups that hold no text of the document, besides those that start with `\*`. */
export const NOT_TEXT = /^(fonttbl|colortbl|stylesheet|info|nonshppict|nonesttables|xe|tc|pn|sn|ftnsep|ftnsepc)$/;

/** From a font's character set to its code page. */
export const CODE_PAGES: Record<number, number> = {
  77: 10000,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
};

export function formatting(word: string, value: number | undefined): Partial<State> | undefined {
  const isOn = value !== 0;
  switch (word) {
    case 'plain':
      return { position: 'normal', struck: false, deleted: false, hidden: false, font: undefined };
    case 'pard':
      return { inTable: false, heading: 0, depth: 0 };
    case 'super':
    case 'sub':
      return { position: isOn ? word : 'normal' };
    case 'up':
      return { position: (value ?? MIN_RAISE) >= MIN_RAISE ? 'super' : 'normal' };
    case 'nosupersub':
      return { position: 'normal' };
    case 'strike':
    case 'striked':
      return { struck: isOn };
    case 'deleted':
      return { deleted: isOn };
    case 'v':
      return { hidden: isOn };
    case 'f':
      return { font: value };
    case 'uc':
      return { fallbackChars: value ?? 1 };
    case 'intbl':
      return { inTable: true };
    case 'ilvl':
      return { depth: value };
    case 'outlinelevel':
      return { heading: ((value ?? 9) + 1) % 10 };
    case 'htmlrtf':
      return { rtfOnly: isOn };
    default:
      return undefined;
  }
}
