import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const delegations = (...questions) => ({
  calls: questions.map((question) => ({ tool: 'delegate', args: { question } })),
});
const isChild = (turn) => turn.opening.startsWith('Sub');
const echo = (turn) => turn.results.map(({ text }) => text).join('\n');
const statusOf = (dogged, id) =>
  dogged
    .get(id)
    .status()
    .catch(() => ({}));

describe('sub-agents', () => {
  test('work with a fresh context, and the parent can cite their checked quotes but not their prose', async () => {
    const { start, model, dogged } = await startAgent((turn) => {
      if (isChild(turn)) {
        return turn.depth === 0
          ? call('read_file', { path: 'src/pay.ts' })
          : 'It retries a lot of times: <cite src="S1">export const MAX_RETRIES = 5;</cite>';
      }
      return turn.depth === 0
        ? delegations('Sub one', 'Sub two')
        : '<cite src="S2">const MAX_RETRIES = 5</cite> <cite src="S1">It retries a lot of times</cite>';
    });
    const run = await start();
    const result = await run.result();
    expect(result.citations).toMatchObject([{ verified: true, location: 'src/pay.ts:1' }, { verified: false }]);
    expect(result).toMatchObject({ steps: model.bill.requests, tokens: model.bill.tokens });
    expect(result.usd).toBeCloseTo(model.bill.usd, 8);
    const listed = async (options) => (await dogged.list(options)).filter(({ id }) => id.startsWith(run.id)).length;
    await until(async () => (await listed({ subAgents: true })) === 3);
    expect(await listed()).toBe(1);
  });

  test.each([{ maxUsd: 1.5, maxSteps: 500 }, { maxTokens: 400_000, maxSteps: 500 }, { maxSteps: 14 }])(
    '%j holds for the whole tree',
    async (budget) => {
      const { ask, model } = await startAgent(
        (turn) => {
          const canDelegate = turn.request.tools.some(({ name }) => name === 'delegate') && turn.depth < 2;
          const step = canDelegate ? delegations(`Sub a${turn.index}`, `Sub b${turn.index}`) : readOn(turn, 20);
          return { ...(turn.kind === 'step' ? step : { text: 'Partial.' }), outputTokens: 'max' };
        },
        { server: { bytesPerToken: 1 } },
      );
      const result = await ask(budget);
      expect(result).toMatchObject({ status: 'exhausted', answer: 'Partial.', tokens: model.bill.tokens });
      expect(model.bill.usd).toBeLessThanOrEqual(result.budget.usd);
      expect(model.bill.tokens).toBeLessThanOrEqual(result.budget.tokens ?? Infinity);
      expect(model.requests.filter(({ tool_choice }) => !tool_choice).length).toBeLessThanOrEqual(budget.maxSteps);
      expect(JSON.stringify(model.requests)).toContain('ended as exhausted, so this is partial');
    },
  );

  test('are bounded in depth and width', async () => {
    const toolsAt = {};
    const { ask } = await startAgent((turn) => {
      toolsAt[turn.opening] = turn.request.tools.some(({ name }) => name === 'delegate');
      if (turn.depth > 0) return echo(turn);
      if (turn.opening === 'Sub 1') return delegations('Sub deep');
      return isChild(turn) ? 'Found.' : delegations('Sub 1', 'Sub 2', 'Sub 3', 'Sub 4', 'Sub 5', 'Sub 6');
    });
    expect((await ask({ maxUsd: 20 })).answer).toMatch(/at most 5 sub-agents can run in one turn\.$/);
    expect(toolsAt).toMatchObject({ 'Sub 1': true, 'Sub deep': false });
    expect(toolsAt).not.toHaveProperty('Sub 6');
  });

  test('get approvals, pauses and a wrap-up through the parent', async () => {
    const { start, dogged } = await startAgent((turn) => {
      if (turn.kind === 'wrap_up') return isChild(turn) ? `Child saw ${turn.allResults[0].source}.` : echo(turn);
      return isChild(turn) ? call('hash', { text: `${turn.depth}` }) : delegations('Sub');
    });
    const run = await start({ approve: ['hash'] });
    const waitsFor = (id) => until(async () => (await run.status()).approvals[0]?.id === id);
    await waitsFor('1.1/1.1');
    expect(await run.status()).toMatchObject({ status: 'waiting', approvals: [{ tool: 'hash', args: { text: '0' } }] });
    await run.approve();
    await waitsFor('1.1/2.1');
    await run.pause();
    await until(async () => (await statusOf(dogged, `${run.id}~1.1`)).status === 'paused');
    await run.wrapUp();
    expect(await run.result()).toMatchObject({ status: 'stopped', answer: expect.stringContaining('Child saw S1.') });
  });

  test.each([
    ['cancelled with the parent', (run) => run.cancel(), 'cancelled'],
    ['terminated alone', (run, client) => client.workflow.getHandle(`${run.id}~1.1`).terminate(), 'done'],
  ])('still return what they have when %s', async (_name, end, status) => {
    const { start, client, model, dogged } = await startAgent((turn) => {
      if (!isChild(turn)) return turn.depth === 0 ? delegations('Sub') : echo(turn);
      return turn.depth === 0 ? call('read_file', { path: 'README.md' }) : sleep(600_000, '', { signal: turn.signal });
    });
    const run = await start();
    await until(() => model.requests.length === 3);
    await end(run, client);
    expect(await run.result()).toMatchObject({ status });
    expect((await run.report()).timeline[0].calls[0].result.text).toContain('single gateway');
    expect((await statusOf(dogged, `${run.id}~1.1`)).status).toBe('cancelled');
  });
});

describe('memory', () => {
  test('keeps a note of each run that finishes, also of many at once, and starts later runs with them', async () => {
    const {
      ask,
      dogged,
      taskQueue: memory,
      stopWorker,
    } = await startAgent((turn) => (turn.opening.startsWith('Recall') ? turn.opening : `Fact ${turn.opening[1]}.`), {
      worker: {},
    });
    await Promise.all([1, 2, 3, 4, 5, 6].map((n) => ask({ question: `Q${n}`, memory })));
    const { answer } = await ask({ question: 'Recall', memory });
    for (const n of [1, 2, 3, 4, 5, 6]) expect(answer).toContain(`Q: Q${n}\nA (done): Fact ${n}.`);
    expect((await ask({ question: 'Recall' })).answer).toBe('Recall');

    await stopWorker();
    expect(await dogged.readMemory(memory)).toHaveLength(7);
    await dogged.clearMemory(memory);
    expect(await dogged.readMemory(memory)).toEqual([]);
  });

  test('stays bounded across continue-as-new', async () => {
    const { ask, dogged, client, taskQueue: memory } = await startAgent(['First.']);
    await ask({ memory });
    const handle = client.workflow.getHandle(`dogged-memory~${memory}`);
    const { runId } = await handle.describe();
    for (let n = 0; n < 60; n++) await handle.signal('remember', { runId: `r${n}`, text: 'x'.repeat(2000) });
    await until(async () => (await handle.describe()).runId !== runId);
    const notes = await dogged.readMemory(memory);
    expect(notes.at(-1).runId).toBe('r59');
    expect(JSON.stringify(notes).length).toBeLessThanOrEqual(32_001);
    expect(notes.length).toBeGreaterThan(30);
  });
});
