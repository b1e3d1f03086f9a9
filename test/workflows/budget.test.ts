import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { collect } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });

/** Uses every token that it is allowed, and never answers. */
const greedy = (turn) => ({
  ...(turn.kind === 'step' ? readOn(turn, 150) : { text: 'What is known.' }),
  outputTokens: 'max',
});

test.each([
  [{ maxSteps: 3 }, 'steps'],
  [{ maxTokens: 60_000 }, 'tokens'],
  [{ maxTokens: 400_000, contextTokens: 25_000, maxUsd: 10 }, 'tokens'],
  [{ maxUsd: 0.1 }, 'usd'],
  [{ maxUsd: 0.9, contextTokens: 30_000 }, 'usd'],
  [{ maxUsd: 0.12, model: 'claude-haiku-5-5' }, 'usd'],
])('%j is a ceiling even at a token for every byte, and still buys a wrap-up', async (options, reason) => {
  const { ask, model } = await startAgent(greedy, { server: { bytesPerToken: 1 } });
  const result = await ask(options);
  expect(result).toMatchObject({
    status: 'exhausted',
    reason,
    answer: 'What is known.',
    tokens: model.bill.tokens,
    estimatedUsd: 0,
  });
  expect(result.usd).toBeCloseTo(model.bill.usd, 8);
  expect(model.bill.usd).toBeLessThanOrEqual(result.budget.usd);
  expect(model.bill.tokens).toBeLessThanOrEqual(result.budget.tokens ?? Infinity);
  expect(result.steps).toBeLessThanOrEqual(result.budget.steps);
  expect(model.requests.at(-1)).toMatchObject({ tool_choice: { type: 'none' } });
  expect(model.requests.at(-1).messages.at(-1).content.at(-1).text).toMatch(
    /^STOP: .*established.*unknown.*try next.*Do not guess/,
  );
});

test('a budget that is too small is refused, and the minimum that it names is enough', async () => {
  const { ask, model } = await startAgent(greedy, { server: { bytesPerToken: 1 } });
  const refused = await ask({ maxTokens: 100, maxUsd: 0.0001 });
  expect(refused).toMatchObject({ status: 'failed', reason: 'settings' });
  expect(model.bill.requests).toBe(0);

  const [maxTokens, maxUsd] = /minimum is (\d+) tokens .* \$([\d.]+) /.exec(refused.detail).slice(1).map(Number);
  expect((await ask({ maxTokens: maxTokens - 1 })).reason).toBe('settings');
  expect(await ask({ maxTokens, maxUsd })).toMatchObject({ status: 'exhausted', steps: 1, answer: 'What is known.' });
  expect(model.bill.tokens).toBeLessThanOrEqual(maxTokens);
});

test('a wide turn on a small budget has its results cut, so that the wrap-up still fits', async () => {
  const calls = Array.from({ length: 30 }, (_, n) => ({
    tool: 'read_file',
    args: { path: 'long.txt', offset: 1 + n * 130 },
  }));
  const { ask, model } = await startAgent((turn) => (turn.kind === 'step' ? { calls } : 'Report.'), {
    server: { bytesPerToken: 1 },
  });
  expect(await ask({ maxTokens: 60_000 })).toMatchObject({ status: 'exhausted', answer: 'Report.' });
  expect(model.bill.tokens).toBeLessThanOrEqual(60_000);
});

test('a dollar cap needs prices, and uses those that are given', async () => {
  const prices = { llama: { input: 1, output: 3 } };
  const { ask, model } = await startAgent(greedy, { server: { models: prices } });
  expect(await ask({ model: 'llama', maxUsd: 0.1 })).toMatchObject({
    reason: 'settings',
    detail: expect.stringContaining('No price'),
  });
  const result = await ask({ model: 'llama', maxUsd: 0.1, prices });
  expect(result).toMatchObject({ status: 'exhausted', reason: 'usd' });
  expect(result.usd).toBeCloseTo(model.bill.usd, 8);
  expect(result.usd).toBeLessThanOrEqual(0.1);
});

test.each([
  ['a model call', (turn) => (turn.kind === 'step' ? sleep(60_000, 'Late.', { signal: turn.signal }) : 'Report.')],
  ['a tool', (turn) => (turn.kind === 'step' ? call('hang', {}) : 'Report.')],
])('the time budget cuts %s short and leaves time to wrap up', async (_name, script) => {
  const hang = defineTool({
    name: 'hang',
    description: 'Hangs.',
    schema: z.object({}),
    run: () => new Promise(() => {}),
  });
  const result = await (await startAgent(script, { worker: { tools: [hang] } })).ask({ maxTime: '3s' });
  expect(result).toMatchObject({ status: 'exhausted', reason: 'time', answer: 'Report.' });
  expect(result.seconds).toBeLessThanOrEqual(3);
});

test.each([
  ['is rejected', { status: 400, message: 'no' }],
  ['is empty', ''],
  ['is refused', { text: 'x', stopReason: 'refusal' }],
])('when the wrap-up %s, the report is built without the model', async (_name, reply) => {
  const step = { text: 'The README should say.', ...call('read_file', { path: 'README.md' }) };
  const { start } = await startAgent((turn) => (turn.kind === 'step' ? step : reply));
  const run = await start({ maxSteps: 1 });
  const result = await run.result();
  expect(result).toMatchObject({ status: 'exhausted', reason: 'steps', steps: 1, estimatedUsd: 0 });
  expect(result.answer).toMatch(/without the model.*The README should say.*read\\_file README.md.*single gateway/s);
  expect((await collect(run.trace()))[0].kind).toBe('step');
});

test('a web search is reserved and counted, and is not made when it does not fit', async () => {
  const found = [
    {
      type: 'web_search_result',
      url: 'https://example.org/',
      title: 'Example',
      encrypted_content: 'x',
      page_age: null,
    },
  ];
  const content = [
    { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'q' } },
    { type: 'web_search_tool_result', tool_use_id: 'srvtoolu_1', content: found },
  ];
  const { ask, model } = await startAgent((turn) => {
    const message = "The following domains are not accessible to our user agent: ['shy.test'].";
    if (turn.request.tools[0].allowed_domains?.includes('shy.test')) return { status: 400, message };
    if (turn.kind === 'helper') return { content, text: 'Found.' };
    return turn.depth === 0 ? call('web_search', { query: 'q' }) : turn.allResults[0].text;
  });
  const result = await ask({ domains: ['example.org', 'shy.test'] });
  expect(result.notices).toContainEqual(expect.stringContaining('crawler: shy.test'));
  expect(result).toMatchObject({ answer: expect.stringContaining('https://example.org/'), tokens: model.bill.tokens });
  expect(result.usd).toBeCloseTo(model.bill.usd, 8);

  expect((await ask({ maxTokens: 50_000 })).answer).toMatch(/^error: .*budget has no room/);
  expect(model.bill.searches).toBe(1);
});

test('steering that outgrows the reserve is cut to what the wrap-up can pay for', async () => {
  const { start, model, startWorker } = await startAgent(() => 'Report.', {
    server: { bytesPerToken: 1 },
    serve: false,
  });
  const run = await start({ maxTokens: 25_000 });
  await Promise.all(['One', 'Two'].map((word) => run.steer(`${word} more thing. `.repeat(900))));
  await startWorker();
  expect(await run.result()).toMatchObject({ status: 'exhausted', answer: 'Report.', steps: 0 });
  expect(JSON.stringify(model.requests[0].messages)).toMatch(/payments handled.*more thing.*STOP:/);
  expect(model.bill.tokens).toBeLessThanOrEqual(25_000);
});
