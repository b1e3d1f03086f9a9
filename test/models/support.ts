import { describeModel } from '../../src/models/catalog.js';
import { Gateway } from '../../src/models/gateway.js';
import { anthropicProvider, createClient } from '../../src/models/providers/anthropic/index.js';
import { HelperAccount } from '../../src/tools/helper.js';

/** The `askHelper` of a tool's context, talking to this scripted model with room for any request. */
export function askHelperAt({ url, apiKey }) {
  const gateway = new Gateway(anthropicProvider(createClient({ baseURL: url, apiKey })), {
    maxCalls: 1,
    stallMs: 60_000,
  });
  const grant = { model: describeModel('claude-haiku-4-5'), use: { inputTokens: 1e6, outputTokens: 1e5, searches: 1 } };
  return (request) => new HelperAccount(gateway, grant).ask(request, new AbortController().signal);
}
