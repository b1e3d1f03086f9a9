// Anthropic's Messages API, as served by Anthropic, Bedrock, Vertex and compatible gateways.

import { messageOf } from '../../../platform/causes.js';
import { readSetting } from '../../../platform/environment.js';
import type { Provider } from '../../provider.js';
import { createClient } from './client.js';
import { type AnthropicClient, streamMessage } from './stream.js';

export { lookUpModel, requireCredentials } from './credentials.js';
export { type AnthropicClient, createClient };

/** The default client is made by the first prompt, since one that has no key looks for other credentials at once. */
export function anthropicProvider(client?: AnthropicClient): Provider {
  const [apiKey, authToken, baseURL] = ['API_KEY', 'AUTH_TOKEN', 'BASE_URL'].map((name) =>
    readSetting(process.env, `ANTHROPIC_${name}`),
  );
  return {
    secrets: () => [apiKey, authToken, client?.apiKey, client?.authToken].filter((key) => typeof key === 'string'),
    async stream(prompt, options) {
      try {
        client ??= createClient({ baseURL, ...(apiKey ? { apiKey } : { authToken }) });
      } catch (error) {
        return { kind: 'unauthenticated', message: messageOf(error) };
      }
      return streamMessage(client, prompt, options);
    },
  };
}
