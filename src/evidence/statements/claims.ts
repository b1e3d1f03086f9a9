import type { Range } from '../../schema/citation.js';
import { type Figure, readFigures } from '../figures/read.js';
import { allowScales, findUnits, rowReader, shiftFigures } from '../figures/tables.js';
import { splitCurrency } from '../figures/units.js';
import { splitCode } from '../markdown-code.js';
import { remember } from '../remember.js';
import type { Rendered } from '../render-answer.js';
import { COMMIT_ID } from './commits.js';
import { findScope, type Scope } from './scope.js';
import { overwrite, type Piece } from './split.js';

/** Where digits claim nothing: addresses, file names with their lines, commit ids, and references in brackets. */
const NO_CLAIM = new RegExp(
  [
    String.raw`\]\([^()\s]{0,2000}\)`,
    String.raw`\b(?:https?://|www\.|doi:)[^\s|)]+`,
    String.raw`(?<![\w./@-])(?!p\.a\.)[\w./@-]{0,200}[\w-]\.[a-z][a-z\d]{0,4}(?![\w.]\w)(?::\d+(?:[-–:,]\d+){0,9})?\b`,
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

/** The answer, unit for unit, without what holds no figures: blocks of code, addresses, markers and Markdown's signs. */
function withoutCode({ answer, markers, mentions }: Rendered): { prose: string; code: Range[] } {
  const code: Range[] = [];
  let at = 0;
  const stretches = splitCode(answer).map(({ kind, text }) => {
    at += text.length;
    if (kind !== 'span') return kind === 'prose' ? text : filler(text);
    const [, lead = '', rest = ''] = /^`+ ?([^\d`]{0,12})(\d[\p{L}\p{N}\p{Sc} .,:%°/×–-]*`+$)?/u.exec(text) ?? [];
    const isFigure = rest && /^[-+−~≈<>≤≥( ]*$/.test(splitCurrency(lead).lead);
    if (!isFigure) code.push({ from: at - text.length, to: at });
    return text.replaceAll('`', ' ').replace(/(?<!\\)\|/g, '◌');
  });
  const unmarked = overwrite(overwrite(stretches.join(''), markers, spaces), mentions, filler);
  const prose = unmarked.replace(NO_CLAIM, filler).replace(/[*“”]|\\(?!\|)|(?<!\w)_|_(?!\w)/g, ' ');
  return { prose, code };
}

/** What an answer counts of itself, or has named already: "three reasons", "the two firms". */
const OWN_PARTS =
  /^ (?:\p{L}+ )?(?:thing|reason|way|point|source|quote|passage|caveat|finding|question|part|respect|sense)s\b/u;
const NAMED_ALREADY = /\b(?:the|these|those|all|first|last|other) $/i;

/** Whether a small number in words is a figure as it would be in digits. "One" is mostly a pronoun, and "two-way" a name. */
function isCount({ from, to, values: [first] }: Figure, text: string, isCited: boolean): boolean {
  const { value = 0, unit } = first ?? {};
  if (unit) return isCited || value > 1;
  const isNamed = value <= 3 && NAMED_ALREADY.test(text.slice(Math.max(0, from - 7), from));
  return isCited && value > 1 && !isNamed && text[to] !== '-' && !OWN_PARTS.test(text.slice(to, to + 40));
}

export interface Claims {
  figures: Figure[];
  scopeOf(figure: Figure): Scope;
}

/** Reads the figures that each piece of an answer claims. */
export function claimReader(rendered: Rendered): (piece: Piece, isCited: boolean) => Claims {
  const { prose, code } = withoutCode(rendered);
  let [listed, nextCode] = [0, 0];
  const slice = ({ from, to }: Range) => prose.slice(from, to);
  const readHeader = remember((header: Range | undefined) => ({
    readRow: rowReader(header ? slice(header) : ''),
    isNumbered: header !== undefined && NUMBER_COLUMN.test(slice(header).replace(/\s+/g, '')),
  }));
  return (piece, isCited) => {
    const { kind, header, from } = piece;
    let text = (kind === 'code' ? '' : slice(piece))
      .replace(LISTED_NUMBER, (found, number) => {
        if (number !== '1' && Number(number) !== listed + 1) return found;
        listed = Number(number);
        return filler(found);
      })
      .replace(LEADING_NUMBER, spaces);
    if (kind === 'heading') text = text.replace(SECTION_NUMBER, spaces);
    const { readRow, isNumbered } = readHeader(header);
    if (kind === 'row' && isNumbered)
      text = text.replace(/^\|? {0,20}\d{1,3}\.? *(?=\|)/, (cell) => cell.replace(/\d/g, ' '));
    const read = kind === 'row' ? readRow(text) : allowScales(readFigures(text), findUnits(text));
    for (const figure of read) {
      while ((code[nextCode]?.to ?? Infinity) <= from + figure.from) nextCode++;
      const isCode = (code[nextCode]?.from ?? Infinity) <= from + figure.from;
      // In code, a number is a claim only as the value of a setting that the evidence has too.
      if (isCode) figure.kind = figure.label?.startsWith('sets ') ? 'name' : 'hint';
      else if (figure.inWords === 'count' && !isCount(figure, text, isCited)) figure.kind = 'name';
    }
    const figures = shiftFigures(read, from);
    return { figures, scopeOf: (figure) => findScope(text, read[figures.indexOf(figure)] ?? figure, read) };
  };
}
