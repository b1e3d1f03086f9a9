import { type Layer, type Mark, Role } from './markup.js';

/** A text with some layers hidden, and its letters and digits, by which a quote is first looked for. */
export interface View {
  text: string;
  /** For each unit of `text`. */
  roles: Uint8Array;
  /** In one Unicode form, with nothing between them. */
  letters: string;
  /** Where each of `letters` starts and ends in `text`. */
  starts: Int32Array;
  ends: Int32Array;
}

/** A cut counts as a letter that could be any, and that no quote holds. */
export const UNKNOWN = '\uffff';

/** A later cut can fall inside the mark of an earlier one. */
const CUT_MARK = /(?:\[…?)?\[…\](?:…?\])?/y;
const LETTER = /(?![ʼ\p{Default_Ignorable_Code_Point}])[\p{L}\p{M}\p{N}]/uy;
const IS_ASCII_LETTER = Array.from({ length: 128 }, (_, code) => /[a-z\d]/i.test(String.fromCharCode(code)));
const MAX_FOLDED_UNITS = 4;
const UTF16 = new TextDecoder('utf-16le');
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

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** Every character of every cited source passes through here, hence the typed arrays and the path for ASCII. */
function findLetters(text: string) {
  const size = text.length + text.replace(/[\0-\x7f]+/g, '').length * (MAX_FOLDED_UNITS - 1);
  const [codes, starts, ends] = [new Uint16Array(size), new Int32Array(size), new Int32Array(size)];
  let count = 0;
  const add = (code: number, from: number, to: number) => {
    codes[count] = code;
    starts[count] = from;
    ends[count++] = to;
  };
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code <= 0x7f && IS_ASCII_LETTER[code]) add(code, at, at + 1);
    else if (code > 0x7f || text[at] === '[') {
      const found = matchAt(code > 0x7f ? LETTER : CUT_MARK, text, at);
      if (!found) continue;
      const folded = code > 0x7f ? foldLetter(found, text[at - 1]) : UNKNOWN;
      for (let unit = 0; unit < folded.length; unit++) add(folded.charCodeAt(unit), at, at + found.length);
      at += found.length - 1;
    }
  }
  const letters = UTF16.decode(codes.subarray(0, count));
  return { letters, starts: starts.slice(0, count), ends: ends.slice(0, count) };
}

/** Fractions, circled numbers and a digit's subscript stay: as plain digits they would change a number. */
function foldLetter(letter: string, before = ''): string {
  const staysApart =
    /\p{No}/u.test(letter) && !/[¹²³⁰⁴-⁹]/.test(letter) && !(/[₀-₉]/.test(letter) && /\D/.test(before));
  const folded = letter.normalize('NFKD').replaceAll(' ', '');
  return staysApart || folded.length > MAX_FOLDED_UNITS ? letter : folded;
}
