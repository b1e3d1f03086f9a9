// All that the command prints passes through here, so no text can drive the terminal.
import { styleText } from 'node:util';
import { printable, toJson } from '../../workflows/rules/text.js';

export type Style = Parameters<typeof styleText>[0];

/** A text and how it looks on a terminal. */
export interface Line {
  text: string;
  style?: Style;
  /** With this, only what it matches takes the style. */
  only?: RegExp;
}

export const isTerminal = (stream: NodeJS.WriteStream) => stream.isTTY === true && process.env.TERM !== 'dumb';

/** The columns to fit. Unlimited for a file or a pipe. */
export const widthOf = (stream: NodeJS.WriteStream) => (stream.isTTY ? stream.columns || 80 : Infinity);

export function paint(stream: NodeJS.WriteStream, lines: (Line | string)[]): string {
  const coloured = stream.isTTY && stream.hasColors();
  const painted = lines.map((line) => {
    const { text, style, only }: Line = typeof line === 'string' ? { text: line } : line;
    if (!style || !coloured) return printable(text);
    const styled = (part: string) => styleText(style, part, { validateStream: false });
    return only ? printable(text).replace(only, styled) : styled(printable(text));
  });
  return painted.join('\n');
}

function write(stream: NodeJS.WriteStream, lines: (Line | string)[]): void {
  if (lines.length > 0) stream.write(`${paint(stream, lines)}\n`);
}

/** A result, on standard output. */
export const print = (lines: string | (Line | string)[]) => write(process.stdout, [lines].flat());

/** A file's content, for a standard output that is not a terminal. */
export function printBytes(bytes: Uint8Array): void {
  process.stdout.write(bytes);
}

/** Progress or advice, on standard error. */
export const say = (lines: string | (Line | string)[]) => write(process.stderr, [lines].flat());

/** A command's result: the value with --json, else the lines. */
export function printResult({ json }: { json?: boolean }, value: unknown, lines: string | (Line | string)[]): void {
  print(json ? toJson(value, 2) : lines);
}
