import type { Range } from '../schema/citation.js';
import { oneLine } from '../workflows/rules/text.js';

export interface Cite {
  source: string;
  quote: string;
  /** `PATH:LINE` or `PATH`: the place that is meant, where the words occur more than once. */
  at?: string;
}

/** A `<ref>` is a footnote, and prints only as its number. */
export type Tag = Cite & { footnote?: true };

export type AnswerPart = { text: string } | Tag;

/** The source of a tag that names none, is never closed or holds another tag. */
export const MALFORMED = '?';

const TAG = /<\s{0,4}(\/\s{0,4})?(cite|ref)(?![\w-])([^<>]{0,300})>/gi;
const FENCED = /^(`{3,9}|~{3,9})[\w+#.-]{0,30}[ \t]{0,4}\r?\n(.*)\n[ \t]{0,16}\1$/s;
const MAX_LABEL_CHARS = 40;

function readSource(attributes: string): string {
  const value = /\bsrc\s*=[\s\\"'“”‘’[]*([^\\"'“”‘’\]]*)/i.exec(attributes)?.[1] ?? '';
  return oneLine(value, MAX_LABEL_CHARS).replace(/^s(?=\d+$)/, 'S') || MALFORMED;
}

function readPlace(attributes: string): Pick<Cite, 'at'> {
  const [, double, single, bare] = /\bat\s*=\s*\\?(?:["“”](.*?)\\?["“”]|'(.*?)'(?=\s|$)|(\S+))/i.exec(attributes) ?? [];
  const at = (double ?? single ?? bare)?.trim();
  return at ? { at } : {};
}

/** Splits an answer into its own text and its quotes. A tag that is no attempt at a citation stays text. `places` gains where each quote's tags stand. */
export function parseAnswer(raw: string, places: Range[] = []): AnswerPart[] {
  const parts: AnswerPart[] = [];
  const tags = [...raw.matchAll(TAG)];
  let done = 0;
  tags.forEach((tag, index) => {
    const [whole, closes, name = '', attributes = ''] = tag;
    const next = tags[index + 1];
    const isEmpty = attributes.endsWith('/');
    const closing = next?.[1] && !isEmpty ? next : undefined;
    const form = name.toLowerCase() === 'ref' && ({ footnote: true } as const);
    // `<ref>` is also git's word for a branch, and a tag of wikis and XML.
    if (closes || (form ? !/src|S\d/i.test(attributes) : !closing && !attributes.trim())) return;
    if (tag.index > done) parts.push({ text: raw.slice(done, tag.index) });
    const start = tag.index + whole.length;
    const inside = raw.slice(start, next?.index);
    if (closing) {
      const quote = inside.trim();
      parts.push({
        source: readSource(attributes),
        quote: FENCED.exec(quote)?.[2]?.trim() ?? quote,
        ...readPlace(attributes),
        ...form,
      });
      done = closing.index + closing[0].length;
    } else if (isEmpty) {
      parts.push({ source: readSource(attributes.slice(0, -1)), quote: '', ...form });
      done = start;
    } else {
      // What follows may be the answer's own words, so it is shown, as a quotation.
      const line = (inside.split('\n', 1)[0] ?? '').trimEnd();
      parts.push({ source: MALFORMED, quote: line.trimStart() });
      done = start + line.length;
    }
    places.push({ from: tag.index, to: done });
  });
  if (done < raw.length) parts.push({ text: raw.slice(done) });
  return parts;
}

/** Equal for two cites of the same words from the same source and place, however they are spaced. */
export function citeKey({ source, quote, at }: Cite): string {
  return `${source}\n${oneLine(quote, Infinity)}${at ? `\n${at}` : ''}`;
}
