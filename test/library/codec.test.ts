import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import proto from '@temporalio/proto';
import { RetryableToolError, ToolError } from '../../src/worker.js';
import { useAgents } from '../support/agent.js';
import { call, readOn } from '../support/shop.js';
import { collect, gate, until } from '../support/waiting.js';
import { fileAt, readApprovals, tool } from './support.js';

const startAgent = useAgents();
const { Payload } = proto.temporal.api.common.v1;
const key = randomBytes(32);

function encrypt(payload) {
  const iv = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', key, iv);
  const text = Buffer.concat([cipher.update(Payload.encode(payload).finish()), cipher.final()]);
  return {
    metadata: { encoding: Buffer.from('binary/encrypted') },
    data: Buffer.concat([iv, cipher.getAuthTag(), text]),
  };
}

/** It throws on a payload that was not encrypted, so every path must use the codec both ways. */
function decrypt({ data }) {
  const decipher = createDecipheriv('aes-256-gcm', key, data.subarray(0, 12)).setAuthTag(data.subarray(12, 28));
  return Payload.decode(Buffer.concat([decipher.update(data.subarray(28)), decipher.final()]));
}

const dataConverter = {
  payloadCodecs: [{ encode: async (all) => all.map(encrypt), decode: async (all) => all.map(decrypt) }],
};

/** Every text and byte string anywhere in a value. */
function textsIn(value) {
  if (typeof value === 'string') return [value];
  if (ArrayBuffer.isView(value)) return [Buffer.from(value).toString('latin1')];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** What the server holds in the clear about each workflow on the queue. */
async function stored({ client, taskQueue }) {
  const listed = await collect(client.workflow.list({ query: `TaskQueue = '${taskQueue}'` }));
  const handles = listed.map(({ workflowId, runId }) => client.workflow.getHandle(workflowId, runId));
  const records = await Promise.all(
    handles.flatMap((one) => [one.fetchHistory(), one.describe().then(({ raw }) => raw)]),
  );
  return { count: listed.length, texts: textsIn([listed.map(({ raw }) => raw), records]) };
}

const leaks = ({ texts }) => texts.filter((text) => /zebrafish|long file/i.test(text));

test('with an encrypting codec everything works, and the server holds no plain text', async () => {
  let attempts = 0;
  const retried = gate();
  const tools = [
    tool('gated', () => 'The zebrafish was approved by someone.', { approval: true }),
    tool('broken', () => Promise.reject(new ToolError('zebrafish error'))),
    tool('flaky', () =>
      attempts++ ? retried.opened : Promise.reject(new RetryableToolError('zebrafish is busy', { afterMs: 1 })),
    ),
  ];
  const calls = [...tools.map(({ name }) => name), 'delegate'].map((name) => ({
    tool: name,
    args: { question: 'Which zebrafish part?' },
  }));
  const script = (turn) => {
    if (turn.kind === 'compaction') return 'A zebrafish summary: <cite src="S1">The zebrafish was approved</cite>';
    if (turn.userText.includes('zebrafish follow-up')) return 'A zebrafish addition.';
    if (turn.opening.includes('zebrafish summary')) return 'So: <cite src="S1">The zebrafish was approved</cite>';
    if (turn.opening.includes('zebrafish part')) return 'A zebrafish part.';
    if (turn.index === 0) {
      return { thinking: 'Some zebrafish thinking, at length. '.repeat(6), calls, chunkDelayMs: 100 };
    }
    return readOn(turn, 150);
  };
  const agent = await startAgent(script, { dataConverter, worker: { tools } });
  const { dogged, model, taskQueue: memory } = agent;
  const run = await agent.start({ question: 'Zebrafish question?', memory, contextTokens: 6000 });
  const events = collect(run);

  expect(await readApprovals(run)).toEqual([{ id: '1.1', ...calls[0] }]);
  await until(() => attempts === 2);
  expect(leaks(await stored(agent))).toEqual([]);
  await run.steer('Mind the zebrafish.');
  await run.approve();
  retried.open('zebrafish at last');

  const result = await run.result();
  expect(result).toMatchObject({ status: 'done', citations: [{ verified: true }] });
  expect(await run.status()).toMatchObject({ question: 'Zebrafish question?', answer: result.answer });
  expect(await events).toEqual(
    expect.arrayContaining([
      { type: 'writing', text: expect.stringContaining('zebrafish') },
      { type: 'told', by: 'user', text: 'Mind the zebrafish.' },
      { type: 'end', result },
    ]),
  );
  const { timeline } = await run.report();
  expect(timeline.map(({ kind }) => kind)).toContain('compaction');
  expect(timeline[0].calls.map((each) => each.result.text)).toEqual(
    ['approved', 'zebrafish error', 'at last', 'zebrafish part'].map((text) => expect.stringContaining(text)),
  );
  expect(await dogged.readMemory(memory)).toMatchObject([
    { runId: run.id, text: expect.stringContaining('Zebrafish') },
  ]);

  const fork = await run.fork({ at: 1, text: 'A zebrafish follow-up.' });
  await run.extend({ text: 'A zebrafish follow-up.' });
  for (const each of [fork, run]) expect((await each.result()).answer).toBe('A zebrafish addition.');
  const row = await until(async () => (await dogged.list({ status: ['done'] })).find(({ id }) => id === fork.id));
  expect(row.question).toBe('Zebrafish question?');
  expect(JSON.stringify(model.requests)).toContain('Mind the zebrafish.');

  // Two Temporal runs and an extension, the sub-agent, the fork and the memory.
  await until(async () => (await stored(agent)).count === 6);
  expect(leaks(await stored(agent))).toEqual([]);
});

test('without a codec, the same search finds the text', async () => {
  const agent = await startAgent([call('read_file', { path: 'long.txt', limit: 1 }), 'Done.']);
  await agent.ask({ question: 'Zebrafish question?' });
  const found = await until(async () => leaks(await stored(agent)).join());
  expect(found).toMatch(/zebrafish-question.*long file/s);
});

test('each client lists its own runs in a namespace that has encrypted and plain ones', async () => {
  const secret = await startAgent(['Done.'], { dataConverter });
  const open = await startAgent(['Done.']);
  const [hidden, shown] = await Promise.all([secret.ask(), open.ask()]);
  await until(async () => (await stored(secret)).count && (await stored(open)).count);
  expect((await open.dogged.list()).map(({ id }) => id)).toContain(shown.id);
  expect((await secret.dogged.list()).map(({ id }) => id)).toContain(hidden.id);
});

test('a payload converter and interceptors are passed on', async () => {
  const seen = [];
  const activity = (context) => ({
    inbound: {
      execute(input, next) {
        seen.push(context.info.activityType);
        return next(input);
      },
    },
  });
  const interceptors = { activity: [activity], workflowModules: [fileAt('project/interceptors.js')] };
  const dataConverter = { payloadConverterPath: fileAt('project/converter.cjs') };
  const script = (turn) => (turn.depth === 0 ? call('list_dir', {}) : `Listed. ${turn.opening}`);
  const { start, client, startWorker } = await startAgent(script, { dataConverter, serve: false });
  const run = await start();
  await run.steer('Be brief.');
  await startWorker({ temporal: { interceptors } });

  const expected = { answer: expect.stringContaining('Be brief.'), notices: ['Seen by the interceptor.'] };
  expect(await run.result()).toMatchObject(expected);
  expect((await run.report()).timeline[0].calls[0].result.text).toContain('README.md');
  expect(seen).toEqual(['prepare', 'think', 'list_dir', 'think', 'dogged.checkAnswer']);
  const [started] = (await client.workflow.getHandle(run.id).fetchHistory()).events;
  const [input] = started.workflowExecutionStartedEventAttributes.input.payloads;
  expect(String(input.metadata.encoding)).toBe('json/boxed');
});
