import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { renderReport } from '../../../src/client.js';
import { useAgents } from '../../support/agent.js';
import { call, readOn } from '../../support/shop.js';
import { until } from '../../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const read = (path) => call('read_file', { path });
const delegate = (question) => call('delegate', { question });
const sum = (amounts) => amounts.reduce((total, usd) => total + usd, 0);
const paidParts = ({ spending }) => Object.keys(spending).filter((part) => spending[part] > 0);

function expectToAddUp(report) {
  expect(sum(Object.values(report.spending))).toBeCloseTo(report.usd, 8);
}

/** A run that reads, and starts a sub-agent that starts another. */
function tree(turn) {
  if (turn.depth > 0) return 'Found.';
  if (turn.opening === 'Sub deep') return read('src/pay.ts');
  if (turn.opening === 'Sub') return together(delegate('Sub deep'), read('gone.txt'));
  return together(delegate('Sub'), delegate(''), read('./README.md'), call('grep', { pattern: 'Line 7 of|gateway' }));
}

test("a report lists sources, failed reads and sub-agents, with the sub-agents' own", async () => {
  const { start, model } = await startAgent(tree);
  const run = await start({ maxUsd: 20 });
  await run.result();
  const report = await run.report();

  expect(report.sources.map(({ kind, source }) => `${kind} ${source}`).sort()).toEqual([
    'file README.md',
    'file src/pay.ts',
    'match long.txt',
    'tool grep',
  ]);
  expect(report.unread).toEqual([{ source: 'gone.txt', reason: expect.stringContaining('does not exist') }]);
  expect(report.subAgents).toMatchObject([
    {
      id: `${run.id}~1.1`,
      question: 'Sub',
      run: { status: 'done', steps: 4, usd: report.spending.subAgents },
      subAgents: [{ question: 'Sub deep', run: { steps: 2 } }],
    },
  ]);
  expect(paidParts(report)).toEqual(['step', 'subAgents']);
  const ofSteps = report.timeline.flatMap(({ usd, calls }) => [usd, ...calls.map((made) => made.usd ?? 0)]);
  expect(sum(ofSteps)).toBeCloseTo(model.bill.usd, 8);
  expectToAddUp(report);
});

test('a deleted sub-agent is a gap, and its cost still shows', async () => {
  const { start, client } = await startAgent(tree);
  const run = await start({ maxUsd: 20 });
  await run.result();
  const before = await run.report();
  const child = client.workflow.getHandle(`${run.id}~1.1`);
  const workflowExecution = { workflowId: child.workflowId };
  await client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution });
  await until(() =>
    child.describe().then(
      () => false,
      () => true,
    ),
  );

  const report = await run.report();
  expect(report.subAgents).toMatchObject([{ question: 'Sub', run: null }]);
  expect(report.spending.subAgents).toBeCloseTo(before.spending.subAgents, 8);
  expect(renderReport(report, 'html')).toContain('deleted or has expired');
});

test('the parts of the cost add up through a lost call, a compaction, a wrap-up and a fork', async () => {
  const { start } = await startAgent((turn) => {
    if (turn.index === 0) return { text: 'A reply that is cut off on its way.', fault: 'drop' };
    return turn.kind === 'step' ? readOn(turn, 150) : 'So far, lines.';
  });
  const run = await start({ maxSteps: 3, contextTokens: 3000, tools: ['read_file'] });
  await run.result();
  const report = await run.report();
  expect(paidParts(report)).toEqual(['step', 'compaction', 'wrap_up', 'lost']);
  expect(report.spending.lost).toBeCloseTo(report.estimatedUsd, 8);
  expect(report.told).toEqual([{ step: 3, by: 'run', text: expect.stringMatching(/^STOP:/) }]);
  expectToAddUp(report);

  const fork = await run.fork({ at: 1, maxSteps: 2 });
  await fork.result();
  const forked = await fork.report();
  expect(forked.spending.elsewhere).toBeCloseTo(report.timeline[0].usdTotal, 8);
  expectToAddUp(forked);
});

test('what a terminated sub-agent was charged beyond its own calls is an estimate', async () => {
  const { start, client, model } = await startAgent((turn) => {
    if (turn.opening !== 'Sub') return turn.depth === 0 ? delegate('Sub') : 'Done.';
    return turn.depth === 0 ? read('README.md') : sleep(600_000, '', { signal: turn.signal });
  });
  const run = await start();
  await until(() => model.requests.length === 3);
  expect((await run.report()).subAgents).toMatchObject([{ run: { status: 'running', steps: 1 } }]);
  await client.workflow.getHandle(`${run.id}~1.1`).terminate();
  await run.result();
  const report = await run.report();
  expect(report).toMatchObject({ subAgents: [{ run: { status: 'cancelled' } }], spending: { elsewhere: 0 } });
  expectToAddUp(report);
});

test('a waiting run says what it waits for, and later what the user said', async () => {
  const { start } = await startAgent([call('hash', { text: 'a' }), 'Done.']);
  const run = await start({ approve: ['hash'] });
  await until(async () => (await run.status()).approvals.length > 0);
  expect(renderReport(await run.report(), 'md')).toContain(`dogged approve ${run.id} 1.1`);
  await run.steer('Be brief.');
  await run.deny('1.1', 'Not needed.');
  await run.result();
  expect((await run.report()).told).toEqual([
    { step: 1, by: 'user', text: 'Denied call 1.1 to hash. Reason: Not needed.' },
    { step: 1, by: 'user', text: 'Be brief.' },
  ]);
});

test('a run that no worker serves says so', async () => {
  const run = await (await startAgent([], { serve: false })).start();
  expect(renderReport(await run.report(), 'md')).toMatch(/\*\*Waiting for a worker\.\*\*.*dogged resume /s);
  await run.cancel();
});

test('a report counts what it leaves out of a result', async () => {
  const { start, model } = await startAgent([call('read_file', { path: 'long.txt', limit: 140 }), 'Done.']);
  const run = await start();
  await run.result();
  const whole = model.requests[1].messages.at(-1).content[0].content;
  const report = await run.report();
  const { text } = report.timeline[0].calls[0].result;
  expect(text.length).toBeLessThan(2100);
  expect(text).toContain(`[${(whole.length - 2000).toLocaleString('en-US')} more characters`);
});
