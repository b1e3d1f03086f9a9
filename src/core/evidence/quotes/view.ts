import { type Layer, type Mark, Role } from './markup.js';

/** A text with some layers hidden, and its letters and digits, by which a quote is first looked for. */
export interface View {
  text: string;
  /** For each unit of `text`. */
  roles: Uint8Array;
  /** In one Unicode form, with nothing between them. */
  letters: string;
  /** Where each of `letters` starts and ends in `text`. */
  starts: number[];
  ends: number[];
}

/** A cut counts as a letter that could be any, and that no quote holds. */
export const UNKNOWN = '\uffff';

/** A later cut can fall inside the mark of an earlier one. */
const LETTERS = /((?:\[…?)?\[…\](?:…?\])?)|([a-zA-Z\d]+)|(?![ʼ\p{Default_Ignorable_Code_Point}])[\p{L}\p{M}\p{N}]/gu;
const SIGNS_FOR_LETTERS = /[℃℉№\u3380-\u33df]/g;

export function buildView(original: string, marks: Mark[] = [], hidden: Layer[] = []): View {
  let text = '';
  let done = 0;
  const stretches: [role: number, from: number, to: number][] = [];
  const copy = (to: number) => {
    text += original.slice(done, to).replace(SIGNS_FOR_LETTERS, (sign) => sign.normalize('NFKC'));
  };
  for (const mark of marks) {
    if (mark.from < done || ('layer' in mark && !hidden.includes(mark.layer))) continue;
    copy(mark.from);
    const shown = 'layer' in mark ? mark.text : original.slice(mark.from, mark.to);
    if ('role' in mark || shown === '\t') {
      stretches.push(['role' in mark ? mark.role : Role.bar, text.length, text.length + shown.length]);
    }
    text += shown;
    done = mark.to;
  }
  copy(original.length);
  const roles = new Uint8Array(text.length);
  for (const [role, from, to] of stretches) roles.fill(role, from, to);
  return { text, roles, ...findLetters(text) };
}

function findLetters(text: string) {
  const pieces: string[] = [];
  const starts: number[] = [];
  const ends: number[] = [];
  for (const { index, 0: found, 1: cut, 2: ascii } of text.matchAll(LETTERS)) {
    const folded = ascii ?? (cut ? UNKNOWN : foldLetter(found, text[index - 1]));
    pieces.push(folded);
    for (let unit = 0; unit < folded.length; unit++) {
      starts.push(ascii ? index + unit : index);
      ends.push(ascii ? index + unit + 1 : index + found.length);
    }
  }
  return { letters: pieces.join(''), starts, ends };
}

/** Fractions, circled numbers and a digit's subscript stay: as plain digits they would change a number. */
function foldLetter(letter: string, before = ''): string {
  const staysApart =
    /\p{No}/u.test(letter) && !/[¹²³⁰⁴-⁹]/.test(letter) && !(/[₀-₉]/.test(letter) && /\D/.test(before));
  return staysApart || /[\ufdfa\ufdfb]/.test(letter) ? letter : letter.normalize('NFKD').replaceAll(' ', '');
}
