import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { z } from 'zod';
import { readChain } from '../../src/runs/history/chain.js';
import { defineTool } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { historiesOf, largestPayload } from '../support/history.js';
import { call, readOn } from '../support/shop.js';
import { collect, until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const tool = (name, run) => defineTool({ name, description: name, schema: z.looseObject({}), run });
const kinds = async (run) => (await collect(run.trace())).map(({ kind }) => kind);

test('100 steps with 4,000-character results store under 1.3 MB, and read the prompt from the cache', async () => {
  const source = readFileSync('node_modules/@temporalio/worker/src/worker.ts', 'utf8');
  const slice = tool('slice', ({ n }) => source.slice(n * 700, n * 700 + 4000));
  const script = (turn) => (turn.depth < 100 ? call('slice', { n: turn.depth }) : 'Done.');
  const { start, client } = await startAgent(script, { worker: { tools: [slice] }, server: { keepRequests: false } });
  const run = await start({ maxSteps: 101, maxUsd: 10 });
  const result = await run.result();
  expect(result).toMatchObject({ status: 'done', steps: 101 });
  expect(result.cacheShare).toBeGreaterThanOrEqual(0.95);
  expect(await readChain(client, run.id)).toHaveLength(1);
  expect((await client.workflow.getHandle(run.id).describe()).historySize).toBeLessThan(1_300_000);
});

describe('compaction', () => {
  const QUOTE = '<cite src="S1">The shop takes payments through a single gateway.</cite>';

  test('carries the question, steering, ledger, numbering and checked quotes over, again and again', async () => {
    let steps = 0;
    let summaries = 0;
    const sources = [];
    const { start, model, startWorker } = await startAgent(
      (turn) => {
        if (turn.kind === 'compaction')
          return ++summaries === 1 ? `So far: ${QUOTE} <cite src="S1">It takes cash on delivery.</cite>` : 'More.';
        sources.push(...turn.allResults.map(({ source }) => source));
        if (++steps === 1) return call('read_file', { path: 'README.md' });
        return steps < 12 ? readOn(turn, 100) : `In the end: ${QUOTE}`;
      },
      { serve: false },
    );
    const run = await start({ contextTokens: 5500 });
    await run.steer('Mind the refunds.');
    await startWorker();
    const result = await run.result();

    expect(summaries).toBeGreaterThanOrEqual(3);
    expect(result).toMatchObject({ status: 'done', steps: 12, tokens: model.bill.tokens });
    expect(result.citations).toMatchObject([{ verified: true, location: 'README.md:3' }]);
    expect(Math.max(...sources.map((id) => Number(id.slice(1))))).toBeGreaterThanOrEqual(10);
    for (const { messages } of model.requests) {
      expect(messages[0].content[0].text).toMatch(/^How are payments handled\?/);
      expect(JSON.stringify(messages).split('Mind the refunds.')).toHaveLength(2);
    }
    expect(model.requests.some(({ messages }) => /Unverified: "It takes cash/.test(messages[0].content[0].text))).toBe(
      true,
    );

    const trace = await collect(run.trace());
    expect(trace.filter(({ kind }) => kind === 'step').map(({ step }) => step)).toEqual(
      Array.from({ length: 12 }, (_, n) => n + 1),
    );
    expect(trace).toHaveLength(model.bill.requests + model.reviews.length);
    expect((await collect(run)).filter(({ type }) => type === 'observation')).toHaveLength(11);
    expect((await run.report()).timeline).toHaveLength(model.bill.requests + model.reviews.length);
  });

  test.each([
    ['is empty', ''],
    ['is rejected', { status: 400, message: 'no' }],
    ['is a call', call('list_dir', {})],
  ])('goes on from a summary built without the model when its own %s', async (_name, reply) => {
    const { ask } = await startAgent((turn) => {
      if (turn.kind === 'compaction') return reply;
      return turn.opening.includes('Calls made')
        ? turn.opening
        : { text: 'A lead worth keeping.', ...readOn(turn, 150) };
    });
    expect(await ask({ contextTokens: 5000 })).toMatchObject({
      status: 'done',
      answer: expect.stringMatching(/A lead worth keeping.*long\.txt.*Line 1 of/s),
    });
  });

  test.each([
    ['prompt is too long', undefined],
    ['model_context_window_exceeded', 3000],
  ])('is the answer to "%s" on a model with a small window', async (_name, outputTokens) => {
    let steps = 0;
    const script = (turn) =>
      turn.kind === 'compaction' ? 'Summary.' : ++steps < 14 ? { ...readOn(turn, 150), outputTokens } : 'Done.';
    const { start } = await startAgent(script, { server: { contextWindow: 12_000 } });
    const run = await start();
    expect(await run.result()).toMatchObject({ status: 'done', answer: 'Done.' });
    expect(await kinds(run)).toContain('compaction');
  });

  test('a question that never fits the window fails, and says why', async () => {
    const { ask } = await startAgent(() => 'Never sent.', { server: { contextWindow: 500 } });
    expect(await ask()).toMatchObject({
      status: 'failed',
      reason: 'context',
      detail: expect.stringContaining('prompt is too long'),
    });
  });

  test('a spiral that spans compactions is a loop, and one look back is not', async () => {
    const marks = [];
    const { ask } = await startAgent((turn) => {
      if (turn.kind === 'compaction') marks.push(turn.results[0].text.includes('nothing new'));
      return turn.kind === 'step' ? call('read_file', { path: 'long.txt' }) : 'Text.';
    });
    expect(await ask({ contextTokens: 1000 })).toMatchObject({ status: 'stuck' });
    expect(marks.slice(0, 3)).toEqual([false, false, true]);
  });

  test('if retention has removed the first part, the rest is shown with a notice', async () => {
    let steps = 0;
    const { start, client } = await startAgent((turn) =>
      turn.kind === 'step' && ++steps < 3 ? readOn(turn) : 'Text.',
    );
    const run = await start({ contextTokens: 1000 });
    await run.result();
    const [{ workflowId, runId }] = await readChain(client, run.id);
    await client.workflowService.deleteWorkflowExecution({
      namespace: 'default',
      workflowExecution: { workflowId, runId },
    });
    await until(async () => (await readChain(client, run.id))[0].afterGap);

    const notices = [];
    const trace = await collect(run.trace({ onNotice: (notice) => notices.push(notice) }));
    expect(trace.map(({ step }) => step)).toEqual([2, 2, 3]);
    expect(notices).toEqual([expect.stringContaining('removed the history up to step 1')]);
    expect((await run.report()).notices).toEqual(notices);
    expect((await collect(run))[0]).toEqual({ type: 'notice', text: notices[0] });
    await expect(run.fork({ at: 1 })).rejects.toThrow(/Fork at a later step/);
    expect((await (await run.fork({ at: 2 })).result()).status).toBe('done');
  });
});

describe('payloads stay far from the limit', () => {
  async function runWith(script, tools, options) {
    const { start, client, model } = await startAgent(script, { worker: { tools } });
    const run = await start({ maxUsd: 100, contextTokens: 900_000, ...options });
    const result = await run.result();
    const histories = await historiesOf(client, run.id);
    expect(largestPayload(histories)).toBeLessThan(1_500_000);
    return { result, histories, model, run };
  }

  test('with 200 calls a turn, all in CJK and emoji', async () => {
    const wide = tool('wide', ({ n }) => `${n}${'漢😀'.repeat(4000)}`);
    const seen = [];
    const script = (turn) => {
      seen.push(turn.results);
      const calls = Array.from({ length: 200 }, (_, n) => ({ tool: 'wide', args: { n: turn.index * 200 + n } }));
      return turn.kind === 'step' && turn.index < 1 ? { calls } : 'Done.';
    };
    const { result } = await runWith(script, [wide], { parallelCalls: 32 });
    expect(result.status).toBe('done');
    expect(seen[1].map(({ text }) => Number.parseInt(text.split('\n')[1], 10))).toEqual(
      Array.from({ length: 200 }, (_, n) => n),
    );
    expect(seen[1].every(({ text }) => text.isWellFormed() && /cut: [\d,]+ more characters left out/.test(text))).toBe(
      true,
    );
  });

  test('with a 10 MB result or error', async () => {
    const tools = [
      tool('huge', () => '\u0001x\ud83d'.repeat(3_500_000)),
      tool('loud', () => Promise.reject(new Error('e'.repeat(10_000_000)))),
    ];
    const calls = tools.map(({ name }) => ({ tool: name, args: {} }));
    const script = (turn) => (turn.depth === 0 ? { calls } : turn.results.map(({ text }) => text.length).join());
    const lengths = (await runWith(script, tools)).result.answer.split(',').map(Number);
    for (const length of lengths) expect(length > 7000 && length <= 8000).toBe(true);
  });

  test('with a history that is more than one gRPC message, which is carried on as it is', async () => {
    const cut = { text: 'x'.repeat(240_000), outputTokens: 10, stopReason: 'max_tokens' };
    const script = (turn) =>
      turn.index === 24 ? 'x'.repeat(turn.allResults.length) : turn.index % 4 === 3 ? readOn(turn) : cut;
    const { result, histories, run } = await runWith(script, []);
    expect(result.answer).toBe('xxxxxx');
    expect(histories).toHaveLength(2);
    expect(await kinds(run)).toEqual(Array(25).fill('step'));
    expect((await collect(run)).filter(({ type }) => type === 'observation')).toHaveLength(6);
  });

  test('with very long replies', async () => {
    const long = (chars) => ({ text: '語'.repeat(chars), outputTokens: 8000 });
    const replies = [
      long(1_000_000),
      ...Array.from({ length: 5 }, (_, n) => ({ ...long(80_000), ...call('calculate', { expression: `${n}` }) })),
      long(80_000),
    ];
    const { result, run } = await runWith((turn) => (turn.kind === 'step' ? replies.shift() : 'Summary.'), []);
    expect(result).toMatchObject({ status: 'done', answer: '語'.repeat(80_000) });
    expect(await kinds(run)).toContain('compaction');
  });
});
