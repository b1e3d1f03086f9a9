import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import { connect } from '../../src/client.js';
import { checkStatusAttribute } from '../../src/platform/temporal/status-attribute.js';
import { readExecution } from '../../src/runs/history/reading.js';
import { useAgents } from '../support/agent.js';
import { historiesOf } from '../support/history.js';
import { call, readOn } from '../support/shop.js';
import { collect, until } from '../support/waiting.js';

const startAgent = useAgents();

/** Delegates, reads until its context is full, and answers after the summary. */
function longScript(turn) {
  if (turn.kind === 'compaction') return 'Notes so far.';
  if (turn.opening.startsWith('Sub') || turn.opening.includes('Notes so far')) return 'Done.';
  return turn.depth === 0 ? call('delegate', { question: 'Sub question' }) : readOn(turn, 150);
}
const LONG = { question: 'How long is it?', contextTokens: 6000 };

const statusOf = async (client, id, runId?) =>
  (await client.workflow.getHandle(id, runId).describe()).searchAttributes.DoggedStatus?.[0];

async function found({ client, taskQueue }, status) {
  const query = `TaskQueue = '${taskQueue}' AND DoggedStatus = '${status}'`;
  return (await collect(client.workflow.list({ query }))).map(({ workflowId }) => workflowId).join();
}

/** An agent in a namespace of its own, which like a user's own server has no search attribute. */
async function startElsewhere(script) {
  const agent = await startAgent(script, { serve: false });
  const { taskQueue } = agent;
  const namespace = `own-${randomUUID()}`;
  const client = new Client({ connection: agent.client.connection, namespace });
  await client.workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: { seconds: 86_400 } });
  await until(() => collect(client.workflow.list()).catch(() => false));
  await agent.startWorker({ temporal: { namespace } });
  return { home: agent, client, taskQueue, dogged: await connect({ client, taskQueue }) };
}

test('the filter follows a run from before a worker has it to its end, and through an extension', async () => {
  const script = (turn) =>
    turn.kind === 'wrap_up' ? 'Report.' : turn.index ? readOn(turn) : call('hash', { text: 'a' });
  const agent = await startAgent(script, { serve: false });
  const run = await agent.start({ approve: ['hash'], maxSteps: 3 });
  const becomes = (status) => until(async () => (await found(agent, status)) === run.id, status);
  await becomes('running');
  await agent.startWorker();
  await becomes('waiting');
  await run.pause();
  await becomes('paused');
  await run.approve();
  await run.resume();
  await becomes('exhausted');
  await run.extend({ maxSteps: 1000 });
  await run.wrapUp();
  await becomes('stopped');
});

test("a chain is found once and keeps a user's own attributes, also when a plain client starts it", async () => {
  const { client, taskQueue, dogged } = await startElsewhere(longScript);
  const { namespace } = client.options;
  const { detail } = await checkStatusAttribute(client);
  const [, ...command] = /`(.*)`/.exec(detail)[1].split(' ');
  const address = ['--address', process.env.TEST_TEMPORAL_ADDRESS];
  execFileSync(process.env.TEST_TEMPORAL_CLI, [...command, ...address]);
  await client.connection.operatorService.addSearchAttributes({ namespace, searchAttributes: { Team: 2 } });
  await until(async () => (await checkStatusAttribute(client)).status === 'ok');

  const options = { workflowId: 'plain', taskQueue, args: [LONG], searchAttributes: { Team: ['blue'] } };
  const first = await until(() => client.workflow.start('research', options).catch(() => false));
  expect(await dogged.get('plain').result()).toMatchObject({ status: 'done' });
  const last = await first.describe();
  expect(last.runId).not.toBe(first.firstExecutionRunId);
  expect(last.searchAttributes).toMatchObject({ DoggedStatus: ['done'], Team: ['blue'] });
  expect(await statusOf(client, 'plain', first.firstExecutionRunId)).toBeNull();
  expect(await statusOf(client, 'plain~1.1')).toBe('done');
});

test('on a server without the attribute, every way of starting a run works', async () => {
  const { home, client, taskQueue, dogged } = await startElsewhere(longScript);
  expect(await checkStatusAttribute(client)).toMatchObject({ status: 'warn' });
  const run = await dogged.start({ ...LONG, id: 'ours' });
  await expect(dogged.start({ question: 'Another?', id: 'ours' })).rejects.toThrow(/ours/);
  await run.result();
  await run.extend({ text: 'And then?' });
  const fork = await run.fork({ at: 1 });
  await client.workflow.start('research', { workflowId: 'plain', taskQueue, args: [LONG] });

  await home.startWorker();
  const { id } = await home.ask(LONG);
  expect(await statusOf(home.client, id)).toBe('done');
  const { state } = await readExecution(home.client, { workflowId: id });
  state.controls.inbox.push('And here?');
  await client.workflow.start('research', { workflowId: 'moved', taskQueue, args: [{ state }] });

  for (const each of ['ours', fork.id, 'plain', 'moved']) {
    expect(await dogged.get(each).result()).toMatchObject({ status: 'done' });
    expect(await statusOf(client, each)).toBeUndefined();
  }
  expect((await historiesOf(client, 'plain')).length).toBeGreaterThan(1);
});
