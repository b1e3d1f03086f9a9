import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { MockActivityEnvironment } from '@temporalio/testing';
import { z } from 'zod';
import { toolActivity } from '../../src/activities/tool-call.js';
import { defineBuiltInTool } from '../../src/tools/define.js';
import { RetryableToolError } from '../../src/worker.js';
import { pendingOf } from '../faults/support.js';
import { useAgents } from '../support/agent.js';
import { call } from '../support/shop.js';
import { gate, until } from '../support/waiting.js';

const startAgent = useAgents();

const toolThat = (run, settings = {}) =>
  defineBuiltInTool({ name: 'probe', description: 'Probes.', schema: z.looseObject({}), run, ...settings });
const callThenRepeat = ({ depth, results }) => (depth === 0 ? call('probe', {}) : results[0].text);

test('whatever a tool throws is shown to the model', async () => {
  const circular = { status: 500 };
  const thrown = [
    [{ status: 404, body: 'No such ticket' }, /status: 404, body: 'No such ticket'/],
    [{ message: 'Not found', code: 7 }, /Not found.*code: 7/],
    [{ message: 'Only this' }, /^error: Only this$/],
    [Object.assign(circular, { self: circular }), /status: 500/],
    [Object.assign(Object.create(null), { id: 3n }), /id: 3n/],
    ['A text', /^error: A text$/],
    [['a', 'b'], /'a', 'b'/],
    [undefined, /undefined/],
    [Object.assign(new Error(), { message: 404 }), /404/],
  ];
  const tool = toolThat(({ index }) => Promise.reject(thrown[index][0]));
  let shown;
  const script = ({ depth, results }) => {
    shown = results.map(({ text }) => text);
    return depth === 0 ? { calls: thrown.map((_, index) => ({ tool: 'probe', args: { index } })) } : 'Seen.';
  };
  await (await startAgent(script, { worker: { tools: [tool] } })).ask();
  expect(shown).toEqual(thrown.map(([, text]) => expect.stringMatching(text)));
});

test('a wait that is no duration does not stall the run', async () => {
  const waits = [Date.now(), Infinity, -1, Number.NaN, 'soon'];
  const run = () => (waits.length ? Promise.reject(new RetryableToolError('Busy', { afterMs: waits.pop() })) : 'Free.');
  const tool = toolThat(run, { retry: { attempts: 6, initialDelayMs: 1 } });
  const { ask } = await startAgent(callThenRepeat, { worker: { tools: [tool] } });
  expect((await ask()).answer).toContain('Free.');
});

test("a tool's progress is in its heartbeat", async () => {
  const end = gate();
  const tool = toolThat((_args, { progress }) => {
    progress('Indexed 3\nof 9');
    return end.opened;
  });
  const { start, client } = await startAgent(callThenRepeat, { worker: { tools: [tool] } });
  const run = await start();
  const beat = await until(async () => {
    const [pending] = await pendingOf(client, run);
    return pending?.activityType.name === 'probe' && pending.heartbeatDetails?.payloads[0].data;
  });
  expect(JSON.parse(Buffer.from(beat).toString()).progress).toBe('Indexed 3 of 9');
  end.open('Done.');
  await run.result();
});

test('a side effect still happens, once, if the check that its attempt is still ours fails at first', async () => {
  let sent = 0;
  const tool = toolThat(() => ++sent && 'Sent.', { sideEffects: true, approval: true });
  const { start, client, startWorker, stopWorker } = await startAgent(callThenRepeat, { worker: { tools: [tool] } });
  const run = await start();
  await until(async () => (await run.status()).status === 'waiting');
  await stopWorker();
  const stopIdle = await startWorker({ temporal: { enableNonLocalActivities: false } });
  await run.approve();
  await until(async () => (await pendingOf(client, run)).length > 0);
  // Only an attempt that is older than its heartbeat timeout is checked.
  await sleep(5100);
  await stopIdle();

  let outages = 1;
  const isBeat = ([payload]) => Buffer.from(payload?.data ?? '').includes('"strikes"');
  const encode = async (payloads) => (isBeat(payloads) && outages-- > 0 ? Promise.reject(new Error('Down')) : payloads);
  await startWorker({ temporal: { dataConverter: { payloadCodecs: [{ encode, decode: async (same) => same }] } } });
  expect((await run.result()).answer).toContain('Sent.');
  expect(sent).toBe(1);
  expect(outages).toBeLessThan(0);
});

test.each([
  [{ approved: false, key: 'k' }, true, { needsApproval: true }],
  [{ approved: true, key: 'k' }, true, { text: 'k' }],
  [{ approved: false, key: 'k' }, false, { text: 'k' }],
  // As release 0.1 scheduled it, having asked for any approval itself.
  [{}, true, { text: expect.stringMatching(/.-3\.1$/) }],
])('the request %j, to a tool whose approval is %s, gives %j', async (fields, approval, outcome) => {
  let runs = 0;
  const tool = toolThat((_args, { idempotencyKey }) => ++runs && idempotencyKey, { approval });
  const activity = toolActivity(tool, undefined, { halt: new AbortController().signal, isDraining: () => false });
  const environment = new MockActivityEnvironment({ currentAttemptScheduledTimestampMs: Date.now() });
  expect(await environment.run(activity, { args: {}, call: '3.1', maxChars: 200, ...fields })).toMatchObject(outcome);
  expect(runs).toBe('text' in outcome ? 1 : 0);
});

test("a tool is told the helper model's window, so that its prompt can fit", async () => {
  const tool = toolThat((_args, { helperWindow }) => String(helperWindow));
  const activity = toolActivity(tool, undefined, { halt: new AbortController().signal, isDraining: () => false });
  const environment = new MockActivityEnvironment({ currentAttemptScheduledTimestampMs: Date.now() });
  const request = { args: {}, call: '1.1', maxChars: 200, helper: { model: { window: 8000 } } };
  expect(await environment.run(activity, request)).toMatchObject({ text: '8000' });
});
