import type { Citation } from '../../schema/citation.js';
import { oneLine } from '../rules/text.js';
import { type Cite, citeKey, parseAnswer } from './cite-tags.js';
import { type Stretch, splitCode, splitSpans } from './markdown-code.js';

/** Holds a cite's place while the Markdown around it is read. */
const SLOT = '\0';
/** Quote marks that the model put around a cite would double ours. */
const QUOTED_SLOT = new RegExp(`["“]${SLOT}["”]`, 'g');

/** What a Markdown viewer would not show. */
const UNSEEN = String.raw`[\\*_~\x60\s\p{Default_Ignorable_Code_Point}]{0,20}`;
const NUMBER_IN_BRACKETS = String.raw`\\?[\[［](${UNSEEN}(?:\p{Nd}${UNSEEN}){1,3}(?:,\s?(?:un)?verified)?)[\]］]`;
/** An index, as in `argv[1]`, is left alone. */
const MARKER_IN_PROSE = new RegExp(String.raw`(?<![a-zA-Z\d\\])${NUMBER_IN_BRACKETS}`, 'gu');
const QUOTE_END_BEFORE_BRACKET = /”(?=[^\p{L}\p{N}”]{0,40}[[［])/gu;

/**
 * The answer as Markdown, with each cite as `“words” [n]` or `“words” [n, unverified]`. Only a cite can
 * produce that form: a number that the model put in square brackets gets round ones.
 */
export function renderAnswer(raw: string, citations: Citation[]): string {
  const markers = new Map(
    citations.map((citation, index) => [citeKey(citation), `[${index + 1}${citation.verified ? '' : ', unverified'}]`]),
  );
  const parts = parseAnswer(raw);
  const cites = parts.filter((part): part is Cite => 'quote' in part).values();
  const outline = parts
    .map((part) => ('text' in part ? part.text.replaceAll(SLOT, '\ufffd') : SLOT))
    .join('')
    .replace(QUOTED_SLOT, SLOT)
    .replace(QUOTE_END_BEFORE_BRACKET, '"');

  const inTableRow = outline
    .split('\n')
    .flatMap((line) => Array<boolean>(line.split(SLOT).length - 1).fill(isTableRow(line)))
    .values();

  const fillLine = (line: string, kind: Stretch['kind']) => {
    const [first = '', ...rest] = line.split(SLOT);
    const indent = /^[ \t>]{0,16}/.exec(first)?.[0] ?? '';
    const filled = rest.map((after) => {
      const cite = cites.next().value ?? { source: '', quote: '' };
      const words = showQuote(cite.quote, kind, indent);
      // A bar ends a table cell even inside a code span.
      const shown = inTableRow.next().value && kind === 'span' ? words.replaceAll('|', '\\|') : words;
      // A bracket straight after the marker would make a link of it.
      const gap = kind === 'prose' && /^[([]/.test(after) ? ' ' : '';
      return `“${shown}” ${markers.get(citeKey(cite)) ?? '[unverified]'}${gap}${after}`;
    });
    return first + filled.join('');
  };
  return splitCode(outline)
    .flatMap(({ kind, text }) =>
      (kind === 'prose' ? withoutMarkers(text) : text).split(/(?<=\n)/).map((line) => fillLine(line, kind)),
    )
    .join('');
}

function withoutMarkers(prose: string): string {
  return prose
    .replace(MARKER_IN_PROSE, (_, inside) => `(${inside.replaceAll('\\', '')})`)
    .replace(/\\?&(?=#\w+;|(?:lsqb|lbrack|rdquor?|CloseCurlyDoubleQuote);)/g, '\\&');
}

function showQuote(quote: string, kind: Stretch['kind'], indent: string): string {
  const words = quote.replace(/^“([^“”]*)”$/, '$1').replace(/[“”]/g, '"');
  if (kind === 'block' && !/```|~~~/.test(words)) return words.replaceAll('\n', `\n${indent}`);
  const line = oneLine(words, Infinity);
  return kind === 'prose' ? escapeLine(line) : line.replaceAll('`', "'");
}

/** Keeps one line of text from acting as Markdown, with few enough escapes to read well raw. Code spans stay. */
export function escapeLine(line: string): string {
  const active = /[\\`[\]|]|<(?! )|&(?=#?\w+;)|~|(?<! )\*|\*(?! )|(?<![a-z\d])_|_(?![a-z\d])/gi;
  return splitSpans(line)
    .map(({ kind, text }) => (kind === 'span' && !text.includes('|') ? text : text.replace(active, '\\$&')))
    .join('');
}

function isTableRow(line: string): boolean {
  return splitSpans(line).some(({ kind, text }) => kind === 'prose' && text.includes('|'));
}
