import { oneLine } from '../rules/text.js';

export interface Cite {
  source: string;
  quote: string;
}

export type AnswerPart = { text: string } | Cite;

/** The source of a tag that names none, is never closed or holds another tag. */
export const MALFORMED = '?';

const TAG = /<\s{0,4}(\/\s{0,4})?cite(?![\w-])([^<>]{0,300})>/gi;
const MAX_LABEL_CHARS = 40;

function sourceOf(attributes: string): string {
  const value = /\bsrc\s*=[\s\\"'“”‘’[]*([^\\"'“”‘’\]]*)/i.exec(attributes)?.[1] ?? '';
  return oneLine(value, MAX_LABEL_CHARS).replace(/^s(?=\d+$)/, 'S') || MALFORMED;
}

/** Splits an answer into its own text and its quotes. A tag that is no attempt at a citation stays text. */
export function parseAnswer(raw: string): AnswerPart[] {
  const parts: AnswerPart[] = [];
  const tags = [...raw.matchAll(TAG)];
  let done = 0;
  tags.forEach((tag, index) => {
    const [whole, closes, attributes = ''] = tag;
    const next = tags[index + 1];
    const closing = next?.[1] ? next : undefined;
    if (closes || (!closing && !attributes.trim())) return;
    if (tag.index > done) parts.push({ text: raw.slice(done, tag.index) });
    const start = tag.index + whole.length;
    const inside = raw.slice(start, next?.index);
    if (closing) {
      parts.push({ source: sourceOf(attributes), quote: inside.trim() });
      done = closing.index + closing[0].length;
    } else {
      const line = (inside.split('\n', 1)[0] ?? '').trimEnd();
      parts.push({ source: MALFORMED, quote: line.trimStart() });
      done = start + line.length;
    }
  });
  if (done < raw.length) parts.push({ text: raw.slice(done) });
  return parts;
}

/** Equal for two cites of the same words from the same source, however they are spaced. */
export function citeKey({ source, quote }: Cite): string {
  return `${source}\n${oneLine(quote, Infinity)}`;
}
