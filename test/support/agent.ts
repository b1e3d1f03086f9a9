// A real worker and client on the shared Temporal server, with only the model scripted.
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Anthropic from '@anthropic-ai/sdk';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { connect } from '../../src/client.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { createWorker } from '../../src/worker.js';

export const FILES = {
  'README.md': '# Shop\n\nThe shop takes payments through a single gateway.\n',
  'src/pay.ts':
    'export const MAX_RETRIES = 5;\n\nexport function handlePayment(order) {\n  return charge(order.total);\n}\n',
  'long.txt': Array.from({ length: 4000 }, (_, line) => `Line ${line + 1} of the long file says something.`).join('\n'),
};

export const call = (tool, args) => ({ calls: [{ tool, args }] });

/** Reads a different part of the long file at each step, so that the loop detector has nothing to say. */
export const readOn = (turn, limit = 3) =>
  call('read_file', { path: 'long.txt', offset: 1 + turn.index * limit, limit });

export async function until(check, what = String(check)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(50)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A promise that the test settles, for holding a reply or a tool back. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export function makeFolder(files) {
  const root = mkdtempSync(join(tmpdir(), 'dogged-root-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

/** Call once in a test file. What the returned function starts is stopped after each test. */
export function useAgents() {
  const address = process.env.TEST_TEMPORAL_ADDRESS;
  const cleanups = [];
  let connection;
  let native;

  beforeAll(async () => {
    Runtime.install({
      logger: new DefaultLogger('ERROR'),
      telemetryOptions: { logging: { filter: 'OFF', forward: {} } },
    });
    [connection, native] = await Promise.all([Connection.connect({ address }), NativeConnection.connect({ address })]);
  });
  afterEach(async () => {
    const results = [];
    for (const cleanup of cleanups.splice(0).reverse()) results.push(...(await Promise.allSettled([cleanup()])));
    for (const { reason } of results) if (reason) throw reason;
  });
  afterAll(() => Promise.all([connection.close(), native.close()]));

  return async function startAgent(script, options = {}) {
    const { files = FILES, server, worker: workerOptions, dataConverter, serve = true } = options;
    const root = makeFolder(files);
    const model = await startScriptedModel(script, server);
    const taskQueue = `test-${randomUUID()}`;
    const client = new Client({ connection, dataConverter });
    const dogged = await connect({ client, taskQueue, uiUrl: process.env.TEST_TEMPORAL_UI_URL });
    cleanups.push(async () => {
      await model.close();
      rmSync(root, { recursive: true });
      expect(model.rejections).toEqual([]);
    });

    /** Returns a function that stops the worker. */
    async function startWorker({ apiKey = model.apiKey, ...overrides } = {}) {
      const settings = { ...workerOptions, ...overrides };
      const worker = await createWorker({
        root,
        taskQueue,
        anthropic: new Anthropic({ apiKey, baseURL: model.url }),
        ...settings,
        temporal: { connection: native, dataConverter, ...settings.temporal },
      });
      const running = worker.run();
      const stop = async () => {
        worker.shutdown({ graceMs: 0 });
        await running;
      };
      cleanups.push(stop);
      return stop;
    }

    const stopWorker = serve ? await startWorker() : undefined;
    const start = (runOptions = {}) => dogged.start({ question: 'How are payments handled?', ...runOptions });
    const ask = async (runOptions) => (await start(runOptions)).result();
    return { dogged, client, model, root, taskQueue, start, ask, startWorker, stopWorker };
  };
}
