// Anthropic's Messages API, as served by Anthropic, Bedrock, Vertex and compatible gateways.

import Anthropic from '@anthropic-ai/sdk';
import { causesOf, messageOf } from '../../../platform/causes.js';
import { readSetting } from '../../../platform/environment.js';
import { proxyFetch } from '../../../platform/network/fetch.js';
import { DoggedError } from '../../../schema/errors.js';
import type { LookUp, Provider } from '../../provider.js';
import { batchApi } from './batches.js';
import { createClient } from './client.js';
import { type AnthropicClient, streamMessage } from './stream.js';

export { type AnthropicClient, createClient };

/** The default client is made by the first prompt, since one that has no key looks for other credentials at once. */
export function anthropicProvider(client?: AnthropicClient): Provider {
  const [apiKey, authToken, baseURL] = ['API_KEY', 'AUTH_TOKEN', 'BASE_URL'].map((name) =>
    readSetting(process.env, `ANTHROPIC_${name}`),
  );
  const connect = () => (client ??= createClient({ baseURL, ...(apiKey ? { apiKey } : { authToken }) }));
  return {
    secrets: () => [apiKey, authToken, client?.apiKey, client?.authToken].filter((key) => typeof key === 'string'),
    async stream(prompt, options) {
      try {
        connect();
      } catch (error) {
        return { kind: 'unauthenticated', message: messageOf(error) };
      }
      return streamMessage(connect(), prompt, options);
    },
    batches() {
      const { batches } = connect().messages;
      return batches && batchApi(batches);
    },
  };
}

/**
 * Throws unless the SDK finds a key, a token or a profile. It looks only when it makes a request, so it is given a
 * `fetch` that goes nowhere, and passes if it gets as far as calling it.
 */
export async function requireCredentials(otherProvider?: string): Promise<void> {
  const base = process.env.ANTHROPIC_BASE_URL?.trim();
  if (base && !/^https?:$/.test(URL.parse(base)?.protocol ?? '')) {
    throw new DoggedError('usage', 'ANTHROPIC_BASE_URL must be an http:// or https:// address.');
  }
  let reached = false;
  const fetch = async () => {
    reached = true;
    throw new Error('not sent');
  };
  try {
    await new Anthropic({ fetch, maxRetries: 0, openTelemetry: false, logLevel: 'off' }).models.list();
  } catch (error) {
    if (reached) return;
    // The message of a refused header would repeat the key.
    const malformed = causesOf(error).some(({ name }) => name === 'TypeError');
    const problem = malformed ? 'The API key has characters that no key has' : 'No Anthropic API key was found';
    const other = otherProvider ? ` To use your OpenAI settings, give --provider ${otherProvider}.` : '';
    throw new DoggedError(
      'usage',
      `${problem}. Set ANTHROPIC_API_KEY, or try \`dogged demo\`, which needs none.${other}`,
      {
        cause: malformed ? undefined : error,
      },
    );
  }
}

export async function lookUpModel(id: string, timeout: number): Promise<LookUp> {
  const client = new Anthropic({ maxRetries: 0, timeout, fetch: proxyFetch, openTelemetry: false });
  const { host } = new URL(client.baseURL);
  return client.models.retrieve(id).then(
    () => ({ host, status: 200 }),
    (error) => ({ host, status: error?.status, cause: messageOf(error) }),
  );
}
