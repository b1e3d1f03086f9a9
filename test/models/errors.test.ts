import { once } from 'node:events';
import { createServer } from 'node:net';
import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, test } from '@jest/globals';
import { Agent, fetch } from 'undici';
import { describeModel } from '../../src/models/catalog.js';
import { classify } from '../../src/models/errors.js';
import { Gateway } from '../../src/models/gateway.js';
import { anthropicProvider } from '../../src/models/providers/anthropic/index.js';
import { choosePorts } from '../../src/platform/temporal/embedded/ports.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { NO_SPEND } from '../../src/workflows/rules/budget/ledger.js';
import { historyOf, isSecondStep, pendingOf } from '../faults/support.js';
import { useAgents } from '../support/agent.js';
import { call } from '../support/shop.js';
import { gate, until } from '../support/waiting.js';

const startAgent = useAgents();

const research = ({ depth }) =>
  depth < 2 ? call('read_file', { path: 'long.txt', offset: 1 + depth * 10, limit: 10 }) : { text: 'Found it.' };

describe('a fault in one call', () => {
  const free = [{ status: 429, headers: { 'retry-after': '1' } }, { status: 500 }, { status: 529 }];
  const billed = ['drop', 'stall', 'end'].map((fault) => ({
    fault,
    outputTokens: 'max',
  }));

  test('repeats that request and no other, and is counted if it may have been billed', async () => {
    let fault;
    const script = (turn) => {
      const now = isSecondStep(turn) ? fault : undefined;
      if (now) fault = undefined;
      return { ...research(turn), ...now };
    };
    const { ask, model } = await startAgent(script, { worker: { stallTimeout: '3s' } });
    const twin = await ask();
    const [first, second, third] = model.requests.splice(0);

    for (const each of [...free, ...billed]) {
      fault = each;
      const before = { ...model.bill };
      const result = await ask();
      expect(model.requests.splice(0)).toEqual([first, second, second, third]);
      expect(result).toMatchObject({ status: 'done', answer: twin.answer, steps: twin.steps });
      expect(result.tokens).toBe(model.bill.tokens - before.tokens);
      expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd - before.usd - 1e-8);
      expect(result.estimatedUsd > 0).toBe(billed.includes(each));
    }
  });

  test.each([
    ['usd', { maxUsd: 0.3 }],
    ['tokens', { maxTokens: 35_000 }],
  ])('never takes a run past its cap on %s, however often it comes', async (unit, cap) => {
    const script = () => ({ text: 'Lost.', fault: 'drop', outputTokens: 'max' });
    const { start, model } = await startAgent(script, { server: { bytesPerToken: 1 } });
    const run = await start({ ...cap, tools: ['read_file'] });
    for await (const { status } of run) if (status === 'waiting') await run.resume();
    const result = await run.result();
    expect(result).toMatchObject({ status: 'exhausted', reason: unit, steps: 0, estimatedUsd: result.usd });
    expect(model.bill.requests).toBeGreaterThan(2);
    expect(result[unit]).toBeGreaterThanOrEqual(model.bill[unit]);
    expect(result[unit]).toBeLessThanOrEqual(result.budget[unit]);
  });

  test('is counted when the grace time of a stopping worker runs out under it', async () => {
    const { start, model, stopWorker, startWorker } = await startAgent([
      { text: 'Too slow.', fault: 'stall', outputTokens: 'max' },
      'In time.',
    ]);
    const run = await start();
    await until(() => model.bill.requests === 1);
    await stopWorker();
    await startWorker();
    const result = await run.result();
    expect(result.answer).toBe('In time.');
    expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd);
  });
});

describe('an outage', () => {
  test('of 100 overloads has no limit, costs nothing and adds nothing to history', async () => {
    const overload = { status: 529, headers: { 'retry-after-ms': '1' } };
    const holds = { 2: gate(), 100: gate() };
    const { start, model, client } = await startAgent(async ({ index }) => {
      await holds[index]?.opened;
      return index < 100 ? overload : 'Back.';
    });
    const run = await start();
    await until(() => model.requests.length === 3);
    const early = await historyOf(client, run);
    holds[2].open();
    await until(() => model.requests.length === 101);
    expect(await historyOf(client, run)).toEqual(early);
    expect(await run.status()).toMatchObject({ status: 'running', usd: 0, retrying: expect.stringContaining('529') });

    const step = early.findLast((event) => event.activityTaskScheduledEventAttributes);
    const { activityType, retryPolicy, scheduleToCloseTimeout } = step.activityTaskScheduledEventAttributes;
    const limits = [retryPolicy.maximumAttempts, Number(scheduleToCloseTimeout?.seconds ?? 0)];
    expect([activityType.name, ...limits]).toEqual(['think', 0, 0]);
    holds[100].open();
    expect(await run.result()).toMatchObject({ answer: 'Back.', tokens: model.bill.tokens, estimatedUsd: 0 });
  });

  test('in which connections are refused is waited out for nothing', async () => {
    const { port } = await choosePorts(undefined);
    const anthropic = new Anthropic({ apiKey: 'a-later-key', baseURL: `http://127.0.0.1:${port}` });
    const { start, client } = await startAgent([], { worker: { anthropic } });
    const run = await start();
    await until(async () => (await pendingOf(client, run))[0]?.attempt > 3);
    expect((await run.status()).retrying).toMatch(/cannot be reached.*ECONNREFUSED/);

    const model = await startScriptedModel(['Back.'], { port, apiKey: 'a-later-key' });
    const result = await run.result().finally(() => model.close());
    expect(result).toMatchObject({ answer: 'Back.', tokens: model.bill.tokens, estimatedUsd: 0 });
  });

  test('is waited out for as long as retry-after asks', async () => {
    const { start, client } = await startAgent([{ status: 429, headers: { 'retry-after': '1800' } }]);
    const run = await start();
    const pending = await until(async () => (await pendingOf(client, run)).find(({ attempt }) => attempt === 2));
    const waitSeconds =
      Number(pending.nextAttemptScheduleTime.seconds) - Number(pending.lastAttemptCompleteTime.seconds);
    expect(Math.abs(waitSeconds - 1800)).toBeLessThanOrEqual(1);
    await run.cancel();
    expect((await run.result()).status).toBe('cancelled');
  });

  test.each([
    [{ 'retry-after-ms': '20.5', 'retry-after': '9' }, 21],
    [{ 'retry-after': '2' }, 2000],
    [{ 'retry-after': 'Fri, 01 Jan 2100 00:00:00 GMT' }, 3_600_000],
    [{ 'retry-after': 'Thu, 01 Jan 1998 00:00:00 GMT' }, undefined],
    [{ 'retry-after': '0' }, undefined],
    [{ 'retry-after': 'soon' }, undefined],
  ])('announced with %j is tried again after %s ms', (headers, afterMs) => {
    expect(classify({ kind: 'error', status: 429, headers: new Headers(headers) })).toMatchObject({
      kind: 'transient',
      afterMs,
    });
  });
});

describe('a request that fails on its way', () => {
  const worst = { ...NO_SPEND, input: 1000, usd: 1, estimatedUsd: 1 };

  async function sendTo(urlOf, onSocket, stallMs = 60_000) {
    const server = createServer((socket) => onSocket(socket.on('error', () => {}).resume())).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const baseURL = urlOf(`127.0.0.1:${server.address().port}`);
    const dispatcher = new Agent({ connect: baseURL.startsWith('https') ? { timeout: 500 } : {} });
    const client = new Anthropic({ apiKey: 'some-key', baseURL, fetch, fetchOptions: { dispatcher } });
    const model = describeModel('claude-haiku-4-5', {});
    const sending = {
      prompt: { model, maxTokens: 100, messages: 'Hello' },
      worst,
      signal: new AbortController().signal,
    };
    const sent = await new Gateway(anthropicProvider(client), { maxCalls: 1, stallMs }).send(sending);
    await dispatcher.destroy();
    server.close();
    return sent;
  }

  const secure = (host) => `https://${host}`;
  const plain = (host) => `http://${host}`;
  const silent = () => {};
  const hangUp = (socket) => socket.once('data', () => socket.end());

  test.each([
    ['the connection times out', secure, silent],
    ['the handshake is cut', secure, hangUp],
    ['the base URL has an unknown scheme', (host) => `htp://${host}`, silent],
    ['the base URL has a password', (host) => `http://user:hunter2@${host}`, silent],
  ])('costs nothing if %s', async (_name, urlOf, onSocket) => {
    const sent = await sendTo(urlOf, onSocket);
    expect(sent).toMatchObject({ kind: 'transient', spend: NO_SPEND });
    expect(sent.detail).not.toContain('hunter2');
  });

  /** As a compatible server begins a reply when it counts tokens only at the end. */
  function beginWithNoUsage(socket) {
    const message = { role: 'assistant', content: [], usage: { input_tokens: 0, output_tokens: 0 } };
    const event = `event: message_start\ndata: ${JSON.stringify({ type: 'message_start', message })}\n\n`;
    socket.once('data', () => socket.end(`HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n${event}`));
  }

  test.each([
    ['no answer comes', silent, 500],
    ['the server hangs up on it', hangUp, undefined],
    ['its reply ends before any usage is told', beginWithNoUsage, undefined],
  ])('costs its worst case if %s', async (_name, onSocket, stallMs) => {
    expect(await sendTo(plain, onSocket, stallMs)).toMatchObject({ kind: 'lost', spend: worst });
  });
});
