// A real worker and client on the shared Temporal server, with only the model scripted.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { Client } from '@temporalio/client';
import { DefaultLogger, NativeConnection } from '@temporalio/worker';
import OpenAI from 'openai';
import { connect } from '../../src/client.js';
import { lazyConnection } from '../../src/platform/temporal/connect.js';
import { startScriptedModel } from '../../src/testing/index.js';
import { createWorker } from '../../src/worker.js';
import { useRuntime } from './runtime.js';
import { FILES, makeFolder } from './shop.js';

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
  useRuntime({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter: 'OFF', forward: {} } } });
  beforeAll(async () => {
    connection = lazyConnection({ address });
    native = await NativeConnection.connect({ address });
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
      const messages = {
        stream: (...args) => shared.anthropic.messages.stream(...args),
        get batches() {
          return shared.anthropic.messages.batches;
        },
      };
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
