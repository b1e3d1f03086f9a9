// An OpenAI-compatible embeddings server. It gets a key of its own, and never the one for the run's model.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { readSetting } from '../../../platform/environment.js';
import { proxyFetch } from '../../../platform/network/fetch.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import type { Embedder, Embeddings } from './settings.js';

const KEY = 'DOGGED_EMBEDDINGS_API_KEY';
const SAMPLE = 'The ship left the harbour at dawn.';
const TIMEOUT_MS = 240_000;
const ATTEMPTS = 4;
const MAX_RETRY_SECONDS = 60;
const BUSY = [429, 502, 503, 504];

const replySchema = z.object({ data: z.array(z.object({ index: z.int(), embedding: z.array(z.number()).min(1) })) });

/** The server may have refused one of the texts, as llama.cpp does with 500, and not the request as such. */
export class Refused extends Error {}

export function serverEmbedder({ source, model }: Embeddings): Embedder {
  const key = readSetting(process.env, KEY);
  const server = `The embeddings server at ${new URL(source).host}`;

  async function post(input: string[], attempt = 1): Promise<unknown> {
    const response = await proxyFetch(source, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({ model, input }),
      // Following one would hand the files' text to a host that nobody chose.
      redirect: 'manual',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(({ message }: Error) => Promise.reject(new Error(`${server} gave no answer: ${message}.`)));
    const { status, headers } = response;
    if (response.ok) return response.json().catch(() => undefined);
    const said = await response.text();
    if (BUSY.includes(status) && attempt < ATTEMPTS) {
      await sleep(1000 * Math.min(MAX_RETRY_SECONDS, Number(headers.get('retry-after') ?? Number.NaN) || attempt));
      return post(input, attempt + 1);
    }
    const cause = [401, 403].includes(status)
      ? `Check ${KEY}.`
      : `${oneLine(printable(key ? said.replaceAll(key, '') : said), 200)}${model ? '' : ' No model was named.'}`;
    throw new ([400, 413, 422, 500].includes(status) ? Refused : Error)(
      `${server} answered ${status}. ${cause}`.trim(),
    );
  }

  return {
    batch: 32,
    queryWaitMs: 10_000,
    englishOnly: false,
    async embed(texts) {
      const rows = replySchema.safeParse(await post([SAMPLE, ...texts])).data?.data ?? [];
      const [sample, ...vectors] = rows.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
      if (vectors.length === texts.length && sample && vectors.every(({ length }) => length === sample.length)) {
        return { vectors, sample };
      }
      throw new Error(`${server} did not answer with one vector for each text.`);
    },
  };
}
