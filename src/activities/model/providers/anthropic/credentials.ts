import Anthropic from '@anthropic-ai/sdk';
import { DoggedError } from '../../../../core/errors.js';
import { causesOf } from '../../../causes.js';

const LOOK_UP_TIMEOUT_MS = 8000;

/**
 * Throws unless the SDK finds a key, a token or a profile. It looks only when it makes a request, so it is given a
 * `fetch` that goes nowhere, and passes if it gets as far as calling it.
 */
export async function requireCredentials(alternative = 'or try `dogged demo`, which needs none'): Promise<void> {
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
    throw new DoggedError('usage', `${problem}. Set ANTHROPIC_API_KEY, ${alternative}.`, {
      cause: malformed ? undefined : error,
    });
  }
}

/**
 * Looks a model up, which is free and tries the key as well. `status` is the HTTP status, or undefined if the host
 * cannot be reached.
 */
export async function lookUpModel(id: string): Promise<{ host: string; status: number | undefined }> {
  const client = new Anthropic({ maxRetries: 0, timeout: LOOK_UP_TIMEOUT_MS, openTelemetry: false });
  const status = await client.models.retrieve(id).then(
    () => 200,
    (error) => (error instanceof Anthropic.APIError ? error.status : undefined),
  );
  return { host: new URL(client.baseURL).host, status };
}
