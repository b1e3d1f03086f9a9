import { inspect } from 'node:util';
import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { historyOf } from '../faults/support.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { until } from '../support/waiting.js';

const startAgent = useAgents();

const NO_CREDIT = { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' };

const parked = (run) =>
  until(async () => {
    const status = await run.status();
    return status.status === 'waiting' && status;
  });

async function probeDelays(client, run) {
  const timers = (await historyOf(client, run)).flatMap((event) => event.timerStartedEventAttributes ?? []);
  return timers.map(({ startToFireTimeout }) => Number(startToFireTimeout.seconds));
}

/** Every text in a run's history, with its payloads decoded. */
async function historyText(client, run) {
  const decoded = (_key, value) => (ArrayBuffer.isView(value) ? Buffer.from(value).toString() : value);
  return JSON.stringify(structuredClone(await historyOf(client, run)), decoded);
}

test('a rejected key parks the run, which goes on by itself once a worker has a good one', async () => {
  const { start, model, startWorker } = await startAgent(['At last.'], { serve: false });
  const stop = await startWorker({ apiKey: 'a-wrong-key' });
  const run = await start();
  const cause = { status: 'waiting', reason: 'credentials', detail: expect.stringContaining('key was rejected') };
  expect(await parked(run)).toMatchObject({ ...cause, usd: 0 });
  for await (const event of run) {
    if (event.type !== 'status') continue;
    expect(event).toMatchObject(cause);
    break;
  }
  await stop();
  await startWorker();
  expect(await run.result()).toMatchObject({ answer: 'At last.', steps: 1, tokens: model.bill.tokens });
});

test('each cause is named, probes slow down to one in five minutes, and resume tries at once', async () => {
  const causes = [
    ['credit', NO_CREDIT],
    ['credit', { status: 402 }],
    ['spend_limit', { status: 429, errorCode: 'enforced_spend_limit_reached' }],
    ['spend_limit', { status: 400, message: 'You have reached your specified API usage limits.' }],
    ['permission', { status: 403 }],
    ['credentials', { status: 401 }],
    ['credit', NO_CREDIT],
    ['credit', NO_CREDIT],
  ];
  const { start, model, client } = await startAgent([...causes.map(([, reply]) => reply), 'Paid up.']);
  const run = await start();
  for (const [index, [reason]] of causes.entries()) {
    await until(async () => (await probeDelays(client, run)).length > index);
    expect(await run.status()).toMatchObject({ status: 'waiting', reason, usd: 0 });
    await run.resume();
  }
  expect(await run.result()).toMatchObject({ answer: 'Paid up.', tokens: model.bill.tokens, estimatedUsd: 0 });
  expect(await probeDelays(client, run)).toEqual([5, 10, 20, 40, 80, 160, 300, 300]);
});

test('a run that is parked at a summary continues as new before its history fills, and keeps its work', async () => {
  let hasCredit = false;
  const { start, client, model } = await startAgent((turn) => {
    if (turn.kind === 'compaction') return hasCredit ? 'The summary.' : NO_CREDIT;
    return hasCredit ? 'Done.' : readOn(turn, 100);
  });
  const run = await start({ contextTokens: 3000, tools: ['read_file'] });
  await parked(run);
  const handle = client.workflow.getHandle(run.id);
  const { runId } = await handle.describe();
  // Stands in for weeks of probes.
  for (let count = 0; count < 3; count++) await handle.signal('filler', 'x'.repeat(1_500_000));
  await run.resume();
  await until(async () => (await handle.describe()).runId !== runId);
  await parked(run);

  hasCredit = true;
  await run.resume();
  expect((await run.result()).answer).toBe('Done.');
  expect(JSON.stringify(model.requests.at(-2))).toContain('Line 1 of the long file');
  expect(JSON.stringify(model.requests.at(-1))).toContain('The summary.');
});

test('a key that the API or a tool repeats in an error reaches neither history nor the model', async () => {
  const apiKey = 'plain-secret-0123456789';
  const echo = (status) => ({ status, message: `Bad header: ${apiKey}, or sk-ant-api03-other_key` });
  const leak = defineTool({
    name: 'leak',
    description: 'Fails.',
    schema: z.object({}),
    retry: { attempts: 2, initialDelayMs: 1 },
    run: () => Promise.reject(new Error(`Could not log in with ${apiKey}`)),
  });
  const script = [call('leak', {}), echo(500), echo(401), echo(400)];
  const { start, client, model } = await startAgent(script, { server: { apiKey }, worker: { tools: [leak] } });
  const run = await start();
  const status = await parked(run);
  await run.resume();
  const result = await run.result();

  const history = await historyText(client, run);
  for (const text of ['log in with [key]', '500: Bad header: [key]', '401: Bad header: [key]']) {
    expect(history).toContain(text);
  }
  expect(result).toMatchObject({ status: 'failed', detail: expect.stringContaining('[key], or [key]') });
  expect(history + inspect([status, result, model.requests], { depth: null })).not.toMatch(/plain-secret|other_key/);
});

test.each([
  ['no key', null],
  ['a key with a line break in it', 'first-secret-half\nsecond-secret-half'],
  ['a key with a typographic quote', '“quoted-secret-key”'],
])('a worker with %s parks the run for nothing, and does not show the key', async (_name, apiKey) => {
  const { start, client, startWorker } = await startAgent([], { serve: false });
  await startWorker({ apiKey });
  const run = await start();
  expect(await parked(run)).toMatchObject({ reason: 'credentials', usd: 0 });
  expect(await historyText(client, run)).not.toMatch(/-secret-/);
});
