import { createServer } from 'node:net';
import { expect, test } from '@jest/globals';
import { describeRunEntry } from '../../../src/platform/monitoring/index.js';
import { RetryableToolError, ToolError } from '../../../src/worker.js';
import { tool } from '../../library/support.js';
import { useAgents } from '../../support/agent.js';
import { historiesOf } from '../../support/history.js';
import { call, readOn } from '../../support/shop.js';
import { until } from '../../support/waiting.js';
import { closedAddress, listen, portIn } from '../network/support.js';
import { scrape } from './support.js';

const startAgent = useAgents();

/** With no cache, every workflow task replays the history. */
async function startWatched(script, tools = []) {
  const entries = [];
  const address = await closedAddress();
  const onRunLog = (entry) => entries.push(entry);
  const worker = { tools, onRunLog, metricsPort: portIn(address), temporal: { maxCachedWorkflows: 0 } };
  const agent = await startAgent(script, { worker });
  const logOf = ({ id }) =>
    entries.filter((entry) => entry.id === id).map(({ event, status, reason }) => [event, status, reason ?? []].flat());
  return { ...agent, entries, logOf, metrics: () => scrape(`http://${address}`) };
}

test('each event is logged and counted once, through replays, compaction, a sub-agent and another round', async () => {
  const script = (turn) => {
    if (turn.kind === 'compaction') return 'Summary so far.';
    if (turn.opening.includes('Sub-question')) return turn.depth === 0 ? call('flaky', {}) : 'Part.';
    if (turn.opening.includes('Summary so far.')) return 'Whole.';
    if (turn.depth === 0) return call('delegate', { question: 'Sub-question' });
    return turn.depth === 1 ? call('gated', { note: 'private words' }) : readOn(turn, 150);
  };
  let attempts = 0;
  const tools = [
    tool('gated', () => Promise.reject(new ToolError('private cause')), { approval: true }),
    tool('flaky', () => (attempts++ ? 'Ran.' : Promise.reject(new RetryableToolError('Busy.')))),
  ];
  const { start, client, model, entries, logOf, metrics } = await startWatched(script, tools);
  const run = await start({ id: `watched-${Date.now()}`, contextTokens: 6000 });
  await until(async () => (await run.status()).approvals.length);
  await run.approve();
  const result = await run.result();

  expect((await historiesOf(client, run.id)).length).toBe(2);
  expect(logOf(run)).toEqual([
    ['run.begun', 'running'],
    ['run.parked', 'waiting', 'approval'],
    ['run.ended', 'done'],
  ]);
  expect(entries.filter(({ parent }) => parent === run.id).map(({ event }) => event)).toEqual([
    'run.begun',
    'run.ended',
  ]);
  expect(entries.at(-1)).toMatchObject({ usd: result.usd, tokens: result.tokens, steps: result.steps, round: 1 });
  expect(JSON.stringify(entries)).not.toMatch(/private|payments|Whole/);

  const sum = await metrics();
  expect(sum('dogged_usd_total')).toBeCloseTo(model.bill.usd, 8);
  expect(sum('dogged_tokens_total')).toBe(model.bill.tokens);
  expect(sum('dogged_tokens_total', 'type="cache_read"')).toBe(model.bill.cacheReadTokens);
  expect(sum('dogged_model_call_seconds_count')).toBe(model.bill.requests);
  expect(sum('dogged_estimated_usd_total')).toBe(0);
  expect([sum('dogged_runs_begun_total'), sum('dogged_runs_parked_total'), sum('dogged_runs_total')]).toEqual([
    1, 1, 1,
  ]);
  expect([sum('dogged_tool_errors_total'), sum('dogged_tool_errors_total', 'tool="gated"')]).toEqual([1, 1]);
  expect(sum('dogged_tool_calls_total', 'tool="flaky"')).toBe(1);

  await run.extend({ text: 'And then?' });
  await run.result();
  expect(entries.slice(-2)).toMatchObject(['run.begun', 'run.ended'].map((event) => ({ event, round: 2 })));
  expect((await metrics())('dogged_usd_total')).toBeCloseTo(model.bill.usd, 8);
});

test('a lost reply is an estimate, and each new reason to wait is a line', async () => {
  const noCredit = { status: 400, message: 'Your credit balance is too low to access the Anthropic API.' };
  const script = ({ index }) => (index === 0 ? { text: 'Half a reply, and more.', fault: 'drop' } : noCredit);
  const { start, logOf, metrics } = await startWatched(script);
  const run = await start();
  await until(() => logOf(run).length === 2);
  await run.pause();
  await until(() => logOf(run).length === 3);
  await run.cancel();
  const { estimatedUsd } = await run.result();
  expect(logOf(run).map((line) => line.slice(0, 3).join(' '))).toEqual([
    'run.begun running',
    'run.parked waiting credit',
    'run.parked paused resume',
    expect.stringMatching(/^run.ended cancelled/),
  ]);
  const sum = await metrics();
  expect(estimatedUsd).toBeGreaterThan(0);
  expect(sum('dogged_estimated_usd_total')).toBeCloseTo(estimatedUsd, 8);
  expect(sum('dogged_model_calls_total', 'outcome="lost"')).toBe(1);
  expect(sum('dogged_runs_total', 'status="cancelled"')).toBe(1);
});

test('an id cannot break a line or forge a field', () => {
  const line = describeRunEntry({ event: 'run.begun', id: 'a status=done\n\x1b[2J\x9b\u202e', steps: 0 });
  expect(line).toBe('run.begun id="a status=done\\n\\u001b[2J\\u009b\\u202e" steps=0');
});

test('a port that cannot be used is refused', async () => {
  const { startWorker } = await startAgent([], { serve: false });
  const metricsPort = portIn(await listen(createServer()));
  await expect(startWorker({ metricsPort })).rejects.toThrow(`port ${metricsPort}: the port is in use`);
  await expect(startWorker({ metricsPort: 70_000 })).rejects.toThrow(/metricsPort.*must be a port/);
});
