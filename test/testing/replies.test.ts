import { APIConnectionError } from '@anthropic-ai/sdk';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { assistant, grep, grepCall, params, start, text, user } from './support.js';

const summarized = { thinking: { type: 'adaptive', display: 'summarized' } };
const long = 'word '.repeat(100);

async function collect(client, request, events = []) {
  for await (const event of await client.messages.create(params({ ...request, stream: true }))) events.push(event);
  return events;
}

test('at any max_tokens, a stream and a plain reply agree, and keep a whole-character prefix', async () => {
  let reply;
  const { create, stream } = await start(() => reply);
  const words = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 60 });
  const property = fc.asyncProperty(words, words, fc.integer({ min: 1, max: 30 }), async (thinking, said, limit) => {
    reply = { thinking, text: said };
    const request = { ...summarized, max_tokens: limit };
    const { content, usage, stop_reason } = await create(request);
    expect(await stream(request)).toMatchObject({ content, usage, stop_reason });
    const written = content.map((block) => block.thinking ?? block.text).join('');
    expect((thinking + said).startsWith(written) && written.isWellFormed()).toBe(true);
    expect(stop_reason).toBe(written === thinking + said ? 'end_turn' : 'max_tokens');
    expect(usage.output_tokens).toBeLessThanOrEqual(limit);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a call is cut inside its JSON, and later calls are lost', async () => {
  const { client } = await start([{ calls: [grepCall('a'), grepCall(long), grepCall('c')] }]);
  const events = await collect(client, { tools: [grep], max_tokens: 10 });
  const json = events.flatMap(({ delta }) => delta?.partial_json ?? []);
  expect(json).toEqual(['{"pattern":"a"}', '{"pattern":"word']);
  expect(events.at(-2)).toMatchObject({ delta: { stop_reason: 'max_tokens' }, usage: { output_tokens: 10 } });
});

test.each([
  [{ outputTokens: 'max' }, {}, 'end_turn', 1000, 500],
  [{ outputTokens: 7 }, {}, 'end_turn', 7, 500],
  [{ outputTokens: 5000 }, {}, 'max_tokens', 1000, 100],
  [{}, { contextWindow: 51 }, 'model_context_window_exceeded', 50, 200],
  [{ stopReason: 'schema_enforcement_failed' }, {}, 'schema_enforcement_failed', 125, 500],
])('%j on a server with %j stops with %s', async (reply, options, stopReason, tokens, length) => {
  const { stream } = await start([{ text: long, ...reply }], options);
  const { stop_reason, usage, content } = await stream();
  expect([stop_reason, usage.output_tokens, content[1].text.length]).toEqual([stopReason, tokens, length]);
});

test('a refusal carries its category', async () => {
  const { stream } = await start([{ refusalCategory: 'cyber' }]);
  expect(await stream()).toMatchObject({ stop_reason: 'refusal', stop_details: { category: 'cyber' } });
});

test('tool_choice none drops the calls', async () => {
  const { stream } = await start(() => ({ text: 'Looking.', calls: [grepCall()] }));
  const outline = async (type) => {
    const { content, stop_reason } = await stream({ tools: [grep], tool_choice: { type } });
    return [...content.map((block) => block.input ?? block.type), stop_reason];
  };
  expect(await outline('auto')).toEqual(['thinking', 'text', { pattern: 'x' }, 'tool_use']);
  expect(await outline('none')).toEqual(['thinking', 'text', 'end_turn']);
});

test('a web search is streamed, billed as a fee and as input, and can be sent back', async () => {
  const page = { type: 'web_search_result', url: 'https://a.test/', title: 'A', encrypted_content: long };
  const content = [
    { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'a' } },
    { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: [page] },
    text('A.', { citations: [{ type: 'web_search_result_location', url: page.url, cited_text: 'word' }] }),
  ];
  const { model, stream } = await start([{ content }, 'fine']);
  const tools = [{ type: 'web_search_20250305', name: 'web_search' }];
  const message = await stream({ tools, max_tokens: 20 });
  expect(message.content.slice(1)).toEqual(content);
  expect(message.usage.server_tool_use.web_search_requests).toBe(1);
  expect(message.usage.input_tokens).toBeGreaterThan(125);
  expect(model.bill).toMatchObject({ searches: 1, inputTokens: message.usage.input_tokens });
  await stream({ tools, messages: [user('Hi'), assistant(message.content), user('More')] });
});

test.each([
  ['drop', expect.any(APIConnectionError), 250],
  ['end', expect.objectContaining({ message: expect.stringContaining('without producing a Message') }), 250],
  [{ type: 'overloaded_error' }, expect.objectContaining({ status: undefined, type: 'overloaded_error' }), 70],
])('the fault %j breaks a stream midway, and only an error event stops its bill', async (fault, error, billed) => {
  const { model, client, create } = await start(() => ({ text: long, fault }));
  let seen = '';
  const stream = client.messages.stream(params()).on('text', (delta) => {
    seen += delta;
  });
  await expect(stream.finalMessage()).rejects.toEqual(error);
  expect(seen).toBe(long.slice(0, 280));
  await expect(create()).rejects.toThrow();
  expect(model.bill.outputTokens).toBe(billed);
  expect(model.rejections).toEqual([]);
});

test.each([{ fault: 'stall' }, { chunkDelayMs: 100 }])('closing the server ends a stream with %j', async (reply) => {
  const { model, client } = await start([{ text: long, ...reply }]);
  const stream = client.messages.stream(params());
  await stream.emitted('streamEvent');
  const ending = expect(stream.finalMessage()).rejects.toThrow(APIConnectionError);
  await model.close();
  await ending;
  expect(model.bill.outputTokens).toBe(125);
  expect(model.rejections).toEqual([]);
});

test('a slow stream has the same events as a fast one', async () => {
  const { client } = await start([{ text: long, chunkDelayMs: 1 }, long]);
  expect(await collect(client, {})).toEqual(await collect(client, {}));
});

test('an HTTP error carries its details, and costs nothing', async () => {
  const { model, stream } = await start([
    { status: 429, message: 'Spent', errorCode: 'enforced_spend_limit_reached', headers: { 'retry-after': '3' } },
  ]);
  const error = await stream().catch((thrown) => thrown);
  expect(error).toMatchObject({
    type: 'rate_limit_error',
    apiMessage: 'Spent',
    errorCode: 'enforced_spend_limit_reached',
  });
  expect(error.headers.get('retry-after')).toBe('3');
  expect(model.bill).toMatchObject({ usd: 0, requests: 0 });
});

test('models are listed and described', async () => {
  const { client } = await start([], { contextWindow: 9000, models: { 'org/local:7b': { input: 0, output: 0 } } });
  expect((await client.models.list()).data.map(({ id }) => id)).toContain('claude-sonnet-5-6');
  expect(await client.models.retrieve('claude-sonnet-4-6')).toMatchObject({
    max_input_tokens: 9000,
    capabilities: { effort: { max: { supported: true }, xhigh: { supported: false } } },
  });
  expect((await client.models.retrieve('org/local:7b')).capabilities).toBeNull();
  await expect(client.models.retrieve('claude-nope')).rejects.toMatchObject({ status: 404 });
});
