import type { Citation, Range } from '../schema/citation.js';
import { oneLine } from '../workflows/rules/text.js';
import { type AnswerPart, citeKey, type Tag } from './cite-tags.js';
import { splitCode, splitSpans } from './markdown-code.js';

/** Where a tag's `[n]` stands in the answer. */
export interface Marker extends Range {
  /** Absent past the limit on citations. */
  number?: number;
  /** The opening quote mark of a `<cite>`. */
  quoteFrom?: number;
}

/** Where a source's name stands for a label that the model wrote with no quote. */
export interface Mention extends Range {
  labels: string[];
}

export interface Rendered {
  answer: string;
  markers: Marker[];
  mentions: Mention[];
}

/** Hold the place of a `<cite>` and of a `<ref>` while the Markdown around them is read. */
const [CITE, REF] = ['\0', '\u0001'];
const SLOTS = new RegExp(`[${CITE}${REF}]`, 'g');
/** Quote marks that the model put around a cite would double ours. */
const QUOTED_CITE = new RegExp(`["“]${CITE}["”]`, 'g');
/** Markdown drops what follows a row's last bar. */
const REFS_AFTER_ROW = new RegExp(String.raw`(?<=[^\\\n])\|((?: {0,4}${REF}){1,20}) {0,4}$`, 'gm');
export const LABELS = String.raw`(?<![\w\\])\[(S\d{1,6}(?:[,;] ?S\d{1,6}){0,20})\](?![(:])`;
const PROSE_PARTS = new RegExp(`${SLOTS.source}|${LABELS}`, 'g');
/** Only a cite may print as a closing quote mark before a number in brackets. */
const FORGED_QUOTE_END = /”(?=[^\p{L}\p{N}”]{0,40}[[［][^\p{L}\p{N}]{0,20}(?:\p{Nd}|unverified))/gu;

/** The answer as Markdown: a cite as `“words” [n]`, a ref as `[n]`, and `[n, unverified]` for either if it failed. */
export function renderAnswer(
  parts: AnswerPart[],
  citations: Citation[],
  name: (label: string) => string | undefined,
): Rendered {
  const outline = parts
    .map((part) => ('text' in part ? part.text.replace(SLOTS, '\ufffd') : part.footnote ? REF : CITE))
    .join('')
    .replace(QUOTED_CITE, CITE)
    .replace(REFS_AFTER_ROW, '$1 |');
  const tags = parts.filter((part): part is Tag => 'quote' in part);
  const writer = new Writer(tags, citations, name);
  let line: { kind: string; text: string }[] = [];
  const endLine = () => {
    const inRow = line.some(({ kind, text }) => kind === 'prose' && text.includes('|'));
    for (const { kind, text } of line) {
      if (kind === 'span') writer.span(text, inRow);
      else writer.prose(text);
    }
    line = [];
  };
  for (const stretch of splitCode(outline)) {
    if (stretch.kind === 'block') writer.block(stretch.text);
    else line.push(stretch);
    if (stretch.text.endsWith('\n')) endLine();
  }
  endLine();
  return writer.finish();
}

class Writer {
  readonly #pieces: string[] = [];
  #length = 0;
  /** Spaces not yet written: a ref takes exactly one before it. */
  #spaces = '';
  readonly #markers: Marker[] = [];
  readonly #mentions: Mention[] = [];
  readonly #tags: Iterator<Tag, undefined>;
  readonly #numbers: Map<string, number>;

  constructor(
    tags: Tag[],
    readonly citations: Citation[],
    readonly name: (label: string) => string | undefined,
  ) {
    this.#tags = tags.values();
    this.#numbers = new Map(citations.map((citation, index) => [citeKey(citation), index + 1]));
  }

  finish(): Rendered {
    return { answer: this.#pieces.join('') + this.#spaces, markers: this.#markers, mentions: this.#mentions };
  }

  prose(written: string): void {
    const text = written.replace(FORGED_QUOTE_END, '"');
    let done = 0;
    for (const { index, 0: found, 1: labels } of text.matchAll(PROSE_PARTS)) {
      this.#write(text.slice(done, index));
      done = index + found.length;
      if (labels) this.#mention(labels.split(/[,;] ?/), found);
      else this.#tag(this.#nextTag());
      // A bracket or a colon straight after a marker would make a link of it.
      if (!labels && /[([]/.test(text[done] ?? '')) this.#write(' ');
    }
    this.#write(text.slice(done));
  }

  /** Code is left as it is, with a cite's words in it, and the markers follow it. */
  span(text: string, inRow: boolean): void {
    const ticks = /^`+/.exec(text)?.[0].length ?? 0;
    const { code, tags } = this.#fill(text.slice(ticks, -ticks), (quote) => {
      const words = oneLine(quote, Infinity);
      // A bar ends a table cell even inside a code span.
      return inRow ? words.replaceAll('|', '\\|') : words;
    });
    const fence = '`'.repeat(Math.max(ticks, longestRun(code, /`+/g) + 1));
    const pad = /^`|`$/.test(code) ? ' ' : '';
    if (!tags.length) this.#write(text);
    else if (code.trim()) this.#write(fence + pad + code + pad + fence);
    for (const tag of tags) this.#footnote(tag);
  }

  block(text: string): void {
    const [opening = '', lead = '', marks = ''] = /^([^`~]*)(`+|~+).*\n?/.exec(text) ?? [];
    const indent = lead.slice(0, 16).replace(/[^>\t]/g, ' ');
    const lastLine = text.lastIndexOf('\n', text.length - 2) + 1;
    const isClosed = lastLine > 0 && text.slice(lastLine).replace(/[\s>]/g, '').startsWith(marks);
    const info = this.#fill(opening.slice(lead.length + marks.length), () => '');
    const body = text.slice(opening.length, isClosed ? lastLine : undefined);
    const { code, tags } = this.#fill(body, (quote) => quote.replaceAll('\n', `\n${indent}`));
    const cited = [...info.tags, ...tags, ...this.#fill(isClosed ? text.slice(lastLine) : '', () => '').tags];
    if (!cited.length) {
      this.#write(text);
      return;
    }
    const sign = marks.slice(0, 1);
    const fence = sign.repeat(Math.max(marks.length, longestRun(code, new RegExp(`${sign}+`, 'g')) + 1));
    this.#write(`${lead}${fence}${info.code.trimEnd()}\n${code.replace(/\n?$/, '\n')}${indent}${fence}\n${indent}`);
    for (const tag of cited) this.#footnote(tag);
    if (text.endsWith('\n')) this.#write('\n');
  }

  #nextTag(): Tag {
    return this.#tags.next().value ?? { source: '', quote: '' };
  }

  #fill(text: string, show: (quote: string) => string): { code: string; tags: Tag[] } {
    const tags: Tag[] = [];
    const code = text.replace(SLOTS, (_, at) => {
      const tag = this.#nextTag();
      tags.push(tag);
      // A ref that is all there is on its line was meant as the code itself.
      const isAlone = /(?:^|\n)[ \t]*$/.test(text.slice(Math.max(0, at - 20), at));
      return tag.footnote && !isAlone ? '' : show(tag.quote);
    });
    return { code, tags };
  }

  #write(text: string): void {
    let end = text.length;
    while (text[end - 1] === ' ') end--;
    if (end > 0) {
      this.#pieces.push(this.#spaces + text.slice(0, end));
      this.#length += this.#spaces.length + end;
      this.#spaces = '';
    }
    this.#spaces += text.slice(end);
  }

  #tag(tag: Tag): void {
    if (tag.footnote) {
      this.#footnote(tag);
      return;
    }
    const quoteFrom = this.#length + this.#spaces.length;
    const words = tag.quote.replace(/^“([^“”]*)”$/, '$1').replace(/[“”]/g, '"');
    this.#write(`“${escapeLine(oneLine(words, Infinity))}”`);
    this.#footnote(tag, quoteFrom);
  }

  #footnote(tag: Tag, quoteFrom?: number): void {
    const number = this.#numbers.get(citeKey(tag));
    const verified = number !== undefined && this.citations[number - 1]?.verified;
    const text = `[${[number, !verified && 'unverified'].filter(Boolean).join(', ')}]`;
    if (!/\n$/.test(this.#pieces.at(-1)?.slice(-1) ?? '\n')) this.#spaces = ' ';
    this.#write(text);
    const place = { from: this.#length - text.length, to: this.#length };
    this.#markers.push({ ...place, number, ...(quoteFrom !== undefined && { quoteFrom }) });
  }

  #mention(labels: string[], written: string): void {
    const names = labels.map((label) => this.name(label));
    const shown = names.map((name, index) =>
      name ? escapeLine(oneLine(name, 80)) : `${labels[index]}, no such source`,
    );
    // With no source behind it, `[S1]` may be a paper's own name for a supplement.
    const text = names.some(Boolean) ? `(${shown.join('; ')})` : written;
    this.#write(text);
    this.#mentions.push({ from: this.#length - text.length, to: this.#length, labels });
  }
}

function longestRun(text: string, runs: RegExp): number {
  return (text.match(runs) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** Keeps one line of text from acting as Markdown, with few enough escapes to read well raw. Code spans stay. */
export function escapeLine(line: string): string {
  const active = /[\\`[\]|]|<(?! )|&(?=#?\w+;)|~|(?<! )\*|\*(?! )|(?<![a-z\d])_|_(?![a-z\d])/gi;
  return splitSpans(line)
    .map(({ kind, text }) => (kind === 'span' && !text.includes('|') ? text : text.replace(active, '\\$&')))
    .join('');
}
