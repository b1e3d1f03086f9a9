// The list, the status and the report say the same of a run, and an order that is repeated is carried out once.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { runTable } from '../../src/cli/commands/list.js';
import { KeptRuns } from '../../src/runs/history/kept-runs.js';
import { call, makeFolder } from '../support/shop.js';
import { collect, gate, until } from '../support/waiting.js';
import { pathOf, useServers } from './support.js';

const serve = useServers();
const readReadme = call('read_file', { path: 'README.md' });
const figures = ({ status, steps, tokens, usd, estimatedUsd = 0 }) => ({ status, steps, tokens, usd, estimatedUsd });

test('requests with one key start, steer, extend and fork once, also side by side', async () => {
  const { open, dogged, model } = await serve(({ depth }) => (depth === 0 ? readReadme : 'A shop.'));
  const key = randomUUID();
  const send = async (path, body) => {
    const response = await open(path, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'idempotency-key': key },
    });
    expect(response.ok).toBe(true);
    return (await response.json()).id;
  };
  const twice = async (path, body) => {
    const [id, again] = await Promise.all([send(path, body), send(path, body)]);
    expect(again).toBe(id);
    return dogged.get(id);
  };
  const run = await twice('/api/runs', { question: 'What?', approve: ['read_file'], maxUsd: 1 });
  await until(async () => (await run.status()).approvals.length > 0);
  await twice(`${pathOf(run)}/steer`, { text: 'Be brief.' });
  await run.approve();
  await run.result();
  await send(`${pathOf(run)}/steer`, { text: 'Be brief.' });
  await twice(`${pathOf(run)}/extend`, { text: 'And why?', maxUsd: 1 });
  await run.result();
  await send(`${pathOf(run)}/extend`, { text: 'And why?', maxUsd: 1 });
  const { round, budget, told } = await run.report();
  expect([round, budget.usd, told.map(({ text }) => text)]).toEqual([2, 2, ['Be brief.', 'And why?']]);
  const fork = await twice(`${pathOf(run)}/fork`, { at: 1, text: 'Look again.' });
  expect((await fork.result()).followUps).toEqual([]);
  expect(model.requests.filter((request) => JSON.stringify(request).includes('Look again.'))).toHaveLength(1);
});

test('a lost call, a working sub-agent and a terminate leave one figure, with its estimate apart', async () => {
  const held = gate();
  const turns = [{ text: 'Lost', fault: 'drop' }, call('delegate', { question: 'Sub' }), readReadme];
  const beforeRetry = gate();
  const { start, dogged, client, model } = await serve(async ({ index }) => {
    if (index === 1) await beforeRetry.opened;
    return turns[index] ?? held.opened.then(() => 'Late.');
  });
  const tags = { batch: randomUUID() };
  const run = await start({ tags });
  const listed = (status) => until(async () => (await dogged.list({ tags, status: [status] }))[0]);
  await until(() => model.requests.length === 2);
  expect(await run.status()).toMatchObject({
    steps: 0,
    retrying: expect.stringMatching(/^1 call to the model was lost/),
  });
  beforeRetry.open();
  await until(() => model.requests.length === 4);
  const working = await run.status();
  expect([working.steps, working.retrying, working.estimatedUsd > 0]).toEqual([2, null, true]);
  expect(figures(await listed('running'))).toEqual(figures(working));

  await client.workflow.getHandle(run.id).terminate();
  await until(async () => (await dogged.get(`${run.id}~1.1`).describe()).status.name !== 'RUNNING');
  held.open();
  const row = await listed('cancelled');
  expect([await run.status(), await run.report()].map(figures)).toEqual([figures(row), figures(row)]);
  expect(runTable([row], 200)[1].text).toMatch(/\$[\d.]+ \(\$[\d.]+ estimated\)/);
});

test("with no worker, Temporal's own cancellation shows everywhere, and the documented queries are right", async () => {
  const { start, dogged, client, open, stopWorker, taskQueue } = await serve(() => readReadme, {}, { worker: {} });
  const tags = { batch: randomUUID() };
  const ask = () => start({ approve: ['read_file'], tags });
  const [cancelled, terminated, other] = await Promise.all([ask(), ask(), ask()]);
  await until(async () => (await dogged.list({ tags, status: ['waiting'] })).length === 3);
  await stopWorker();
  // As a schedule starts one: with no search attribute.
  const untaken = await client.workflow.start('research', {
    workflowId: randomUUID(),
    taskQueue,
    args: [{ question: 'Why?' }],
  });
  await client.workflow.getHandle(terminated.id).terminate();
  const documented = readFileSync('docs/running.md', 'utf8').match(/(?<=`)[^`\n]*ExecutionStatus[^`\n]*(?=`)/g);
  const found = async (query) => {
    const runs = await collect(client.workflow.list({ query: `TaskQueue="${taskQueue}" AND ${query}` }));
    return runs
      .map(({ workflowId }) => workflowId)
      .sort()
      .join();
  };
  const waiting = [cancelled.id, other.id];
  await until(async () => (await found(documented[0])) === waiting.sort().join());
  await until(async () => (await found(documented[1])) === [...waiting, untaken.workflowId].sort().join());

  await client.workflow.getHandle(cancelled.id).cancel();
  const headers = { 'content-type': 'application/json' };
  expect((await open(`${pathOf(other)}/cancel`, { method: 'POST', headers })).status).toBe(200);
  const stopping = { status: 'running', reason: 'cancel', detail: 'The run is being cancelled.' };
  await expect(cancelled.approve()).rejects.toThrow('is being cancelled');
  const [status, rows] = await Promise.all([cancelled.status(), dogged.list({ tags, status: ['running'] })]);
  expect(status).toMatchObject({ ...stopping, approvals: [] });
  expect(rows).toMatchObject([stopping, stopping]);
  await Promise.all(
    [cancelled.id, other.id, untaken.workflowId].map((id) => client.workflow.getHandle(id).terminate()),
  );
});

test('a search finds any word of a question or a follow-up, and forgets a run that is deleted', async () => {
  const { start, dogged, client } = await serve(() => 'Done.');
  const batch = randomUUID();
  const filler = (count) => Array.from({ length: count }, (_, index) => `word${index}`).join(' ');
  const long = await start({ question: `${filler(40)} with retries=3?`, tags: { batch, client: 'Acme Corp' } });
  const huge = await start({ question: `${filler(2000)} zebra?`, tags: { batch } });
  await Promise.all([long.result(), huge.result()]);
  const folder = makeFolder({});
  const saved = () =>
    readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), 'utf8'))
      .join();
  let kept = new KeptRuns(client, folder, 0);
  const finds = (words, ...runs) =>
    until(async () => {
      const page = await dogged.listPage({ words: `${batch} ${words}`, status: ['done'] }, undefined, kept);
      return page.runs.map(({ id }) => id).join() === runs.map(({ id }) => id).join();
    }, words);
  await finds('retries=3 client=Acme Corp', long);
  await finds('zebra', huge);
  expect(saved()).toContain(huge.id);
  // As after a restart.
  kept = new KeptRuns(client, folder, 0);
  await long.extend({ text: 'And giraffes?' });
  await finds('giraffes', long);
  await client.workflowService.deleteWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId: huge.id },
  });
  await finds('zebra');
  expect(saved()).not.toContain(huge.id);
  rmSync(folder, { recursive: true });
});
