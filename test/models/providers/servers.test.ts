// What is particular to OpenAI, and to each server that speaks Chat Completions.
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { CHAT_SERVERS } from '../../../src/testing/chat-servers.js';
import { defineTool } from '../../../src/worker.js';
import { useAgents } from '../../support/agent.js';
import { call, readOn } from '../../support/shop.js';
import { collect } from '../../support/waiting.js';
import { agentsOn, LOCAL } from './support.js';

const startAny = useAgents({ shareWorker: true });
const onOpenAI = agentsOn(startAny, 'openai');
const onChat = agentsOn(startAny, 'openai-compatible');

describe.each(Object.keys(CHAT_SERVERS))('%s over Chat Completions', (chatServer) => {
  test('takes every tool, gets its thinking back, and is held to the limit and the wrap-up', async () => {
    const calls = (turn) => [...readOn(turn, 50).calls, { tool: 'calculate', args: { expression: `${turn.index}` } }];
    const script = (turn) => ({
      thinking: 'Some thought.',
      text: turn.kind === 'step' ? 'Looking.' : 'Report.',
      calls: calls(turn),
      outputTokens: 'max',
    });
    const { ask, model } = await onChat(script, { server: { chatServer } });
    expect(await ask({ maxSteps: 2 })).toMatchObject({
      status: 'exhausted',
      answer: 'Report.',
      tokens: model.bill.tokens,
      usd: expect.closeTo(model.bill.usd, 8),
    });
    expect(model.bill.outputTokens).toBe(3 * 16_384);
  });

  test('is never sent more than a small window holds', async () => {
    let steps = 0;
    const script = (turn) => {
      expect(turn.opening).toMatch(/^How are payments/);
      return turn.kind === 'compaction' ? 'Summary.' : ++steps < 8 ? readOn(turn, 150) : 'Done.';
    };
    const { start } = await onChat(script, { server: { chatServer, contextWindow: 12_000 } });
    const run = await start({ contextWindow: 12_000 });
    expect(await run.result()).toMatchObject({ status: 'done', answer: 'Done.' });
    expect((await collect(run.trace())).map(({ kind }) => kind)).toContain('compaction');
  });
});

test('a server whose window is smaller than the run was told is a notice', async () => {
  const server = { chatServer: 'ollama', contextWindow: 2048 };
  const { ask } = await onChat(
    (turn) => (turn.index === 0 ? { calls: [1, 2, 3].flatMap((index) => readOn({ index }, 150).calls) } : 'Done.'),
    { server },
  );
  expect((await ask()).notices).toContainEqual(expect.stringContaining('OLLAMA_CONTEXT_LENGTH'));
});

test("OpenAI's models get the name for the limit that they take", async () => {
  const { ask, model } = await onChat(['Done.']);
  expect(await ask({ model: 'gpt-6-luna', contextWindow: undefined })).toMatchObject({
    answer: 'Done.',
    estimatedUsd: 0,
  });
  expect(model.requests).toMatchObject([{ max_completion_tokens: 16_384 }]);
  expect(model.rejections).toEqual([]);
});

describe.each([
  ['openai', onOpenAI],
  ['openai-compatible', onChat],
])('%s', (provider, startAgent) => {
  test.each(['{"path": "README', '[1]', 'null'])('the arguments %s are an error that the model sees', async (args) => {
    const { ask } = await startAgent((turn) => (turn.depth === 0 ? call('read_file', args) : turn.results[0].text));
    expect(await ask()).toMatchObject({ status: 'done', rawAnswer: expect.stringMatching(/^error: bad arguments/) });
  });

  test('a whole reply in place of a stream is read', async () => {
    const { ask, model } = await startAgent([
      { ...call('list_dir', {}), stream: false },
      { text: 'Done.', stream: false },
    ]);
    expect(await ask()).toMatchObject({ answer: 'Done.', steps: 2, tokens: model.bill.tokens });
  });

  test('a stream that goes silent is given up', async () => {
    const script = (turn) => (turn.index === 0 ? { text: 'Never whole.', fault: 'stall' } : 'Whole.');
    const { ask } = await startAgent(script, { worker: { stallTimeout: '2s' } });
    expect(await ask()).toMatchObject({ status: 'done', answer: 'Whole.' });
  });

  test('has web_search only with SearXNG', async () => {
    const script = (turn) => (turn.tools.includes('web_search') ? 'Offered.' : 'Absent.');
    const { ask } = await startAgent(script);
    expect(await ask()).toMatchObject({ answer: 'Absent.', notices: [expect.stringContaining('SearXNG')] });
    expect(await ask({ tools: ['web_search'] })).toMatchObject({ reason: 'settings' });
    const withEngine = await startAgent(script, { worker: { searxngUrl: 'http://127.0.0.1:1' } });
    expect(await withEngine.ask()).toMatchObject({ answer: 'Offered.', notices: [] });
  });

  test('takes a tool with a tuple, a union, a constant and a record', async () => {
    const schema = z.object({
      at: z.tuple([z.number(), z.string().regex(/^\w+$/)]),
      shape: z.discriminatedUnion('kind', [z.object({ kind: z.literal('a') }), z.object({ kind: z.literal('b') })]),
      tags: z.record(z.string(), z.number().positive()),
    });
    const args = { at: [1, 'x'], shape: { kind: 'b' }, tags: { n: 1 } };
    const tools = [defineTool({ name: 'odd', description: 'Odd.', schema, run: (given) => given })];
    const script = (turn) => (turn.depth === 0 ? call('odd', args) : turn.allResults[0].text);
    const { ask } = await startAgent(script, { server: { chatServer: 'gemini' }, worker: { tools } });
    expect((await ask()).rawAnswer).toContain(JSON.stringify(args));
  });

  test('a server that speaks something else is named as the cause', async () => {
    const { ask } = await startAgent([{ status: 404, body: '404 page not found' }]);
    const fix = provider === 'openai' ? /--provider openai-compatible/ : /OPENAI_BASE_URL.*\/v1/;
    expect(await ask()).toMatchObject({ status: 'failed', detail: expect.stringMatching(fix) });
  });
});

test("a prompt over 272,000 tokens is booked at OpenAI's higher rates", async () => {
  const calls = (turn) => Array.from({ length: 20 }, (_, n) => readOn({ index: turn.index * 20 + n }, 100).calls[0]);
  const script = (turn) =>
    turn.depth < 2 ? { calls: calls(turn), text: 'x '.repeat(30_000), outputTokens: 9000 } : 'Done.';
  const { ask, model } = await onOpenAI(script, { server: { bytesPerToken: 1 } });
  const result = await ask({ maxUsd: 20, contextTokens: 600_000 });
  expect(result).toMatchObject({ status: 'done', usd: expect.closeTo(model.bill.usd, 8) });
  expect(JSON.stringify(model.requests[2].input).length).toBeGreaterThan(300_000);
});

test.each([
  [{ model: undefined }, /no default model/],
  [{ contextWindow: undefined }, new RegExp(`context the server gives ${LOCAL}`)],
  [{ contextWindow: 1024 }, /contextWindow .*at least \d+/],
  [{ prices: undefined, maxUsd: 1 }, /No price/],
])('%j is refused before any call', async (options, cause) => {
  const { ask } = await onChat([]);
  const detail = await ask(options).then(
    (result) => result.detail,
    (error) => error.message,
  );
  expect(detail).toMatch(cause);
});
