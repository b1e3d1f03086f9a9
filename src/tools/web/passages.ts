export interface Range {
  from: number;
  /** Exclusive. */
  to: number;
}

/** Fewer characters than this could match anywhere. */
const MIN_CHARS = 12;
/** What a model tends to change when it copies Markdown: white space, code marks, and the targets of links. */
const MARKUP = /\]\(http[^\s)]*\)|[\s`[\]]/g;
/** The rest of a word, number or link. Scripts that are written without spaces have none. */
const WORD_PART = /[!-~\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}]/u;
const MAX_WORD_CHARS = 200;

/** A text without its markup, and where in the text each remaining character is. */
function skeleton(text: string): { letters: string; positions: number[] } {
  const blanked = text.replace(MARKUP, (markup) => ' '.repeat(markup.length));
  return {
    letters: blanked.replaceAll(' ', ''),
    positions: Array.from(blanked.matchAll(/[^ ]/g), ({ index }) => index),
  };
}

/** Widens a range to whole words, so that "15" is never cut out of "150". */
function wholeWords(text: string, range: Range): Range {
  let { from, to } = range;
  while (range.from - from < MAX_WORD_CHARS && WORD_PART.test(text.charAt(from - 1))) from--;
  while (to - range.to < MAX_WORD_CHARS && WORD_PART.test(text.charAt(to))) to++;
  return { from, to };
}

/** Where each passage stands in the text, word for word. One that does not is left out. */
export function locate(passages: string[], text: string): Range[] {
  const { letters, positions } = skeleton(text);
  return passages.flatMap((passage) => {
    const wanted = skeleton(passage).letters;
    const at = wanted.length < MIN_CHARS ? -1 : letters.indexOf(wanted);
    const [from, last] = [positions[at], positions[at + wanted.length - 1]];
    return from === undefined || last === undefined ? [] : wholeWords(text, { from, to: last + 1 });
  });
}

/** Puts ranges in the text's order, and joins those that overlap or have only white space between them. */
export function merge(ranges: Range[], text: string): Range[] {
  const merged: Range[] = [];
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && !text.slice(last.to, range.from).trim()) last.to = Math.max(last.to, range.to);
    else merged.push({ ...range });
  }
  return merged;
}
