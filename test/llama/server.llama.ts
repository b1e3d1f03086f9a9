// Whole runs against llama.cpp's real server, in each protocol that it speaks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import OpenAI from 'openai';
import { lookUp } from '../../src/models/providers/index.js';
import { PROVIDERS } from '../../src/schema/model.js';
import { useAgents } from '../support/agent.js';
import { makeFolder } from '../support/shop.js';
import { collect, until } from '../support/waiting.js';
import { ANSWER, tinyModel } from './gguf.js';

const WINDOW = 32_768;
const GRAMMAR_FAILURE = 'failed to parse grammar';
const startAgent = useAgents();
let server;
let folder;
let clients;
let url;
let log = '';

beforeAll(async () => {
  folder = makeFolder({ 'tiny.gguf': tinyModel() });
  const flags = `--alias tiny --host 127.0.0.1 --port 0 -c ${WINDOW} -np 1 -t 1 --temp 0 -fa off --jinja --metrics`;
  server = spawn(process.env.LLAMA_SERVER, ['-m', join(folder, 'tiny.gguf'), ...flags.split(' ')]);
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (text) => (log += text));
  await once(server, 'spawn');
  url = await until(() => /server is listening on (http:\S+)/.exec(log)?.[1], 'llama-server to listen');
  const apiKey = 'not-needed';
  clients = {
    anthropic: new Anthropic({ apiKey, baseURL: url }),
    openai: new OpenAI({ apiKey, baseURL: `${url}/v1` }),
  };
});

afterAll(() => {
  server.kill();
  rmSync(folder, { recursive: true });
});

async function run(provider, options) {
  const { start, client } = await startAgent([], { worker: clients });
  const prices = { tiny: { input: 1, output: 1 } };
  const handle = await start({ provider, model: 'tiny', contextWindow: WINDOW, prices, ...options });
  const result = await handle.result();
  const { ledger } = (await client.workflow.result(handle.id)).checkpoint;
  return { result, ledger, report: await handle.report(), trace: await collect(handle.trace()) };
}

/** The tokens that the server has read, outside its cache, and written. */
async function counters() {
  const text = await (await fetch(`${url}/metrics`)).text();
  const read = (name) => Number(new RegExp(`^llamacpp:${name}_total (\\d+)`, 'm').exec(text)[1]);
  return { input: read('prompt_tokens'), output: read('tokens_predicted') };
}

describe.each(PROVIDERS)('%s', (provider) => {
  test('a run with every tool makes a call and answers, and counts what the server counted', async () => {
    const [before, logged] = [await counters(), log.length];
    const { result, report, trace, ledger } = await run(provider);
    const after = await counters();
    expect(result).toMatchObject({ status: 'done', answer: ANSWER, steps: 2, estimatedUsd: 0 });
    expect(report.timeline[0].calls).toMatchObject([
      { tool: 'calculate', result: { text: expect.stringContaining('42') } },
    ]);
    expect(log.slice(logged)).not.toContain(GRAMMAR_FAILURE);
    expect(trace).toHaveLength(2);
    expect(ledger.output).toBe(after.output - before.output);
    expect(ledger.input + ledger.cacheWrite).toBe(after.input - before.input);
    expect(ledger.cacheRead).toBeGreaterThan(0);
  });

  test('a step budget ends in a wrap-up', async () => {
    const { result } = await run(provider, { maxSteps: 1 });
    expect(result).toMatchObject({ status: 'exhausted', answer: ANSWER, estimatedUsd: 0 });
  });

  test("a prompt over the server's window is understood as such", async () => {
    const { result } = await run(provider, { question: 'x'.repeat(WINDOW), contextWindow: 4 * WINDOW });
    // It pays for summaries of a shortened copy, and nothing for the refusals.
    expect(result).toMatchObject({ status: 'failed', reason: 'context', estimatedUsd: 0 });
  });
});

test('a long maxLength, which no tool is sent with, does break the grammar', async () => {
  const parameters = { type: 'object', properties: { expression: { type: 'string', maxLength: 2000 } } };
  const tools = [{ type: 'function', function: { name: 'calculate', parameters } }];
  const logged = log.length;
  await clients.openai.chat.completions.create({ model: 'tiny', messages: [{ role: 'user', content: 'Hi' }], tools });
  expect(await until(() => log.slice(logged).includes(GRAMMAR_FAILURE))).toBe(true);
});

test("doctor's look-up finds the model", async () => {
  expect(await lookUp(clients, 'openai-compatible', 'tiny')).toMatchObject({ status: 200, ids: ['tiny'] });
});
