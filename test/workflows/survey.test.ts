import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { eventsOf } from '../../src/runs/history/events.js';
import { useAgents } from '../support/agent.js';
import { resetTo, startsSubAgent, terminate } from '../support/operator.js';
import { isSurveyCall, LAW, lawOf, lease, leaseIn, leaseName, leases, RENT, readLease } from '../support/survey.js';
import { collect, gate, until } from '../support/waiting.js';

const startShared = useAgents({ shareWorker: true });
const hang = (turn) => sleep(600_000, '', { signal: turn.signal });
const statuses = ({ survey }) => survey.rows.map(({ status }) => status);
const count = (result, status) => statuses(result).filter((each) => each === status).length;

/** Each test surveys a folder of its own under the shared worker's root. */
async function startAgent(script, files) {
  const agent = await startShared(script);
  const folder = randomUUID();
  const write = (name, text) => writeFileSync(join(agent.root, folder, name), text);
  mkdirSync(join(agent.root, folder));
  for (const [name, text] of Object.entries(files)) write(name, text);
  const survey = (options) => agent.dogged.survey({ columns: [LAW], files: `${folder}/*`, review: false, ...options });
  return { ...agent, folder, write, survey };
}

async function shardsOf(client, id) {
  const events = await collect(eventsOf(client, { workflowId: id }));
  return events.flatMap((event) => startsSubAgent(event)?.workflowId ?? []);
}

test('fills a grid, pays once for identical files, and keeps their text out of history', async () => {
  const files = { ...leases(3), 'same.txt': lease(1), 'z.bin': Buffer.from([0, 1, 2, 0]) };
  const { survey, model, folder, client, dogged } = await startAgent(readLease, files);
  const options = { id: randomUUID(), columns: [LAW, RENT], review: undefined, tags: { folder } };
  const run = await survey(options);
  const events = await collect(run);
  const report = await run.report();

  expect(report).toMatchObject({ status: 'done', steps: 3, usd: expect.closeTo(model.bill.usd, 8) });
  expect(statuses(report)).toEqual(['read', 'read', 'read', 'read', 'unreadable']);
  expect(report.survey.rows[3].cells).toMatchObject({
    Law: { value: 'Ohio', check: 'quoted', review: 'supported', citations: [{ location: `${folder}/same.txt:3` }] },
    Rent: { value: 101, check: 'quoted' },
  });
  expect(model.requests).toHaveLength(3);
  expect(report.coverage).toMatchObject({ files: 5, whole: 4, unreadable: 1, unopened: 0 });
  const progress = { items: 5, read: 4, partial: 0, unreadable: 1, notReached: 0 };
  expect(events.findLast(({ type }) => type === 'survey').progress).toMatchObject(progress);
  expect(await run.rows({ offset: 3, limit: 1 })).toEqual({ rows: [report.survey.rows[3]], total: 5 });
  await until(async () => (await dogged.list({ tags: { folder } }))[0]?.status === 'done');
  expect(await dogged.list({ tags: { folder } })).toMatchObject([{ id: run.id, survey: progress }]);

  const [workflowId] = await shardsOf(client, run.id);
  const results = (await collect(eventsOf(client, { workflowId })))
    .flatMap(
      (event) =>
        (event.activityTaskCompletedEventAttributes?.result ?? event.activityTaskScheduledEventAttributes?.input)
          ?.payloads ?? [],
    )
    .map(({ data }) => Buffer.from(data).toString());
  expect(results.join()).toContain('govern this lease');
  expect(results.join()).not.toContain('garden');

  expect((await survey(options)).id).toBe(run.id);
  await expect(survey({ ...options, columns: [{ name: 'Term' }] })).rejects.toThrow('other items or columns');
  await expect(run.fork({ at: 1 })).rejects.toThrow('is a survey');
});

test('extend does only what is missing: the rest of a sample, a new column, and new and changed files', async () => {
  const { survey, model, write, root, folder } = await startAgent(readLease, leases(6));
  const run = await survey({ sample: 2 });
  expect(statuses(await run.result()).join()).toBe('not_reached,read,not_reached,not_reached,read,not_reached');
  await run.extend();
  expect(count(await run.result(), 'read')).toBe(6);
  expect(model.requests).toHaveLength(6);

  write(leaseName(0), lease(50));
  write(leaseName(6), lease(6));
  renameSync(join(root, folder, leaseName(5)), join(root, folder, 'moved.txt'));
  await run.extend({ columns: [RENT] });
  const result = await run.result();
  expect(result.survey.rows.map(({ cells }) => [cells.Law.value, cells.Rent.value])).toEqual(
    [50, 1, 2, 3, 4, 6, 5].map((n) => [lawOf(n), 100 + n]),
  );
  const askedForLaw = model.requests.slice(6).map(({ system }) => JSON.stringify(system).includes('Which law'));
  expect(askedForLaw.sort()).toEqual([false, false, false, false, false, true, true]);
  expect(result.usd).toBeCloseTo(model.bill.usd, 8);
  expect(count(await run.report({ round: 1 }), 'read')).toBe(2);
});

test('the cap holds with many calls at once, and the rest is not reached until there is more', async () => {
  const { survey, model } = await startAgent((turn) => ({ text: readLease(turn), outputTokens: 'max' }), leases(30));
  const run = await survey({ maxUsd: 0.25 });
  const first = await run.result();
  expect(first).toMatchObject({ status: 'exhausted', reason: 'usd' });
  expect(model.bill.usd).toBeLessThanOrEqual(0.25);
  expect(model.bill.usd).toBeGreaterThan(0.2);
  expect([count(first, 'read'), count(first, 'not_reached')]).toEqual([first.steps, 30 - first.steps]);
  await run.extend({ maxUsd: 5 });
  expect(await run.result()).toMatchObject({ status: 'done', steps: 30 });
  expect(model.requests).toHaveLength(30);
});

test('a bad key parks it, rate limits slow it, and an item whose calls are lost stops no other', async () => {
  let [hasKey, limited] = [false, 3];
  const { survey, model } = await startAgent((turn) => {
    if (!hasKey) return { status: 401 };
    if (limited-- > 0) return { status: 429, headers: { 'retry-after-ms': '50' } };
    return { text: readLease(turn), ...(leaseIn(turn) === 0 && { fault: 'drop' }) };
  }, leases(6));
  const run = await survey({ concurrency: 2 });
  await until(async () => (await run.status()).reason === 'credentials');
  hasKey = true;
  await run.resume();
  const result = await run.result();
  expect(statuses(result)).toEqual(['unreadable', 'read', 'read', 'read', 'read', 'read']);
  expect(result.survey.rows[0].reason).toContain('kept being lost');
  expect(result.usd).toBeGreaterThanOrEqual(model.bill.usd);
});

test('pauses, reports while open and after terminate, and extends without paying twice', async () => {
  const held = gate();
  let hangs = true;
  const { survey, model, client } = await startAgent(async (turn) => {
    if (leaseIn(turn) === 1) await held.opened;
    return hangs && leaseIn(turn) === 3 ? hang(turn) : readLease(turn);
  }, leases(5));
  const run = await survey({ concurrency: 1 });
  await until(async () => (await run.status()).survey.progress.read === 1);
  expect((await run.status()).survey.progress).toMatchObject({ notReached: 4, usdLeft: expect.any(Number) });
  await run.pause();
  const [shard] = await shardsOf(client, run.id);
  await until(async () =>
    (await collect(eventsOf(client, { workflowId: shard }))).some(
      (event) => event.workflowExecutionSignaledEventAttributes,
    ),
  );
  held.open();
  await client.workflow.getHandle(shard).result();
  expect(await run.report()).toMatchObject({ status: 'paused', survey: { progress: { read: 2 } } });
  expect(model.requests).toHaveLength(2);

  await run.resume();
  await until(() => model.requests.length === 4);
  await terminate(client, run.id);
  const report = await run.report();
  expect(report).toMatchObject({ status: 'cancelled', reason: 'terminated', steps: 3 });
  expect(report.estimatedUsd).toBeGreaterThan(0);
  expect(statuses(report)).toEqual(['read', 'read', 'read', 'not_reached', 'not_reached']);
  hangs = false;
  await run.extend();
  expect(count(await run.result(), 'read')).toBe(5);
  expect(model.requests).toHaveLength(6);
});

test('cancel keeps the grid so far, and a reset pays for nothing again', async () => {
  let hangs = true;
  const { survey, model, client } = await startAgent(
    (turn) => (hangs && leaseIn(turn) > 1 ? hang(turn) : readLease(turn)),
    leases(4),
  );
  const run = await survey();
  await until(async () => model.requests.length === 4 && (await run.status()).steps === 2);
  await run.cancel();
  const cancelled = await run.result();
  expect(cancelled.status).toBe('cancelled');
  expect(statuses(cancelled)).toEqual(['read', 'read', 'not_reached', 'not_reached']);

  hangs = false;
  await run.extend();
  const { usd } = await run.result();
  await resetTo(client, run.id, startsSubAgent);
  expect(await run.result()).toMatchObject({ status: 'done', usd, survey: { progress: { read: 4 } } });
  expect(model.requests).toHaveLength(6);
});

test('starts from a plain Temporal client and from a schedule, and names what is wrong with its input', async () => {
  const { client, dogged, taskQueue, folder, survey } = await startAgent(readLease, {
    'rows.csv': 'Title,Text\nLease 1,The laws of Ohio govern this lease.\nLease 2,None.\n',
  });
  const input = { columns: [{ name: 'Law' }], rows: `${folder}/rows.csv` };
  const execute = (args) => client.workflow.execute('survey', { workflowId: randomUUID(), taskQueue, args });
  const { id } = await execute([input]);
  expect((await dogged.get(id).rows()).rows).toMatchObject([
    { item: `${folder}/rows.csv:2`, cells: { Law: { value: 'Ohio' } } },
    { item: `${folder}/rows.csv:3`, cells: { Law: { value: null, check: 'not_found' } } },
  ]);
  await expect(execute([{}])).rejects.toMatchObject({ cause: { message: 'columns must be a list of columns.' } });
  const unmatched = await (await survey({ files: '*.nothing' })).result();
  expect(unmatched).toMatchObject({
    status: 'failed',
    reason: 'settings',
    detail: expect.stringContaining('*.nothing'),
  });

  await dogged.schedules.add({ name: folder, cron: '0 0 1 1 *', ...input });
  const scheduled = await dogged.schedules.run(folder).finally(() => dogged.schedules.remove(folder));
  expect(statuses(await scheduled.result())).toEqual(['read', 'read']);
});

test('fails, and says why, when the API takes no request', async () => {
  const { survey } = await startAgent(() => ({ status: 400, message: 'This organization is on leave.' }), leases(2));
  const result = await (await survey()).result();
  expect(result).toMatchObject({ status: 'failed', detail: expect.stringContaining('on leave') });
});

test('a run surveys inside its own budget, and then counts and cites the grid', async () => {
  const query = `SELECT count(*) AS leases FROM grid WHERE Law = 'Ohio' AND Rent > 101`;
  const { start, model, folder } = await startAgent((turn) => {
    if (isSurveyCall(turn)) return readLease(turn);
    const survey = (columns) => ({ calls: [{ tool: 'survey', args: { files: `${folder}/*`, columns, maxUsd: 99 } }] });
    const steps = [
      survey([{ name: 'Law', type: 'colour' }]),
      survey([LAW, RENT]),
      { calls: [{ tool: 'sql', args: { tables: [{ name: 'grid', path: 'survey:S1' }], query } }] },
    ];
    return steps[turn.depth] ?? 'The count is 2 leases.<ref src="S2">2</ref>';
  }, leases(8));
  const run = await start({ maxSteps: 5, maxUsd: 1 });
  const result = await run.result();
  const report = await run.report();
  const [refused, surveyed] = report.timeline.flatMap(({ calls }) => calls);

  expect(refused.result.text).toContain('columns.0.type must be one of');
  expect(surveyed.result.text).toContain('Law: 8 quoted. Quoted values: Nevada (3), Ohio (3), Texas (2).');
  expect(result).toMatchObject({ status: 'done', steps: 4, usd: expect.closeTo(model.bill.usd, 8) });
  expect(result.statements).toMatchObject([{ check: 'quoted' }]);
  expect(result.citations).toMatchObject([
    { verified: true, location: expect.stringContaining('survey:S1'), notes: [expect.stringContaining('8 items')] },
  ]);
  expect(result.coverage.whole).toBe(8);
  expect(result.coverage.lists.unopened).not.toContain('survey:S1');
  expect(report.subAgents).toMatchObject([{ id: `${run.id}~2.1`, run: { status: 'done', usd: surveyed.usd } }]);
});

test('a run cannot cite a value that its survey flagged', async () => {
  const { start, folder } = await startAgent((turn) => {
    if (isSurveyCall(turn)) return readLease(turn).replace('"value":101', '"value":777');
    const steps = [
      { tool: 'survey', args: { files: `${folder}/*`, columns: [RENT] } },
      { tool: 'sql', args: { tables: [{ name: 'grid', path: 'survey:S1' }], query: 'SELECT max(Rent) FROM grid' } },
    ];
    return steps[turn.depth] ? { calls: [steps[turn.depth]] } : 'The highest is 102.<ref src="S2">102</ref>';
  }, leases(3));
  const run = await start();
  const { citations } = await run.result();
  const shown = (await run.report()).timeline.flatMap(({ calls }) => calls.map(({ result }) => result.text)).join();
  expect(shown).toContain('(flagged)');
  expect(shown).not.toMatch(/\| 777/);
  expect(citations).toMatchObject([
    { verified: true, notes: expect.arrayContaining([expect.stringMatching(/NULL: 1/)]) },
  ]);
});

test("the survey tool keeps to its run's cap, and makes the run private", async () => {
  const { start, model, folder, dogged } = await startAgent((turn) => {
    if (isSurveyCall(turn)) return { text: readLease(turn), outputTokens: 'max' };
    const steps = [
      { tool: 'survey', args: { files: `${folder}/*`, columns: [LAW] } },
      { tool: 'web_fetch', args: { url: 'https://example.invalid/ohio' } },
    ];
    return steps[turn.depth] ? { calls: [steps[turn.depth]] } : 'Not known.';
  }, leases(60));
  const run = await start({ maxUsd: 0.8, effort: 'low', review: false, tools: ['survey', 'web_fetch'] });
  await until(async () => (await run.status()).approvals.length > 0);
  await run.cancel();
  await run.result();
  expect(model.bill.usd).toBeLessThanOrEqual(0.8);
  expect(await dogged.get(`${run.id}~1.1`).status()).toMatchObject({ status: 'exhausted' });
  expect(JSON.stringify(model.requests.at(-1))).toContain('The survey ended early');
});
