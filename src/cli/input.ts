// The files that options name.

import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { decodeBuffer } from 'encoding-sniffer';
import { checkSchema } from '../evidence/output-schema.js';
import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/fields.js';
import type { PriceTable } from '../schema/options.js';
import { parseRunInput, pricesSchema, type RunInput } from '../schema/options.js';
import { BYTE_ORDER_MARK_OR_UTF8 } from '../tools/files/content.js';
import { say } from './terminal/output.js';

const MAX_MEGABYTES = 32;
const FILE_FAULTS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  ENOSPC: 'the disk is full',
};

export const nameOf = (path: string) => (path === '-' ? 'standard input' : path);

export function fileFault(verb: string, path: string, { code = '', message }: NodeJS.ErrnoException): DoggedError {
  return new DoggedError('usage', `Cannot ${verb} ${nameOf(path)}: ${FILE_FAULTS[code] ?? message}.`);
}

async function readBytes(path: string): Promise<Buffer> {
  if (path === '-' && process.stdin.isTTY) say('Reading standard input. End it with Ctrl-D.');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of path === '-' ? process.stdin : createReadStream(path)) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_MEGABYTES * 1e6) throw new Error(`it is over the limit of ${MAX_MEGABYTES} MB`);
  }
  return Buffer.concat(chunks);
}

/** A file's text, or standard input's for `-`, with plain line ends. */
export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path).catch((error) => Promise.reject(fileFault('read', path, error)));
  const text = decodeBuffer(bytes, BYTE_ORDER_MARK_OR_UTF8).replace(/\r\n?/g, '\n');
  const garbled = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  if (garbled < 0) return text;
  const line = text.slice(0, garbled).split('\n').length;
  throw new DoggedError('usage', `${nameOf(path)}, line ${line}: this is not UTF-8 text. Save it as UTF-8.`);
}

/** An argument, or standard input for `-`. */
export const readArgument = async (text: string) => (text === '-' ? readText(text) : text);

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new DoggedError('usage', `not valid JSON (${(error as Error).message}).`);
  }
}

/** Runs a check, and says where its complaint belongs. */
export function within<Value>(place: string, check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    throw error instanceof DoggedError ? new DoggedError(error.code, `${place}: ${error.message}`) : error;
  }
}

export async function readPrices(path: string | undefined): Promise<PriceTable | undefined> {
  if (path === undefined) return undefined;
  const text = await readText(path);
  return within(nameOf(path), () => parseWith(pricesSchema, parseJson(text), 'the table'));
}

export async function readSchema(path: string): Promise<RunInput['schema']> {
  const text = await readText(path);
  const { schema } = parseRunInput({ question: path, schema: within(nameOf(path), () => parseJson(text)) });
  await checkSchema(schema);
  return schema;
}
