// The small model that runs on this machine, and how its files get here.
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { builtFile, Child } from '../../../platform/children.js';
import { readSetting, readSwitch } from '../../../platform/environment.js';
import { cacheFolder } from '../../../platform/home.js';
import { proxyFetch } from '../../../platform/network/fetch.js';
import { replaceFile } from '../../../platform/replace-file.js';
import type { Embedder } from './settings.js';

const NAME = 'Xenova/all-MiniLM-L6-v2';
const REVISION = '751bff37182d3f1213fa05d7196b954e230abad9';
/** With their SHA-256. Copies of an earlier export have the same vocabulary in a slightly different file. */
const FILES = {
  'tokenizer.json': [
    'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
    'aa5777dd801854afc1818a8e20820806261c9497db9593a220b646bedfbc0fef',
  ],
  'onnx/model_quantized.onnx': ['afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1'],
};
const ALL_BYTES = 23_700_000;
const STALL_MS = 30_000;
const THREAD = builtFile('tools/search/meaning/model-thread.js');
const HEAP_MB = 256;

export class LocalModel implements Embedder {
  readonly batch = 1;
  /** It starts in a second, but a busy machine should not change what is found. */
  readonly queryWaitMs = 60_000;
  readonly englishOnly = true;
  readonly range = [0.2, 0.5] as const;
  fetched: number | undefined;
  readonly #given = readSetting(process.env, 'DOGGED_MODELS')?.replace(/^~(?=$|[\\/])/, homedir);
  readonly #folder = resolve(this.#given ?? join(cacheFolder(process.env), 'models'), NAME);
  #thread?: Promise<Child>;
  #lastId = 0;

  async embed(texts: string[]) {
    const id = ++this.#lastId;
    this.#thread ??= this.#start();
    try {
      const isReply = (reply: { id: number }) => reply.id === id;
      return await (await this.#thread).ask<{ vectors: number[][] }>({ id, texts }, { isReply });
    } catch (error) {
      this.#thread = undefined;
      const advice = `Put ${NAME} in the folder that DOGGED_MODELS names, or give --embeddings off.`;
      throw new Error(`The embedding model cannot be used: ${(error as Error).message}. ${advice}`);
    }
  }

  async #start(): Promise<Child> {
    try {
      for (const [name, hashes] of Object.entries(FILES)) await this.#provide(name, hashes);
    } finally {
      this.fetched = undefined;
    }
    const thread = Child.thread(THREAD, HEAP_MB);
    await thread.ask({ files: Object.keys(FILES).map((name) => join(this.#folder, name)) });
    return thread;
  }

  async #provide(name: string, hashes: string[]): Promise<void> {
    const path = join(this.#folder, name);
    const isRight = (bytes: Buffer) => hashes.includes(hash('sha256', bytes));
    // At once, so that the first search can tell what stands in the way.
    const present = existsSync(path) && readFileSync(path);
    if (present && isRight(present)) return;
    if (this.#given) throw new Error(`${path} ${present ? 'is not the expected file' : 'is missing'}`);
    if (readSwitch(process.env, 'DOGGED_NO_DOWNLOAD')) throw new Error('DOGGED_NO_DOWNLOAD is set');
    const hub = readSetting(process.env, 'HF_ENDPOINT')?.replace(/\/+$/, '') ?? 'https://huggingface.co';
    const url = new URL(`${hub}/${NAME}/resolve/${REVISION}/${name}`);
    const bytes = await this.#download(url);
    if (!isRight(bytes)) throw new Error(`${name} from ${url.host} is not the expected file`);
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(path, bytes);
  }

  async #download(url: URL): Promise<Buffer> {
    this.fetched ??= 0;
    const stall = new AbortController();
    const timer = setTimeout(() => stall.abort(new Error(`${url.host} was silent for ${STALL_MS / 1000} s`)), STALL_MS);
    try {
      const response = await proxyFetch(url, { signal: stall.signal });
      if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
      const chunks: Uint8Array[] = [];
      for await (const chunk of response.body ?? []) {
        timer.refresh();
        chunks.push(chunk);
        this.fetched += chunk.length / ALL_BYTES;
        if (this.fetched > 1) throw new Error(`${url.host} sent more than the model`);
      }
      return Buffer.concat(chunks);
    } finally {
      clearTimeout(timer);
      stall.abort();
    }
  }
}
