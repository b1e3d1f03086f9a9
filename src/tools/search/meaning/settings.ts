import { readSetting } from '../../../platform/environment.js';
import { DoggedError } from '../../../schema/errors.js';
import type { WorkerSettings } from '../../../schema/worker-options.js';

export type EmbeddingSettings = Pick<WorkerSettings, 'embeddings' | 'embeddingsModel'>;

export interface Embeddings {
  /** `local`, or the URL to post to. */
  source: string;
  model?: string;
}

/** Turns texts into vectors. */
export interface Embedder {
  /** How many pieces to give it at once. A query may have to wait for them. */
  readonly batch: number;
  /** A search then goes on by words. */
  readonly queryWaitMs: number;
  readonly englishOnly: boolean;
  /** The cosines of texts that have nothing to do with each other and of ones that clearly do, if they are known. */
  readonly range?: readonly [unrelated: number, related: number];
  /** The share of the model that has arrived, while it is being fetched. */
  readonly fetched?: number;
  /** `sample` is the vector of a fixed text, where the model can change under its name. */
  embed(texts: string[]): Promise<{ vectors: number[][]; sample?: number[] }>;
}

/** From the options, or else the environment. Gives nothing when they are off. */
export function readEmbeddings({ embeddings, embeddingsModel }: EmbeddingSettings): Embeddings | undefined {
  const source = embeddings?.trim() ?? readSetting(process.env, 'DOGGED_EMBEDDINGS') ?? 'local';
  if (/^off$/i.test(source)) return undefined;
  if (/^local$/i.test(source)) {
    if (embeddingsModel === undefined) return { source: 'local' };
    throw new DoggedError(
      'usage',
      "`embeddingsModel` names a server's model, so `embeddings` must be that server's URL.",
    );
  }
  const url = URL.parse(source);
  if (!url || !['http:', 'https:'].includes(url.protocol) || url.username || url.password) {
    throw new DoggedError(
      'usage',
      '`embeddings` must be local, off, or a URL such as http://localhost:11434/v1. A key goes in DOGGED_EMBEDDINGS_API_KEY.',
    );
  }
  url.pathname = `${url.pathname.replace(/(\/embeddings)?\/*$/, '') || '/v1'}/embeddings`;
  return { source: url.href, model: embeddingsModel?.trim() ?? readSetting(process.env, 'DOGGED_EMBEDDINGS_MODEL') };
}
