import OpenAI from 'openai';
import { messageOf } from '../../../causes.js';
import { clientFor } from './index.js';
import type { Endpoint } from './settings.js';

/** Lists the server's models, which is free and tries the key. Many servers cannot look up a single one. */
export async function listModels(endpoint: Endpoint, timeout: number) {
  const client = clientFor(endpoint);
  const { host } = new URL(client.baseURL);
  try {
    const { data } = await client.models.list({ maxRetries: 0, timeout });
    // Gemini lists `models/NAME`, and Ollama `NAME:latest`.
    return { host, status: 200, ids: data.map(({ id }) => id.replace(/^models\/|:latest$/g, '')) };
  } catch (error) {
    return { host, status: error instanceof OpenAI.APIError ? error.status : undefined, cause: messageOf(error) };
  }
}
