import { z } from 'zod';
import { head, plural } from '../../../core/text.js';
import type { ToolOutput } from '../../../core/tools/output.js';
import { defineTool, type Tool, ToolError, toolOutput } from '../define.js';
import { type Excerpt, excerptAt, type Position } from './excerpt.js';
import { fileText, versionOf } from './file-text.js';
import { fitLines, fromWholeCharacter, joinNotes } from './page.js';
import { type Entry, explainingFaults, type Root } from './root.js';

interface Reading extends Excerpt {
  file: Entry;
  from: Position;
  maxChars: number;
}

function encodingNote(text: string): string | false {
  return text.includes('\ufffd') && '\ufffd marks bytes that are not UTF-8.';
}

function nextLineNote(lastShown: number, { totalLines }: Reading): string | false {
  return lastShown !== totalLines && `Continue with offset=${lastShown + 1}.`;
}

function wholeLines(lines: string[], reading: Reading): ToolOutput | undefined {
  const { file, from, totalLines } = reading;
  const numbered = lines.map((line, index) => `${from.line + index}\t${line}`);
  const size = totalLines ?? `a file of ${plural(file.stats.size, 'byte')}`;
  const page = fitLines(numbered, reading.maxChars, (count) => {
    const last = from.line + count - 1;
    return joinNotes(
      count !== totalLines && `Lines ${from.line}-${last} of ${size}.`,
      nextLineNote(last, reading),
      encodingNote(lines.slice(0, count).join('')),
    );
  });
  if (!page) return undefined;
  const span = { resource: versionOf(file), from: from.line, to: from.line + page.count };
  return { text: page.text, note: page.note, span };
}

function pieceOfLine(rest: string, reading: Reading): ToolOutput {
  const { line, column } = reading.from;
  if (rest === '') throw new ToolError(`Line ${line} ends before column ${column}.`);
  const content = fromWholeCharacter(rest);
  const start = column + rest.length - content.length;
  const noteFor = (length: number) =>
    joinNotes(
      length < content.length
        ? `Line ${line} goes on (file: ${plural(reading.file.stats.size, 'byte')}). Continue with offset=${line}, column=${start + length}.`
        : joinNotes(`End of line ${line}.`, nextLineNote(line, reading)),
      encodingNote(content),
    );
  const label = `${line}\t`;
  const room = (length: number) => reading.maxChars - label.length - 1 - (noteFor(length)?.length ?? 0);
  const piece = content.length <= room(content.length) ? content : head(content, room(content.length - 1));
  const span = { resource: `${versionOf(reading.file)} line ${line}`, from: start, to: start + piece.length };
  return { text: label + piece, note: noteFor(piece.length), span };
}

function present(reading: Reading, limit: number | undefined): ToolOutput {
  const { file, from, totalLines = Number.POSITIVE_INFINITY } = reading;
  if (totalLines === 0) return { text: '', note: 'The file is empty.', empty: true };
  if (from.line > totalLines) {
    throw new ToolError(`offset ${from.line} is past the end: "${file.path}" has ${plural(totalLines, 'line')}.`);
  }
  // An excerpt that stops in mid-line is longer than the room, so that line is never taken for a whole one.
  const lines = reading.text.split(/\r?\n/, Math.min(limit ?? reading.maxChars, totalLines - from.line + 1));
  return (from.column === 1 && wholeLines(lines, reading)) || pieceOfLine(lines[0] ?? '', reading);
}

export function readFileTool(root: Root): Tool {
  return defineTool({
    name: 'read_file',
    description:
      'Read a text or PDF file as numbered lines. Call it to see the code or text behind a claim. ' +
      'A long file comes in pages: use grep first to find the line to start at.',
    schema: z.object({
      path: z.string().min(1).describe('Relative to the root'),
      offset: z.int().min(0).optional().describe('First line, from 1'),
      limit: z.int().min(1).optional().describe('Number of lines'),
      column: z.int().min(1).optional().describe('Where to start within a very long line'),
    }),
    async run({ path, offset, limit, column = 1 }, { signal, maxChars }) {
      const file = await root.findFile(path, signal);
      const from = { line: offset || 1, column };
      const excerpt = await explainingFaults(file.path, () => excerptAt(fileText(file, signal), from, maxChars));
      const output = present({ ...excerpt, file, from, maxChars }, limit);
      return toolOutput({ ...output, origin: { kind: 'file', path: file.path } });
    },
  });
}
