// Anthropic's Messages API, as served by Anthropic, Bedrock, Vertex and compatible gateways.
import Anthropic from '@anthropic-ai/sdk';
import { proxyFetch } from '../../../../network/fetch.js';
import type { Provider } from '../../provider.js';
import { type AnthropicClient, streamMessage } from './stream.js';

export { lookUpModel, requireCredentials } from './credentials.js';
export type { AnthropicClient };

/** What is not given comes from the SDK's variables. */
export function createClient(options: { baseURL?: string; apiKey?: string } = {}): AnthropicClient {
  return new Anthropic({ ...options, fetch: proxyFetch, openTelemetry: false });
}

export function anthropicProvider(client: AnthropicClient = createClient()): Provider {
  return {
    secrets: () => [client.apiKey, client.authToken].filter((key) => typeof key === 'string'),
    stream: (prompt, options) => streamMessage(client, prompt, options),
  };
}
