import type { Range } from '../../run/result.js';
import { type Figure, readFigures } from '../figures/read.js';
import { applyUnits, findUnits, rowReader, shiftFigures } from '../figures/units.js';
import { splitCode } from '../markdown-code.js';
import { remember } from '../remember.js';
import type { Rendered } from '../render-answer.js';
import { COMMIT_ID } from './commits.js';
import { overwrite, type Piece } from './split.js';

/** Where digits claim nothing: addresses, file names with their lines, commit ids, and references in brackets. */
const NO_CLAIM = new RegExp(
  [
    String.raw`\]\([^()\s]{0,2000}\)`,
    String.raw`\b(?:https?://|www\.|doi:)[^\s|)]+`,
    String.raw`(?<![\w./@-])[\w./@-]{0,200}[\w-]\.[a-z][a-z\d]{0,4}(?![\w.]\w)(?::\d+(?:[-–:,]\d+){0,9})?\b`,
    String.raw`\[\^?\d{1,3}(?:(?:, ?|[-–])\d{1,3}){0,20}(?:, (?:un)?verified)?\\?\]`,
    String.raw`&#?\w{1,8};`,
    // Not 1500e12 or 1000000b, which are numbers.
    String.raw`(?!\d+(?:e\d{1,3}|[a-f])\b)${COMMIT_ID}`,
  ].join('|'),
  'g',
);
const LEADING_NUMBER = /^[*_ ]{0,4}(?:\d{1,2}(?:\.\d{1,2}){0,3}[.)][*_]{0,3}|\(\d{1,2}\))(?= )/;
const SECTION_NUMBER = /^\d{1,2}(?:\.\d{1,2}){1,3}(?= \p{Lu})/u;
const NUMBER_COLUMN = /^\|(?:#|no\.?|n°|rank|step|item|row|order|priority)?\||^(?:#|no\.?|rank|step)\|/i;
const LISTED_NUMBER = /(?<=^|\s)\(?(\d{1,2})\)(?= \p{L})/gu;

const spaces = (part: string) => part.replace(/[^\n]/g, ' ');
/** Unlike spaces, this keeps the words on its two sides apart. */
const filler = (part: string) => part.replace(/[^\n]/g, '◌');

/** The answer, unit for unit, without what holds no figures: code, addresses, markers and Markdown's own signs. */
export function withoutCode({ answer, markers, mentions }: Rendered): string {
  const prose = splitCode(answer)
    .map(({ kind, text }) => (kind === 'prose' ? text : filler(text)))
    .join('');
  const unmarked = overwrite(overwrite(prose, markers, spaces), mentions, filler);
  return unmarked.replace(NO_CLAIM, filler).replace(/[*“”]|\\(?!\|)|(?<!\w)_|_(?!\w)/g, ' ');
}

/** Reads the figures that each piece of an answer claims. `prose` is from `withoutCode`. */
export function claimReader(prose: string): (piece: Piece) => Figure[] {
  let listed = 0;
  const slice = ({ from, to }: Range) => prose.slice(from, to);
  const readHeader = remember((header: Range | undefined) => ({
    readRow: rowReader(header ? slice(header) : ''),
    isNumbered: header !== undefined && NUMBER_COLUMN.test(slice(header).replace(/\s+/g, '')),
  }));
  return (piece) => {
    const { kind, header, from } = piece;
    if (kind === 'code') return [];
    let text = slice(piece)
      .replace(LISTED_NUMBER, (found, number) => {
        if (number !== '1' && Number(number) !== listed + 1) return found;
        listed = Number(number);
        return filler(found);
      })
      .replace(LEADING_NUMBER, spaces);
    if (kind === 'heading') text = text.replace(SECTION_NUMBER, spaces);
    if (kind !== 'row') return shiftFigures(applyUnits(readFigures(text), findUnits(text)), from);
    const { readRow, isNumbered } = readHeader(header);
    if (isNumbered) text = text.replace(/^\|? {0,20}\d{1,3}\.? *(?=\|)/, (cell) => cell.replace(/\d/g, ' '));
    return shiftFigures(readRow(text), from);
  };
}
