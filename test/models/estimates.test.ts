import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { gate, until } from '../support/waiting.js';

const startAgent = useAgents();

test('a gateway that reports no usage is still held to the cap', async () => {
  const script = (turn) => (turn.kind === 'step' ? readOn(turn, 100) : 'So far, so good.');
  const { ask, model } = await startAgent(script, { server: { usage: 'zero', bytesPerToken: 1 } });
  const result = await ask({ maxTokens: 250_000, maxUsd: 100, tools: ['read_file'] });
  expect(result).toMatchObject({ status: 'exhausted', reason: 'tokens', estimatedUsd: result.usd });
  expect(result.steps).toBeGreaterThan(1);
  expect(result.tokens).toBeGreaterThanOrEqual(model.bill.tokens);
  expect(result.tokens).toBeLessThanOrEqual(250_000);
});

test('overloads just after a reply begins cost their input, and little more', async () => {
  const overload = { text: 'Lost.', outputTokens: 'max', fault: { type: 'overloaded_error', at: 'start' } };
  // Three in a row park the run, until a probe is answered.
  const { ask, model } = await startAgent([overload, overload, overload, 'Yes.', 'Through.']);
  const result = await ask();
  expect(result).toMatchObject({ answer: 'Through.', tokens: model.bill.tokens + 3 });
  expect(result.usd).toBeCloseTo(model.bill.usd, 3);
});

test('model calls that wait leave slots to tools, and cost nothing', async () => {
  const replies = gate();
  const notes = [];
  const note = defineTool({ name: 'note', description: 'Notes.', schema: z.object({}), run: () => notes.push(1) });

  const script = async ({ index }) => (index === 0 ? call('note', {}) : replies.opened.then(() => 'Done.'));
  const worker = { tools: [note], maxModelCalls: 1, temporal: { maxConcurrentActivityTaskExecutions: 4 } };
  const { start, model } = await startAgent(script, { worker });
  const first = await start({ approve: ['note'] });
  await until(async () => (await first.status()).status === 'waiting');
  const others = await Promise.all(Array.from({ length: 5 }, () => start()));
  await until(async () => {
    const statuses = await Promise.all(others.map((run) => run.status()));
    return statuses.filter(({ retrying }) => retrying?.includes('model slots')).length >= 2;
  });

  await first.approve();
  await until(() => notes.length > 0);
  replies.open();
  const results = await Promise.all([first, ...others].map((run) => run.result()));
  expect(results.map(({ answer, estimatedUsd }) => [answer, estimatedUsd])).toEqual(Array(6).fill(['Done.', 0]));
  expect(model.bill.requests).toBe(7);
});
