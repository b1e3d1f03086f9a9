// Summaries and wrap-ups when the API or the model misbehaves, and the room that replies get.
import { describe, expect, test } from '@jest/globals';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { collect, until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const overloaded = { status: 529, headers: { 'retry-after-ms': '10' } };
const failing = (times, error, then) => () => (times-- > 0 ? error : then);

describe('a summary', () => {
  test('waits out an outage as a step does', async () => {
    const summary = failing(12, overloaded, 'The summary.');
    const { ask } = await startAgent((turn) => {
      if (turn.kind === 'compaction') return summary();
      return turn.index === 0 ? readOn(turn) : turn.opening;
    });
    expect(await ask({ contextTokens: 1000 })).toMatchObject({
      answer: expect.stringContaining('The summary.'),
      notices: [],
    });
  });

  test('that cannot be had is a notice, in the result and the trace', async () => {
    const { start } = await startAgent((turn) => {
      if (turn.kind === 'compaction') return { status: 400, message: 'No.' };
      return turn.index === 0 ? readOn(turn) : 'Done.';
    });
    const run = await start({ contextTokens: 1000 });
    const { notices } = await run.result();
    expect(notices).toEqual([expect.stringMatching(/digest .* stood in.*400/)]);
    const traced = [];
    await collect(run.trace({ onNotice: (notice) => traced.push(notice) }));
    expect(traced).toEqual(notices);
  });
});

describe('a wrap-up', () => {
  const withReports = (report) => startAgent((turn) => (turn.kind === 'step' ? readOn(turn) : report(turn)));

  test('waits out an outage, and parks for a person', async () => {
    const replies = [overloaded, overloaded, { status: 402 }, 'The report.'];
    const { start } = await withReports(() => replies.shift());
    const run = await start({ maxSteps: 1 });
    await until(async () => (await run.status()).reason === 'credit');
    await run.resume();
    expect(await run.result()).toMatchObject({
      status: 'exhausted',
      answer: 'The report.',
      estimatedUsd: 0,
      notices: [],
    });
  });

  test.each([
    ['wrapUp', 'exhausted', [expect.stringMatching(/could not write the report.*529/)]],
    ['cancel', 'cancelled', []],
  ])('stops waiting on %s', async (order, status, notices) => {
    const { start } = await withReports(() => ({ status: 529, headers: { 'retry-after': '600' } }));
    const run = await start({ maxSteps: 1 });
    await until(async () => (await run.status()).lastAction?.startsWith('waiting to try again'));
    await run[order]();
    expect(await run.result()).toMatchObject({
      status,
      notices,
      estimatedUsd: 0,
      answer: expect.stringContaining('not an answer'),
    });
  });

  test('that calls a tool is asked for again, and is never the report', async () => {
    const stalling = { text: 'Let me check one more file.', ...call('list_dir', {}), stopReason: 'tool_use' };
    const report = failing(1, stalling, 'The report.');
    expect((await (await withReports(report)).ask({ maxSteps: 1 })).answer).toBe('The report.');
    const never = await (await withReports(() => stalling)).ask({ maxSteps: 1 });
    expect(never.answer).toContain('not an answer');
    expect(never.notices).toEqual([expect.stringContaining('kept calling tools')]);
  });
});

test('a step that is cancelled while it waits for the API costs nothing', async () => {
  const { start } = await startAgent(() => ({ status: 529, headers: { 'retry-after': '600' } }));
  const run = await start();
  await until(async () => (await run.status()).retrying);
  await run.cancel();
  expect(await run.result()).toMatchObject({ status: 'cancelled', usd: 0, tokens: 0 });
});

test('a reply gets the room of its effort, and more without being told to be brief', async () => {
  const { ask, model } = await startAgent(({ request }) =>
    request.max_tokens < 40_000 ? { text: 'Cut', stopReason: 'max_tokens' } : 'Done.',
  );
  expect((await ask({ effort: 'xhigh' })).steps).toBe(1);
  expect((await ask()).steps).toBe(2);
  expect(model.requests.map(({ max_tokens }) => max_tokens)).toEqual([64_000, 16_384, 65_536]);
  expect(JSON.stringify(model.requests[2].messages)).not.toContain('brief');
});
