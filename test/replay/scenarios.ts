// What `npm run record` plays. Between them, these reach every command that the workflows can issue.

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { readExecution } from '../../src/runs/history/reading.js';
import { defineTool } from '../../src/worker.js';
import { pageId, shardId } from '../../src/workflows/rules/survey/protocol.js';
import { notifiersOf, startReceiver, untilAllSent } from '../activities/notify/support.js';
import { remove, resetTo, schedules } from '../support/operator.js';
import { call, readOn } from '../support/shop.js';
import { isSurveyCall, LAW, leaseIn, leases, RENT, readLease } from '../support/survey.js';
import { until } from '../support/waiting.js';

const TRUE = '<cite src="S1">The shop takes payments through a single gateway.</cite>';
const FALSE = '<cite src="S1">The shop takes no payments at all.</cite>';
const REF = '<ref src="S1">through a single gateway</ref>';
const OVERLOADED = { status: 529, headers: { 'retry-after-ms': '10' } };
const readme = call('read_file', { path: 'README.md' });
const many = (...calls) => ({ calls: calls.flatMap((one) => one.calls) });
const hang = (turn) => sleep(600_000, '', { signal: turn.signal });
const waitsFor = (run, id) => until(async () => (await run.status()).approvals.some((approval) => approval.id === id));
const asked = (model, count) => until(() => model.requests.length === count);
const stepsThen = (step) => (turn) => (turn.kind === 'step' ? step(turn) : `Noted: ${TRUE}`);

const tools = [
  defineTool({
    name: 'big',
    description: 'Big.',
    schema: z.object({ n: z.number() }),
    run: ({ n }) => `${n} 漢`.repeat(9000),
  }),
  defineTool({
    name: 'stall',
    description: 'Stalls.',
    schema: z.object({}),
    sideEffects: true,
    run: () => new Promise(() => {}),
  }),
];

const sender = (name) =>
  defineTool({ name, description: 'Sends.', schema: z.object({}), sendsOut: true, run: () => 'Sent.' });

const refuseFirst =
  (statuses = [500]) =>
  () =>
    statuses.shift() ?? 204;
const notifierIds = async (agent) => (await notifiersOf(agent)).map(({ workflowId }) => workflowId);

/** The shards of all of a survey's rounds, and its first page. */
async function partsOf({ client }, workflowId) {
  const { rounds, listing } = (await readExecution(client, { workflowId })).state.survey;
  const shards = rounds.flatMap(({ id, shards }) => Array.from({ length: shards }, (_, at) => shardId(id, at)));
  return [...shards, pageId(listing.id, 0)];
}

async function shardAtWork({ client }, id) {
  const [{ workflowId }] = (await client.workflow.getHandle(id).describe()).raw.pendingChildren;
  return client.workflow.getHandle(workflowId);
}

/** `survey` starts one, in place of a question. `worker` gives the worker's options. `play` drives the run, and may return the ids of other workflows to record. */
export const SCENARIOS = {
  'fallback-after-refusals': {
    script: [
      call('web_search', { query: 'a' }),
      { refusalCategory: 'bio' },
      'None.',
      { refusalCategory: 'cyber' },
      'Done.',
    ],
  },
  'answer-and-repair': {
    script: [many(readme, call('nope', {}), call('grep', {}), call('calculate', { expression: '2**64' })), FALSE, TRUE],
  },
  'bad-replies': {
    script: [
      '',
      { text: 'Cut', stopReason: 'max_tokens' },
      { text: 'Paused', stopReason: 'pause_turn' },
      readme,
      { stopReason: 'refusal' },
    ],
  },
  'api-faults': {
    script: [
      { status: 529 },
      { text: 'Dropped halfway.', fault: 'drop' },
      { status: 401 },
      { status: 402 },
      { status: 400 },
    ],
    play: async (run, { model }) => {
      await asked(model, 4);
      await until(async () => (await run.status()).reason === 'credit');
      await run.resume();
    },
  },
  'lost-calls': {
    options: { maxUsd: 10 },
    script: ({ kind, request, index, depth }) => {
      if (request.max_tokens === 16) return 'Yes.';
      if (index < 5 || kind === 'helper') return { gatewayError: { status: 504 } };
      return depth === 0 ? call('web_search', { query: 'payments' }) : 'Done.';
    },
    play: async (run) => {
      await until(async () => (await run.status()).detail?.includes('until it is resumed'));
      await run.resume();
    },
  },
  stuck: { script: stepsThen(() => readme) },
  'dollars-and-cut-results': {
    options: { maxUsd: 0.15 },
    script: stepsThen((turn) => ({
      ...many(readme, ...[1, 2, 3, 4, 5].map((n) => call('big', { n: turn.index * 9 + n }))),
      outputTokens: 'max',
    })),
  },
  time: {
    options: { maxTime: '2s' },
    script: stepsThen((turn) => (turn.depth === 0 ? many(readme, call('stall', {})) : readme)),
  },
  compaction: {
    options: { contextTokens: 1000 },
    script: [
      readme,
      `${TRUE} ${FALSE}`,
      readme,
      readme,
      '',
      { status: 400, message: 'prompt is too long' },
      'Squeezed.',
      TRUE,
    ],
  },
  'long-history': {
    script: (turn) => {
      if (turn.index === 24) return 'Done.';
      return turn.index % 4 === 3
        ? readOn(turn)
        : { text: 'x'.repeat(240_000), outputTokens: 10, stopReason: 'max_tokens' };
    },
  },
  'approvals-and-orders': {
    options: { approve: ['hash'], approvalTimeout: '4s' },
    script: stepsThen((turn) =>
      many(readme, ...['a', 'b', 'c'].map((text) => call('hash', { text: text + turn.depth }))),
    ),
    play: async (run, { client }) => {
      await waitsFor(run, '1.2');
      await run.pause();
      await run.approve('1.2');
      await run.deny('1.3', 'no');
      await client.workflow.getHandle(run.id).signal('steer', 7, 'odd');
      await run.steer('Be brief.');
      await run.resume();
      await waitsFor(run, '2.2');
      await run.wrapUp();
    },
  },
  'cancel-and-extend': {
    script: (turn) => [() => readme, hang, () => TRUE][turn.index](turn),
    play: async (run, { model, client }) => {
      await asked(model, 2);
      await client.workflow.getHandle(run.id).cancel();
      await run.result();
      await run.extend({ text: 'Go on.' });
    },
  },
  'wrap-up-and-fork': {
    script: (turn) => [() => readme, hang, () => FALSE, () => TRUE, () => TRUE][turn.index](turn),
    play: async (run, { model }) => {
      await asked(model, 2);
      await run.wrapUp();
      await run.result();
      const fork = await run.fork({ at: 1, model: 'claude-haiku-4-5' });
      await fork.result();
      return [fork.id];
    },
  },
  'paid-tool': {
    script: [
      call('web_search', { query: 'q' }),
      { text: 'Lost halfway.', fault: 'drop' },
      { text: 'Nothing.', searches: 1 },
      'Done.',
    ],
  },
  'sub-agents': {
    options: { approve: ['read_file'] },
    script: (turn) => {
      if (turn.opening.startsWith('Sub')) return turn.depth === 0 ? readme : TRUE;
      return turn.depth === 0
        ? many(call('delegate', { question: 'Sub 1' }), call('delegate', { question: 'Sub 2' }))
        : TRUE;
    },
    play: async (run, { client }) => {
      await waitsFor(run, '1.1/1.1');
      await waitsFor(run, '1.2/1.1');
      await run.approve('1.1/1.1');
      await client.workflow.getHandle(`${run.id}~1.2`).terminate();
      return [`${run.id}~1.1`, `${run.id}~1.2`];
    },
  },
  memory: {
    options: { memory: 'recorded' },
    script: ['Worth keeping.'],
    play: (run) => run.result().then(() => ['dogged-memory~recorded']),
  },
  'footnotes-review-and-output': {
    options: { review: true, schema: { type: 'object', required: ['gateways'] }, tags: { team: 'pay' } },
    script: [
      readme,
      `There are 7 gateways.${REF}`,
      `There is one gateway.${REF}`,
      '{}',
      '{"gateways": 1}',
      '1: supported',
    ],
  },
  'review-and-replacements': {
    options: { maxUsd: 1, maxTokens: 500_000, maxTime: '10m' },
    script: [
      readme,
      `There is one gateway.${REF} There is no gateway.${REF} There are 7 gateways.${REF}`,
      '1: supported\n2: contradicted',
      `<fix n="1"></fix><fix n="2">It takes payments.${REF}</fix>`,
      '2: contradicted',
    ],
  },
  'patient-summary-and-wrap-up': {
    options: { contextTokens: 1000, maxSteps: 2 },
    script: [readme, OVERLOADED, TRUE, readme, OVERLOADED, { status: 402 }, '', TRUE],
    play: async (run) => {
      await until(async () => (await run.status()).reason === 'credit');
      await run.resume();
    },
  },
  'room-and-lost-calls': {
    worker: () => ({ heartbeatTimeout: '10s' }),
    script: (turn) =>
      [{ text: 'Cut', stopReason: 'max_tokens' }, readme, { text: 'Dropped halfway.', fault: 'drop' }][turn.index] ??
      hang(turn),
    play: (run, { model }) => asked(model, 4).then(() => run.cancel()),
  },
  'waits-and-failed-calls': {
    options: { approve: ['hash'] },
    script: [many(call('read_file', { path: 'missing' }), call('hash', { text: 'a' })), 'Done.'],
    play: async (run) => {
      await waitsFor(run, '1.2');
      await run.pause();
      await until(async () => (await run.status()).status === 'paused');
      await run.approve('1.2');
      await run.resume();
    },
  },
  'long-pause': {
    script: (turn) => (turn.index === 0 ? sleep(2000, { text: 'Cut', stopReason: 'max_tokens' }) : 'Done.'),
    play: async (run, { client, model }) => {
      await asked(model, 1);
      await run.pause();
      await sleep(3000);
      const handle = client.workflow.getHandle(run.id);
      const { runId } = await handle.describe();
      await until(async () => {
        await handle.signal('noise', 'x'.repeat(400_000));
        return (await handle.describe()).runId !== runId;
      });
      await run.resume();
    },
  },
  reset: {
    script: (turn) => (turn.index === 2 ? hang(turn) : turn.depth < 2 ? readOn(turn) : 'Done.'),
    play: (run, { model, client }) =>
      asked(model, 3).then(() => resetTo(client, run.id, schedules('think'), { nth: 1 })),
  },
  'deleted-sub-agent': {
    script: (turn) => {
      if (turn.opening.startsWith('Sub')) return hang(turn);
      return turn.depth === 0 ? call('delegate', { question: 'Sub' }) : 'Done.';
    },
    play: (run, { model, client }) => asked(model, 2).then(() => remove(client, `${run.id}~1.1`)),
  },
  notifications: {
    worker: async () => ({ notify: (await startReceiver(refuseFirst())).url }),
    options: { approve: ['read_file'] },
    script: [readme, TRUE],
    play: async (run, agent) => {
      await waitsFor(run, '1.1');
      await run.approve('1.1');
      return untilAllSent(agent).then(() => notifierIds(agent));
    },
  },
  'notifications-from-mid-run': {
    options: { approve: ['read_file'] },
    script: [readme, TRUE],
    play: async (run, agent) => {
      await waitsFor(run, '1.1');
      await agent.stopWorker();
      await agent.startWorker({ notify: (await startReceiver()).url });
      await run.approve('1.1');
      return untilAllSent(agent).then(() => notifierIds(agent));
    },
  },
  'scheduled-with-memory': {
    options: { memory: 'scheduled' },
    script: ['Worth keeping. '.repeat(100), 'Nothing new.'],
    play: async (run, { dogged }) => {
      await run.result();
      await dogged.schedules.add({ name: 'recorded', cron: '@yearly', question: 'And now?', memory: 'scheduled' });
      const { id } = await (await dogged.schedules.run('recorded')).result();
      return [id, 'dogged-memory~scheduled'];
    },
  },
  coverage: {
    options: { maxUsd: 20, contextTokens: 6000 },
    script: ({ kind, opening, depth, index }) => {
      if (kind === 'compaction' || opening.includes('So far')) return 'So far, lines.';
      if (opening === 'Sub') return depth === 0 ? readme : 'Read.';
      if (depth > 0) return call('read_file', { path: 'long.txt', offset: index * 150, limit: 150 });
      const calls = [
        call('delegate', { question: 'Sub' }),
        call('grep', { pattern: 'order' }),
        call('read_file', { path: 'gone' }),
      ];
      return { calls: calls.flatMap((each) => each.calls) };
    },
    play: async (run) => {
      await run.result();
      const fork = await run.fork({ at: (await run.status()).lastStep });
      return [`${run.id}~1.1`, (await fork.result()).id];
    },
  },
  'private-text': {
    options: { maxUsd: 20, approvalTimeout: '20s' },
    worker: () => ({ tools: ['post', 'mail'].map(sender) }),
    script: ({ opening, depth }) =>
      (opening === 'Sub'
        ? [call('post', {}), call('mail', {})]
        : [readme, call('mail', {}), call('delegate', { question: 'Sub' }), many(call('post', {}), call('mail', {}))])[
        depth
      ] ?? 'Done.',
    play: async (run) => {
      await waitsFor(run, '2.1');
      await run.deny('2.1');
      await waitsFor(run, '3.1/1.1');
      await run.approve('3.1/1.1', { always: true });
      return [`${run.id}~3.1`];
    },
  },
  'other-providers': {
    options: { provider: 'openai' },
    script: [{ thinking: 'Notes first.', ...readme }, TRUE, TRUE],
    play: async (run) => {
      await run.result();
      const fork = await run.fork({ at: 1, provider: 'openai-compatible', model: 'claude-haiku-5-5' });
      return [(await fork.result()).id];
    },
  },
  'survey-to-the-cap-and-on': {
    files: { ...leases(12), 'copy.txt': leases(1)['lease-000.txt'], 'long.txt': 'Nothing of note.\n'.repeat(9000) },
    survey: { columns: [LAW], maxUsd: 0.2, concurrency: 4 },
    script: (turn) => ({ text: readLease(turn), outputTokens: 'max' }),
    play: async (run, agent) => {
      await run.result();
      for (const more of [
        { maxUsd: 1, sample: 2 },
        { maxUsd: 4, columns: [RENT] },
      ]) {
        await run.extend(more);
        await run.result();
      }
      return partsOf(agent, run.id);
    },
  },
  'survey-parked-and-slowed': {
    files: leases(6),
    survey: { columns: [LAW], concurrency: 2, review: false },
    worker: async () => ({ notify: (await startReceiver()).url }),
    script: (turn) => {
      if (turn.index < 2) return { status: 401 };
      if (turn.index < 4) return OVERLOADED;
      if (!isSurveyCall(turn)) return 'Yes.';
      return { text: readLease(turn), ...((turn.index < 7 || leaseIn(turn) === 4) && { fault: 'drop' }) };
    },
    play: async (run, agent) => {
      await until(async () => (await run.status()).reason === 'credentials');
      await run.resume();
      await until(async () => (await run.status()).reason === 'lost_calls');
      await run.result();
      await untilAllSent(agent);
      return partsOf(agent, run.id);
    },
  },
  'survey-under-orders': {
    files: leases(6),
    survey: { columns: [LAW], concurrency: 1, review: false },
    script: (turn) =>
      [1, 5, 7].includes(turn.index) ? hang(turn) : sleep(turn.index === 2 ? 3000 : 0, readLease(turn)),
    play: async (run, agent) => {
      await asked(agent.model, 2);
      await (await shardAtWork(agent, run.id)).terminate();
      await asked(agent.model, 3);
      const draining = await shardAtWork(agent, run.id);
      await run.pause();
      await draining.result();
      await run.resume();
      await asked(agent.model, 6);
      await run.cancel();
      await run.result();
      await run.extend();
      await asked(agent.model, 8);
      await run.wrapUp();
      await run.result();
      return partsOf(agent, run.id);
    },
  },
  'survey-tool': {
    files: leases(3),
    script: (turn) => {
      if (isSurveyCall(turn)) return readLease(turn);
      const surveys = [{ columns: [] }, { columns: [LAW] }, { columns: [LAW], files: '*.pdf' }];
      const tables = [{ name: 'grid', path: 'survey:S1' }];
      const steps = [
        many(...surveys.map((args) => call('survey', args))),
        call('sql', { tables, query: 'SELECT Law FROM grid' }),
      ];
      return steps[turn.depth] ?? 'One is under the law of Ohio.<ref src="S2">Ohio</ref>';
    },
    play: async (run, agent) => {
      await run.result();
      return [`${run.id}~1.2`, `${run.id}~1.3`, ...(await partsOf(agent, `${run.id}~1.2`))];
    },
  },
};

export const WORKER = { tools, temporal: { identity: 'recorder' } };
