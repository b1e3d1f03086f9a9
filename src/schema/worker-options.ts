// What a worker can be set up with. `createWorker`, a config module and the command's flags all go by this.
import { z } from 'zod';
import { anyText, durationSchema, durationSeconds, oneOf, whole } from './fields.js';
import { PROVIDERS } from './model.js';
import { modelIdSchema, pricesSchema } from './options.js';

const NOT_A_PORT = 'must be a port, from 0 to 65535';

const texts = z.array(anyText, { error: 'must be a list of texts' });

const helperModelsSchema = z.union([modelIdSchema, z.partialRecord(oneOf(PROVIDERS), modelIdSchema)], {
  error: `must be a model's id, or an object of ids by provider (${PROVIDERS.join(', ')})`,
});
/** One model for every run, or one for each provider. */
export type HelperModels = z.input<typeof helperModelsSchema>;

// Strict, since a misspelt `allowDomains` or a misplaced `dataConverter` would quietly drop a safeguard.
const settingsSchema = z.strictObject({
  /** The folder that the file tools can read. Default: the current one. */
  root: anyText.optional(),
  /** Default: the queue that is private to `root`. */
  taskQueue: z.string().min(1, 'is empty').max(200).optional(),
  /** Hosts, as HOST[:PORT], that may be fetched although their address is not public. */
  allowHosts: texts.optional(),
  /** If any are given, only these domains and their subdomains are fetched and searched. */
  allowDomains: texts.optional(),
  /** Lets the file tools read .env files, private keys and the like, and masks nothing in any tool's result. */
  allowSecrets: z.boolean().optional(),
  /** Lets a run that has read private material search, fetch and send text out without approval. */
  openWeb: z.boolean().optional(),
  /** Search with this SearXNG instead of Anthropic's web search. */
  searxngUrl: anyText.optional(),
  /** The program that shows pages that need JavaScript, or `off`. Default: an installed Chrome, Chromium or Edge. */
  browser: z.string().trim().min(1, 'is empty').optional(),
  /** What searches files by meaning: `local` (the default), `off`, or the URL of a server, which is sent their text. */
  embeddings: anyText.optional(),
  /** That server's model. */
  embeddingsModel: anyText.optional(),
  /** What OCR reads, in Tesseract's codes, as in `['deu', 'eng']`. Default: English. */
  ocrLanguages: z.union([texts, anyText], { error: 'must be a list of language codes' }).optional(),
  /** Overrides the built-in prices, for runs that begin on this worker. */
  prices: pricesSchema.optional(),
  /** The cheap model behind `web_search`, `focus` and the review: one id, or one for each provider. */
  helperModel: helperModelsSchema.optional(),
  /** How many model calls run at once. Default 32. */
  maxModelCalls: whole(1).default(32),
  /** A stream that is silent for this long is given up and tried again. Default 2 minutes. */
  stallTimeout: durationSchema.default('2m'),
  /** How soon runs that begin here notice a dead worker. Longer means fewer heartbeats. Default 5 seconds. */
  heartbeatTimeout: durationSchema
    .refine((duration) => durationSeconds(duration) >= 5 && durationSeconds(duration) <= 600, 'must be from 5s to 10m')
    .optional(),
  /** Serves `/healthz` and `/metrics` on this port. With 0, on a free one. */
  metricsPort: z.int(NOT_A_PORT).min(0, NOT_A_PORT).max(65_535, NOT_A_PORT).optional(),
  /** The address that they are served on. Default 127.0.0.1. */
  metricsHost: z.string().trim().min(1, 'is empty').optional(),
  /** Posts a webhook here when a run waits or ends, signed with DOGGED_WEBHOOK_SECRET. */
  notify: anyText.optional(),
});
/** The options that are plain data, so that a flag can give them. */
export interface WorkerSettings extends z.input<typeof settingsSchema> {}

const checkedWhereUsed = z.unknown().optional();

/** The other options hold code or another library's settings. The folder that uses one gives it its type. */
export const workerOptionsSchema = settingsSchema.extend({
  tools: checkedWhereUsed,
  mcpServers: checkedWhereUsed,
  anthropic: z
    .custom((client) => Object(client).messages?.stream, 'must be a client, such as new Anthropic({ ... })')
    .optional(),
  openai: z.custom((client) => Object(client).responses, 'must be a client, such as new OpenAI({ ... })').optional(),
  onRunLog: z.custom((value) => typeof value === 'function', 'must be a function').optional(),
  temporal: checkedWhereUsed,
});
