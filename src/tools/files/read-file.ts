import { z } from 'zod';
import { regionsBetween } from '../../documents/index.js';
import { contentHash } from '../../platform/content-hash.js';
import { ToolError } from '../../schema/errors.js';
import type { Lines, Region, ToolOutput } from '../../schema/tool-output.js';
import { linesOrigin } from '../../workflows/rules/calls/origin.js';
import { head, plural } from '../../workflows/rules/text.js';
import { defineBuiltInTool, type Tool, toolOutput } from '../define.js';
import { decode, firstBytes, isConverted } from './content.js';
import { MARKS_CHARS, markCuts, markRestOfWord, wordEnd } from './cut.js';
import { type Excerpt, excerptAt, type Position } from './excerpt.js';
import { openText, versionOf } from './file-text.js';
import { placeAt } from './hits.js';
import { fitLines, joinNotes } from './page.js';
import { type Entry, explainingFaults, type Root } from './root.js';
import { unseenFigures } from './skipped.js';

/** The excerpt starts this far before a column, to tell whether the cut falls inside a word or a number. */
const LOOK_BEHIND = 2;
const CONVERSION_WAIT_MS = 240_000;

interface Reading extends Excerpt {
  file: Entry;
  hash: string | undefined;
  regions: Region[];
  from: Position;
  maxChars: number;
}

function encodingNote({ file }: Reading, text: string): string | false {
  return file.kind === 'text' && text.includes('\ufffd') && '\ufffd marks bytes that are not UTF-8.';
}

function ocrNote({ regions, from }: Reading, last: number): string | false {
  return regionsBetween(regions, from.line, last).some(({ ocr }) => ocr) && 'Read by OCR, so it may hold errors.';
}

function origin({ file: { path }, hash, regions, from, totalLines }: Reading, last: number): Lines {
  const lines = Array.from({ length: last + 1 - from.line }, (_, index) => from.line + index);
  const shown = lines.map((line) => ({ path, hash, line, place: placeAt(regions, line) }));
  return linesOrigin(shown, { numbered: true, total: totalLines });
}

function nextLineNote(lastShown: number, { totalLines }: Reading): string | false {
  return lastShown !== totalLines && `Continue with offset=${lastShown + 1}.`;
}

function wholeLines(lines: string[], reading: Reading): ToolOutput | undefined {
  const { file, from, totalLines } = reading;
  const numbered = lines.map(
    (line, index) => `${from.line + index}\t${index === 0 && reading.startsMidWord ? markRestOfWord(line) : line}`,
  );
  const size = totalLines ?? `a file of ${plural(file.stats.size, 'byte')}`;
  const page = fitLines(numbered, reading.maxChars, (count) => {
    const last = from.line + count - 1;
    return joinNotes(
      count !== totalLines && `Lines ${from.line}-${last} of ${size}.`,
      nextLineNote(last, reading),
      ocrNote(reading, last),
      encodingNote(reading, lines.slice(0, count).join('')),
    );
  });
  if (!page) return undefined;
  const span = { resource: versionOf(file), from: from.line, to: from.line + page.count };
  return { text: page.text, note: page.note, span, origin: origin(reading, span.to - 1) };
}

function pieceOfLine(text: string, reading: Reading): ToolOutput {
  const { line, column } = reading.from;
  const behind = Math.min(LOOK_BEHIND, column - 1);
  const from = head(text, behind).length < behind ? behind + 1 : behind;
  if (from >= text.length) throw new ToolError(`Line ${line} ends before column ${column}.`);
  const columnAt = (index: number) => column - behind + index;
  const noteFor = (to: number) =>
    joinNotes(
      to < text.length
        ? `Line ${line} goes on (file: ${plural(reading.file.stats.size, 'byte')}). Continue with offset=${line}, column=${columnAt(to)}.`
        : joinNotes(`End of line ${line}.`, nextLineNote(line, reading)),
      ocrNote(reading, line),
      encodingNote(reading, text),
    ) ?? '';
  const label = `${line}\t`;
  const furthest = (to: number) => from + reading.maxChars - label.length - MARKS_CHARS - 1 - noteFor(to).length;
  const to = text.length <= furthest(text.length) ? text.length : wordEnd(text, furthest(text.length - 1), from + 1);
  const span = { resource: `${versionOf(reading.file)} line ${line}`, from: columnAt(from), to: columnAt(to) };
  const piece = markCuts(text, from, to);
  return {
    text: label + (reading.startsMidWord ? markRestOfWord(piece) : piece),
    note: noteFor(to),
    span,
    origin: { ...origin(reading, line), columns: to < text.length ? [span.from, span.to] : [span.from] },
  };
}

function present(reading: Reading, limit: number | undefined): ToolOutput {
  const { file, from, totalLines = Number.POSITIVE_INFINITY } = reading;
  if (totalLines === 0) {
    const origin: Lines = { kind: 'lines', files: [[file.path, reading.hash ?? '']], numbered: true, total: 0 };
    const note = file.kind === 'text' ? 'The file is empty.' : 'The file holds no text.';
    return { text: '', note, origin, empty: true };
  }
  if (from.line > totalLines) {
    throw new ToolError(`offset ${from.line} is past the end: "${file.path}" has ${plural(totalLines, 'line')}.`);
  }
  // An excerpt that stops in mid-line is longer than the room, so that line is never taken for a whole one.
  const lines = reading.text.split('\n', Math.min(limit ?? reading.maxChars, totalLines - from.line + 1));
  return (from.column === 1 && wholeLines(lines, reading)) || pieceOfLine(lines[0] ?? '', reading);
}

/** A saved page, a notebook or a mail is text too, and a question about a code base may need its source. */
async function asSource(file: Entry, signal: AbortSignal): Promise<Entry> {
  if (file.kind === 'text') return file;
  return { ...file, kind: decode(await firstBytes(file.absolute, signal)).includes('\0') ? file.kind : 'text' };
}

export function readFileTool(root: Root, conversionWaitMs = CONVERSION_WAIT_MS): Tool {
  return defineBuiltInTool({
    name: 'read_file',
    usesRoot: true,
    description:
      'Read a file as numbered lines: text, code, PDF, Word, Excel, slides, e-book, mail, notebook, saved page or scan. ' +
      'Call it to see the text behind a claim. A long file comes in pages: search first to find the line to start at.',
    schema: z.object({
      path: z.string().min(1).describe('Relative to the root'),
      offset: z.int().min(0).optional().describe('First line, from 1'),
      limit: z.int().min(1).optional().describe('Number of lines'),
      column: z.int().min(1).optional().describe('Where to start within a very long line'),
      raw: z.boolean().optional().describe('The source of an HTML page, notebook or mail, not its text'),
    }),
    reads: 'path',
    timeoutMs: conversionWaitMs + 60_000,
    async run({ path, offset, limit, column = 1, raw }, { signal, maxChars, progress }) {
      const found = await root.findFile(path, signal);
      const file = raw ? await explainingFaults(found.path, () => asSource(found, signal)) : found;
      if (isConverted(file.kind)) progress(`reading ${file.path}`);
      const from = { line: offset || 1, column };
      const willShow = (first: number, last: number) => last >= from.line && first <= from.line + maxChars;
      const { chunks, regions } = await openText(file, signal, conversionWaitMs, willShow);
      const start = { ...from, column: Math.max(1, column - LOOK_BEHIND) };
      const excerpt = await explainingFaults(file.path, () => excerptAt(chunks, start, maxChars + LOOK_BEHIND));
      const hash = await contentHash(file.absolute);
      const output = present({ ...excerpt, file, hash, regions, from, maxChars }, limit);
      const unread = isConverted(file.kind) && unseenFigures(file.path, output.text, regions, from.line);
      return toolOutput({ ...output, ...(unread && { unread }) });
    },
  });
}
