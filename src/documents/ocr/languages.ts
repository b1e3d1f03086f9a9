// Which languages OCR reads. Each worker has its own, though several can share a process.
import { AsyncLocalStorage } from 'node:async_hooks';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { DoggedError } from '../../schema/errors.js';

const VARIABLE = 'DOGGED_OCR_LANGUAGES';
const chosen = new AsyncLocalStorage<string[]>();

/** The trained data of a language. Throws unless its package is installed. */
export function languageFile(code: string): string {
  const name = `@tesseract.js-data/${code}`;
  const folders = createRequire(import.meta.url).resolve.paths(name) ?? [];
  const file = folders.map((folder) => join(folder, name, '4.0.0_best_int', `${code}.traineddata.gz`)).find(existsSync);
  if (file) return file;
  const install = `npm install ${name}`;
  throw new DoggedError(
    'usage',
    `OCR has no data for "${code}". Run \`${install}\` where dogged is installed (with -g, if it is global).`,
  );
}

function split(given: string | string[] = process.env[VARIABLE] ?? ''): string[] {
  const codes = new Set([given].flat().flatMap((text) => text.toLowerCase().match(/[^\s,+]+/g) ?? []));
  return codes.size > 0 ? [...codes] : ['eng'];
}

/** Checks Tesseract's codes, as in `deu,eng`. Without any, they are those of the environment, or English. */
export function parseOcrLanguages(given?: string | string[]): string[] {
  const codes = split(given);
  const wrong = codes.find((code) => !/^[a-z]{3}(_[a-z]+)*$/.test(code));
  if (wrong)
    throw new DoggedError(
      'usage',
      `"${wrong}" is no OCR language. Give Tesseract's codes of three letters, as in deu,eng.`,
    );
  for (const code of codes) languageFile(code);
  return codes;
}

export const ocrLanguages = () => chosen.getStore() ?? split();

/** All that `work` converts, or looks up in the cache, goes by these languages. */
export const withOcrLanguages = <Result>(codes: string[], work: () => Result): Result => chosen.run(codes, work);

/** Passes them on to a process. */
export const ocrEnvironment = (codes = ocrLanguages()) => ({ [VARIABLE]: codes.join() });

/** What OCR can read, for a message that it could not. */
export const legible = () =>
  `clear print in ${ocrLanguages()
    .map((code) => new Intl.DisplayNames('en', { type: 'language' }).of(code.slice(0, 3)))
    .join(' or ')}`;

const READABLE = 'that OCR can read';

/** Ends every message that OCR found no text, so that `isIllegible` knows it. */
export const thatOcrCanRead = () => `${READABLE} (${legible()})`;

/** Whether this is the reason that a file has no text. A model may still read it by sight. */
export const isIllegible = (reason: string) => reason.includes(READABLE);
