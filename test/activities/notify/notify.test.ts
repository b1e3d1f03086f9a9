import { expect, test } from '@jest/globals';
import { createWorker } from '../../../src/worker.js';
import { readApprovals, tool } from '../../library/support.js';
import { useAgents } from '../../support/agent.js';
import { resetTo, schedules, terminate } from '../../support/operator.js';
import { call, readOn } from '../../support/shop.js';
import { collect, gate, until } from '../../support/waiting.js';
import { notifiersOf, SECRET, startReceiver, untilAllSent } from './support.js';

const startAgent = useAgents();
const tools = [tool('gated', () => 'Sent.', { approval: true })];
const gatedOnce = (turn) => (turn.depth === 0 ? call('gated', { to: 'team' }) : 'Done.');

async function startNotifying(script, { answer, ...options } = {}) {
  const receiver = await startReceiver(answer);
  const agent = await startAgent(script, { worker: { tools, notify: receiver.url }, ...options });
  return { ...agent, receiver };
}

test("a wait and each ending are posted once, with the run's status, also after extend and fork", async () => {
  const agent = await startNotifying(gatedOnce);
  const { receiver, dogged } = agent;
  const run = await agent.start({ tags: { team: 'pay' } });
  const [waiting] = await receiver.until(1);
  expect(waiting.data).toEqual(await run.status());
  expect(waiting.data).toMatchObject({ tags: { team: 'pay' }, approvals: [{ id: '1.1', args: { to: 'team' } }] });

  await run.steer('A signal during the wait.');
  await run.approve();
  expect(await run.result()).not.toHaveProperty('notifies');
  const first = await run.status();
  await run.extend({ text: 'And refunds?' });
  await run.result();
  const fork = await run.fork({ at: 1 });
  await fork.result();
  await untilAllSent(agent, 3);

  const ended = receiver.taken.slice(1).map(({ data }) => data);
  expect(ended).toEqual(expect.arrayContaining([first, await run.status(), await fork.status()]));
  expect(receiver.told()).toEqual(['run.waiting waiting', ...Array(3).fill('run.ended done')]);
  expect(new Set(receiver.taken.map(({ id }) => id)).size).toBe(4);
  expect((await fork.report()).notices).toEqual([]);
  expect((await dogged.list({ subAgents: true })).filter(({ id }) => id.startsWith('dogged-notify'))).toEqual([]);
});

test('messages outlast a receiver that is down and a worker that dies, and hold nothing back', async () => {
  const agent = await startNotifying(gatedOnce, { answer: () => 503 });
  const { receiver, client } = agent;
  const run = await agent.start();
  await readApprovals(run);
  await run.approve();
  expect((await run.result()).status).toBe('done');
  await until(() => receiver.attempts.filter(({ type }) => type === 'run.ended').length > 1);
  await agent.stopWorker();

  const handles = [run.id, (await until(async () => (await notifiersOf(agent))[0])).workflowId].map((id) =>
    client.workflow.getHandle(id),
  );
  const stored = await Promise.all(handles.flatMap((handle) => [handle.fetchHistory(), handle.describe()]));
  const text = JSON.stringify(stored, (_, value) =>
    value?.metadata && value.data ? Buffer.from(value.data).toString() : value,
  );
  expect(text).toContain('The receiver answered 503');
  for (const hidden of ['zebrafish-token', new URL(receiver.url).host, SECRET.slice(6)])
    expect(text).not.toContain(hidden);

  // A message that is always refused does not keep the other back.
  receiver.answer = ({ type }) => (type === 'run.ended' ? 200 : 400);
  await agent.startWorker();
  await receiver.until(1);
  receiver.answer = () => 200;
  await untilAllSent(agent);
  expect(receiver.told()).toEqual(['run.ended done', 'run.waiting waiting']);
  expect(receiver.taken[1].data.approvals).toMatchObject([{ id: '1.1', tool: 'gated' }]);
  expect(new Set(receiver.attempts.map((message) => JSON.stringify(message))).size).toBe(2);
});

test("a sub-agent's wait is told once, by its top run, and continue-as-new is no ending", async () => {
  const agent = await startNotifying((turn) => {
    if (turn.kind === 'compaction') return 'A summary.';
    if (turn.opening.startsWith('Sub')) return gatedOnce(turn);
    if (turn.opening.includes('A summary.')) return 'Done.';
    return turn.depth === 0 ? call('delegate', { question: 'Sub' }) : readOn(turn, 150);
  });
  const run = await agent.start({ contextTokens: 12_000 });
  const [{ data }] = await agent.receiver.until(1);
  expect(data).toMatchObject({ id: run.id, approvals: [{ id: '1.1/1.1', tool: 'gated' }] });
  await run.approve();
  await run.result();
  await untilAllSent(agent, 2);
  expect(agent.receiver.told()).toEqual(['run.waiting waiting', 'run.ended done']);
});

test('a run that began elsewhere posts, and once however often it probes', async () => {
  const receiver = await startReceiver();
  const agent = await startAgent(() => 'Done.', { serve: false });
  const stopFirst = await agent.startWorker({ apiKey: 'wrong' });
  const run = await agent.start();
  await until(async () => (await run.status()).status === 'waiting');
  await stopFirst();
  const stopSecond = await agent.startWorker({ apiKey: 'wrong', notify: receiver.url });
  const probes = async () =>
    (await agent.client.workflow.getHandle(run.id).fetchHistory()).events.filter(schedules('think')).length;
  for (const enough = (await probes()) + 3; (await probes()) < enough; ) {
    await run.resume();
    await until(async () => (await run.status()).status === 'waiting');
  }
  await stopSecond();
  await agent.startWorker({ notify: receiver.url });
  await run.resume().catch(() => {});
  await run.result();
  await untilAllSent(agent);
  expect([...new Map(receiver.taken.map(({ id, data }) => [id, data.reason ?? data.status])).values()]).toEqual([
    'credentials',
    'done',
  ]);
});

test('a run that is refused, terminated, cancelled or reset tells of its end', async () => {
  const held = gate();
  const agent = await startNotifying((turn) => (turn.opening === 'Reset' ? held.opened : gatedOnce(turn)));
  const { receiver, client } = agent;
  await agent.start({ question: 'Refused', tools: ['no_such_tool'] });
  for (const [question, end] of Object.entries({
    Terminated: (id) => terminate(client, id),
    Cancelled: (id) => client.workflow.getHandle(id).cancel(),
  })) {
    const run = await agent.start({ question });
    await until(() => receiver.taken.some(({ data }) => data.id === run.id));
    await end(run.id);
  }
  const run = await agent.start({ question: 'Reset' });
  await until(() => agent.model.requests.length === 3);
  await resetTo(client, run.id, schedules('think'));
  held.open('Done.');
  await run.result();
  await untilAllSent(agent, 5);

  const endings = receiver.taken.flatMap(({ type, data }) =>
    type === 'run.ended' ? `${data.question} ${data.status} ${data.reason}` : [],
  );
  expect(endings.sort()).toEqual([
    'Cancelled cancelled requested',
    'Refused failed settings',
    'Reset done null',
    'Terminated cancelled terminated',
  ]);
});

test('a payload codec covers the messages, and `runUntil` delivers before it stops', async () => {
  const flip = async (payloads) =>
    payloads.map(({ metadata, data }) => ({ metadata, data: data?.map((byte) => byte ^ 0xff) }));
  const dataConverter = { payloadCodecs: [{ encode: flip, decode: flip }] };
  const receiver = await startReceiver();
  const agent = await startAgent(() => 'A zebrafish.', { dataConverter, serve: false });
  const { root, taskQueue, client } = agent;
  Object.assign(process.env, agent.model.env, { TEMPORAL_ADDRESS: process.env.TEST_TEMPORAL_ADDRESS });
  const worker = await createWorker({ root, taskQueue, notify: receiver.url, temporal: { dataConverter } });
  await worker.runUntil(() => agent.ask());
  expect(receiver.taken).toMatchObject([{ type: 'run.ended', data: { answer: 'A zebrafish.' } }]);

  const { workflowId } = await until(async () => (await notifiersOf(agent))[0]);
  const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
  const [, body] = events.find(schedules('dogged.post')).activityTaskScheduledEventAttributes.input.payloads;
  expect(Buffer.from(body.data).includes('zebrafish')).toBe(false);
});

test('a worker with no URL starts no notifier', async () => {
  const { start, client } = await startAgent(() => 'Done.');
  const run = await start();
  await collect(run.events());
  const { events } = await client.workflow.getHandle(run.id).fetchHistory();
  expect(events.filter((event) => event.startChildWorkflowExecutionInitiatedEventAttributes)).toEqual([]);
});
