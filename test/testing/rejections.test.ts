import Anthropic from '@anthropic-ai/sdk';
import { expect, test } from '@jest/globals';
import { assistant, grep, params, result, start, text, user } from './support.js';

const use = (id) => ({ type: 'tool_use', id, name: 'grep', input: {} });
const talk = (...messages) => ({ tools: [grep], messages: [user('Q'), ...messages] });
const answered = (...blocks) => talk(assistant([use('a')]), user(blocks));
const says = (content) => ({ messages: [user(content)] });
const tool = (extra) => ({ tools: [{ ...grep, ...extra }] });
const schema = (extra) => tool({ input_schema: { type: 'object', ...extra } });
const on = (model, extra) => ({ model: `claude-${model}`, ...extra });
const mark = (ttl = '5m') => ({ cache_control: { type: 'ephemeral', ttl } });
const marked = (...ttls) => says(ttls.map((ttl) => text('Q', mark(ttl))));
const thinks = (type, extra = {}) => ({ thinking: { type, ...extra } });
const budget = (tokens) => ({ max_tokens: 2000, ...thinks('enabled', { budget_tokens: tokens }) });
const effort = (level) => ({ output_config: { effort: level } });
const forced = (choice) => ({ tools: [grep], tool_choice: choice });
const system = { role: 'system', content: 'Be brief.' };
const document = { type: 'document', source: { type: 'text', media_type: 'text/plain', data: 'D' } };
const cited = text('A', { citations: [{ type: 'char_location', cited_text: 'D' }] });
const search = { type: 'web_search_20250305', name: 'web_search' };
const searching = (tools, ...after) => ({
  ...talk(
    assistant([{ ...use('s'), type: 'server_tool_use', name: 'web_search' }, use('a')]),
    user([result('a'), ...after]),
  ),
  tools,
});
const searched = (...blocks) =>
  talk(assistant([...blocks, { type: 'web_search_tool_result', tool_use_id: 's', content: [] }]), user('Q'));
const answer = (content, extra) => answered(result('a', content, extra));
const parallel = (...ids) => talk(assistant([use('a'), use('b')]), user(ids.map((id) => result(id))));
const twice = (id) => talk(assistant([use('a')]), user([result('a')]), assistant([use(id)]), user([result(id)]));
const prefill = talk(assistant('A'));
const failed = { is_error: true };

// What is wrong, the message, the request, and its nearest legal twin.
test.each([
  ['temperature', 'temperature: Extra inputs', { temperature: 0 }, {}],
  ['top_p', 'top_p: Extra inputs', on('haiku-4-5', { top_p: 1 }), on('haiku-4-5')],
  ['top_k', 'top_k: Extra inputs', { top_k: 5 }, {}],
  ['an unknown block field', 'messages.0.content.0.id: Extra inputs', says([text('Q', { id: 1 })]), says([text('Q')])],
  ['an unknown tool field', 'tools.0.approval: Extra inputs', tool({ approval: true }), tool({ strict: false })],
  ['a fractional max_tokens', 'max_tokens:', { max_tokens: 10.5 }, { max_tokens: 10 }],
  ['a max_tokens of 0', 'max_tokens:', { max_tokens: 0 }, { max_tokens: 1 }],
  ['too high a max_tokens', '128001 > 128000', { max_tokens: 128_001 }, { max_tokens: 128_000 }],
  ['no messages', 'at least one message', { messages: [] }, {}],
  ['empty content', 'non-empty content', says(''), says('Q')],
  ['an empty turn', 'messages.1: all messages', talk(assistant([]), user('Q')), talk(user('Q'))],
  ['empty text', 'must be non-empty', says([text('')]), says([text('.')])],
  ['blank text', 'non-whitespace', says(' \n'), says(' Q\n')],
  ['a lone surrogate', 'not valid JSON', says('😀'.slice(0, 1)), says('😀 and a written \\ud83d')],
  ['an assistant document', '`document` blocks', talk(assistant([document]), user('Q')), says([document])],
  ['citations on user text', 'citations', says([cited]), talk(assistant([cited]), user('Q'))],
  ['an unanswered call', 'immediately after: b', parallel('a'), parallel('b', 'a')],
  ['a call left last', 'immediately after: a', talk(assistant([use('a')])), answer('x')],
  ['text before results', 'immediately after: a', answered(text('T'), result('a')), answered(result('a'), text('T'))],
  ['an unknown result id', 'unexpected `tool_use_id`', parallel('a', 'b', 'c'), parallel('a', 'b')],
  ['two results for a call', 'unexpected `tool_use_id`', parallel('a', 'b', 'a'), parallel('a', 'b')],
  ['a repeated call id', 'must be unique', twice('a'), twice('b')],
  ['tool blocks without tools', 'must define `tools`', { ...answer('x'), tools: [] }, answer('x')],
  ['an empty error', 'cannot be empty', answer('', failed), answer('')],
  ['an error that is not text', 'must be type `text`', answer([document], failed), answer([document])],
  ['status with is_error', '`status`', answer('x', { status: 'failed', ...failed }), answer('x', { status: 'failed' })],
  ['text after an open search', 'unresolved', searching([grep, search], text('T')), searching([grep, search])],
  ['an open search without its tool', 'no web_search tool', searching([grep]), searching([grep, search])],
  ['a stray search result', 'unexpected', searched(), searched({ ...use('s'), type: 'server_tool_use' })],
  [
    'both domain lists',
    'not both',
    { tools: [{ ...search, allowed_domains: ['a.test'], blocked_domains: ['b.test'] }] },
    { tools: [{ ...search, allowed_domains: ['a.test'] }] },
  ],
  ['a dot in a tool name', 'should match pattern', tool({ name: 'a.b' }), tool({ name: 'a-b_1' })],
  ['a long tool name', 'should match pattern', tool({ name: 'a'.repeat(129) }), tool({ name: 'a'.repeat(128) })],
  ['twin tools', 'must be unique', { tools: [search, { ...grep, name: 'web_search' }] }, { tools: [search, grep] }],
  ['an array schema', "should be 'object'", schema({ type: 'array' }), schema({})],
  ...['oneOf', 'anyOf', 'allOf'].map((key) => [
    `${key} at the root`,
    'at the top level',
    schema({ [key]: [] }),
    schema({ properties: { a: { [key]: [] } } }),
  ]),
  ['a prefill', 'prefill', on('sonnet-4-6', prefill), on('haiku-4-5', prefill)],
  ['any tool', 'tool_choice', forced({ type: 'any' }), on('sonnet-5', forced({ type: 'any' }))],
  ['a named tool', 'tool_choice', forced({ type: 'tool', name: 'grep' }), forced({ type: 'none' })],
  [
    'a named tool that is missing',
    'no such tool',
    on('sonnet-5', forced({ type: 'tool', name: 'find' })),
    on('sonnet-5', forced({ type: 'tool', name: 'grep' })),
  ],
  ['five breakpoints', 'Found 5', marked('5m', '5m', '5m', '5m', '5m'), marked('5m', '5m', '5m', '5m')],
  [
    'an automatic fifth breakpoint',
    'Found 5',
    { ...marked('5m', '5m', '5m', '5m'), ...mark() },
    { ...marked('5m', '5m', '5m'), ...mark() },
  ],
  ['two lifetimes on one block', 'ttl differs', { ...marked('1h'), ...mark() }, { ...marked('1h'), ...mark('1h') }],
  ['1h after 5m', 'must not come after', marked('5m', '1h'), marked('1h', '5m')],
  ['a mark inside a result', 'within `tool_result.content`', answer([text('x', mark())]), answer([text('x')], mark())],
  ['a system turn first', 'must follow a user turn', { messages: [system] }, talk(system)],
  ['a user turn after system', 'not be followed', talk(system, user('Q')), talk(system, assistant('A'), user('Q'))],
  ['a system turn on Sonnet 5', 'not supported', on('sonnet-5', talk(system)), on('opus-5', talk(system))],
  ['thinking disabled', 'thinking.type', thinks('disabled'), on('sonnet-5', thinks('disabled'))],
  ['a thinking budget', 'thinking.type', budget(1024), on('haiku-4-5', budget(1024))],
  ['between_tools', 'thinking.type', thinks('between_tools'), on('sonnet-5-5', thinks('between_tools'))],
  ['adaptive on Haiku 4.5', 'thinking.type', on('haiku-4-5', thinks('adaptive')), on('haiku-5-5', thinks('adaptive'))],
  ['a budget of all max_tokens', 'must be greater', on('haiku-4-5', budget(2000)), on('haiku-4-5', budget(1999))],
  ['xhigh on Sonnet 4.6', 'effort', on('sonnet-4-6', effort('xhigh')), on('sonnet-4-6', effort('max'))],
  ['effort on Haiku 4.5', 'effort', on('haiku-4-5', effort('low')), on('haiku-5-5', effort('low'))],
  ['thinking on another model', 'thinking: not', { model: 'local', ...thinks('disabled') }, { model: 'local' }],
  ['effort on another model', 'output_config: not', { model: 'local', ...effort('low') }, effort('low')],
  ['caching on another model', 'cache_control: not', { model: 'local', ...marked('5m') }, marked('5m')],
])('rejects %s', async (_name, message, wrong, twin) => {
  const { model, create } = await start(['fine'], { models: { local: { input: 0, output: 0 } } });
  await expect(create(wrong)).rejects.toMatchObject({
    status: 400,
    type: 'invalid_request_error',
    apiMessage: expect.stringContaining(message),
  });
  await create(twin);
  expect(model.rejections).toEqual([expect.stringContaining(message)]);
  expect(model.requests).toEqual([params(twin)]);
  expect(model.bill.requests).toBe(1);
});

test('rejects more than 100,000 messages', async () => {
  const { create } = await start(['fine']);
  await expect(create({ messages: Array(100_001).fill(user('Q')) })).rejects.toThrow('at most 100000');
  await expect(create({ messages: Array(100_000).fill(user('Q')) })).resolves.toMatchObject({ type: 'message' });
});

test('only a paused turn may be sent back last', async () => {
  const { create } = await start([{ text: 'So far', stopReason: 'pause_turn' }, 'Done']);
  const paused = [user('Hi'), assistant((await create()).content)];
  const { content } = await create({ messages: paused });
  await expect(create({ messages: [...paused, assistant(content)] })).rejects.toThrow('prefill');
});

test('errors that a correct client can meet are not recorded', async () => {
  const { model, create } = await start(['fine'], { contextWindow: 100, apiKey: 'right' });
  const stranger = new Anthropic({ apiKey: 'wrong', baseURL: model.url });
  await expect(stranger.messages.create(params())).rejects.toMatchObject({ status: 401, type: 'authentication_error' });
  await expect(create({ model: 'claude-nope' })).rejects.toMatchObject({ status: 404, type: 'not_found_error' });
  await expect(create(says('x'.repeat(32_000_000)))).rejects.toMatchObject({ status: 413, type: 'request_too_large' });
  await expect(create(says('x'.repeat(401)))).rejects.toMatchObject({
    status: 400,
    apiMessage: 'prompt is too long: 101 tokens > 100 maximum',
  });
  await create(says('x'.repeat(390)));
  expect(model.rejections).toEqual([]);
  expect(model.bill.requests).toBe(1);
});

test('rejects what only a hand-made request can get wrong', async () => {
  const { model } = await start(['fine']);
  const post = async (body, headers = { 'anthropic-version': '2026-10-21' }) => {
    const init = { method: 'POST', body, headers: { 'x-api-key': model.apiKey, ...headers } };
    return (await fetch(`${model.url}/v1/messages`, init)).status;
  };
  const body = JSON.stringify(params(says('é')));
  expect([await post('{'), await post(Buffer.from(body, 'latin1')), await post(body, {})]).toEqual([400, 400, 400]);
  expect(await post(body)).toBe(200);
  expect(model.rejections).toEqual(['not valid JSON', 'not UTF-8', 'anthropic-version'].map(expect.stringContaining));
});
