// The rules for what stands between two letters: which differences a quote may have, and where it may start and end.

import { Role } from './markup.js';
import { UNKNOWN, type View } from './view.js';

interface Sign {
  char: string;
  role: number;
  /** In the view's text. */
  at: number;
}

export interface Gap {
  /** Neither white space nor quote marks. */
  signs: Sign[];
  /** The gap as a reader sees it: without inline markup, and with a space for other markup. */
  seen: string;
  hasBar: boolean;
  /** The letters on its two sides. Empty at the ends of the text. */
  before: string;
  after: string;
}

export const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}ー\u3099\u309a]/u;
const HANGUL = /\p{sc=Hang}/u;
const DIGIT = /\p{Nd}/u;
const NUMERAL = /[\p{N}〇零一二三四五六七八九十百千万萬亿億]/u;
const SUPERSCRIPT = /[¹²³⁰ⁱ⁴-ⁿ\u02b0-\u02b8\u1d2c-\u1d61]/;
const QUOTE_MARK = /["'`´‘-‟«»‹›「」『』〝-〟＂＇｀｢｣ʼ]/;
const WRAPPED_AT_HYPHEN = /^-[^\S\n]*\n\s*$/;
/** A minus sign or a leading point, as against a hyphen, a subtraction or a full stop. `a` stands for any letter. */
const NUMBER_SIGN = /(?:(?<![a)\].%'–-])(?:[-–]\.?|\.)|(?<=[=(] ?)[-–] )\p{Sc}?$/u;

function foldSign(char: string, next = ''): string {
  if (char < '\x7f') return QUOTE_MARK.test(char) ? "'" : char === '\f' ? '\n' : char;
  if (char === '\u00ad' && /[\r\n]/.test(next)) return '-';
  if (/\p{Default_Ignorable_Code_Point}/u.test(char)) return '';
  if (/[\u00a0\u2009\u202f]/.test(char)) return '\u00a0';
  return QUOTE_MARK.test(char) ? "'" : char.normalize('NFKC').replace(/[\u2010-\u2012\u2212]/, '-');
}

/** The gap before letter `index`. At most `reach` units of it are read, from the side given. */
export function gapBefore(view: View, index: number, reach = Infinity, side: 'start' | 'end' = 'start'): Gap {
  const { text, roles, letters, starts, ends } = view;
  let from = ends[index - 1] ?? 0;
  let to = starts[index] ?? text.length;
  if (side === 'start') to = Math.min(to, from + reach);
  else from = Math.max(from, to - reach);
  const before = [...letters.slice(Math.max(0, index - 2), index)].at(-1) ?? '';
  const gap: Gap = { signs: [], seen: '', hasBar: false, before, after: [...letters.slice(index, index + 2)][0] ?? '' };
  const add = (char: string, role: number, at: number) => {
    const isSpace = /\s/.test(char);
    if (!isSpace && char !== "'") gap.signs.push({ char: /[–—―]/.test(char) ? '-' : char, role, at });
    gap.seen += role === Role.required || (isSpace && role !== Role.inline) ? char : role === Role.inline ? '' : ' ';
    gap.hasBar ||= role === Role.bar;
  };
  for (let at = from; at <= to; at++) {
    if (from <= to && startsSuperscript(text, at)) add('^', Role.required, at);
    if (at === to) break;
    for (const char of foldSign(text[at] ?? '', text[at + 1])) add(char, roles[at] ?? Role.required, at);
  }
  return gap;
}

/** Whether a cell, a line or the text ends in the gap before letter `index`. Padding makes such a gap any length. */
export function isCellEdge({ text, roles, letters, starts, ends }: View, index: number): boolean {
  if (index === 0 || index === letters.length) return true;
  for (let at = ends[index - 1] ?? 0; at < (starts[index] ?? 0); at++) {
    const endsLine = (text[at] === '\n' || text[at] === '\f') && roles[at] !== Role.inline;
    if (endsLine || roles[at] === Role.bar) return true;
  }
  return false;
}

export function startsSuperscript(text: string, at: number): boolean {
  return text.charCodeAt(at) > 0xb0 && SUPERSCRIPT.test(text[at] ?? '') && !SUPERSCRIPT.test(text[at - 1] ?? '');
}

const mayBe = (kind: RegExp, letter: string) => letter === UNKNOWN || kind.test(letter);
const between = (kind: RegExp, { before, after }: Gap) => mayBe(kind, before) && mayBe(kind, after);
const signsText = ({ signs }: Gap) => signs.map(({ char }) => char).join('');

function numberSign({ before, seen, after }: Gap): string {
  if (!DIGIT.test(after)) return '';
  const sign = NUMBER_SIGN.exec(`${before ? 'a' : ' '}${seen}`.slice(-8))?.[0] ?? '';
  return sign.replace('–', '-').replace(/[^-.]/g, '');
}

/** Whether a quote may have `typed` where its source has `real`. */
export function gapsAgree(real: Gap, typed: Gap): boolean {
  const signs = signsText(typed);
  const isApart = typed.seen !== '';
  if (numberSign(real) !== numberSign(typed)) return false;
  if (real.hasBar && /^[,;:|]$/.test(signs) && real.signs.every(({ role }) => role !== Role.required)) {
    return /\s/.test(typed.seen) || signs === '|' || !between(DIGIT, real);
  }
  if (!isApart && !(DIGIT.test(real.before) && DIGIT.test(real.after))) {
    // `19^th` and `m^2` are typed without the mark, and a word is typed whole wherever its line broke.
    if (real.seen === '^' && (!DIGIT.test(real.before) || /[stnrde]/.test(real.after))) return true;
    if (WRAPPED_AT_HYPHEN.test(real.seen) && !DIGIT.test(real.before) && !DIGIT.test(real.after)) return true;
    if (/^\s*\n\s*$/.test(real.seen) && (HANGUL.test(real.before) || HANGUL.test(real.after))) return true;
  }
  if (!holdsSigns(real.signs, signs)) return false;
  if (real.signs.some(({ role }) => role === Role.required)) {
    const isOneNumber = (gap: Gap) => /^[.,:/]$/.test(gap.seen);
    return !between(DIGIT, real) || isOneNumber(real) === isOneNumber(typed);
  }
  if ((UNSPACED.test(real.before) || UNSPACED.test(real.after)) && !between(/\p{N}/u, real)) return true;
  return real.seen === '' ? !/\s/.test(typed.seen) && (signs !== '' || !isApart) : isApart;
}

/** Whether `typed` is these signs, less some that are markup. */
function holdsSigns(signs: Sign[], typed: string): boolean {
  let spare = typed.length - signs.filter(({ role }) => role === Role.required).length;
  let next = 0;
  for (const { char, role } of signs) {
    if (role === Role.required) {
      if (typed[next++] !== char) return false;
    } else if (spare > 0 && typed[next] === char) {
      next++;
      spare--;
    }
  }
  return next === typed.length;
}

/** Whether the letters on the two sides of a gap are, or may be, parts of one word or number. */
function joins(gap: Gap): boolean {
  const { before, seen, after } = gap;
  if (!before) return false;
  if (!after) return /^-\s*$/.test(seen) && /\p{L}/u.test(before);
  if (seen === '') {
    if (before === UNKNOWN || after === UNKNOWN || /\p{M}/u.test(after) || between(NUMERAL, gap)) return true;
    return !UNSPACED.test(before) && !UNSPACED.test(after) && HANGUL.test(before) === HANGUL.test(after);
  }
  if (/^(?:_+|-\s*)$/.test(seen)) return seen !== '- ' || between(/\p{L}/u, gap);
  if (seen === "'" && mayBe(/n/i, before) && mayBe(/t/i, after)) return true;
  if (/^\^[-+]?$/.test(seen)) return mayBe(DIGIT, before);
  return between(DIGIT, gap) && /^[.,:/'–\u00a0٫٬]$/.test(seen);
}

/** How far a quote's outer signs reach into the source's gap, nearest first. Undefined if they are not there. */
function matchOuter(real: Sign[], typed: Sign[]): Sign[] | undefined {
  let next = 0;
  for (const { char } of typed) {
    while (real[next] && real[next]?.char !== char && real[next]?.role !== Role.required) next++;
    if (real[next++]?.char !== char) return undefined;
  }
  return real.slice(0, next);
}

/** Where a quote starts whose first letter is at `letterAt`, or undefined if it cannot start there. */
export function matchStart(real: Gap, typed: Gap, letterAt: number): number | undefined {
  if (joins(real) || numberSign(real) !== numberSign(typed)) return undefined;
  const outward = real.signs.toReversed();
  const taken = matchOuter(outward, typed.signs.toReversed());
  if (!taken) return undefined;
  const [first, previous] = [taken.at(-1), outward[taken.length]];
  const splitsOperator = first?.char === '=' && previous?.at === first.at - 1 && /[!<>=]/.test(previous.char);
  return splitsOperator ? undefined : (first?.at ?? letterAt);
}

/** Where a quote ends whose last letter ends at `letterEnd`, or undefined if it cannot end there. */
export function matchEnd(real: Gap, typed: Gap, letterEnd: number): number | undefined {
  const showsBreak =
    signsText(typed) === '-' && /^-(?:\s*\n\s*|\s*$)/.test(real.seen) && (!real.after || real.seen !== '-');
  if (joins(real) && !showsBreak) return undefined;
  let taken = matchOuter(real.signs, typed.signs);
  // A writer closes a quotation with their own stop, which is harmless where the source pauses too.
  if (!taken && /[.,;]$/.test(signsText(typed)) && (!real.after || real.hasBar || /[.,;:]|\n\s*\n/.test(real.seen))) {
    taken = matchOuter(real.signs, typed.signs.slice(0, -1));
  }
  const last = taken?.at(-1);
  return taken && (last ? last.at + 1 : letterEnd);
}
