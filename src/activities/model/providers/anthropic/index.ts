// Anthropic's Messages API, as served by Anthropic, Bedrock, Vertex and compatible gateways.

import type { Provider } from '../../provider.js';
import { createClient } from './client.js';
import { type AnthropicClient, streamMessage } from './stream.js';

export { lookUpModel, requireCredentials } from './credentials.js';
export { type AnthropicClient, createClient };

export function anthropicProvider(client: AnthropicClient = createClient()): Provider {
  return {
    secrets: () => [client.apiKey, client.authToken].filter((key) => typeof key === 'string'),
    stream: (prompt, options) => streamMessage(client, prompt, options),
  };
}
