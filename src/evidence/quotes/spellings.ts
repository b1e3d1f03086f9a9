import { MATCH_LINE } from '../older-origins.js';
import { decodeEntities } from './markup.js';
import { buildView, type View } from './view.js';

/** One way to read what the model typed. */
export interface Spelling {
  view: View;
  /** The line numbers that were taken off, each with the index of the letter that follows it. */
  lineNumbers: [letter: number, line: number][];
}

const NUMBERED_LINE = /^ *(\d+)(?:\t|→|:| ?\||$)(.*)$/s;
const OUTER_ELLIPSIS = /^(?:\[?(?:…|\.{3})\]?)|(?:\[?(?:…|\.{3})\]?)$/g;
const EMPHASIS = /(?<![\w*])(\*{1,3})(?=[^\s*])([^*\n]{1,500})(?<=\S)\1(?![\w*])/g;
/** Not `mW` or `Math.max`, whose case is their meaning. */
const PLAIN_FIRST_WORD = /^([^\p{L}\p{N}]{0,5})(\p{L})(?=\p{Ll}{2,40}(?:[\s,;:'’-]|\.?$)|\p{Ll}? \p{L})/u;

function swapFirstCase(quote: string): string {
  return quote.replace(PLAIN_FIRST_WORD, (_, lead, letter) => {
    return lead + (letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase());
  });
}

/** Each line of a quote without the number that a tool showed before it. */
export function splitLineNumbers(quote: string, paths: Set<string>): { line?: number; content: string }[] {
  return quote.split('\n').map((row) => {
    const [, path = '', ...hit] = MATCH_LINE.exec(row) ?? [];
    const [number, content] = paths.has(path.trimStart()) ? hit : (NUMBERED_LINE.exec(row)?.slice(1) ?? []);
    return content === undefined ? { content: row } : { line: Number(number), content };
  });
}

function withoutLineNumbers(quote: string, paths: Set<string>): Spelling | undefined {
  const rows = splitLineNumbers(quote, paths);
  if (rows.every(({ line }) => line === undefined)) return undefined;
  const lineNumbers: Spelling['lineNumbers'] = [];
  let letter = 0;
  for (const { line, content } of rows) {
    const count = buildView(content).letters.length;
    if (line !== undefined && count > 0) lineNumbers.push([letter, line]);
    letter += count;
  }
  return { view: buildView(rows.map(({ content }) => content).join('\n')), lineNumbers };
}

/** The quote as typed, and then without what a writer adds in quoting. */
export function* spellings(quote: string, paths: Set<string>): Generator<Spelling> {
  const decoded = decodeEntities(quote);
  const plain = decoded.replace(OUTER_ELLIPSIS, '').replace(EMPHASIS, '$2').trim();
  for (const text of new Set([quote, decoded, plain, swapFirstCase(plain)])) {
    yield { view: buildView(text), lineNumbers: [] };
    const unnumbered = withoutLineNumbers(text, paths);
    if (unnumbered) yield unnumbered;
  }
}
