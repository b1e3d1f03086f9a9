import { copyFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import type { Worker } from 'node:worker_threads';
import Tesseract from 'tesseract.js';
import { reportProgress } from '../job.js';
import { languageFile, ocrLanguages } from './languages.js';

/** Starting takes as long as a page does, so the engine stays for the next one. It holds about 150 MB. */
const IDLE_MS = 5_000;

let engine: Promise<Tesseract.Worker> | undefined;
let idle: NodeJS.Timeout | undefined;
let jobs = 0;
let languages = '';

/** Tesseract takes all its languages from one folder, and each comes in a package of its own. */
async function startInOneFolder(files: string[]): Promise<Tesseract.Worker> {
  if (files.length === 1) return start(dirname(files[0] as string));
  const folder = await mkdtemp(join(tmpdir(), 'dogged-ocr-'));
  try {
    for (const file of files) await copyFile(file, join(folder, basename(file)));
    return await start(folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function start(langPath: string): Promise<Tesseract.Worker> {
  const worker = await new Promise<Tesseract.Worker>((resolve, reject) => {
    // Without `cacheMethod`, the language data is copied into the working folder. Without a handler, errors are uncaught.
    const options = { langPath, cacheMethod: 'none', errorHandler: reject };
    Tesseract.createWorker(languages, Tesseract.OEM.LSTM_ONLY, options).then(resolve, reject);
  });
  // The image decoders print their errors, which are also thrown.
  (worker as unknown as { worker: Worker }).worker.stderr.unpipe().resume();
  // The log goes to a file in the engine's memory rather than to the terminal.
  await worker.setParameters({ debug_file: '/dev/null' });
  return worker;
}

/** Ends the engine's thread now. The next image starts another. */
async function stopEngine(): Promise<void> {
  clearTimeout(idle);
  const stopping = engine;
  engine = undefined;
  await (await stopping?.catch(() => undefined))?.terminate();
}

async function run(image: Buffer, options: object, output: Partial<Tesseract.OutputFormats>): Promise<Tesseract.Page> {
  clearTimeout(idle);
  jobs++;
  try {
    if (languages !== ocrLanguages().join('+')) await stopEngine();
    languages = ocrLanguages().join('+');
    engine ??= startInOneFolder(ocrLanguages().map(languageFile));
    return (await (await engine).recognize(image, options, { text: false, ...output })).data;
  } catch (error) {
    // Tesseract rejects with a string.
    throw new Error(String(error).replace(/^Error: /, ''));
  } finally {
    reportProgress();
    if (!--jobs) idle = setTimeout(stopEngine, IDLE_MS).unref();
  }
}

export async function recognizeLines(image: Buffer, segmentation: Tesseract.PSM): Promise<Tesseract.Line[]> {
  const { blocks } = await run(image, { tessedit_pageseg_mode: segmentation }, { blocks: true });
  return (blocks ?? []).flatMap((block) => block.paragraphs).flatMap((paragraph) => paragraph.lines);
}

/**
 * An image, or the first page of a TIFF, as a sound PNG. Tesseract decodes in WebAssembly, where a damaged file is
 * only an error. The canvas's native decoder crashes the whole process on one.
 */
export async function toPng(image: Buffer, kind: 'imageGrey' | 'imageColor' = 'imageGrey'): Promise<Buffer> {
  const { [kind]: address } = await run(image, {}, { [kind]: true });
  const png = Buffer.from(address?.split(',')[1] ?? '', 'base64');
  if (!png.subarray(-12).includes('IEND')) throw new Error('it cannot be decoded');
  return png;
}
