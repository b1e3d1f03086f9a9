// Looks at many files at little cost. Node's asynchronous calls take several times as long as the reading itself.
import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, lstatSync, openSync, readSync, type Stats } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SNIFF_BYTES } from '../../documents/index.js';
import { ToolError } from '../../schema/errors.js';
import { type FileKind, fileKind, READ_FLAGS } from './content.js';
import { isSecretFile } from './secrets.js';

const TURN_MS = 10;
/** A larger file is decoded as it is searched, so that its first matches do not wait for its end. */
const MAX_INSPECTED_BYTES = 2e9;
const CR = 13;
const LF = 10;
const scratch = Buffer.allocUnsafeSlow(1024 * 1024);

/** Returns a function to await between synchronous steps, so that heartbeats and other calls get their turns. */
export function createPacer(signal?: AbortSignal): () => Promise<void> {
  let turnStarted = performance.now();
  return async () => {
    if (performance.now() - turnStarted < TURN_MS) return;
    await nextTurn();
    signal?.throwIfAborted();
    turnStarted = performance.now();
  };
}

/** The change time also moves when a file is replaced by one with the same size and date, or made readable. */
export const fileVersion = ({ size, mtimeMs, ctimeMs }: Stats) => `${size} ${mtimeMs} ${ctimeMs}`;

export function currentVersion(absolute: string): string | undefined {
  try {
    return fileVersion(lstatSync(absolute));
  } catch {
    // Reading the file will name the cause.
    return undefined;
  }
}

interface OpenFile {
  descriptor: number;
  stats: Stats;
  kind: FileKind;
  isSecret: boolean;
  isUtf16: boolean;
}

/** Opens a file that a walk found, for as long as `use` runs. */
export async function withFile<Result>(absolute: string, use: (file: OpenFile) => Promise<Result>): Promise<Result> {
  const descriptor = openSync(absolute, READ_FLAGS);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new ToolError('it is no longer a file');
    // It could not be told from the start of another line of a result.
    if (absolute.includes('\n')) throw new ToolError('its name holds a line break; read_file can read it');
    const start = scratch.subarray(0, readSync(descriptor, scratch, 0, SNIFF_BYTES, 0));
    const isUtf16 = /^(fffe|feff)/.test(start.toString('hex', 0, 2));
    const isSecret = isSecretFile(absolute, start);
    return await use({ descriptor, stats, kind: fileKind(absolute, start), isSecret, isUtf16 });
  } finally {
    closeSync(descriptor);
  }
}

function hasLoneCr(bytes: Buffer, end: number): boolean {
  for (let at = bytes.indexOf(CR); at !== -1 && at < end; at = bytes.indexOf(CR, at + 1)) {
    if (bytes[at + 1] !== LF) return true;
  }
  return false;
}

/** `needsDecoding` says that ripgrep would not see the lines that read_file shows. */
export async function inspectText(
  { descriptor, stats, isUtf16 }: OpenFile,
  pace: () => Promise<void>,
): Promise<{ isUnicode: boolean; needsDecoding: boolean }> {
  const found = { isUnicode: true, needsDecoding: isUtf16 || stats.size > MAX_INSPECTED_BYTES };
  if (found.needsDecoding) return found;
  for (let position = 0; ; await pace()) {
    const bytes = scratch.subarray(0, readSync(descriptor, scratch, 0, scratch.length, position));
    const isLast = bytes.length < scratch.length;
    // The last character is left for the next round, since it may be incomplete or a CR.
    let end = isLast ? bytes.length : bytes.length - 1;
    while (!isLast && end > bytes.length - 4 && bytes.readUInt8(end) >> 6 === 0b10) end--;
    found.isUnicode &&= isUtf8(bytes.subarray(0, end));
    found.needsDecoding ||= hasLoneCr(bytes, end);
    if (isLast) return found;
    position += end;
  }
}
