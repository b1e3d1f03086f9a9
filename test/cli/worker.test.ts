import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join as joinPath } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { expect, test } from '@jest/globals';
import { Client, Connection } from '@temporalio/client';
import { scrape } from '../platform/monitoring/support.js';
import { closedAddress, join, listen, portIn, startProxy } from '../platform/network/support.js';
import { historiesOf } from '../support/history.js';
import { call } from '../support/shop.js';
import { gate, until } from '../support/waiting.js';
import { startServer } from '../tools/mcp/http-server.js';
import { expectOneLine, fileAt, never, newUser, scratch, uniqueId } from './support.js';

async function startWorker(user, flags, env) {
  const worker = user.begin(['worker', '--json', '--task-queue', user.home, ...flags], { env });
  await worker.shows('"tools"');
  const { metricsUrl } = JSON.parse(worker.seen.stdout);
  const health = () => fetch(`${metricsUrl}/healthz`).then(async (reply) => `${reply.status} ${await reply.text()}`);
  return { ...worker, metricsUrl, health };
}

test("a fleet: the log is JSON, the metrics hold a dead worker's estimate, and health ends with the draining", async () => {
  const lastCall = gate();
  const user = await newUser((turn) => [() => never(turn), () => 'Done.', () => lastCall.opened][turn.index]());
  const [id, queue] = [uniqueId('fleet'), ['--task-queue', user.home]];
  const victim = await startWorker(user, []);
  await user.json(['start', 'Why?', '--id', id, ...queue]);
  await until(() => user.model.requests.length === 1);
  const first = await victim.stop('SIGKILL');
  const worker = await startWorker(user, ['--metrics-port', '0']);
  await worker.shows('run.ended');

  const lines = (first.stderr + worker.seen.stderr).trim().split('\n').map(JSON.parse);
  const [begun, ended, ...others] = lines.filter((line) => line.id === id);
  expect([begun, ended, others]).toMatchObject([{ event: 'run.begun', level: 'info' }, { status: 'done' }, []]);
  const sum = await scrape(worker.metricsUrl);
  expect(ended.estimatedUsd).toBeGreaterThan(0);
  expect(sum('dogged_estimated_usd_total')).toBeCloseTo(ended.estimatedUsd, 8);
  expect(sum('dogged_usd_total')).toBeCloseTo(ended.usd, 8);
  expect(sum('temporal_request')).toBeGreaterThan(0);
  expect(await worker.health()).toBe('200 ok\n');

  await user.json(['start', 'And now?', ...queue]);
  await until(() => user.model.requests.length === 3);
  const stopped = worker.stop('SIGTERM');
  await worker.shows('Stopping');
  expect(await worker.health()).toBe('503 stopping\n');
  lastCall.open('Done.');
  expect((await stopped).code).toBe(0);
});

test("a config installs Temporal's Runtime, and health follows the server", async () => {
  const user = await newUser(['Done.']);
  const sockets = [];
  let isUp = true;
  const link = createServer((socket) => {
    sockets.push(socket);
    if (isUp) join(socket, portIn(user.env.TEMPORAL_ADDRESS));
    else socket.destroy();
  });
  const config = ['--config', fileAt('runtime-config.js')];
  const env = { EXPORTER_ADDRESS: await closedAddress(), TEMPORAL_ADDRESS: await listen(link) };
  const worker = await startWorker(user, config, env);
  await worker.shows('my logger: Worker state changed');
  expect((await scrape(worker.metricsUrl))('mine_request')).toBeGreaterThan(0);
  isUp = false;
  for (const socket of sockets) socket.destroy();
  expect(await worker.health()).toBe('503 Temporal does not answer\n');
  isUp = true;
  await until(async () => (await worker.health()) === '200 ok\n');
  const run = await user.json(['run', 'Why?', ...config], { env: { EXPORTER_ADDRESS: await closedAddress() } });
  expect(run.answer).toBe('Done.');
});

test("a Runtime with no exporter leaves dogged's own metrics, and a warning", async () => {
  const worker = await startWorker(await newUser(), ['--config', fileAt('runtime-config.js')]);
  await worker.shows("my logger: /metrics lacks Temporal's metrics");
  expect((await scrape(worker.metricsUrl))('dogged_usd_total')).toBe(0);
});

test("an MCP server's sign-in and warnings are lines of the log, and its tokens stay out of history", async () => {
  const { url, state } = await startServer({ oauth: true });
  const odd = { command: process.execPath, args: [fileAt('../tools/mcp/odd-server.js')] };
  const mcpServers = { s: { url }, odd: { ...odd, env: { MODE: 'invalid' } } };
  const user = await newUser([call('s__who', {}), 'Done.'], { files: { 'mcp.json': JSON.stringify({ mcpServers }) } });
  const [id, queue] = [uniqueId('mcp'), ['--task-queue', user.home]];
  const worker = user.begin(['worker', '--json', '--mcp', 'mcp.json', ...queue]);
  const lines = () => worker.seen.stderr.trim().split('\n').map(JSON.parse);
  await worker.shows('needs you to sign in');
  await fetch(lines()[0].message.split('\n')[1]);
  await user.json(['start', 'Who am I?', '--id', id, ...queue]);
  await worker.shows('run.ended');
  expect(lines()[1]).toMatchObject({ level: 'warn', message: expect.stringContaining('odd__bad is left out') });

  const connection = await Connection.connect({ address: user.env.TEMPORAL_ADDRESS });
  const histories = await historiesOf(new Client({ connection }), id).finally(() => connection.close());
  const stored = JSON.stringify(histories, (name, value) => (name === 'data' ? atob(value) : value));
  expect(stored).toContain('Bearer [hidden]');
  expect(state.issued).toHaveLength(2);
  for (const token of state.issued) expect(stored + worker.seen.stderr).not.toContain(token);
});

test('a run reaches the model and Temporal through a proxy alone, and pays nothing while it is refused', async () => {
  const user = await newUser(['Done.']);
  const folder = scratch();
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=api.test -addext subjectAltName=DNS:api.test';
  execFileSync('openssl', `${request} -keyout key -out cert`.split(' '), { cwd: folder, stdio: 'pipe' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(joinPath(folder, name)));
  const api = await listen(createTlsServer({ key, cert }, (socket) => join(socket, portIn(user.model.url))));
  const routes = { 'temporal.test:7233': user.env.TEMPORAL_ADDRESS, 'api.test:443': 403 };
  const proxy = await startProxy(routes, { login: 'me:hunter2' });
  const env = {
    HTTPS_PROXY: proxy.url,
    TEMPORAL_ADDRESS: 'temporal.test',
    ANTHROPIC_BASE_URL: 'https://api.test',
    NODE_EXTRA_CA_CERTS: joinPath(folder, 'cert'),
  };
  const run = user.begin(['run', 'Why?', '--json'], { env });
  await run.shows(`api.test through the proxy ${proxy.address} (HTTPS_PROXY): the proxy answered 403`);
  routes['api.test:443'] = api;
  const { stdout, stderr } = await run.ended;
  expect(JSON.parse(stdout)).toMatchObject({ answer: 'Done.', estimatedUsd: 0, tokens: user.model.bill.tokens });
  expect(stdout + stderr).not.toContain('hunter2');
});

test('a proxy variable that is not valid stops a run before it starts', async () => {
  const user = await newUser();
  const outcome = await user.dogged(['run', 'Why?'], { env: { https_proxy: 'ftp://me:hunter2@proxy.test' } });
  expectOneLine(outcome, /^error: https_proxy must be (?!.*hunter2)/);
});
