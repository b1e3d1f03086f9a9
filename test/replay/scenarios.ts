// What `npm run record` plays. Between them, these reach every command that the workflows can issue.
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { defineTool } from '../../src/worker.js';
import { call, readOn, until } from '../support/agent.js';

const TRUE = '<cite src="S1">The shop takes payments through a single gateway.</cite>';
const FALSE = '<cite src="S1">The shop takes no payments at all.</cite>';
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

/** `play` drives the run. It may return the ids of other workflows to record. */
export const SCENARIOS = {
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
};

export const WORKER = { tools, temporal: { identity: 'recorder' } };
