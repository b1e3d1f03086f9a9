// Intl.Segmenter ends a sentence at "Dr." and "Fig.", and takes quadratic time in a long paragraph.

/** In a text to be split, stands for each character of a footnote marker, which stays with the sentence before it. */
export const MARKER = '\u0001';

const CLOSERS = String.raw`["'”’»)\]*_」』）]{0,6}`;
const FOOTNOTES = String.raw`(?:\s{0,3}${MARKER}+(?!${MARKER})[,;]?|\^?\[\^?\w{1,3}\]|\^\d{1,3})*`;
const STOP = new RegExp(
  String.raw`(?:(?<![.!?])[.!?]{1,4}|[।؟])${CLOSERS}(${FOOTNOTES})\.?[*_]{0,3}(?=\s)(?!\s{0,3}${MARKER})|[。！？]${CLOSERS}${FOOTNOTES}`,
  'gu',
);
const ABBREVIATION = new RegExp(
  String.raw`(?:^|[^\p{L}\p{N}'’°/])(?:\p{Lu}|(?:\p{L}\.)+\p{L}|${[
    'Mrs?|Ms|Dr|Prof|St|Mt|Gen|Sen|Rep|Gov|Rev|Hon|vs?|cf|ca|approx|incl|excl|resp|viz',
    'Mio|Mrd|Tsd|bzw|vgl|ggf|Nr|Abs|Sra?|Mme|env|z\\. B',
  ].join('|')})$`,
  'u',
);
/** These end a sentence as often as not, unless a number follows. */
const BEFORE_NUMBER =
  /\b(?:nos?|figs?|eqs?|tab|table|sec|ch|art|vol|pp?|al|est|min|max|rs|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)$/i;
const BEFORE_SURE_STOP = new RegExp(String.raw`(?:\p{Ll}{6}|[)${MARKER}])$`, 'u');
/** A small letter, also after a dash or a bracket, as in "Acme Inc. (formerly Apex)". The "(b)" of a list is none. */
const GOES_ON = /^(?:[-–—] |\((?!\p{Ll}{1,4}\)))?\p{Ll}/u;
const GERMAN_MONTH = /^(?:Januar|Februar|März|Mai|Juni|Juli|Oktober|Dezember|Jahrhundert)\b/;

/** Where each sentence of a paragraph ends, but for the last. */
export function sentenceEnds(text: string): number[] {
  const ends: number[] = [];
  for (const { index, 0: stop, 1: footnotes } of text.matchAll(STOP)) {
    const end = index + stop.length;
    const before = text.slice(Math.max(0, index - 12), index);
    const after = text.slice(end, end + 40).trimStart();
    if (footnotes === undefined) ends.push(end);
    else if (GOES_ON.test(after)) {
      // A sentence can start with a name such as "npm", but only a sure stop comes before one.
      const isSure = footnotes ? /^\.[^”]/.test(stop) : stop === '.' && BEFORE_SURE_STOP.test(before);
      if (isSure && !ABBREVIATION.test(before)) ends.push(end);
    } else if (!stop.startsWith('.') || footnotes || !continues(before, after)) ends.push(end);
  }
  return ends;
}

function continues(before: string, after: string): boolean {
  // In "vitamin D. The", the capital is no initial.
  if (ABBREVIATION.test(before)) return !/^(?:The|This|These|It|In|We|They|However|But)\b/.test(after);
  return (BEFORE_NUMBER.test(before) && /^[\d([]/.test(after)) || (/\d$/.test(before) && GERMAN_MONTH.test(after));
}
