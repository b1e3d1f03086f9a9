// A text is masked whole, before a tool pages, searches or cuts it, since a piece of a secret cannot be recognised.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { findSecrets } from './find.js';

export const MASK = '[secret masked]';

const PIECE_CHARS = 512 * 1024;
/** Text is held back this far, which is more than the longest key, so that every secret is seen whole. */
const HELD_CHARS = 64 * 1024;
/** A line of a secret, after the number that a tool may have put before it. */
const SECRET_LINE = /([\r\n](?:\d+\t|[^\r\n:]{1,300}:\d+:)?|^)[^\r\n]+/g;

/** Masks what is certain of a text that may go on, and returns the rest. */
async function maskStart(text: string, isWhole: boolean): Promise<{ masked: string; rest: string }> {
  let end = isWhole ? text.length : text.length - HELD_CHARS;
  let [masked, done] = ['', 0];
  for (const [from, to] of await findSecrets(text)) {
    // What marks a secret as one stands before it, and must stay with it.
    if (from >= end + (isWhole ? 0 : HELD_CHARS / 2)) break;
    masked += text.slice(done, from) + text.slice(from, to).replace(SECRET_LINE, `$1${MASK}`);
    done = to;
  }
  end = Math.max(end, done);
  return { masked: masked + text.slice(done, end), rest: text.slice(end) };
}

export function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** Whether any of these lines will be shown. The others are only counted, so a huge file need not be scanned whole. */
export type WillShow = (first: number, last: number) => boolean;

export const showing = (lines: Iterable<number>): WillShow => {
  const all = [...lines];
  return (first, last) => all.some((line) => first <= line && line <= last);
};

/** The same lines, with `MASK` for each secret, or for each line of one. */
export async function* maskChunks(
  chunks: AsyncIterable<string> | Iterable<string>,
  willShow: WillShow = () => true,
): AsyncGenerator<string> {
  let [text, line] = ['', 1];
  for await (const chunk of chunks) {
    text += chunk;
    if (text.length < PIECE_CHARS) continue;
    const last = line + countBreaks(text);
    const { masked, rest } = willShow(line, last)
      ? await maskStart(text, false)
      : { masked: text.slice(0, -HELD_CHARS), rest: text.slice(-HELD_CHARS) };
    line = last - countBreaks(rest);
    // Half of a surrogate pair would be written to a pipe as a wrong character.
    const whole = masked.length - Number(/[\ud800-\udbff]/.test(masked.slice(-1)));
    yield masked.slice(0, whole);
    text = masked.slice(whole) + rest;
    await nextTurn();
  }
  yield (await maskStart(text, true)).masked;
}

export async function maskSecrets(text: string): Promise<string> {
  const pieces = Array.from({ length: Math.ceil(text.length / PIECE_CHARS) }, (_, index) =>
    text.slice(index * PIECE_CHARS, (index + 1) * PIECE_CHARS),
  );
  let masked = '';
  for await (const piece of maskChunks(pieces)) masked += piece;
  return masked;
}

/** The lines of a text that masking changes, by number from 1, as they then are. Only a line feed ends a line. */
export async function maskedLines(text: string): Promise<Map<number, string>> {
  const masked = await maskSecrets(text);
  const lines = masked === text ? [] : masked.split('\n');
  return new Map(lines.flatMap((line, index) => (line.includes(MASK) ? [[index + 1, line] as const] : [])));
}
