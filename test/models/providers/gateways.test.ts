// What stands between a worker and a provider. One request at a time, through the real SDKs, with no Temporal.
import Anthropic from '@anthropic-ai/sdk';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import OpenAI from 'openai';
import { Agent } from 'undici';
import { describeModel } from '../../../src/models/catalog.js';
import { openGateway, requireProviderCredentials } from '../../../src/models/providers/index.js';
import { startScriptedModel } from '../../../src/testing/index.js';
import { NO_SPEND, worstCase } from '../../../src/workflows/rules/budget/ledger.js';
import { setVariables, startProxy } from '../../platform/network/support.js';
import { LOCAL, LOCAL_PRICES } from './support.js';

const CLAUDE = 'anthropic/claude-sonnet-5.6';
const MODELS = { anthropic: 'claude-sonnet-5-6', openai: 'gpt-6.2-sol', 'openai-compatible': LOCAL };
const PRICES = { ...LOCAL_PRICES, [CLAUDE]: { input: 2, output: 10, cacheRead: 0.1 } };

const open = [];
afterEach(async () => {
  jest.restoreAllMocks();
  for (const name of Object.keys(process.env)) if (/^(ANTHROPIC|OPENAI)_/.test(name)) delete process.env[name];
  for (const scripted of open.splice(0)) {
    await scripted.close();
    expect(scripted.rejections).toEqual([]);
  }
});

async function reach(
  provider,
  reply,
  { id = MODELS[provider], server = {}, stallMs = 60_000, clients = () => ({}) } = {},
) {
  const scripted = await startScriptedModel(() => reply, { models: PRICES, ...server });
  open.push(scripted);
  setVariables(scripted.env);
  const gateway = await openGateway(await clients(scripted), { maxCalls: 1, stallMs });
  const model = describeModel(id, LOCAL_PRICES, provider);
  const worst = worstCase(model, { input: 50_000, output: 2000 });
  const { signal } = new AbortController();
  const send = (prompt = {}) =>
    gateway.send({ prompt: { model, maxTokens: 2000, messages: 'Hello.', ...prompt }, worst, signal });
  return { send, scripted, worst };
}

const sendOnce = async (...where) => (await reach(...where)).send();
const shaped = (type, more = {}) => ({ type: 'error', error: { type, message: 'It failed.', ...more } });

describe.each(Object.keys(MODELS))('on %s', (provider) => {
  test.each([
    ...[408, 499, 500, 502, 503, 504, 520, 524, 529].map((status) => [status, undefined]),
    [500, shaped('api_error')],
    [500, shaped('server_error'), { 'x-request-id': '0b1c6f0e-5d0a-4f0e-9f3b-2f4a8f1d7c11' }],
    [503, shaped('overloaded_error')],
    [503, 'upstream connect error', { 'x-request-id': 'req_1' }],
    [504, { ...shaped('timeout_error'), request_id: 'req_1' }],
    [200, { error: { code: 502, message: 'Provider returned error' } }],
  ])('%s %j after billing is booked at its worst', async (status, body, headers = {}) => {
    const { send, scripted, worst } = await reach(provider, {
      outputTokens: 'max',
      gatewayError: { status, body, headers },
    });
    expect(await send()).toMatchObject({ kind: 'lost', spend: worst });
    expect(scripted.bill.usd).toBeGreaterThan(0);
  });

  test('an error that is not to be retried is booked too', async () => {
    const { send, worst } = await reach(provider, {
      gatewayError: { status: 504, headers: { 'x-should-retry': 'false' } },
    });
    expect(await send()).toMatchObject({ kind: 'rejected', spend: worst });
  });

  test("a gateway's error in mid-stream is booked at the whole reply", async () => {
    const fault = { type: 'error', body: shaped('api_error', { code: 504 }) };
    expect(await sendOnce(provider, { text: 'Some words. '.repeat(9), fault })).toMatchObject({
      kind: 'lost',
      spend: { output: 2000 },
    });
  });

  test.each([429, 500, 503, 529])("the provider's own %s is free", async (status) => {
    expect(await sendOnce(provider, { status })).toMatchObject({ kind: 'transient', spend: NO_SPEND });
  });

  test.each(['directly', 'through a proxy', "with the user's client"])(
    "a long stall timeout lifts Node's own, %s",
    async (way) => {
      const dispatch = jest.spyOn(Agent.prototype, 'dispatch');
      async function clients({ url, apiKey }) {
        const { host } = new URL(url);
        if (way === 'through a proxy') setVariables({ HTTP_PROXY: (await startProxy({ [host]: host })).url });
        if (way !== "with the user's client") return {};
        const own = { apiKey, fetchOptions: { dispatcher: new Agent() } };
        return {
          anthropic: new Anthropic({ ...own, baseURL: url }),
          openai: new OpenAI({ ...own, baseURL: `${url}/v1` }),
        };
      }
      expect((await sendOnce(provider, 'Here.', { stallMs: 1_200_000, clients })).kind).toBe('reply');
      expect(dispatch.mock.lastCall[0]).toMatchObject({ headersTimeout: 0, bodyTimeout: 0 });
    },
  );
});

describe("OpenAI's checks", () => {
  const text = 'Some words. '.repeat(9);

  test.each(['cyber_policy', 'bio_policy', 'misalignment_policy_violation'])('%s is a refusal', async (errorCode) => {
    const refusal = { kind: 'reply', stopReason: 'refusal', refusal: errorCode, content: [] };
    expect(await sendOnce('openai', { status: 400, errorCode })).toMatchObject({ ...refusal, spend: NO_SPEND });
    const { send, scripted } = await reach('openai', { text, fault: { type: 'api_error', errorCode } });
    const sent = await send();
    expect(sent).toMatchObject(refusal);
    expect(sent.spend.usd).toBeGreaterThanOrEqual(scripted.bill.usd);
  });

  test.each(['data_residency_mismatch', 'invalid_image_url', 'image_too_large'])(
    '%s is permanent',
    async (errorCode) => {
      expect((await sendOnce('openai', { text, fault: { type: 'api_error', errorCode } })).kind).toBe('rejected');
    },
  );
});

describe("Gemini's 429", () => {
  const quota = (limit) =>
    `You exceeded your current quota.\n* Quota exceeded for metric: requests, limit: ${limit}, model: m`;
  const google = (message, details?) => [{ error: { code: 429, status: 'RESOURCE_EXHAUSTED', message, details } }];
  const relayed = { error: { code: 429, message: 'Provider returned error', metadata: { raw: quota(0) } } };

  test.each([
    [google(`${quota(0)}\nPlease retry in 45s.`), { kind: 'blocked', reason: 'permission' }],
    [relayed, { kind: 'blocked', reason: 'permission' }],
    [google(`${quota(10)}\nPlease retry in 45.2s.`), { kind: 'transient', afterMs: 45_200 }],
    [google(quota(10), [{ links: [] }, { retryDelay: '31s' }]), { kind: 'transient', afterMs: 31_000 }],
    [google('Please retry in 250ms.'), { kind: 'transient', afterMs: 250 }],
    [google('Please try again in 1m2.5s.'), { kind: 'transient', afterMs: 62_500 }],
    [google('Please try again later.'), { kind: 'transient', afterMs: undefined }],
  ])('%j', async (body, meaning) => {
    expect(await sendOnce('openai-compatible', { status: 429, body })).toMatchObject({ ...meaning, spend: NO_SPEND });
  });
});

describe('Claude over Chat Completions', () => {
  const says = (role, ...content) => ({ role, content });
  const ids = (count) => Array.from({ length: count }, (_, index) => `toolu_${index}`);
  const opening = [says('user', { type: 'text', text: 'A long question. '.repeat(1000) })];
  const wideTurn = [
    says('assistant', ...ids(15).map((id) => ({ type: 'tool_use', id, name: 'look', input: {} }))),
    says('user', ...ids(15).map((id) => ({ type: 'tool_result', tool_use_id: id, content: 'Seen.' }))),
  ];
  const tools = [{ name: 'look', description: 'Looks.', inputSchema: { type: 'object', properties: {} } }];

  test.each([true, false])('is cached only if it asks to be: %s', async (cache) => {
    const { send, scripted } = await reach('openai-compatible', 'Yes.', {
      id: CLAUDE,
      server: { chatServer: 'openrouter' },
    });
    const first = await send({ system: 'Be brief.', tools, messages: opening, cache });
    const second = await send({ system: 'Be brief.', tools, messages: [...opening, ...wideTurn], cache });
    expect([first.spend.cacheWrite > 4000, second.spend.cacheRead]).toEqual([cache, first.spend.cacheWrite]);
    expect(first.spend.usd + second.spend.usd).toBeCloseTo(scripted.bill.usd, 8);
  });

  test('is booked in full by a server that does not count what it wrote', async () => {
    const { send, scripted } = await reach(
      'openai-compatible',
      { text: 'Yes.', usage: { prompt_tokens_details: {} } },
      { id: CLAUDE },
    );
    expect((await send({ messages: opening, cache: true })).spend.usd).toBeCloseTo(scripted.bill.usd, 8);
  });
});

describe('a worker that uses OpenAI', () => {
  test("makes no client of Anthropic's, which would look for credentials", async () => {
    // Every constructor of the SDK's client calls this.
    const made = jest.spyOn(Anthropic.prototype, '_instrumentationScope');
    const { send } = await reach('openai', 'Here.');
    await requireProviderCredentials({});
    expect((await send()).kind).toBe('reply');
    expect(made).not.toHaveBeenCalled();
    await sendOnce('anthropic', 'Here.');
    expect(made).toHaveBeenCalled();
  });

  test('hides every key that is set', async () => {
    setVariables({ ANTHROPIC_API_KEY: 'first-key', ANTHROPIC_AUTH_TOKEN: 'second-key', OPENAI_API_KEY: 'third-key' });
    const openai = new OpenAI({ apiKey: 'fourth-key', baseURL: 'http://127.0.0.1' });
    const gateway = await openGateway({ openai }, { maxCalls: 1, stallMs: 1 });
    expect(gateway.redact('first-key second-key third-key fourth-key')).toBe('[key] [key] [key] [key]');
  });
});
