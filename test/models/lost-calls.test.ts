// An API that takes calls, may bill them, and gives no reply.
import { expect, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });

const TIMED_OUT = { outputTokens: 'max', gatewayError: { status: 504 } };
const DROPPED = { text: 'Never whole.', fault: 'drop' };
const isProbe = ({ max_tokens }) => max_tokens === 16;
const parked = (run, words) =>
  until(async () => {
    const status = await run.status();
    return status.detail?.includes(words) && status;
  });

test('three in a row park the run and say why, and it finishes by itself when the outage has passed', async () => {
  let isDown = true;
  const { start, model } = await startAgent(() => (isDown ? TIMED_OUT : 'Yes.'));
  const run = await start();
  const status = await parked(run, '3 calls in a row were lost');
  expect(status).toMatchObject({ status: 'waiting', reason: 'lost_calls', detail: expect.stringContaining('504') });
  isDown = false;
  const result = await run.result();
  expect(result).toMatchObject({ status: 'done', answer: 'Yes.', steps: 1 });
  expect(model.requests.map(isProbe)).toEqual([false, false, false, true, false]);
  expect(result.estimatedUsd).toBeCloseTo(status.usd, 4);
  expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd);
  expect((await run.report()).timeline).toHaveLength(1);
});

test('if only real calls are lost, nothing more is sent until resume, and wrap-up ends the wait', async () => {
  const { start, model } = await startAgent(({ request }) => (isProbe(request) ? 'Yes.' : DROPPED));
  const run = await start({ maxUsd: 5 });
  await parked(run, 'until it is resumed');
  expect(model.requests.map(isProbe)).toEqual([false, false, false, true, false]);
  await run.resume();
  await parked(run, 'test calls');
  expect(model.requests).toHaveLength(6);
  await run.wrapUp();
  expect(await run.result()).toMatchObject({ status: 'stopped', answer: expect.stringContaining('not an answer') });
});

test.each([
  ['compaction', { contextTokens: 1000 }],
  ['wrap_up', { maxSteps: 1 }],
])('a %s parks too', async (kind, options) => {
  let losses = 0;
  const { start } = await startAgent((turn) => {
    if (turn.index === 0) return readOn(turn);
    return turn.kind === kind && losses++ < 3 ? DROPPED : 'Written.';
  });
  const run = await start({ ...options, maxUsd: 5 });
  await parked(run, '3 calls in a row');
  await run.resume();
  expect(await run.result()).toMatchObject({ answer: 'Written.', notices: [] });
});

test('a gateway that fails three calls in four after billing cannot take a run past its cap', async () => {
  const { start, model } = await startAgent((turn) => {
    const reply = turn.kind === 'step' ? { ...readOn(turn), outputTokens: 'max' } : { text: 'Report.' };
    return turn.index % 4 === 3 ? reply : { ...reply, ...TIMED_OUT };
  });
  const run = await start();
  for await (const { status } of run) if (status === 'waiting') await run.resume();
  const { status, usd } = await run.result();
  expect([status, model.bill.usd > 1, model.bill.usd <= usd, usd <= 2]).toEqual(['exhausted', true, true, true]);
});

test('the helper model rests after three, however often the model searches', async () => {
  let searches = 0;
  const { ask, model } = await startAgent(({ kind, depth, results }) => {
    if (kind === 'helper') return ++searches && TIMED_OUT;
    return depth < 3 ? call('web_search', { query: `try ${depth}` }) : results[0].text;
  });
  const result = await ask();
  expect([searches, result.status]).toEqual([3, 'done']);
  expect(result.answer).toContain('keeps losing');
  expect(result.notices).toContainEqual(expect.stringContaining('helper model were lost'));
  expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd);
});
