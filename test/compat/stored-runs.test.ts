// An upgrade as a user makes it: today's code starts on the data folder that an earlier release left.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection } from '@temporalio/worker';
import OpenAI from 'openai';
import { z } from 'zod';
import { connect, renderReport } from '../../src/client.js';
import { lazyConnection } from '../../src/platform/temporal/connect.js';
import { startServer, stopServer } from '../../src/platform/temporal/embedded/server.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { createWorker, defineTool } from '../../src/worker.js';
import { described } from '../support/openapi.js';
import { useRuntime } from '../support/runtime.js';
import { makeFolder } from '../support/shop.js';
import { startReceiver, WEBHOOK_SECRET } from './receiver.js';
import { RELEASES, readRecording } from './recordings.js';
import { waitFor } from './release.js';
import {
  FOLLOW_UP,
  QUOTE,
  replyTo,
  SCENARIOS,
  SCHEDULE,
  STORED_FILES,
  scenarioOf,
  stockTool,
  TASK_QUEUE,
} from './scenarios.js';

const ONLINE = 'Look online.';
const VERIFIED = { source: 'S1', quote: QUOTE, location: 'README.md:3', verified: true };

/** Temporal retries a workflow task that cannot replay for ever, so a test would only time out. */
const workflowFailure = new Promise((resolve) => {
  const log = ({ message, meta }) =>
    /nondetermin|Failing workflow task/i.test(message) && resolve({ message, ...meta });
  useRuntime({ logger: new DefaultLogger('WARN', log), telemetryOptions: { logging: { forward: {} } } });
});
const resultOf = (run) => Promise.race([run.result(), workflowFailure.then((cause) => Promise.reject(cause))]);

describe.each(RELEASES)('runs stored by %s', (release) => {
  const reports = JSON.parse(readRecording(release, 'reports.json.gz'));
  const recorded = Object.keys(reports).map((name) => ({ name, ...SCENARIOS[name] }));
  const closed = recorded.filter((each) => each.closed && !each.subAgent);
  const open = recorded.filter((each) => !each.closed);
  const asked = [];
  const cleanups = [];
  let dogged;
  let address;
  const runOf = (name) => dogged.get(reports[name].id);

  beforeAll(async () => {
    const env = { ...process.env, DOGGED_HOME: makeFolder({}) };
    cleanups.push(() => stopServer(env).then(() => rmSync(env.DOGGED_HOME, { recursive: true })));
    mkdirSync(join(env.DOGGED_HOME, 'temporal'));
    writeFileSync(join(env.DOGGED_HOME, 'temporal/temporal.db'), readRecording(release, 'temporal.db.gz'));
    ({ address } = await startServer({ env }));
    const connection = lazyConnection({ address });
    cleanups.push(() => connection.close());
    dogged = await connect({ client: new Client({ connection }), taskQueue: TASK_QUEUE });
  });
  afterAll(async () => {
    for (const cleanup of cleanups.reverse()) await cleanup();
  });

  describe('with no worker', () => {
    const today = {};
    // All at once, since each open run's report waits to see whether a worker answers.
    beforeAll(() =>
      Promise.all(recorded.map(async ({ name }) => Object.assign(today, { [name]: await runOf(name).report() }))),
    );

    test.each(recorded)('$name reports what it did then', ({ name }) => {
      const report = described('Report', today[name]);
      // `detail` is a sentence for people, which may be reworded, and `served` is about the present.
      const { detail: _detail, served: _served, ...stored } = reports[name];
      if (release === '0.1.0' && name === 'sub-agents') {
        // Release 0.1 left out what the sub-agents of an unfinished step had spent.
        const children = ['child-done', 'child-working', 'child-unheard'].map((child) => reports[child]);
        for (const total of ['steps', 'tokens', 'usd']) {
          stored[total] = expect.closeTo(
            children.reduce((sum, run) => sum + run[total], stored[total]),
            9,
          );
        }
        stored.cacheShare = expect.any(Number);
      }
      // Release 0.1 showed the action of the step before, if the worker had died within a second of it.
      if (release === '0.1.0' && ['child-unheard', 'failing-quote-unheard'].includes(name))
        stored.lastAction = 'answered';
      // Those releases did not say that the call in flight was lost with its worker.
      if (report.retrying && stored.retrying === null)
        stored.retrying = expect.stringMatching(/^1 call to the model was lost.*The worker died/);
      expect(report).toMatchObject(stored);
      for (const format of ['md', 'html']) expect(renderReport(report, format)).toContain('how are payments taken?');
    });

    test('they are listed', async () => {
      const listed = described('RunList', await dogged.list({ subAgents: true }));
      // A stored schedule may have come due, and started another run.
      const stored = listed.filter(({ id }) => !id.startsWith(SCHEDULE.name) || id === reports.scheduled.id);
      expect(stored.map(({ id }) => id).sort()).toEqual(recorded.map(({ name }) => reports[name].id).sort());
    });
  });

  describe('on a worker of today', () => {
    let model;
    let receiver;

    beforeAll(async () => {
      model = await startScriptedModel((turn) => {
        asked.push(scenarioOf(turn));
        return turn.userText.includes(ONLINE)
          ? { calls: [{ tool: 'web_search', args: { query: QUOTE } }] }
          : replyTo(turn);
      });
      receiver = await startReceiver();
      process.env.DOGGED_WEBHOOK_SECRET = WEBHOOK_SECRET;
      const root = makeFolder(STORED_FILES);
      const connection = await NativeConnection.connect({ address });
      const worker = await createWorker({
        root,
        taskQueue: TASK_QUEUE,
        tools: [stockTool({ defineTool }, z, () => 'Twelve kettles.')],
        anthropic: new Anthropic({ apiKey: model.apiKey, baseURL: model.url }),
        openai: new OpenAI({ apiKey: model.apiKey, baseURL: model.env.OPENAI_BASE_URL }),
        notify: receiver.url,
        temporal: { connection },
      });
      const running = worker.run();
      cleanups.push(async () => {
        worker.shutdown({ graceMs: 0 });
        await running;
        await Promise.all([connection.close(), model.close(), receiver.close()]);
        rmSync(root, { recursive: true });
      });
    });

    test.each(open)(
      '$name finishes, and repeats no finished call',
      async ({ name, resume, calls, ends = 'done', citations = [VERIFIED] }) => {
        const run = runOf(name);
        await resume?.(run);
        const result = await resultOf(run);
        expect(result).toMatchObject({ status: ends, citations });
        expect(asked.filter((each) => each === SCENARIOS[name])).toHaveLength(calls);
        expect(result.usd).toBeGreaterThan(reports[name].usd);
        expect(result.usd).toBeLessThanOrEqual(result.budget.usd);
        const before = reports[name].timeline.map(({ ts, text }) => ({ ts, text }));
        expect((await run.report()).timeline.slice(0, before.length)).toMatchObject(before);
      },
    );

    test('a memory keeps its notes and takes new ones', async () => {
      await resultOf(runOf('with-memory'));
      expect((await dogged.readMemory('shop')).map(({ runId }) => runId)).toEqual(['done', 'with-memory']);
    });

    if ('scheduled' in reports) {
      const { schedules, webhook } = JSON.parse(readRecording(release, 'pending.json.gz'));

      test('a webhook that was refused is delivered, as it was written', async () => {
        await waitFor(() => receiver.messages.some(({ id }) => id === webhook.id));
        expect(receiver.messages).toContainEqual(webhook);
      });

      test('a schedule goes on, with its memory', async () => {
        const [{ next: _next, recent, skipped: _skipped, running: _running, ...schedule }] = schedules;
        await waitFor(async () => !(await dogged.schedules.get(schedule.name)).running);
        expect(await dogged.schedules.list()).toMatchObject([schedule]);
        const run = await dogged.schedules.run(schedule.name);
        expect(await resultOf(run)).toMatchObject({ status: 'done', citations: [VERIFIED] });
        const noted = (await dogged.readMemory(schedule.options.memory)).map(({ runId }) => runId);
        expect([noted[0], noted.at(-1)]).toEqual([recent[0], run.id]);
      });
    }

    test('a run that had read a file is private', async () => {
      const fork = await runOf('done').fork({ at: 1, text: ONLINE });
      await waitFor(async () => (await fork.status()).reason === 'approval');
      await fork.deny();
      expect((await resultOf(fork)).withheld).toMatchObject([{ tool: 'web_search', reason: 'denied' }]);
    });

    test.each(closed)('$name forks and extends, with its evidence', async ({ name, forksAt = 1 }) => {
      const run = runOf(name);
      const { steps, round, answer } = reports[name];
      const fork = await run.fork({ at: forksAt, text: FOLLOW_UP, maxSteps: 9 });
      await run.extend({ text: FOLLOW_UP, maxSteps: 5 });
      expect(await resultOf(fork)).toMatchObject({
        status: 'done',
        citations: expect.arrayContaining([expect.objectContaining(VERIFIED)]),
      });
      const result = await resultOf(run);
      expect(result).toMatchObject({ status: 'done', citations: [VERIFIED] });
      expect(result.steps).toBeGreaterThan(steps);
      expect((await run.report({ round })).answer).toBe(answer);
    });

    test('the API would have accepted every request', () => {
      expect(model.rejections).toEqual([]);
    });
  });
});
