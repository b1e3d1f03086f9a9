/** A text as the words, numbers and signs that a quote must reproduce. */
export interface Words {
  tokens: string[];
  /** For each token, how many line breaks come before it. */
  lines: number[];
}

const MIN_PHRASE_LETTERS = 8;
const MIN_LONE_WORD_LETTERS = 12;

const QUOTE_MARKS = /["`´‘-‟«»‹›「」『』〝-〟＂＇｀｢｣ʼ]/g;
/** Not superscripts, subscripts and fractions, which NFKC turns into plain digits, nor signs for whole phrases. */
const FOLDABLE = /[^\p{No}\u02b0-\u02b8\u1d2c-\u1dbf\u2070-\u209f\ufdfa\ufdfb]+/gu;
/** Normalising takes quadratic time in a run of marks, so a run longer than any language needs is broken up. */
const MARK_RUN = /[\p{M}\uff9e\uff9f]{30}/gu;

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Mymr}ー]`;
const LETTER = String.raw`(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}_⁺⁻])`;
const SIGN_OR_POINT = String.raw`(?<!${LETTER}|[)\].])(?:-?\.|-)(?=\d)`;
/** What keeps 3.5, 1,000, 1/2, 1e-5, can't and non-toxic in one piece, so that half of one cannot be quoted. */
const JOINER = String.raw`(?<=\d)[.,:/](?=\d)|(?<=\d[eE])-(?=\d)|(?<=n)'(?=t\b)|(?<=\p{L})-\s*(?=\p{L})`;
const WORD = `(?:${SIGN_OR_POINT})?${LETTER}+(?:(?:${JOINER})${LETTER}+)*`;
const HAN_NUMBER = '[〇零一二三四五六七八九十百千万萬亿億]+';
const TOKEN = new RegExp(String.raw`${WORD}|${HAN_NUMBER}|[^\s']\p{M}*|\n`, 'gu');
const UNSPACED_LETTER = new RegExp(UNSPACED, 'gu');

function fold(text: string): string {
  if (!/[^\t\n -~]/.test(text)) return text.replace(QUOTE_MARKS, "'");
  return text
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(QUOTE_MARKS, "'")
    .replace(MARK_RUN, '$&\u034f')
    .replace(FOLDABLE, (run) => run.normalize('NFKC'))
    .replace(/[\u2010-\u2013\u2212]/g, '-');
}

export function splitWords(text: string): Words {
  const words: Words = { tokens: [], lines: [] };
  let line = 0;
  for (const token of fold(text).match(TOKEN) ?? []) {
    if (token === '\n') {
      line++;
      continue;
    }
    const wrapsAtHyphen = token.length > 3 && token.includes('-');
    words.tokens.push(wrapsAtHyphen ? token.replace(/-\s+/g, '-') : token);
    words.lines.push(line);
    if (wrapsAtHyphen) line += token.split('\n').length - 1;
  }
  return words;
}

/** The shortest text that splits into these words on these lines. */
export function joinWords({ tokens, lines }: Words): string {
  const gapBefore = (index: number) => '\n'.repeat((lines[index] ?? 0) - (lines[index - 1] ?? 0)) || ' ';
  return tokens.map((token, index) => (index ? gapBefore(index) + token : token)).join('');
}

/** Whether finding these words in a source shows anything. A character of an unspaced script counts as two letters. */
export function isLongEnough(tokens: string[]): boolean {
  let words = 0;
  let letters = 0;
  for (const token of tokens) {
    if (!/[\p{L}\p{N}]/u.test(token)) continue;
    words++;
    letters += token.replace(UNSPACED_LETTER, 'xx').replace(/[^\p{L}\p{N}]/gu, '').length;
    if (letters >= (words > 1 ? MIN_PHRASE_LETTERS : MIN_LONE_WORD_LETTERS)) return true;
  }
  return false;
}

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'", nbsp: ' ' };

export function decodeEntities(text: string): string {
  return text.replace(/&(?:(lt|gt|amp|quot|apos|nbsp)|#(\d{1,6}|x[\da-fA-F]{1,5}));/g, (_, name, code) =>
    name ? (ENTITIES[name] ?? '') : String.fromCodePoint(Number(`0${code}`)),
  );
}

const LINK = /!?\[((?:[^[\]]|\[[^[\]]*\])*)\]\((?:[^()\s]|\([^()\s]*\))*(?: "[^"\n]*")?\)/g;

/** The words that a reader of this Markdown sees. */
export function withoutMarkup(markdown: string): string {
  // Escaped brackets in a link's address become full-width: they cannot end the link, and fold back if they stay.
  return decodeEntities(markdown)
    .replace(/\\([()])(?=[^\s()]*\))/g, (_, bracket) => (bracket === '(' ? '\uff08' : '\uff09'))
    .replace(LINK, '$1')
    .replace(LINK, '$1')
    .replace(/(?<!`)\\([!-/:-@[-`{-~])/g, '$1')
    .replace(/^[ \t]*(?:(?:#{1,6}|[>*+-]) +)+/gm, '')
    .replace(/\*+|_+/g, (run, at, text) => (isEmphasis(run, text[at - 1], text[at + run.length]) ? '' : run));
}

function isEmphasis(run: string, before = ' ', after = ' '): boolean {
  const bothSides = (kind: RegExp) => kind.test(before) && kind.test(after);
  return !bothSides(/\s/) && !bothSides(run.startsWith('**') ? /\d/ : /[\da-z]/i);
}
