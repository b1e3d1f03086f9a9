import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { mostInADay } from '../../src/runs/schedule-options.js';
import { afterTest } from '../library/support.js';
import { useAgents } from '../support/agent.js';
import { gate, until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });
const NEW_YEAR = { cron: '0 9 1 1 *', question: 'What changed?' };

async function add({ dogged }, options = {}) {
  const schedule = await dogged.schedules.add({ name: `watch-${randomUUID()}`, ...NEW_YEAR, ...options });
  afterTest(() => dogged.schedules.remove(schedule.name).catch(() => {}));
  return schedule;
}

test('a schedule is added, listed and removed, and leaves the schedules of others alone', async () => {
  const agent = await startAgent([]);
  const { schedules } = agent.dogged;
  const other = await agent.client.schedule.create({
    scheduleId: `other-${randomUUID()}`,
    spec: {},
    action: { type: 'startWorkflow', workflowType: 'billing', taskQueue: 'nobody' },
  });
  afterTest(() => other.delete());
  const added = await add(agent, { timezone: 'asia/tokyo', maxUsd: 0.5 });
  expect(added).toMatchObject({ ...NEW_YEAR, timezone: 'Asia/Tokyo', budget: { usd: 0.5 }, options: { maxUsd: 0.5 } });
  expect(added.next[0]).toMatch(/-01-01T00:00:00.000Z$/);
  await expect(add(agent, { name: added.name })).rejects.toThrow(/exists.*dogged schedule remove/);

  const listed = await until(async () => (await schedules.list()).find(({ name }) => name === added.name));
  expect(listed).toEqual(added);
  expect((await schedules.list()).map(({ name }) => name)).not.toContain(other.scheduleId);
  await schedules.remove(added.name);
  for (const name of [added.name, other.scheduleId]) {
    await expect(schedules.run(name)).rejects.toMatchObject({ code: 'not_found' });
    await expect(schedules.remove(name)).rejects.toMatchObject({ code: 'not_found' });
  }
});

test.each([
  [{ cron: 'every day' }, /does not have five fields.*"0 9 \* \* MON-FRI"/],
  [{ cron: '0 0 9 * * *' }, /does not have five fields/],
  [{ cron: '61 9 * * *' }, /is not valid.*Minute/],
  [{ cron: '@sometimes' }, /is not valid/],
  [{ cron: '0 0 30 2 *' }, /matches no time/],
  [{ cron: 'CRON_TZ=UTC 0 9 * * *' }, /belongs in `timezone`/],
  [{ cron: undefined }, /needs `cron`/],
  [{ timezone: 'Mars/Olympus' }, /IANA time zone/],
  [{ name: 'two words' }, /the name must be/],
  [{ id: 'mine' }, /takes no `id`/],
  [{ maxUsd: -1 }, /maxUsd must be/],
  [{ tags: { 'a b': 'c' } }, /tags must have keys/],
])('%j is refused, and leaves no schedule', async (options, message) => {
  const agent = await startAgent([]);
  const name = `bad-${randomUUID()}`;
  await expect(add(agent, { name, ...options })).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringMatching(message),
  });
  await expect(agent.dogged.schedules.get(name)).rejects.toMatchObject({ code: 'not_found' });
});

test('a scheduled run is an ordinary run, and the next knows all that it found, and when', async () => {
  const finding = `${'The first part. '.repeat(200)}\n\nThe last finding.`;
  const agent = await startAgent(() => finding);
  const { dogged, model } = agent;
  const tags = { watch: randomUUID() };
  const { name } = await add(agent, { memory: tags.watch, tags });
  const first = await dogged.schedules.run(name);
  expect(await first.result()).toMatchObject({ status: 'done', question: NEW_YEAR.question, tags });
  await (await dogged.schedules.run(name)).result();
  const opening = model.requests[1].messages[0].content[0].text;
  expect(opening).toMatch(
    /\(\d{4}-\d\d-\d\d\) Q: What changed\?.*The last finding\.\nWritten at [\d:]{8} UTC, .+ before this run/s,
  );

  const { startedAt } = await first.status();
  await first.extend({ text: 'And why?' });
  await first.result();
  expect(await (await first.fork({ at: 1 })).result()).toMatchObject({ status: 'done', tags });
  const listed = await until(async () => {
    const runs = await dogged.list({ tags, status: ['done'] });
    return runs.length === 3 && runs;
  });
  expect(listed.at(-1)).toMatchObject({ id: first.id, question: NEW_YEAR.question, startedAt });
  expect(await (await agent.client.workflow.getHandle(listed[1].id).describe()).staticSummary()).toContain(
    'What changed',
  );
});

test('it fires by itself, and starts nothing while its last run is open', async () => {
  const held = gate();
  const agent = await startAgent(() => held.opened);
  const { schedules } = agent.dogged;
  const { name, cron } = await add(agent, { cron: '@every 1s' });
  expect(cron).toBe('@every 1s');
  await until(async () => (await schedules.get(name)).skipped >= 2);
  await expect(schedules.run(name)).rejects.toThrow(/still open/);
  const { recent, running } = await schedules.remove(name);
  expect(recent).toEqual([running]);
  held.open('Done.');
  expect((await agent.dogged.get(running).result()).status).toBe('done');
});

/** The times at which Temporal itself would start the schedule's runs. */
async function timesOf({ client }, { name }, from, to) {
  const at = (date) => ({ seconds: Date.parse(date) / 1000 });
  const request = { namespace: client.options.namespace, scheduleId: name, startTime: at(from), endTime: at(to) };
  const { startTime } = await client.workflowService.listScheduleMatchingTimes(request);
  return startTime.map(({ seconds }) => new Date(Number(seconds) * 1000).toISOString().slice(5, 16));
}

test('days of the month and of the week mean either, once', async () => {
  const agent = await startAgent([]);
  const schedule = await add(agent, { cron: '0 9 1,15 * MON', timezone: 'UTC' });
  expect(schedule.cron).toBe('0 9 1,15 * MON');
  const times = await timesOf(agent, schedule, '2030-04-01', '2030-05-07');
  expect(times.map((time) => time.slice(0, 5)).join(' ')).toBe('04-01 04-08 04-15 04-22 04-29 05-01 05-06');
});

test('a time that the clocks skip starts no run, and one that they repeat can start two', async () => {
  const agent = await startAgent([]);
  const schedule = await add(agent, { cron: '30 2 * * *', timezone: 'Europe/Paris' });
  expect(await timesOf(agent, schedule, '2030-03-30', '2030-04-02')).toEqual(['03-30T01:30', '04-01T00:30']);
  const west = await add(agent, { cron: '30 1 * * *', timezone: 'America/New_York' });
  expect(await timesOf(agent, west, '2030-11-02T12:00Z', '2030-11-04')).toEqual(['11-03T05:30', '11-03T06:30']);
});

test.each([
  ['* * * * *', 1440],
  ['*/15 9-17 * * MON-FRI', 36],
  ['0,0-5 9 1 1 *', 6],
  ['5/20 * * * *', 72],
  ['*/10 * * * * * *', 8640],
  ['@hourly', 24],
  ['@weekly', 1],
  ['@every 1h30m/5m', 16],
  ['@every 2d', 1],
])('%s fires at most %i times in a day', async (cron, times) => {
  expect(await mostInADay(cron)).toBe(times);
});
