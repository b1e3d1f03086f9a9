import { expect, jest, test } from '@jest/globals';
import { Feed } from '../../src/console/feed.js';
import { readOn } from '../support/shop.js';
import { collect, gate, until } from '../support/waiting.js';
import { eventsIn, pathOf, useServers } from './support.js';

const serve = useServers();

const recorded = (stream) => eventsIn(stream).filter(({ id }) => id);
const sixSteps = (turn) => (turn.depth < 5 ? readOn(turn) : 'Done.');

test('a stream resumes after any event, with nothing lost or repeated', async () => {
  const { open, start } = await serve(sixSteps);
  const run = await start();
  const read = async (query, headers) =>
    recorded(await (await open(`${pathOf(run)}/events${query}`, { headers })).text());
  const all = await read('');
  expect(all.filter(({ event }) => event.type === 'step')).toHaveLength(6);
  for (const [index, { id }] of all.slice(0, -1).entries()) {
    expect(await read('', { 'last-event-id': id })).toEqual(all.slice(index + 1));
  }
  expect((await read('?fromStep=5')).filter(({ event }) => event.type === 'step')).toHaveLength(2);
});

test('viewers of one run share one reading of its history', async () => {
  const joined = gate();
  const { open, start, client } = await serve((turn) => joined.opened.then(() => sixSteps(turn)));
  const reads = jest.spyOn(client.workflowService, 'getWorkflowExecutionHistory');
  const run = await start();
  const streams = await Promise.all(Array.from({ length: 50 }, () => open(`${pathOf(run)}/events`)));
  joined.open();
  const seen = await Promise.all(streams.map(async (stream) => JSON.stringify(recorded(await stream.text()))));
  const calls = reads.mock.calls.length;
  reads.mockRestore();
  expect(new Set(seen).size).toBe(1);
  expect(calls).toBeGreaterThan(0);
  expect(calls).toBeLessThan(100);
});

test('a stream past the limit is refused until another closes', async () => {
  const more = gate();
  const { open, start } = await serve(() => more.opened.then(() => 'Done.'), { maxStreams: 1 });
  const run = await start();
  const path = `${pathOf(run)}/events`;
  const first = await open(path);
  const refused = await open(path);
  expect([refused.status, (await refused.json()).error.code]).toEqual([429, 'too_many']);
  await first.body.cancel();
  const second = await until(() => open(path).then((response) => response.ok && response));
  more.open();
  expect(recorded(await second.text()).at(-1).event.type).toBe('end');
});

test('a follower with little room still gives its viewer every event, and no longer takes new ones', async () => {
  const { start } = await serve(sixSteps);
  const run = await start();
  await run.result();
  const [small, large] = [new Feed(run, 0, 500), new Feed(run, 0)];
  const read = async (feed) =>
    recorded((await collect(feed.read({ fromStep: 0 }, new AbortController().signal))).join(''));
  expect(await read(small)).toEqual(await read(large));
  expect([small, large].map((feed) => feed.hasAll({ fromStep: 0 }))).toEqual([false, true]);
});
