// Text as SQLite's tokenizer should see it. That splits at spaces and punctuation, folds case and stems English.

const NON_ASCII = /[^\0-\x7f]/;
const CAMEL_CASE = /(?<![A-Za-z\d])[A-Za-z][a-z\d]*[A-Z][A-Za-z\d]*/g;
const HUMP = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
/** Accents and vowel points that writers may leave out. The marks of Indic scripts and kana are letters, and stay. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05bd\u05bf\u05c1\u05c2]|[\u064b-\u065f\u0670]|\u0640|\p{DI}/gu;
const SUPERSCRIPTS = /[¹²³⁰⁴-⁹™]+/g;
const ARABIC_ARTICLE = /(?<!\p{L})(?:[وفبك]?ال|لل)(?=\p{L}{2})/gu;
const CJK = /(?:(?=\p{L})[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}])+/gu;
const OTHER_UNSPACED = /[\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
const IDEOGRAPH = /^\p{sc=Han}$/u;
const WORD = /[\p{L}\p{N}\p{M}\p{Co}]+/gu;

let segmenter: Intl.Segmenter | undefined;

function dictionaryWords(run: string): string[] {
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' });
  return Array.from(segmenter.segment(run), ({ segment }) => segment);
}

/** Overlapping pairs match however a dictionary would have split the sentence, and whatever ending a word has. */
function pairs(characters: string[]): string[] {
  return characters.length === 1 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}

function fold(text: string): string {
  return text
    .replace(SUPERSCRIPTS, ' $& ')
    .normalize('NFKD')
    .replace(OPTIONAL_MARKS, '')
    .normalize('NFC')
    .replaceAll('ß', 'ss')
    .replaceAll('ı', 'i')
    .replace(ARABIC_ARTICLE, '')
    .replace(OTHER_UNSPACED, (run) => ` ${dictionaryWords(run).join(' ')} `);
}

/** `parseHttpRequest` is found whole and by its parts, which `parse_http_request` has too. */
function withParts(identifier: string): string {
  const parts = identifier.split(HUMP);
  return parts.length > 1 ? `${identifier} ${parts.join(' ')}` : identifier;
}

function prepare(text: string, singles: (run: string) => string[]): string {
  const splitCjk = (run: string) => ` ${[...pairs([...run]), ...singles(run)].join(' ')} `;
  return (NON_ASCII.test(text) ? fold(text).replace(CJK, splitCjk) : text).replace(CAMEL_CASE, withParts);
}

/** What the index holds for a text. */
export function indexedText(text: string): string {
  return prepare(text, (run) => [...run].filter((character) => character !== run && IDEOGRAPH.test(character)));
}

export function splitWords(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

/** A query's words, in order. An ideograph counts by itself only where it is a word. */
export function queryWords(query: string): string[] {
  return splitWords(prepare(query, (run) => dictionaryWords(run).filter((word) => IDEOGRAPH.test(word))));
}
