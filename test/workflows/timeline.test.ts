// What a run's history gives the Temporal UI to show.
import { expect, test } from '@jest/globals';
import { defaultPayloadConverter } from '@temporalio/common';
import { z } from 'zod';
import { defineTool, RetryableToolError } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { historiesOf } from '../support/history.js';
import { call, readOn } from '../support/shop.js';
import { collect, gate, until } from '../support/waiting.js';

const startAgent = useAgents({ shareWorker: true });

const read = (payload) => payload && defaultPayloadConverter.fromPayload(payload);
const first = (payloads) => read(payloads?.payloads[0]);
const eventsOf = async (client, run) => (await historiesOf(client, run.id)).at(-1).events;
const attributesIn = (events, name) => events.flatMap((event) => event[`${name}EventAttributes`] ?? []);

function pendingTimers(events) {
  const ended = [...attributesIn(events, 'timerFired'), ...attributesIn(events, 'timerCanceled')];
  return events
    .filter(({ timerStartedEventAttributes: timer }) => timer && !ended.some((end) => end.timerId === timer.timerId))
    .map((event) => read(event.userMetadata.summary));
}

test.each([{}, { approvalTimeout: '1h' }])('each wait has one timer, for as long as it lasts (%j)', async (options) => {
  const gated = { tool: 'hash', args: { text: 'a' } };
  const { start, client } = await startAgent(({ depth, opening }) => {
    if (depth > 0) return 'Done.';
    return { calls: opening.startsWith('Sub') ? [gated] : [gated, { tool: 'delegate', args: { question: 'Sub' } }] };
  });
  const run = await start({ approve: ['hash'], ...options });
  const shows = (...labels) =>
    until(async () => String(pendingTimers(await eventsOf(client, run))) === String(labels), String(labels));
  const [own, below] = ['approve or deny "1.1": hash "a"', `approve or deny "1.2/1.1": a sub-agent's call`];
  await shows(own, below);
  await run.pause();
  await shows(own, below, 'paused until resume');
  await run.deny('1.1');
  await shows(below, 'paused until resume');
  await client.workflow.getHandle(run.id).cancel();
  expect(await run.result()).toMatchObject({ status: 'cancelled' });
  expect(pendingTimers(await eventsOf(client, run))).toEqual([]);
});

test('the grace of a wrap-up does not outlast the run', async () => {
  const [asked, reply] = [gate(), gate()];
  const { start, client } = await startAgent(async (turn) => {
    asked.open();
    await reply.opened;
    return turn.kind === 'wrap_up' ? 'Report.' : readOn(turn);
  });
  const run = await start();
  await asked.opened;
  await run.wrapUp();
  await until(async () => attributesIn(await eventsOf(client, run), 'timerStarted').length > 0);
  reply.open();
  expect(await run.result()).toMatchObject({ status: 'stopped' });
  expect(pendingTimers(await eventsOf(client, run))).toEqual([]);
});

test('plain steps start no timer, set no status, and write the memo once in ten seconds', async () => {
  const { ask, client } = await startAgent((turn) => (turn.depth < 12 ? readOn(turn) : 'Done.'));
  const events = await eventsOf(client, await ask());
  expect(attributesIn(events, 'timerStarted')).toEqual([]);
  const statuses = attributesIn(events, 'upsertWorkflowSearchAttributes').flatMap(
    ({ searchAttributes }) => read(searchAttributes.indexedFields.DoggedStatus) ?? [],
  );
  expect(statuses).toEqual(['done']);
  const memos = attributesIn(events, 'workflowPropertiesModified').map((each) =>
    read(each.upsertedMemo.fields.progress),
  );
  expect([memos[0], memos.at(-1)]).toMatchObject([{ steps: 1 }, { steps: 13, status: 'done' }]);
  const seconds = events.at(-1).eventTime.seconds - events[0].eventTime.seconds + 1;
  expect(memos.length).toBeLessThanOrEqual(2 + seconds / 10);
});

test("a worker's `heartbeatTimeout` is that of its runs' model calls and tools", async () => {
  const script = (turn) => (turn.depth === 0 ? readOn(turn) : 'Done.');
  const { ask, client, startWorker } = await startAgent(script, { worker: { heartbeatTimeout: '1m' } });
  const scheduled = attributesIn(await eventsOf(client, await ask()), 'activityTaskScheduled');
  const paid = scheduled.filter(({ activityType }) => ['think', 'read_file'].includes(activityType.name));
  expect(paid.map(({ heartbeatTimeout }) => +heartbeatTimeout.seconds)).toEqual([60, 60, 60]);
  await expect(startWorker({ heartbeatTimeout: '1s' })).rejects.toThrow(/heartbeatTimeout.*from 5s to 10m/);
});

test('a failed call fails its activity, and is still told to the model, to a follower and to a fork', async () => {
  let attempts = 0;
  const busy = defineTool({
    name: 'busy',
    description: 'Never answers.',
    schema: z.object({}),
    retry: { attempts: 2 },
    run: () => Promise.reject(new RetryableToolError(`still busy ${++attempts}`, { afterMs: 1 })),
  });
  const calls = [
    { tool: 'read_file', args: { path: 'no\u0007\u202e.txt' } },
    { tool: 'busy', args: {} },
    { tool: 'hash', args: { text: 'a' } },
  ];
  const { start, client } = await startAgent(
    ({ depth, results }) => (depth === 0 ? { calls } : results.map(({ text }) => text).join('\n')),
    { worker: { tools: [busy] } },
  );
  const run = await start();
  const { rawAnswer } = await run.result();
  expect(rawAnswer).toMatch(/does not exist.*still busy 2 \(tried 2 times\)/s);

  const events = await eventsOf(client, run);
  const failures = attributesIn(events, 'activityTaskFailed').map(({ failure }) => [
    failure.message,
    first(failure.applicationFailureInfo.details).error,
  ]);
  expect(failures.sort()).toEqual([
    ['busy failed', 'still busy 2 (tried 2 times)'],
    ['read_file failed', expect.stringContaining('does not exist')],
  ]);
  const labels = events
    .filter((event) => calls.some(({ tool }) => tool === event.activityTaskScheduledEventAttributes?.activityType.name))
    .map((event) => read(event.userMetadata?.summary) ?? null);
  expect(labels).toEqual(['no\ufffd\ufffd.txt', null, '"a"']);

  const observed = (await collect(run)).flatMap((event) => (event.type === 'observation' ? event.call : []));
  const errors = Object.fromEntries(observed.map(({ tool, result }) => [tool, result.isError]));
  expect(errors).toEqual({ read_file: true, busy: true, hash: false });
  expect((await (await run.fork({ at: 1 })).result()).rawAnswer).toBe(rawAnswer);
  expect(attempts).toBe(2);
});

test('a run that is terminated in mid-step keeps the error of a call that had failed', async () => {
  const calls = [
    { tool: 'read_file', args: { path: 'absent.txt' } },
    { tool: 'hash', args: { text: 'a' } },
  ];
  const { start, client } = await startAgent(({ depth, results }) => (depth === 0 ? { calls } : results[0].text));
  const run = await start({ approve: ['hash'] });
  await until(async () => attributesIn(await eventsOf(client, run), 'activityTaskFailed').length > 0);
  await client.workflow.getHandle(run.id).terminate();
  await run.extend({ maxSteps: 60 });
  expect((await run.result()).rawAnswer).toContain('"absent.txt" does not exist');
});

test('a run that has no answer says so first, and a reply begins with its text, not its signature', async () => {
  const { ask, client } = await startAgent(({ kind }) =>
    kind === 'step' ? { thinking: 'Hm.', text: 'Reading it.', ...call('read_file', { path: 'README.md' }) } : 'So far.',
  );
  const [{ events }] = await historiesOf(client, (await ask({ maxSteps: 1 })).id);
  const results = attributesIn(events, 'activityTaskCompleted').map(({ result }) => first(result));
  expect(Object.values(results.find(({ kind }) => kind === 'reply'))[0]).toBe('Reading it.');
  const [{ result }] = attributesIn(events, 'workflowExecutionCompleted');
  expect(Object.values(first(result)).slice(0, 2)).toEqual(['exhausted', expect.stringContaining('step budget')]);
});

test('the details name each call that waits', async () => {
  const calls = ['one', 'two'].flatMap((text) => call('hash', { text }).calls);
  const { start, client } = await startAgent([{ calls }]);
  const run = await start({ approve: ['hash'] });
  await until(async () => (await run.status()).approvals.length === 2);
  const { currentDetails } = await client.workflow.getHandle(run.id).query('__temporal_workflow_metadata');
  expect(currentDetails).toMatch(/1\.1: hash "one" waits.*1\.2: hash "two" waits/s);
  await run.cancel();
});

test('payloads begin with what was said, and each run of a chain with the question and the summary', async () => {
  const { ask, client } = await startAgent((turn) => {
    if (turn.kind === 'compaction') return 'Notes so far.';
    return turn.opening.includes('Notes so far') ? 'Done.' : readOn(turn, 150);
  });
  const { id, question } = await ask({ contextTokens: 6000 });
  const [opening, { events }] = await historiesOf(client, id);
  const firstField = (payloads) => Object.keys(first(payloads))[0];
  expect(firstField(opening.events[0].workflowExecutionStartedEventAttributes.input)).toBe('question');

  const { input, memo } = events[0].workflowExecutionStartedEventAttributes;
  expect(Object.values(first(input).state).slice(0, 2)).toEqual([question, 'Notes so far.']);
  expect(read(memo.fields.signals)).toMatchObject({ approve: '3.1', resume: null });
  expect(firstField(attributesIn(events, 'activityTaskScheduled')[0].input)).toBe('added');
  expect(firstField(attributesIn(events, 'activityTaskCompleted')[0].result)).toBe('said');
  expect(firstField(attributesIn(events, 'workflowExecutionCompleted')[0].result)).toBe('answer');
});
