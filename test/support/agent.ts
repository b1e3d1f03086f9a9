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
import OpenAI from 'openai';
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

/**
 * Call once in a test file. What the returned function starts is stopped after each test. A worker takes a second to
 * make, so with `shareWorker`, tests that ask for no worker of their own use one for the whole file.
 */
export function useAgents({ shareWorker = false } = {}) {
  const address = process.env.TEST_TEMPORAL_ADDRESS;
  const cleanups = [];
  let connection;
  let native;
  let shared;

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
  afterAll(async () => {
    await shared?.stop();
    if (shared) rmSync(shared.root, { recursive: true });
    await Promise.all([connection.close(), native.close()]);
  });

  /** Returns a function that stops the worker. */
  async function serve(options) {
    const worker = await createWorker({ ...options, temporal: { connection: native, ...options.temporal } });
    const running = worker.run();
    return async () => {
      worker.shutdown({ graceMs: 0 });
      await running;
    };
  }

  async function sharedPlace(clients) {
    if (!shared) {
      const place = { root: makeFolder(FILES), taskQueue: `test-${randomUUID()}` };
      const messages = { stream: (...args) => shared.anthropic.messages.stream(...args) };
      const openai = { responses: {}, withOptions: (options) => shared.openai.withOptions(options), fetch };
      shared = { ...place, stop: await serve({ ...place, anthropic: { messages }, openai }) };
    }
    return Object.assign(shared, clients);
  }

  function ownPlace(files) {
    const root = makeFolder(files);
    cleanups.push(async () => rmSync(root, { recursive: true }));
    return { root, taskQueue: `test-${randomUUID()}` };
  }

  return async function startAgent(script, { server, ...options } = {}) {
    const { files = FILES, worker: workerOptions, dataConverter, serve: serves = true } = options;
    const model = await startScriptedModel(script, server);
    const clientsWith = (apiKey = model.apiKey) => ({
      anthropic: new Anthropic({ apiKey, baseURL: model.url }),
      openai: new OpenAI({ apiKey: apiKey || 'none', baseURL: model.env.OPENAI_BASE_URL }),
    });
    const shares = shareWorker && Object.keys(options).length === 0;
    const { root, taskQueue } = shares ? await sharedPlace(clientsWith()) : ownPlace(files);
    const client = new Client({ connection, dataConverter });
    const dogged = await connect({ client, taskQueue, uiUrl: process.env.TEST_TEMPORAL_UI_URL });
    cleanups.push(async () => {
      await model.close();
      expect(model.rejections).toEqual([]);
    });

    async function startWorker({ apiKey, ...overrides } = {}) {
      const settings = { ...workerOptions, ...overrides };
      const temporal = { dataConverter, ...settings.temporal };
      const stop = await serve({ root, taskQueue, ...clientsWith(apiKey), ...settings, temporal });
      cleanups.push(stop);
      return stop;
    }

    const stopWorker = serves && !shares ? await startWorker() : undefined;
    const start = (runOptions = {}) => dogged.start({ question: 'How are payments handled?', ...runOptions });
    const ask = async (runOptions) => (await start(runOptions)).result();
    return { dogged, client, model, root, taskQueue, start, ask, startWorker, stopWorker };
  };
}
