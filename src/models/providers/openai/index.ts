// OpenAI's Responses API, and Chat Completions as compatible servers speak it.
import OpenAI from 'openai';
import { messageOf } from '../../../platform/causes.js';
import { proxyFetch } from '../../../platform/network/fetch.js';
import { likelyTokens } from '../../../workflows/rules/conversation/context.js';
import { utf8Bytes } from '../../../workflows/rules/text.js';
import { readError } from '../../api-error.js';
import type { ApiError, LookUp, Prompt, Provider, StreamOptions } from '../../provider.js';
import { CHAT, marksCache } from './chat.js';
import { Exchange } from './exchange.js';
import { RESPONSES } from './responses.js';
import type { Endpoint } from './settings.js';

function clientFor({ client, apiKey, baseURL }: Endpoint): OpenAI {
  if (client) return client as OpenAI;
  // The SDK insists on a key, which a local server does not need.
  const key = apiKey ? { apiKey } : { apiKey: 'none', defaultHeaders: { Authorization: null } };
  return new OpenAI({ ...key, baseURL: baseURL ?? null, fetch: proxyFetch, logLevel: 'off' });
}

/** Compaction keeps a conversation within the window. Nothing else would keep a server from cutting a lone message. */
function tooLong({ messages, model }: Prompt): ApiError | undefined {
  if (typeof messages !== 'string' || likelyTokens(utf8Bytes(messages)) <= model.window) return undefined;
  return { kind: 'error', status: 413, body: `the prompt is too long for a context window of ${model.window} tokens` };
}

/** A server that is asked to cache, and does not say what it wrote, may have written all that it did not read. */
function assumingWrites(options: StreamOptions): StreamOptions {
  return {
    ...options,
    onUsage: (report) =>
      options.onUsage(
        report.cacheWrite === undefined && report.input ? { ...report, input: 0, cacheWrite: report.input } : report,
      ),
  };
}

export function openaiStream(endpoint: Endpoint): Provider['stream'] {
  const client = clientFor(endpoint);
  /** By model. A refusal is free, so a request is sent again at once without the part that drew it. */
  const learnt = new Map<string, string[]>();

  return async (prompt, options) => {
    const { id, provider } = prompt.model;
    const protocol = provider === 'openai' ? RESPONSES : CHAT;
    const unsent = protocol === CHAT && tooLong(prompt);
    if (unsent) return unsent;
    for (let refused = learnt.get(id) ?? []; ; learnt.set(id, refused)) {
      const exchange = new Exchange(client, protocol, marksCache(prompt, refused) ? assumingWrites(options) : options);
      const result = await exchange.run((watched) => protocol.send(watched, prompt, refused));
      if (result.kind !== 'error' || (result.status !== 400 && result.status !== 422)) return result;
      const { message } = readError(result);
      const parts = Object.entries(protocol.refusals);
      const [part] = parts.find(([name, words]) => !refused.includes(name) && words.test(message)) ?? [];
      if (!part) return result;
      refused = [...refused, part];
    }
  };
}

/** Many servers cannot look up a single model. */
export async function listModels(endpoint: Endpoint, timeout: number): Promise<LookUp> {
  const client = clientFor(endpoint);
  const { host } = new URL(client.baseURL);
  return client.models.list({ maxRetries: 0, timeout }).then(
    ({ data }) => ({ host, status: 200, ids: data.map(({ id }) => id) }),
    (error) => ({ host, status: error?.status, cause: messageOf(error) }),
  );
}
