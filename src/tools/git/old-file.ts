import { LRUCache } from 'lru-cache';
import { type Converted, convertBytes, documentFormat, regionsBetween } from '../../documents/index.js';
import { ToolError } from '../../schema/errors.js';
import { CUT, type ToolOutput } from '../../schema/tool-output.js';
import { linesOrigin } from '../../workflows/rules/calls/origin.js';
import { plural } from '../../workflows/rules/text.js';
import { clip } from '../clip.js';
import { toolOutput } from '../define.js';
import { decode } from '../files/content.js';
import { placeAt } from '../files/hits.js';
import { fitLines, joinNotes } from '../files/page.js';
import { shortId, type Version } from './commits.js';
import type { Repository } from './repository.js';
import { apartFrom } from './rows.js';
import { LINK, readBytes } from './versions.js';

interface Reading {
  first: number;
  limit: number;
  column: number;
  maxChars: number;
}

/** Room for the note under a piece of a line. */
const PIECE_NOTE_CHARS = 70;

/** So that paging through an old document converts it once. */
const converted = new LRUCache<string, Converted>({
  max: 8,
  maxSize: 20_000_000,
  sizeCalculation: ({ text }) => text.length + 1,
});

async function readText(repository: Repository, version: Version): Promise<Converted> {
  const { path, blob, mode } = version;
  const key = `${blob} ${path}`;
  const known = converted.get(key);
  if (known) return known;
  const bytes = await readBytes(repository, version);
  const format = documentFormat(path, bytes);
  const refusal = (reason: string) => new ToolError(`"${path}" cannot be read in that commit: ${reason}.`);
  if (mode === LINK) throw refusal('it is a link');
  if (format) {
    const document = await convertBytes({ bytes, format, name: path }, repository.signal).catch((error) => {
      throw error instanceof ToolError ? refusal(error.message.replace(/\.$/, '')) : error;
    });
    if (repository.root.withholds(path, document.text)) throw refusal('it may hold secrets');
    converted.set(key, document);
    return document;
  }
  const text = decode(bytes);
  if (text.includes('\0')) throw refusal(`it is a binary file of ${plural(bytes.length, 'byte')}`);
  if (text.startsWith('version https://git-lfs')) throw refusal('Git LFS keeps its content outside the history');
  return { text, regions: [] };
}

function pieceOfLine(line: string, above: string | undefined, { first, column, maxChars }: Reading) {
  if (column > line.length) throw new ToolError(`Line ${first} ends before column ${column}.`);
  const label = `${first}\t${column > 1 || apartFrom(above, line) !== line ? CUT : ''}`;
  const rest = line.slice(column - 1).toWellFormed();
  const piece = clip(rest, maxChars - label.length - PIECE_NOTE_CHARS);
  const next = column + Math.max(1, piece.length - CUT.length);
  const note = piece === rest ? `End of line ${first}.` : `Continue with offset=${first}, column=${next}.`;
  return { text: label + piece, note, count: 1 };
}

/** A file as a commit has it, in the lines that read_file would show. */
export async function showVersion(
  repository: Repository,
  id: string,
  version: Version,
  reading: Reading,
): Promise<ToolOutput> {
  const { first, limit, column, maxChars } = reading;
  const { path } = version;
  const { text: stored, regions } = await readText(repository, version);
  const text = await repository.root.mask(stored);
  if (text === '') return toolOutput({ text, note: 'The file is empty.', empty: true });
  const lines = text.replace(/(\r\n?|\n)$/, '').split(/\r\n?|\n/);
  if (first > lines.length) {
    throw new ToolError(
      `offset ${first} is past the end: in ${shortId(id)}, "${path}" has ${plural(lines.length, 'line')}.`,
    );
  }
  const wanted = lines.slice(first - 1, first - 1 + Math.min(limit, maxChars));
  const places = (count: number) => regionsBetween(regions, first, first + count - 1);
  const noteFor = (count: number) =>
    joinNotes(
      count < lines.length && `Lines ${first}-${first + count - 1} of ${lines.length}.`,
      first + count <= lines.length && `Continue with offset=${first + count}.`,
      places(count).some(({ ocr }) => ocr) && 'Read by OCR, so it may hold errors.',
      wanted.slice(0, count).some((line) => line.includes('\ufffd')) && '\ufffd marks bytes that are not UTF-8.',
    );
  const numbered = wanted.map(
    (line, index) => `${first + index}\t${index === 0 ? apartFrom(lines[first - 2], line) : line}`,
  );
  const whole = column === 1 ? fitLines(numbered, maxChars, noteFor) : undefined;
  const { count, ...page } = whole ?? pieceOfLine(wanted[0] ?? '', lines[first - 2], reading);
  const shown = wanted
    .slice(0, count)
    .map((_, index) => ({ path, line: first + index, place: { ...placeAt(regions, first + index), commit: id } }));
  return toolOutput({
    ...page,
    origin: linesOrigin(shown, { numbered: true }),
    span: whole && { resource: `${path} ${version.blob} ${id}`, from: first, to: first + count },
  });
}
