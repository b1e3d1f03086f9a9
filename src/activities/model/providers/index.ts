// The providers that a worker can call.
import { z } from 'zod';
import { Gateway } from '../gateway.js';
import { type AnthropicClient, anthropicProvider, requireCredentials } from './anthropic/index.js';

export interface ProviderOptions {
  /** Your own client, for a gateway, Bedrock or Vertex. Default: one made from the SDK's variables. */
  anthropic?: AnthropicClient;
}

export const providerSettings = {
  anthropic: z
    .custom((client) => Object(client).messages?.stream, 'must be a client, such as new Anthropic({ ... })')
    .optional(),
} satisfies Record<keyof ProviderOptions, z.ZodType>;

export async function openGateway(options: ProviderOptions, limits: Gateway['options']): Promise<Gateway> {
  return new Gateway(anthropicProvider(options.anthropic), limits);
}

/** The keys that no message may show. */
export const providerSecrets = (options: ProviderOptions) => anthropicProvider(options.anthropic).secrets();

/** Fails without the network if the worker would have no key. */
export async function requireProviderCredentials(options: ProviderOptions): Promise<void> {
  if (!options.anthropic) await requireCredentials();
}
