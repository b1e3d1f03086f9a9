import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { remove, resetTo, schedules, startsSubAgent, terminate } from '../support/operator.js';
import { call, readOn } from '../support/shop.js';
import { collect, gate, until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const delegations = (...questions) => ({
  calls: questions.map((question) => ({ tool: 'delegate', args: { question } })),
});
const hang = (turn) => sleep(600_000, '', { signal: turn.signal });
/** About $0.03 a step. */
const dear = (turn) => (turn.kind === 'step' ? { ...readOn(turn), outputTokens: 3000 } : 'The report.');
const isChild = (turn) => turn.opening.startsWith('Sub');

function expectWithin(result, model, cap) {
  expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd - 1e-8);
  expect(model.bill.usd).toBeLessThanOrEqual(cap);
}

/** A script that hangs at a depth until `release`, and says how many calls hang. */
function holding(depth, script = dear) {
  const hold = { count: 0, on: true };
  hold.script = (turn) => {
    if (!hold.on || turn.depth !== depth) return script(turn);
    hold.count++;
    return hang(turn);
  };
  return hold;
}

describe('terminate', () => {
  test('books working sub-agents, keeps what they found, and the cap holds when the run is extended', async () => {
    const hold = holding(3);
    const { start, client, model } = await startAgent((turn) =>
      !isChild(turn) && turn.depth === 0 ? delegations('Sub 1', 'Sub 2', 'Sub 3', 'Sub 4') : hold.script(turn),
    );
    const run = await start({ maxUsd: 2, maxSteps: 500, effort: 'low' });
    await until(() => hold.count === 4);
    expect(await run.status()).toMatchObject({ steps: 13, usd: expect.closeTo(model.bill.usd, 6) });

    await terminate(client, run.id);
    expectWithin(await run.status(), model, 2);
    hold.on = false;
    await run.extend();
    expectWithin(await run.result(), model, 2);
    expect(JSON.stringify(model.requests.at(-1))).toContain('The sub-agent ended as cancelled');
  });

  test('with no worker, extend still leaves no sub-agent that could spend later', async () => {
    const hold = holding(1);
    const agent = await startAgent((turn) => (isChild(turn) ? hold.script(turn) : delegations('Sub')), { worker: {} });
    const run = await agent.start();
    await until(() => hold.count === 1);
    await agent.stopWorker();
    await terminate(agent.client, run.id);
    await run.extend();
    expect((await agent.dogged.get(`${run.id}~1.1`).status()).status).toBe('cancelled');
    expectWithin(await run.status(), agent.model, 2);
    await terminate(agent.client, run.id);
  });

  test('of a middle sub-agent counts the steps of those below it', async () => {
    const hold = holding(3, (turn) => (turn.kind === 'step' ? readOn(turn) : 'The report.'));
    const { start, client, model } = await startAgent((turn) => {
      if (turn.depth > 0 || turn.opening.startsWith('Sub low')) return hold.script(turn);
      return isChild(turn) ? delegations('Sub low 1', 'Sub low 2') : delegations('Sub middle');
    });
    const run = await start({ maxSteps: 30, maxUsd: 20 });
    await until(() => hold.count === 2);
    hold.on = false;
    await terminate(client, `${run.id}~1.1`);
    const result = await run.result();
    expect(result).toMatchObject({ status: 'exhausted', steps: 30 });
    // Two calls hung, and one was the wrap-up.
    expect(model.requests).toHaveLength(33);
    expectWithin(result, model, 20);
    expect(result.usd).toBeLessThan(1);
  });

  test('keeps stored steering for extend, and books nothing for a call that waited to be sent', async () => {
    let down = true;
    const { start, client, model } = await startAgent(() =>
      down ? { status: 529, headers: { 'retry-after': '60' } } : 'Done.',
    );
    const run = await start();
    await until(async () => (await run.status()).retrying);
    await run.steer('Look in the changelog.');
    await terminate(client, run.id);
    expect(await run.result()).toMatchObject({ usd: 0, notices: [expect.stringContaining('`extend` delivers it')] });
    down = false;
    await run.extend();
    await run.result();
    expect(JSON.stringify(model.requests.at(-1)).split('Look in the changelog.')).toHaveLength(2);
  });
});

describe('reset', () => {
  test('books the abandoned branch, twice over, and followers go on', async () => {
    const hold = holding(7);
    const { start, client, model } = await startAgent(hold.script);
    const run = await start({ maxUsd: 1.3, effort: 'low' });
    const events = collect(run);
    const result = run.result();
    for (const resets of [1, 2]) {
      await until(() => hold.count === resets);
      hold.on = resets === 1;
      await resetTo(client, run.id, schedules('think'), { nth: 2 });
      const { usd } = model.bill;
      expect((await run.status()).usd).toBeGreaterThanOrEqual(usd);
    }
    expect(await result).toMatchObject({ status: 'exhausted', notices: [expect.stringContaining('was reset')] });
    expectWithin(await result, model, 1.3);
    expect((await events).at(-1)).toEqual({ type: 'end', result: await result });
    const steps = (await events).flatMap(({ step }) => (step?.kind === 'step' ? step.step : []));
    expect(steps.slice(0, 9)).toEqual([1, 2, 3, 4, 5, 6, 7, 3, 4]);
  });

  test('gives a repeated call its idempotency key again, and another call another', async () => {
    const keys = [];
    const send = defineTool({
      name: 'send',
      description: 'Sends.',
      schema: z.object({ to: z.string() }),
      sideEffects: true,
      run: (_args, { idempotencyKey }) => keys.push(idempotencyKey),
    });
    const to = ['ann', 'ann', 'bob'];
    const { ask, client, dogged, model } = await startAgent(
      (turn) => (turn.depth === 0 ? call('send', { to: to.shift() }) : 'Sent.'),
      {
        worker: { tools: [send] },
      },
    );
    const { id } = await ask();
    for (const _again of [1, 2]) {
      await resetTo(client, id, schedules('think'));
      expectWithin(await dogged.get(id).result(), model, 2);
    }
    expect(keys).toEqual([keys[0], keys[0], expect.not.stringContaining(keys[0])]);
  });

  test('keeps the key of a call that is repeated only after an extend, and a fork has its own', async () => {
    const keys = [];
    const run = (_args, { idempotencyKey }) => keys.push(idempotencyKey);
    const send = defineTool({ name: 'send', description: 'Sends.', schema: z.object({}), sideEffects: true, run });
    const agent = await startAgent((turn) => (turn.depth === 0 ? call('send', {}) : 'Sent.'), {
      worker: { tools: [send] },
    });
    const handle = agent.dogged.get((await agent.ask()).id);
    await agent.stopWorker();
    await resetTo(agent.client, handle.id, schedules('think'));
    await terminate(agent.client, handle.id);
    // No model call is left in its history.
    const early = await handle.fork({ at: 0 });
    await early.cancel();
    await handle.extend();
    await agent.startWorker();
    await handle.result();
    await (await handle.fork({ at: 0 })).result();
    expect(keys).toEqual([keys[0], keys[0], expect.not.stringContaining(keys[0])]);
  });

  test.each([
    ['its start', schedules('think'), false],
    ['its end', (event) => event.workflowExecutionCompletedEventAttributes, true],
  ])('of an earlier round to %s keeps the later spending and steering', async (_point, matches, isLate) => {
    const release = gate();
    const { start, client, model } = await startAgent(async (turn) => {
      if (turn.index === 1) await release.opened;
      return 'Done.';
    });
    const run = await start();
    await run.result();
    const { runId } = await client.workflow.getHandle(run.id).describe();
    await run.extend({ text: 'And refunds?' });
    await until(() => model.requests.length === 2);
    await run.steer('Look in the changelog.');
    release.open();
    await run.result();

    await resetTo(client, run.id, matches, { runId });
    const result = await run.result();
    expectWithin(result, model, 2);
    expect(result.notices.join().includes('`extend` delivers it')).toBe(isLate);
    expect(result.notices.join()).toContain('dropped round 2 ("And refunds?")');
    if (isLate) await run.extend({ maxSteps: 1 }).then(() => run.result());
    const last = JSON.stringify(model.requests.at(-1));
    expect(last.split('Look in the changelog.')).toHaveLength(2);
    expect(last).not.toContain('And refunds?');
  });

  test('to just before sub-agents start stops the abandoned ones, and starts none on a stale share', async () => {
    const hold = holding(3);
    const { start, client, model } = await startAgent((turn) =>
      !isChild(turn) && turn.depth < 2 ? delegations(`Sub a${turn.depth}`, `Sub b${turn.depth}`) : hold.script(turn),
    );
    const run = await start({ maxUsd: 1, maxSteps: 500, effort: 'low' });
    await until(() => hold.count === 2);
    hold.on = false;
    await resetTo(client, run.id, startsSubAgent);
    expectWithin(await run.result(), model, 1);
  });

  test('of a parent that waits for sub-agents, and of a working sub-agent, keeps the cap', async () => {
    const release = gate();
    let held = 0;
    const { start, client, model } = await startAgent(async (turn) => {
      if (!isChild(turn) && turn.depth === 0) return delegations('Sub a', 'Sub b');
      if (isChild(turn) && turn.depth === 3 && ++held <= 2) await release.opened;
      return dear(turn);
    });
    const run = await start({ maxUsd: 1.2, maxSteps: 500, effort: 'low' });
    await until(() => held === 2);
    await run.steer('A workflow task to reset to.');
    await run.pause();
    await until(async () => (await client.workflow.getHandle(run.id).describe()).memo.progress.status === 'paused');
    await run.resume();
    await resetTo(client, `${run.id}~1.1`, schedules('think'), { nth: 1 });
    await resetTo(client, run.id, (event) => event.signalExternalWorkflowExecutionInitiatedEventAttributes);
    release.open();
    expectWithin(await run.result(), model, 1.2);
  });

  test('of a parent leaves its orders reaching a working sub-agent', async () => {
    const hold = holding(1);
    const { start, client } = await startAgent((turn) => (isChild(turn) ? hold.script(turn) : delegations('Sub')));
    const run = await start();
    await until(() => hold.count === 1);
    await run.resume();
    const relays = (event) => event.signalExternalWorkflowExecutionInitiatedEventAttributes;
    await until(async () => (await client.workflow.getHandle(run.id).fetchHistory()).events.some(relays));
    await resetTo(client, run.id, relays);
    await run.cancel();
    expect(await run.result()).toMatchObject({ status: 'cancelled' });
  });

  test('of a sub-agent that its parent has booked spends nothing more', async () => {
    const { ask, client, dogged, model } = await startAgent((turn) =>
      isChild(turn) || turn.depth > 0 ? 'Found.' : delegations('Sub'),
    );
    const { id, usd } = await ask();
    await resetTo(client, `${id}~1.1`, schedules('think'));
    expect((await dogged.get(`${id}~1.1`).result()).notices.join()).toContain('no longer waits');
    expect(model.bill.usd).toBeCloseTo(usd, 8);
  });

  test('to the end of an earlier context window books the later ones', async () => {
    const { start, client, model } = await startAgent(dear);
    const run = await start({ maxUsd: 0.45, contextTokens: 1000, effort: 'low' });
    const { firstRunId: runId } = (await client.workflow.getHandle(run.id).describe()).raw.workflowExecutionInfo;
    await run.result();
    await resetTo(client, run.id, (event) => event.workflowExecutionContinuedAsNewEventAttributes, { runId });
    expectWithin(await run.result(), model, 0.45);
  });
});

describe('delete', () => {
  test('of a waiting sub-agent leaves its parent readable, and the gap is noted', async () => {
    const agent = await startAgent(
      (turn) => {
        if (turn.depth > 0) return 'Found.';
        return isChild(turn) ? call('hash', { text: 'a' }) : delegations('Sub a', 'Sub b');
      },
      { worker: {} },
    );
    const run = await agent.start({ approve: ['hash'] });
    await until(async () => (await run.status()).approvals.length === 2);
    await agent.stopWorker();
    await remove(agent.client, `${run.id}~1.1`);
    expect(await run.status()).toMatchObject({
      approvals: [{ id: '1.2/1.1' }],
      notices: [expect.stringContaining('~1.1 is gone')],
    });
    await run.approve();
    await agent.startWorker();
    const { result } = (await collect(run)).at(-1);
    expect(result).toMatchObject({ status: 'done', notices: [expect.stringContaining('~1.1 is gone')] });
    expectWithin(result, agent.model, 2);
    expect((await run.report()).subAgents.map((subAgent) => subAgent.run?.status)).toEqual([undefined, 'done']);
  });
});

describe('caps and steering', () => {
  test('a cap is kept or the command is refused, whatever prices are given', async () => {
    const models = { llama: { input: 1, output: 2 } };
    const { start } = await startAgent(() => 'Done.', { server: { models }, worker: { prices: models } });
    const run = await start({ model: 'llama', maxUsd: 0.5 });
    await run.result();
    await expect(run.fork({ at: 0, model: 'mistral' })).rejects.toThrow(/dollar cap cannot be kept.*`prices`/);
    await run.extend({ text: 'More.', prices: { other: { input: 1, output: 1 } } });
    expect(await run.result()).toMatchObject({ budget: { usd: 0.5 }, notices: [] });
  });

  test("the worker's present approval rules bind a fork of an older run", async () => {
    let ran = 0;
    const tool = (approval) =>
      defineTool({ name: 'send', description: 'Sends.', schema: z.object({}), approval, run: () => ++ran });
    const agent = await startAgent((turn) => (turn.depth === 0 ? call('send', {}) : 'Sent.'), {
      worker: { tools: [tool(false)] },
    });
    const { id } = await agent.ask();
    await agent.stopWorker();
    await agent.startWorker({ tools: [tool(true)] });
    const fork = await agent.dogged.get(id).fork({ at: 0 });
    await until(async () => (await fork.status()).approvals.length === 1);
    expect(ran).toBe(1);
    await fork.approve();
    await fork.result();
    expect(ran).toBe(2);
  });

  test('steer refuses what the inbox cannot hold, and a paused run that is flooded continues as new', async () => {
    const { start, client, startWorker, model } = await startAgent(() => 'Done.', { serve: false });
    const run = await start();
    await run.pause();
    await startWorker();
    await until(async () => (await client.workflow.getHandle(run.id).describe()).memo.progress.status === 'paused');
    for (const letter of 'abcdef') await run.steer(letter.repeat(15_000));
    await expect(run.steer('g'.repeat(15_000))).rejects.toMatchObject({ code: 'wrong_state' });

    const handle = client.workflow.getHandle(run.id);
    const { runId } = await handle.describe();
    // Temporal tells a workflow its history's size one batch of signals late.
    for (let sent = 0; sent < 30 && (await handle.describe()).runId === runId; sent++) {
      await handle.signal('steer', 'x'.repeat(400_000));
    }
    await until(async () => (await handle.describe()).runId !== runId);
    expect((await run.status()).status).toBe('paused');
    await run.resume();
    await run.result();
    expect(JSON.stringify(model.requests[0])).toContain('f'.repeat(15_000));
  });

  test('a flood ends a wait for approval before Temporal would end the run', async () => {
    const { start, client } = await startAgent((turn) =>
      turn.depth === 0 ? call('hash', { text: 'a' }) : turn.results[0].text,
    );
    const run = await start({ approve: ['hash'] });
    await until(async () => (await run.status()).approvals.length === 1);
    const handle = client.workflow.getHandle(run.id);
    const { runId } = await handle.describe();
    for (let sent = 0; sent < 15; sent++) await handle.signal('noise', 'x'.repeat(1_400_000));
    // Temporal tells a workflow its history's size one batch of signals late.
    await until(async () => {
      await handle.signal('noise').catch(() => {});
      return (await handle.describe()).runId !== runId;
    });
    expect((await run.result()).answer).toContain('Make the call again');
  });
});
