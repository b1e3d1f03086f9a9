import { randomUUID } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';
import { expect, test } from '@jest/globals';
import { assistant, exchange, grep, params, text, user } from '../testing/support.js';

const client = new Anthropic();
const ask = (request) => client.messages.stream(params(request)).finalMessage();
const prompt = (content) => ({ messages: [user(content)] });
const promptTokens = (usage) =>
  usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);

test('a stream reports input at its start, and cumulative usage at its end', async () => {
  const events = [];
  const request = params({ ...prompt('Say hello.'), stream: true });
  for await (const event of await client.messages.create(request)) events.push(event);
  const { usage: first } = events.find(({ type }) => type === 'message_start').message;
  const { usage: last } = events.findLast(({ type }) => type === 'message_delta');
  expect(first.input_tokens).toBeGreaterThan(0);
  expect(Object.keys(first)).toEqual(
    expect.arrayContaining(['cache_read_input_tokens', 'cache_creation_input_tokens']),
  );
  expect(last.input_tokens ?? first.input_tokens).toBe(first.input_tokens);
  expect(last.output_tokens).toBeGreaterThan(last.output_tokens_details?.thinking_tokens ?? 0);
});

test('a later breakpoint reads what an earlier one wrote, and input_tokens leaves it out', async () => {
  const mark = { cache_control: { type: 'ephemeral' } };
  // The id keeps an earlier run's cache out of this one.
  const notes = `${randomUUID()} ${'The ledger counts every token that a run spends. '.repeat(80)}Say OK.`;
  const first = await ask(prompt([text(notes, mark)]));
  const written = first.usage.cache_creation_input_tokens;
  expect(written).toBeGreaterThan(512);
  expect(first.usage.cache_creation.ephemeral_5m_input_tokens).toBe(written);

  const { usage } = await ask({
    messages: [user([text(notes)]), assistant(first.content), user([text('Again.', mark)])],
  });
  expect(usage.cache_read_input_tokens).toBe(written);
  expect(usage.input_tokens).toBeLessThan(100);
});

test('summarized thinking has text, and is bound to what came before it', async () => {
  const request = {
    system: 'Be exact.',
    thinking: { type: 'adaptive', display: 'summarized' },
    output_config: { effort: 'high' },
    max_tokens: 4000,
  };
  // Hard enough that adaptive thinking does not skip it.
  const question = user('What is the least n > 1000 that leaves 3 mod 17, 5 mod 19 and 7 mod 23? Give only n.');
  const { content } = await ask({ ...request, messages: [question] });
  expect(content[0]).toEqual({
    type: 'thinking',
    thinking: expect.stringMatching(/\S/),
    signature: expect.any(String),
  });

  const next = { ...request, max_tokens: 16, messages: [question, assistant(content), user('Thanks.')] };
  await expect(ask(next)).resolves.toMatchObject({ type: 'message' });
  await expect(ask({ ...next, system: 'Be brief.' })).rejects.toMatchObject({
    status: 400,
    apiMessage: expect.stringContaining('bound to a different conversation'),
  });
});

test('tool_choice none stops the calls in the middle of a conversation', async () => {
  const question = user('Call grep for "alpha". When you have its result, call grep for "beta".');
  const first = await ask({ tools: [grep], messages: [question] });
  expect(first.stop_reason).toBe('tool_use');
  const second = await ask({ tools: [grep], tool_choice: { type: 'none' }, messages: [question, ...exchange(first)] });
  expect(second.stop_reason).toBe('end_turn');
  expect(second.content.map(({ type }) => type)).not.toContain('tool_use');
});

test('max_tokens cuts a reply, and bounds what is billed for it', async () => {
  const { stop_reason, usage } = await ask({ ...prompt('Write 500 words on rivers.'), max_tokens: 20 });
  expect(stop_reason).toBe('max_tokens');
  expect(usage.output_tokens).toBeLessThanOrEqual(20);
});

const scattered = (from, range, length) =>
  String.fromCodePoint(...Array.from({ length }, (_, index) => from + ((index * index * 31 + index * 7) % range)));

test.each([
  ['one letter', 'a'],
  ['ASCII noise', scattered(0x21, 94, 2000)],
  ['rare CJK', scattered(0x20000, 40_000, 500)],
  ['emoji', scattered(0x1f300, 700, 500)],
  ['ligatures that normalise to whole phrases', '\ufdfa'.repeat(200)],
])('input tokens stay within UTF-8 bytes plus 1,000: %s', async (_name, sample) => {
  const request = { tools: [grep], ...prompt(sample) };
  const { usage } = await ask({ ...request, max_tokens: 16 });
  expect(promptTokens(usage)).toBeLessThanOrEqual(Buffer.byteLength(JSON.stringify(request)) + 1000);
});

test('one web search on Haiku reads under 50,000 tokens', async () => {
  const { content, usage } = await ask({
    model: 'claude-haiku-5-5',
    tools: [{ type: 'web_search_20250305', name: 'web_search', max_uses: 1 }],
    ...prompt('Search the web for the latest release of the Temporal TypeScript SDK.'),
  });
  const found = content.find(({ type }) => type === 'web_search_tool_result');
  expect(found?.content[0]).toMatchObject({ url: expect.stringMatching(/^http/), title: expect.any(String) });
  expect(usage.server_tool_use.web_search_requests).toBe(1);
  expect(promptTokens(usage)).toBeLessThan(50_000);
});

test('a wrong key is a 401 authentication_error', async () => {
  const stranger = new Anthropic({ apiKey: 'sk-ant-not-a-key', authToken: null });
  await expect(stranger.messages.create(params())).rejects.toMatchObject({
    status: 401,
    error: { type: 'error', error: { type: 'authentication_error', message: expect.any(String) } },
  });
});
