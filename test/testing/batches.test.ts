import Anthropic from '@anthropic-ai/sdk';
import { afterEach, expect, test } from '@jest/globals';
import { startScriptedModel } from '../../src/testing/index.js';
import { until } from '../support/waiting.js';

let model;
afterEach(() => model.close());

async function start(script, options = {}) {
  model = await startScriptedModel(script, options);
  return new Anthropic({ baseURL: model.url, apiKey: model.apiKey, maxRetries: 0 }).messages;
}

const params = { model: 'claude-sonnet-5-6', max_tokens: 100, messages: [{ role: 'user' as const, content: 'Hi' }] };
const requests = (...ids) => ({ requests: ids.map((custom_id) => ({ custom_id, params })) });

async function outcomes({ batches }, id) {
  await until(async () => (await batches.retrieve(id)).processing_status === 'ended');
  const found = [];
  for await (const { custom_id, result } of await batches.results(id)) found.push(`${custom_id} ${result.type}`);
  return found;
}

test('a batch gives its results out of order, and bills its successes at half price', async () => {
  const messages = await start(['Hello', 'Hello', { status: 529 }, { expires: true }]);
  await messages.create(params);
  const { usd } = model.bill;
  const { id } = await messages.batches.create(requests('a', 'b', 'c'));
  expect(await outcomes(messages, id)).toEqual(['c expired', 'b errored', 'a succeeded']);
  expect(model.bill.usd).toBeCloseTo(usd * 1.5, 10);
});

test('an open batch shows no outcomes, and cancelling spares only what has not begun', async () => {
  let release;
  const messages = await start(() => new Promise((resolve) => (release = resolve)));
  const { id } = await messages.batches.create(requests('a', 'b'));
  expect(await messages.batches.cancel(id)).toMatchObject({
    processing_status: 'canceling',
    request_counts: { processing: 2 },
    results_url: null,
  });
  release('Hello');
  expect(await outcomes(messages, id)).toEqual(['b canceled', 'a succeeded']);
});

test('a creation whose answer is lost still makes a batch, and a bad one makes none', async () => {
  const messages = await start(() => 'Hello', { onBatch: (index) => (index === 0 ? 'drop' : undefined) });
  await expect(messages.batches.create(requests('a'))).rejects.toThrow();
  await messages.batches.create(requests('a'));
  for (const ids of [[], ['a', 'a'], ['a b'], ['a'.repeat(65)]])
    await expect(messages.batches.create(requests(...ids))).rejects.toMatchObject({ status: 400 });
  const listed = [];
  for await (const { id } of messages.batches.list({ limit: 1 })) listed.push(id);
  expect(listed).toEqual([model.batches[1].id, model.batches[0].id]);
});
