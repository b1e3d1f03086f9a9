import Anthropic from '@anthropic-ai/sdk';
import { afterEach } from '@jest/globals';
import { startScriptedModel } from '../../src/testing/index.js';

export const grep = {
  name: 'grep',
  description: 'Search files.',
  input_schema: { type: 'object', properties: { pattern: { type: 'string' } } },
};
export const grepCall = (pattern = 'x') => ({ tool: 'grep', args: { pattern } });
export const user = (content) => ({ role: 'user', content });
export const assistant = (content) => ({ role: 'assistant', content });
export const text = (words, extra = {}) => ({ type: 'text', text: words, ...extra });
export const result = (id, content = 'found', extra = {}) => ({
  type: 'tool_result',
  tool_use_id: id,
  content,
  ...extra,
});
export const params = (extra = {}) => ({
  model: 'claude-sonnet-5-6',
  max_tokens: 1000,
  messages: [user('Hi')],
  ...extra,
});

/** The assistant's turn, and the user's turn that answers its calls. */
export const exchange = ({ content }, output = 'found') => [
  assistant(content),
  user(content.filter(({ type }) => type === 'tool_use').map(({ id }) => result(id, output))),
];

const running = [];
afterEach(() => Promise.all(running.splice(0).map((model) => model.close())));

export async function start(script, options = {}) {
  const model = await startScriptedModel(script, options);
  running.push(model);
  const client = new Anthropic({ apiKey: model.apiKey, baseURL: model.url, maxRetries: 0, timeout: 30_000 });
  return {
    model,
    client,
    create: (extra = {}, requestOptions = {}) => client.messages.create(params(extra), requestOptions),
    stream: (extra = {}, requestOptions = {}) => client.messages.stream(params(extra), requestOptions).finalMessage(),
  };
}
