import { largestThat } from './bisect.js';

const encoder = new TextEncoder();

export function utf8Bytes(text: string): number {
  return encoder.encode(text).length;
}

/** The size of a value in a Temporal payload. */
export function jsonBytes(value: unknown): number {
  return utf8Bytes(JSON.stringify(value) ?? '');
}

/** The first `maxChars` UTF-16 units of a text, or one fewer where that would split a character. */
export function head(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const end = Math.max(0, Math.floor(maxChars));
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? end - 1 : end);
}

/** The longest start of a text that takes at most `maxBytes` inside a JSON string. */
export function headBytes(text: string, maxBytes: number): string {
  const most = Math.min(text.length, Math.floor(maxBytes));
  const chars = largestThat(0, most, (count) => jsonBytes(head(text, count)) - 2 <= maxBytes);
  return head(text, chars);
}

/** The last items of a list that together take at most `maxBytes`. */
export function lastWithin<Item>(items: Item[], maxBytes: number): Item[] {
  let bytes = 0;
  const firstDropped = items.findLastIndex((item) => {
    bytes += jsonBytes(item) + 1;
    return bytes > maxBytes;
  });
  return items.slice(firstDropped + 1);
}

/** One line of at most `maxChars`, ending in an ellipsis when something was left out. */
export function oneLine(text: string, maxChars: number): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length <= maxChars ? line : `${head(line, maxChars - 1)}…`;
}

/** Removes what could drive a terminal or reorder its text. Tabs and line feeds stay. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}

/** JSON in which whatever is invisible, or could drive a terminal, is written as an escape. */
export function toJson(value: unknown, indent?: number): string {
  const unit = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value ?? null, null, indent).replace(/[\x7f-\x9f\p{Cf}\u2028\u2029]/gu, (char) =>
    char.split('').map(unit).join(''),
  );
}

/** Makes a text show as itself inside Markdown. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~#!$]|:(?=\/\/)|(?<=www)\.|@/g, '\\$&');
}

/** Makes one line show as itself inside Markdown with no escapes: as it is if that is safe, or else as code. */
export function verbatimMarkdown(line: string): string {
  // An underscore inside a word is never emphasis.
  const risky = line.replace(/(?<=[a-z\d])_+(?=[a-z\d])/gi, '');
  if (escapeMarkdown(risky) === risky) return line;
  const fence = '`'.repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return /^`|`$/.test(line) ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function shellQuote(word: string): string {
  return /^[\p{L}\p{N}_@%+:,./-][\p{L}\p{N}_@%+=:,./~-]*$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
