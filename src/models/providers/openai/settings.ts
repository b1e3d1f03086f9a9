// Where OpenAI's protocols are served. This file does not load the SDK.

import { readSetting } from '../../../platform/environment.js';
import type { ProviderName } from '../../../schema/model.js';

/** A client from the `openai` package, such as `OpenAI` or `AzureOpenAI`. Any copy of the package will do. */
export interface OpenAIClient {
  baseURL: string;
  apiKey?: unknown;
  withOptions(options: object): unknown;
}

export interface Endpoint {
  client?: OpenAIClient;
  apiKey?: string;
  baseURL?: string;
}

export function readEndpoint(client?: OpenAIClient, env = process.env): Endpoint {
  return client
    ? { client }
    : { apiKey: readSetting(env, 'OPENAI_API_KEY'), baseURL: readSetting(env, 'OPENAI_BASE_URL') };
}

/** Why no request can be made, and the fix. */
export function endpointProblem({ client, apiKey, baseURL }: Endpoint, provider: ProviderName): string | undefined {
  if (client) return undefined;
  if (baseURL && !/^https?:$/.test(URL.parse(baseURL)?.protocol ?? '')) {
    return 'OPENAI_BASE_URL must be an http:// or https:// address';
  }
  if (apiKey && /[^ -~]/.test(apiKey)) return 'OPENAI_API_KEY has characters that no key has';
  if (baseURL) return undefined;
  if (provider === 'openai') return apiKey ? undefined : 'No OpenAI API key was found. Set OPENAI_API_KEY';
  return `The provider ${provider} needs the server's address. Set OPENAI_BASE_URL, as in http://localhost:11434/v1`;
}
