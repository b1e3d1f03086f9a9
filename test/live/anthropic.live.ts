import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { expect, test } from '@jest/globals';
import { DEFAULT_HELPER_MODEL, describeModel } from '../../src/models/catalog.js';
import { PICTURE_TOKENS } from '../../src/models/prompt.js';
import { openGateway } from '../../src/models/providers/index.js';
import { chooseModel } from '../../src/runs/setup/model-choice.js';
import { HelperAccount } from '../../src/tools/helper.js';
import { anthropicSearch } from '../../src/tools/web/search-engines.js';
import { tokensOf } from '../../src/workflows/rules/budget/ledger.js';
import { picture } from '../support/picture.js';
import { collect } from '../support/waiting.js';
import { assistant, exchange, grep, params, text, user } from '../testing/support.js';

const client = new Anthropic();
const ask = (request) => client.messages.stream(params(request)).finalMessage();
const prompt = (content) => ({ messages: [user(content)] });
const promptTokens = (usage) =>
  usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);

test('the default search works on the default helper, and ends within its tokens', async () => {
  const gateway = await openGateway({}, { maxCalls: 1, stallMs: 120_000 });
  const use = anthropicSearch.helperUse;
  const account = new HelperAccount(gateway, { model: describeModel(DEFAULT_HELPER_MODEL), use });
  let reply;
  async function askHelper(request) {
    reply = await account.ask(request, new AbortController().signal);
    return reply;
  }
  const { results } = await anthropicSearch.search('Temporal TypeScript SDK release', undefined, { askHelper });
  expect(results[0]).toMatchObject({ url: expect.stringMatching(/^http/), title: expect.any(String) });
  expect(reply.stopReason).toBe('end_turn');
  // A search costs a cent, and its tokens less than another.
  expect(Math.floor(reply.usage.usd * 100)).toBe(1);
  expect(tokensOf(reply.usage) - reply.usage.output).toBeLessThan(use.inputTokens);
  expect(reply.usage.output).toBeLessThanOrEqual(use.outputTokens);
});

test.each(['claude-sonnet-5-6', 'claude-opus-5-6', 'claude-haiku-5-5'])('the fallback of %s is served', async (id) => {
  await expect(client.models.retrieve(chooseModel({ model: id }).fallback.id)).resolves.toMatchObject({
    type: 'model',
  });
});

test('the largest picture that is sent is read, within the tokens that are set aside for it', async () => {
  const data = picture('4711', 1568, 1568).toString('base64');
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data } };
  const { content, usage } = await ask(prompt([image, text('Which number is in the picture?')]));
  expect(content.at(-1).text).toContain('4711');
  expect(promptTokens(usage)).toBeLessThan(PICTURE_TOKENS);
});

// It waits for the batch, which usually takes minutes.
test('a new batch is listed at once with its size, and its result has usage and the custom id', async () => {
  const { batches } = client.messages;
  const requests = [{ custom_id: 'a'.repeat(64), params: params(prompt('Say hello.')) }];
  const { id } = await batches.create({ requests }, { maxRetries: 0 });
  const listed = (await batches.list()).data.find((batch) => batch.id === id);
  expect(Object.values(listed.request_counts).reduce((sum, count) => sum + count)).toBe(1);
  for (let wait = 100; (await batches.retrieve(id)).processing_status !== 'ended'; wait *= 2) {
    await sleep(Math.min(wait, 15_000));
  }
  const [line] = await collect(await batches.results(id));
  expect(line).toMatchObject({ custom_id: requests[0].custom_id, result: { type: 'succeeded' } });
  expect(line.result.message.usage.output_tokens).toBeGreaterThan(0);
}, 3_600_000);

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

test('a wrong key is a 401 authentication_error', async () => {
  const stranger = new Anthropic({ apiKey: 'sk-ant-not-a-key', authToken: null });
  await expect(stranger.messages.create(params())).rejects.toMatchObject({
    status: 401,
    error: { type: 'error', error: { type: 'authentication_error', message: expect.any(String) } },
  });
});
