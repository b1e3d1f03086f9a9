// The providers that a worker can call.
import { DoggedError } from '../../schema/errors.js';
import type { ProviderName } from '../../schema/model.js';
import { Gateway } from '../gateway.js';
import type { LookUp, Provider } from '../provider.js';
import { type AnthropicClient, anthropicProvider, lookUpModel, requireCredentials } from './anthropic/index.js';
import { endpointProblem, type OpenAIClient, readEndpoint } from './openai/settings.js';

const LOOK_UP_TIMEOUT_MS = 8000;

export interface ProviderOptions {
  /** Your own client, for a gateway, Bedrock or Vertex. Default: one made from the SDK's variables. */
  anthropic?: AnthropicClient;
  /** Your own client for `openai` and `openai-compatible`. Default: one made from OPENAI_API_KEY and OPENAI_BASE_URL. */
  openai?: OpenAIClient;
}

/** Sends each prompt to its model's provider. A provider's client is made by the first prompt that needs it. */
function allProviders(options: ProviderOptions): Provider {
  const anthropic = anthropicProvider(options.anthropic);
  const endpoint = readEndpoint(options.openai);
  const { apiKey } = readEndpoint();
  let openai: Promise<Provider['stream']> | undefined;
  return {
    secrets: () => [...anthropic.secrets(), apiKey, options.openai?.apiKey].filter((key) => typeof key === 'string'),
    batches: anthropic.batches,
    async stream(prompt, streamOptions) {
      const { provider } = prompt.model;
      if (!provider) return anthropic.stream(prompt, streamOptions);
      const problem = endpointProblem(endpoint, provider);
      if (problem) return { kind: 'unauthenticated', message: problem };
      openai ??= import('./openai/index.js').then(({ openaiStream }) => openaiStream(endpoint));
      return (await openai)(prompt, streamOptions);
    },
  };
}

export async function openGateway(options: ProviderOptions, limits: Gateway['options']): Promise<Gateway> {
  return new Gateway(allProviders(options), limits);
}

/** The keys that no message may show. */
export const providerSecrets = (options: ProviderOptions) => allProviders(options).secrets();

/** The provider that the worker's settings for OpenAI's protocols are most likely meant for, if it has any. */
function otherProvider(options: ProviderOptions): ProviderName | undefined {
  const { client, apiKey, baseURL = client?.baseURL } = readEndpoint(options.openai);
  if (!baseURL) return apiKey ? 'openai' : undefined;
  return /\bopenai\.(azure\.)?com$/.test(URL.parse(baseURL)?.hostname ?? '') ? 'openai' : 'openai-compatible';
}

/** Fails without the network if the worker could not call this provider or, if none is named, any provider. */
export async function requireProviderCredentials(options: ProviderOptions, provider?: ProviderName): Promise<void> {
  const other = otherProvider(options);
  // Anthropic's credentials can be in files, so they are looked for only if nothing else would do.
  const wanted =
    provider ?? (other && !endpointProblem(readEndpoint(options.openai), other) ? other : await firstProvider(options));
  if (wanted === 'anthropic') return options.anthropic ? undefined : requireCredentials(other);
  const problem = endpointProblem(readEndpoint(options.openai), wanted);
  if (problem) throw new DoggedError('usage', `${problem}.`);
}

/** Anthropic, unless only another provider has settings. */
export function firstProvider(options: ProviderOptions): Promise<ProviderName> {
  return requireProviderCredentials(options, 'anthropic').then(
    () => 'anthropic',
    () => otherProvider(options) ?? 'anthropic',
  );
}

export async function lookUp(options: ProviderOptions, provider: ProviderName, model: string): Promise<LookUp> {
  if (provider === 'anthropic') return lookUpModel(model, LOOK_UP_TIMEOUT_MS);
  return (await import('./openai/index.js')).listModels(readEndpoint(options.openai), LOOK_UP_TIMEOUT_MS);
}
