// One request at a time, through the real SDK to the scripted API, with no Temporal.
import { afterEach, describe, expect, test } from '@jest/globals';
import { describeModel } from '../../src/models/catalog.js';
import { Gateway } from '../../src/models/gateway.js';
import { anthropicProvider, createClient } from '../../src/models/providers/anthropic/index.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { NO_SPEND, tokensOf, worstCase } from '../../src/workflows/rules/budget/ledger.js';

const QUESTION = 'How are payments handled? '.repeat(200);
const ANSWER = 'Through a single gateway. '.repeat(40);
const MAX_TOKENS = 8000;

const open = [];
afterEach(() => Promise.all(open.splice(0).map((model) => model.close())));

async function send(reply, { id = 'claude-sonnet-5-6', server, client } = {}) {
  const scripted = await startScriptedModel([reply], server);
  open.push(scripted);
  const anthropic = Object.assign(createClient({ baseURL: scripted.url, apiKey: scripted.apiKey }), client);
  const model = describeModel(id);
  const worst = worstCase(model, { input: QUESTION.length + 1000, output: MAX_TOKENS });
  const sent = await new Gateway(anthropicProvider(anthropic), { maxCalls: 1, stallMs: 60_000 }).send({
    prompt: { model, maxTokens: MAX_TOKENS, messages: QUESTION },
    worst,
    signal: new AbortController().signal,
  });
  expect(scripted.rejections).toEqual([]);
  expect(sent.spend.usd).toBeGreaterThanOrEqual(scripted.bill.usd - 1e-9);
  expect(tokensOf(sent.spend)).toBeGreaterThanOrEqual(scripted.bill.tokens);
  expect(sent.spend.usd).toBeLessThanOrEqual(worst.usd);
  return { ...sent, bill: scripted.bill, worst };
}

describe('usage', () => {
  test.each([
    'none',
    'no_end',
    'zero',
    { input_tokens: 1 },
    { input_tokens: -5 },
    { input_tokens: 1e12 },
    { input_tokens: '1300' },
    { cache_read_input_tokens: -1000 },
    { output_tokens: 0 },
    { output_tokens: 1 },
    { output_tokens: 12.5 },
    { output_tokens: null },
    { output_tokens: 1e9 },
  ])('reported as %j is estimated and said, and the reply is kept', async (usage) => {
    const calls = [{ tool: 'grep', args: { pattern: 'pay' } }];
    const sent = await send({ text: ANSWER, calls, outputTokens: 'max', usage }, { server: { bytesPerToken: 1 } });
    expect(sent).toMatchObject({ kind: 'reply', stopReason: 'tool_use', notice: expect.stringContaining('counts') });
    expect(sent.content).toMatchObject([{ type: 'thinking' }, { text: ANSWER }, { input: { pattern: 'pay' } }]);
    expect(sent.spend.estimatedUsd).toBe(sent.spend.usd);
  });

  test.each([{}, { usage: 'no_start' }, { stream: false }])('of a reply with %j is measured', async (quirk) => {
    const { spend, bill, notice, content } = await send({ text: ANSWER, ...quirk });
    expect([spend.estimatedUsd, notice, content.at(-1).text]).toEqual([0, undefined, ANSWER]);
    expect(spend.usd).toBeCloseTo(bill.usd, 9);
  });

  test('that is missing is bounded by the reply itself, if no thinking can be hidden in it', async () => {
    const server = { usage: 'zero', bytesPerToken: 1 };
    const { spend } = await send(ANSWER, { id: 'claude-haiku-4-5', server });
    expect(spend.output).toBeLessThan(ANSWER.length + 100);
  });

  test.each([
    ['Bedrock in one region', 'eu.anthropic.claude-sonnet-5-6', {}, true],
    ['Bedrock everywhere', 'global.anthropic.claude-sonnet-5-6', {}, false],
    ['Vertex in one region', 'claude-sonnet-5-6', { region: 'europe-west1' }, true],
    ['Vertex everywhere', 'claude-sonnet-5-6@20261221', { region: 'global' }, false],
    ['Vertex behind a gateway', 'vertex_ai/claude-sonnet-5-6', {}, true],
  ])('on %s costs what is billed', async (_where, id, client, regional) => {
    const server = { aliases: { [id]: { model: 'claude-sonnet-5-6', regional } } };
    const { spend, bill } = await send(ANSWER, { id, client, server });
    expect(spend.usd).toBeCloseTo(bill.usd, 9);
    expect(bill.usd).toBeCloseTo(((1300 * 2 + 260 * 10) / 1e6) * (regional ? 1.1 : 1), 9);
  });
});

describe('a reply that does not finish', () => {
  const overload = (at) => ({ text: ANSWER, outputTokens: 'max', fault: { type: 'overloaded_error', at } });

  test('costs nothing if an error is its only event, and its input if the error comes next', async () => {
    expect(await send(overload('first'))).toMatchObject({ kind: 'transient', spend: NO_SPEND });
    expect(await send(overload('start'))).toMatchObject({ kind: 'lost', spend: { input: 1300, output: 1 } });
  });

  test('costs what was written before an error event', async () => {
    const { spend } = await send(overload('midway'), { id: 'claude-haiku-4-5', server: { bytesPerToken: 1 } });
    expect(spend.output).toBeLessThan(ANSWER.length);
  });

  test('that was thinking costs what it had the time to think, though the stream showed none of it', async () => {
    const { spend } = await send({ ...overload('midway'), text: 'No.', chunkDelayMs: 100 });
    expect(spend.output).toBeGreaterThan(400);
  });

  test.each(['drop', 'end'])('by %s costs its reported input and all of its output', async (fault) => {
    const { kind, spend, bill } = await send({ text: ANSWER, outputTokens: 'max', fault });
    expect(kind).toBe('lost');
    expect(spend.estimatedUsd).toBeCloseTo(bill.usd, 8);
  });
});

test.each([
  [{ refusalCategory: 'cyber' }, false],
  [{ stopReason: 'refusal' }, false],
  [{ refusalCategory: 'bio' }, true],
  [{ refusalCategory: 'cyber', text: 'To begin,' }, true],
])('the refusal %j is booked: %s', async (reply, isBilled) => {
  const { stopReason, content, spend, bill, notice } = await send(reply);
  expect([stopReason, content, notice, spend.usd > 0]).toEqual(['refusal', [], undefined, isBilled]);
  expect(spend.usd).toBeCloseTo(bill.usd, 9);
});

test.each(['schema_enforcement_failed', 'oversized', 'constructor'])(
  'the stop reason %s is unknown',
  async (reason) => {
    expect((await send({ text: ANSWER, stopReason: reason })).stopReason).toBe('unknown');
  },
);

describe('an error', () => {
  const anthropic = (type, message, errorCode?) => ({
    type: 'error',
    error: { type, message, details: errorCode && { error_code: errorCode } },
  });
  const invalid = (message, errorCode?) => [400, anthropic('invalid_request_error', message, errorCode)];
  const google = (code, status, message) => [code, [{ error: { code, message, status } }]];
  const blocked = (reason) => ({ kind: 'blocked', reason, detail: expect.stringMatching(/Request id: req_\w+$/) });
  const overflow = (window?) => ({ kind: 'overflow', window });
  const transient = { kind: 'transient' };

  test.each([
    [529, anthropic('overloaded_error', 'Overloaded'), transient],
    [429, anthropic('rate_limit_error', 'Too many input tokens for this context window'), transient],
    [503, anthropic('api_error', 'The key is unreachable', 'cmek_key_unreachable'), transient],
    [429, anthropic('throttlingException', 'Too many tokens, please wait'), transient],
    [400, anthropic('serviceQuotaExceededException', 'Over the quota'), transient],
    [...google(429, 'RESOURCE_EXHAUSTED', 'Quota exceeded'), transient],
    [...invalid('prompt is too long: 210000 tokens > 200000 maximum'), overflow(200_000)],
    [...invalid('input length and `max_tokens` exceed context limit: 190000 + 21333 > 200000'), overflow(200_000)],
    [400, { message: 'Input is too long for requested model.' }, overflow()],
    [...google(400, 'INVALID_ARGUMENT', 'Prompt is too long'), overflow()],
    [500, { error: { message: 'ContextWindowExceededError: maximum context length is 8192' } }, overflow(8192)],
    [413, anthropic('request_too_large', 'Too large'), overflow()],
    [...invalid('`thinking` blocks in the latest assistant message cannot be modified.'), { kind: 'unusable' }],
    [...invalid('The block is bound to a different conversation.'), { kind: 'unusable' }],
    [400, { error: { type: 'budget_exceeded', message: 'Over', code: '400' } }, blocked('spend_limit')],
    [429, anthropic('rate_limit_error', 'No more', 'enforced_spend_limit_reached'), blocked('spend_limit')],
    [429, { error: { code: 'insufficient_quota', message: 'Check your plan' } }, blocked('credit')],
    [402, anthropic('billing_error', 'Pay'), blocked('credit')],
    [401, anthropic('authentication_error', 'Bad key'), blocked('credentials')],
    [403, { message: 'The security token included in the request is expired' }, blocked('credentials')],
    [403, anthropic('accessDeniedException', 'No access to the model'), blocked('permission')],
    [...google(403, 'PERMISSION_DENIED', 'No'), blocked('permission')],
    ...[
      'cmek_key_disabled',
      'cmek_key_network_blocked',
      'cmek_not_approved',
      'organization_on_hold',
      'claude_code_key_creator_not_member',
      'inference_geo_required',
      'user_profile_required',
    ].map((code) => [...invalid('No', code), blocked('permission')]),
    [...invalid('tools.0: no such type'), { kind: 'rejected', detail: expect.stringMatching(/type Request id: req_/) }],
    [
      404,
      anthropic('not_found_error', 'model: claude-x'),
      { kind: 'rejected', detail: expect.stringMatching(/^The API/) },
    ],
  ])('%s %j means the same as a status and in a stream', async (status, body, meaning) => {
    expect(await send({ status, body })).toMatchObject({ ...meaning, spend: NO_SPEND });
    expect(await send({ fault: { type: 'error', at: 'first', body } })).toMatchObject({ ...meaning, spend: NO_SPEND });
    const late = await send({ fault: { type: 'error', at: 'start', body } });
    expect(late).toMatchObject({ ...(meaning === transient ? { kind: 'lost' } : meaning), spend: { input: 1300 } });
  });

  test('in the body of a 200 is read too', async () => {
    const body = { error: { code: 402, message: 'Insufficient credits' } };
    expect(await send({ status: 200, body })).toMatchObject({ ...blocked('credit'), spend: NO_SPEND });
  });

  test.each([
    [404, '404 page not found'],
    [404, { detail: 'Not Found' }],
    [405, ''],
    [200, { error: 'Unexpected endpoint or method. (POST /v1/messages)' }],
    [200, '<html>Welcome</html>'],
  ])('%s %j, from another kind of server, names the settings to change', async (status, body) => {
    const { kind, detail, spend, worst } = await send({ status, body });
    expect(spend).toEqual(status === 200 ? worst : NO_SPEND);
    expect([kind, detail]).toEqual(['rejected', expect.stringMatching(/ANTHROPIC_BASE_URL.*OpenAI API/)]);
    expect(detail).not.toMatch(/404: 404 404/);
  });
});
