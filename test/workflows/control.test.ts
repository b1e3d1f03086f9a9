import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { historiesOf } from '../support/history.js';
import { call, readOn } from '../support/shop.js';
import { collect, gate, until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const reaches = (run, status) => until(async () => (await run.status()).status === status);
const hang = (turn) => sleep(600_000, 'Never.', { signal: turn.signal });
const times = (request, text) => JSON.stringify(request.messages).split(text).length - 1;

describe('steering', () => {
  test('that races the final answer is heard, once', async () => {
    const steered = gate();
    const { start, model } = await startAgent((turn) =>
      turn.index === 0 ? steered.opened.then(() => 'Too soon.') : `Heard: ${turn.userText}`,
    );
    const run = await start();
    await until(() => model.requests.length === 1);
    await run.steer('Also refunds.');
    steered.open();
    expect(await run.result()).toMatchObject({ status: 'done', answer: 'Heard: Also refunds.', steps: 2 });
    await expect(run.steer('Later.')).rejects.toThrow(/has ended.*dogged extend/);
  });

  test('that races continue-as-new is never lost or doubled', async () => {
    let finish = false;
    const { start, model } = await startAgent((turn) => (turn.kind === 'step' && !finish ? readOn(turn) : 'Text.'));
    const run = await start({ contextTokens: 1000, maxSteps: 1000, maxUsd: 50 });
    const texts = Array.from({ length: 25 }, (_, n) => `Steer <${n}>`);
    for (const text of texts) await run.steer(text).then(() => sleep(30));
    finish = true;
    await run.result();
    expect(texts.map((text) => times(model.requests.at(-1), text))).toEqual(texts.map(() => 1));
  });

  test('that races the wrap-up gets a new report', async () => {
    const steered = gate();
    const script = (turn) =>
      turn.kind === 'step' ? readOn(turn) : turn.index === 1 ? steered.opened.then(() => 'First.') : 'Second.';
    const { start, model } = await startAgent(script);
    const run = await start({ maxSteps: 1 });
    await until(() => model.requests.length === 2);
    await run.steer('In French.');
    steered.open();
    expect((await run.result()).answer).toBe('Second.');
    expect(times(model.requests[2], 'In French.')).toBe(1);
  });

  test('resets the loop detector', async () => {
    const steered = gate();
    const grep = call('grep', { pattern: 'nothing' });
    const { start, model } = await startAgent((turn) => {
      if (turn.index === 2) return steered.opened.then(() => grep);
      return turn.index < 4 ? grep : turn.results[0].text;
    });
    const run = await start();
    await until(() => model.requests.length === 3);
    await run.steer('Try once more.');
    steered.open();
    expect((await run.result()).rawAnswer).toMatch(/^\[S4\](?!.*nothing new)/s);
  });
});

describe('orders', () => {
  test('a pause holds the tools back, and resume lets them go', async () => {
    const paused = gate();
    const { start, model, dogged } = await startAgent((turn) =>
      turn.index === 0 ? paused.opened.then(() => readOn(turn)) : 'Done.',
    );
    const run = await start();
    await until(() => model.requests.length === 1);
    await run.pause();
    paused.open();
    await until(async () =>
      (await dogged.list({ status: ['paused'] })).some(({ id, steps }) => id === run.id && steps === 1),
    );
    expect(await run.status()).toMatchObject({
      status: 'paused',
      steps: 1,
      served: true,
      lastAction: expect.stringContaining('long.txt'),
    });
    expect((await run.report()).timeline[0].calls[0].result).toBeUndefined();
    await run.resume();
    expect(await run.result()).toMatchObject({ status: 'done', steps: 2 });
  });

  const states = {
    paused: { reply: readOn, enter: (run) => run.pause().then(() => reaches(run, 'paused')) },
    parked: { reply: () => ({ status: 402 }), enter: (run) => reaches(run, 'waiting') },
    'waiting for approval': { reply: () => call('hash', { text: 'a' }), enter: (run) => reaches(run, 'waiting') },
  };

  test.each(Object.keys(states))('wrap-up and cancel end a run that is %s', async (name) => {
    const { start } = await startAgent((turn) => (turn.kind === 'step' ? states[name].reply(turn) : 'Report.'));
    const begin = async () => {
      const run = await start({ approve: ['hash'], maxSteps: 500, maxUsd: 50 });
      await states[name].enter(run);
      return run;
    };
    const [one, other] = [await begin(), await begin()];
    await Promise.all([one.wrapUp(), other.cancel()]);
    expect(await one.result()).toMatchObject({ status: 'stopped', answer: 'Report.' });
    expect(await other.result()).toMatchObject({
      status: 'cancelled',
      answer: expect.stringContaining('without the model'),
    });
  });

  test.each([
    ['our signal', (run) => run.cancel()],
    ["Temporal's own cancellation", (run, client) => client.workflow.getHandle(run.id).cancel()],
  ])('%s stops the model call in flight and counts it', async (_name, cancel) => {
    let signal;
    const { start, client, model } = await startAgent((turn) => {
      signal = turn.signal;
      return turn.index === 0
        ? call('read_file', { path: 'README.md' })
        : { text: 'word '.repeat(500), chunkDelayMs: 1000 };
    });
    const run = await start();
    await until(() => model.requests.length === 2);
    await cancel(run, client);
    const result = await run.result();
    expect(result).toMatchObject({ status: 'cancelled', answer: expect.stringContaining('single gateway') });
    await until(() => signal.aborted);
    expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd);
    expect(result.estimatedUsd).toBeGreaterThan(0);
  });

  test('orders given with no worker up are kept, and a cancelled run pays for nothing', async () => {
    const { start, client, startWorker } = await startAgent([], { serve: false });
    const [ours, native] = [await start(), await start()];
    expect(await ours.status()).toMatchObject({
      status: 'running',
      served: false,
      steps: 0,
      question: 'How are payments handled?',
    });
    for await (const event of ours) {
      expect(event).toEqual({ type: 'notice', text: expect.stringContaining('No worker is serving') });
      break;
    }
    await Promise.all([ours.cancel(), client.workflow.getHandle(native.id).cancel()]);
    await startWorker();
    for (const run of [ours, native]) expect(await run.result()).toMatchObject({ status: 'cancelled', usd: 0 });
  });

  test('malformed signals never wedge a run', async () => {
    const { start, client } = await startAgent((turn) =>
      turn.depth === 0 ? call('hash', { text: 'a' }) : turn.userText,
    );
    const run = await start({ approve: ['hash'] });
    await reaches(run, 'waiting');
    const handle = client.workflow.getHandle(run.id);
    for (const name of ['steer', 'approve', 'deny', 'sub-agent-waits', 'unknown', '__temporal_x']) {
      for (const payload of [[[1]], { text: {}, call: {} }, true, '', { waiting: 7, call: '1.1/2' }])
        await handle.signal(name, payload);
    }
    const payloads = [{ metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{broken') }];
    const workflowExecution = { workflowId: run.id };
    await client.workflowService.signalWorkflowExecution({
      namespace: 'default',
      workflowExecution,
      signalName: 'approve',
      input: { payloads },
    });
    await handle.signal('steer', { text: 'Still here.' });
    expect(await run.status()).toMatchObject({ status: 'waiting', served: true });
    await handle.signal('approve');
    expect(await run.result()).toMatchObject({
      answer: 'Still here.',
      notices: ['A steer signal with no text was ignored.'],
    });
  });

  test("following shows the model's text while it is written, and history does not hold it twice", async () => {
    const { start, client } = await startAgent([{ text: 'word '.repeat(400), chunkDelayMs: 100 }]);
    const run = await start();
    const drafts = (await collect(run)).filter(({ type }) => type === 'writing').map(({ text }) => text);
    expect(drafts[0]).toMatch(/^word/);
    expect(drafts[0].length).toBeLessThan(1999);
    const [{ events }] = await historiesOf(client, run.id);
    expect(events.length).toBeLessThan(34);
  });
});

describe('approvals', () => {
  function withMailer(script) {
    const sent = [];
    const schema = z.object({ to: z.string() });
    const mail = defineTool({
      name: 'mail',
      description: 'Mails.',
      schema,
      approval: true,
      run: ({ to }) => sent.push(to),
    });
    return startAgent(script, { worker: { tools: [mail] } }).then((agent) => ({ ...agent, sent }));
  }
  const mail = (to) => ({ tool: 'mail', args: { to } });
  const echo = (turn) => turn.results.map(({ text }) => text).join('|');

  test("each covers one call, and the turn's other calls go ahead", async () => {
    const turns = [
      { calls: [mail('a'), mail('b'), { tool: 'calculate', args: { expression: '6*7' } }] },
      { calls: [mail('a')] },
    ];
    const seen = [];
    const { start, sent, dogged } = await withMailer((turn) => seen.push(echo(turn)) && (turns[turn.depth] ?? 'Done.'));
    const run = await start();
    await until(async () => (await run.report()).timeline[0]?.calls[2].result);
    expect(await run.status()).toMatchObject({
      status: 'waiting',
      reason: 'approval',
      approvals: [
        { id: '1.1', ...mail('a') },
        { id: '1.2', ...mail('b') },
      ],
    });
    await until(async () =>
      (await dogged.list()).some(({ id, detail }) => id === run.id && detail === 'mail "a" waits for approval.'),
    );
    await expect(run.approve()).rejects.toThrow(/Name one.*1\.1 \(mail\), 1\.2 \(mail\)/);
    await expect(run.approve('2.1')).rejects.toThrow(/Name one/);
    await run.deny('1.2', 'wrong person');
    await run.approve();

    await until(async () => (await run.status()).approvals[0]?.id === '2.1');
    expect(sent).toEqual(['a']);
    expect(seen[1]).toBe('[S1]\n1|error: not run: the user denied this call. Reason: wrong person|[S2]\n42');
    await run.approve();
    await run.result();
    expect(sent).toEqual(['a', 'a']);
  });

  test('a time-out denies, and waiting is not working time', async () => {
    const { ask, sent } = await withMailer((turn) => (turn.depth === 0 ? { calls: [mail('a')] } : echo(turn)));
    expect(await ask({ approvalTimeout: '3s', maxTime: '3s' })).toMatchObject({
      status: 'done',
      answer: expect.stringContaining('in time'),
    });
    expect(sent).toEqual([]);
  });
});

test('a run that was terminated in Temporal still reports, and can be extended', async () => {
  const { start, client, model } = await startAgent((turn) => {
    if (turn.index === 0) return call('read_file', { path: 'README.md' });
    return turn.index === 1 ? hang(turn) : `Saw ${turn.allResults.length} result.`;
  });
  const run = await start();
  await until(() => model.requests.length === 2);
  await client.workflow.getHandle(run.id).terminate();
  expect(await run.result()).toMatchObject({
    status: 'cancelled',
    reason: 'terminated',
    steps: 1,
    answer: expect.stringContaining('single gateway'),
  });
  await run.extend();
  expect(await run.result()).toMatchObject({ status: 'done', answer: 'Saw 1 result.' });
});

test('an unknown id names the command that lists runs', async () => {
  const run = (await startAgent([], { serve: false })).dogged.get('no-such-run');
  for (const use of [run.status, run.result, run.report, run.pause, run.approve, run.extend]) {
    await expect(use.call(run)).rejects.toMatchObject({
      code: 'not_found',
      message: expect.stringContaining('dogged list'),
    });
  }
});
