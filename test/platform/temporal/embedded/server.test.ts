import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { Client } from '@temporalio/client';
import { embeddedTarget } from '../../../../src/platform/temporal/connect.js';
import { createFolder, gateMarker, serverMarker } from '../../../../src/platform/temporal/embedded/folder.js';
import { choosePorts, locate } from '../../../../src/platform/temporal/embedded/ports.js';
import { findProcesses } from '../../../../src/platform/temporal/embedded/processes.js';
import {
  keepServerUp,
  runningServer,
  startServer,
  stopServer,
} from '../../../../src/platform/temporal/embedded/server.js';
import { hasStatusAttribute } from '../../../../src/platform/temporal/status-attribute.js';
import { connectTarget, resolveTarget } from '../../../../src/platform/temporal/target.js';
import { RUNNING_ATTRIBUTES } from '../../../../src/workflows/rules/run/progress.js';
import { scratchFolders, writeScript } from '../scratch.js';

const scratch = scratchFolders();
const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

function newHome(extra = {}) {
  const env = { ...process.env, DOGGED_HOME: join(scratch(), 'my données?mode=ro#1 %41'), ...extra };
  cleanUps.push(() => stopServer(env));
  const folder = join(env.DOGGED_HOME, 'temporal');
  return { env, folder, servers: () => findProcesses(serverMarker(folder)) };
}

/** Starts the server from a process group of its own, as a shell runs a command. */
function command(env, then = '') {
  const module = new URL('../../../../dist/platform/temporal/embedded/server.js', import.meta.url).href;
  const code = `console.log(JSON.stringify(await (await import(process.argv[1])).startServer())); ${then}`;
  return spawn(process.execPath, ['--input-type=module', '-e', code, module], { env, detached: true });
}

async function clientOf(env) {
  const connection = await connectTarget(await resolveTarget({ env }));
  cleanUps.push(() => connection.close());
  return new Client({ connection });
}

async function until(condition) {
  while (!(await condition())) await sleep(5);
}

test('three commands at once get one private server with a UI and a long retention', async () => {
  const { env, folder, servers } = newHome({ ANTHROPIC_API_KEY: 'sk-secret', SOME_TOKEN: 'sk-secret' });
  expect(await runningServer(env)).toBeUndefined();
  expect(await stopServer(env)).toBe(false);
  expect(existsSync(env.DOGGED_HOME)).toBe(false);

  const results = await Promise.all([1, 2, 3].map(async () => JSON.parse(await text(command(env).stdout))));
  const server = await runningServer(env);
  expect(results).toEqual(results.map(() => expect.objectContaining(server)));
  expect(results.filter((result) => result.started)).toHaveLength(1);
  expect(await servers()).toEqual([server.pid]);

  const { config } = await (await fetch(`${server.uiUrl}/api/v1/namespaces/default`)).json();
  expect(config.workflowExecutionRetentionTtl).toBe(`${3650 * 86_400}s`);
  expect(readdirSync(folder)).toContain('temporal.db-wal');
  const open = ['.', ...readdirSync(folder)].filter((name) => statSync(join(folder, name)).mode & 0o077);
  expect(open).toEqual([]);
  if (process.platform === 'linux')
    expect(readFileSync(`/proc/${server.pid}/environ`, 'utf8')).not.toContain('sk-secret');

  const link = join(scratch(), 'link');
  symlinkSync(env.DOGGED_HOME, link);
  expect(await runningServer({ DOGGED_HOME: link })).toEqual(server);
  const copy = scratch();
  cpSync(env.DOGGED_HOME, copy, { recursive: true });
  expect(await runningServer({ DOGGED_HOME: copy })).toBeUndefined();
  expect(await stopServer({ DOGGED_HOME: copy })).toBe(false);

  const notices = [];
  const target = await resolveTarget({ env: { ...env, TEMPORAL_NAMESPACE: 'prod' }, onNotice: (n) => notices.push(n) });
  expect(target).toMatchObject({ connection: { address: server.address }, namespace: 'default', embedded: true });
  expect(notices).toEqual([expect.stringContaining('TEMPORAL_ADDRESS is not set')]);

  expect(await stopServer(env)).toBe(true);
  expect(await servers()).toEqual([]);
  expect(await runningServer(env)).toBeUndefined();
});

test.each(['stopped', 'still running'])(
  'a server of release 0.1 that is %s gains a gate and DoggedStatus',
  async (state) => {
    const { env, folder, servers } = newHome();
    createFolder(folder);
    const ports = await choosePorts(undefined);
    const flags = [`--port=${ports.port}`, `--ui-port=${ports.uiPort}`, '--ip=127.0.0.1', '--db-filename=temporal.db'];
    const { pid } = spawn(env.TEST_TEMPORAL_CLI, [...serverMarker(folder).split(' '), ...flags], {
      cwd: folder,
      stdio: 'ignore',
    });
    writeFileSync(join(folder, 'server.json'), JSON.stringify({ ...ports, pid }));
    await until(() => fetch(locate(ports).uiUrl).catch(() => false));
    const connection = await connectTarget(embeddedTarget(locate(ports)), 60);
    cleanUps.push(() => connection.close());
    const client = new Client({ connection });
    await client.workflow.start('research', { workflowId: 'old', taskQueue: 'none' });
    expect(await hasStatusAttribute(client)).toBe(false);
    if (state === 'stopped') await stopServer(env);

    const notices = [];
    const server = await startServer({ env, onNotice: (notice) => notices.push(notice) });
    expect(server).toMatchObject({ ...locate(ports), started: true });
    expect(await servers()).toEqual([server.pid]);
    expect(server.pid).not.toBe(pid);
    expect(notices.join()).toContain(state === 'stopped' ? 'backed up' : 'open to other accounts');
    const { workflow } = await clientOf(env);
    await workflow.start('research', {
      workflowId: 'new',
      taskQueue: 'none',
      typedSearchAttributes: RUNNING_ATTRIBUTES,
    });
    expect((await workflow.getHandle('old').describe()).status.name).toBe('RUNNING');
  },
);

test('the server outlives its command, and its runs and ports outlive the server', async () => {
  const { env, folder, servers } = newHome();
  const starter = command(env, 'setInterval(() => {}, 1000)');
  const first = JSON.parse((await once(starter.stdout, 'data'))[0]);
  process.kill(-starter.pid, 'SIGKILL');
  await once(starter, 'close');

  const client = await clientOf(env);
  await client.workflow.start('research', { workflowId: 'kept', taskQueue: 'none' });
  const status = async (through) => (await through.workflow.getHandle('kept').describe()).status.name;
  expect(await servers()).toEqual([first.pid]);

  process.kill(first.pid, 'SIGKILL');
  await until(async () => !(await runningServer(env)));
  const second = await startServer({ env });
  expect(second).toMatchObject({ address: first.address, uiUrl: first.uiUrl, started: true });
  expect(await status(client)).toBe('RUNNING');

  process.kill(second.pid, 'SIGKILL');
  await until(async () => (await servers()).length === 0);
  const squatter = createServer((socket) => socket.destroy());
  cleanUps.push(() => squatter.close());
  const listen = () => once(squatter.listen(Number(first.address.split(':')[1]), '127.0.0.1'), 'listening');
  await until(() => listen().catch(() => false));
  const third = await startServer({ env });
  expect(third.address).not.toBe(first.address);
  expect(third.uiUrl).toBe(first.uiUrl);

  writeFileSync(join(folder, 'server.json'), '{"port": 12');
  const fourth = await startServer({ env });
  expect(await servers()).toEqual([fourth.pid]);
  expect(await status(await clientOf(env))).toBe('RUNNING');
});

test('the server and its gate die together, and come back for a waiter unless they were stopped', async () => {
  const { env, folder, servers } = newHome();
  const record = () => JSON.parse(readFileSync(join(folder, 'server.json'), 'utf8'));
  const processes = async () => [...(await servers()), ...(await findProcesses(gateMarker(folder)))];
  const { address } = await startServer({ env });
  for (const victim of ['pid', 'gatePid']) {
    process.kill(record()[victim], 'SIGKILL');
    await until(async () => (await processes()).length === 0);
    const stopWatching = keepServerUp({ env });
    await until(() => runningServer(env));
    await stopWatching();
    expect(`127.0.0.1:${record().port}`).toBe(address);
  }

  cleanUps.push(keepServerUp({ env }));
  await stopServer(env);
  await sleep(2500);
  expect(await processes()).toEqual([]);
  expect(record().stopped).toBe(true);
});

test('starts that were killed halfway leave nothing in the way', async () => {
  const { env, folder, servers } = newHome();
  const killedWithServer = command(env);
  await until(() => existsSync(join(folder, 'temporal.db')));
  killedWithServer.kill('SIGKILL');
  const [unready] = await servers();
  process.kill(unready, 'SIGKILL');
  await until(async () => (await servers()).length === 0);

  const killedAlone = command(env);
  await until(async () => (await servers()).length > 0);
  killedAlone.kill('SIGKILL');
  await once(killedAlone, 'close');
  expect(await runningServer(env)).toBeUndefined();

  const { pid } = await startServer({ env });
  expect(await servers()).toEqual([pid]);
  expect(await (await clientOf(env)).workflow.count()).toMatchObject({ count: 0 });
});

test('a program that now has the recorded pid is neither trusted nor stopped', async () => {
  const { env, folder } = newHome();
  const stranger = spawn('sleep', ['60']);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'server.json'), JSON.stringify({ pid: stranger.pid, port: 12_000, uiPort: 12_001 }));
  expect(await runningServer(env)).toBeUndefined();
  expect(await stopServer(env)).toBe(false);
  stranger.kill('SIGINT');
  expect(await once(stranger, 'exit')).toEqual([null, 'SIGINT']);
});

test('a damaged database is named as the cause, and kept', async () => {
  const { env, folder, servers } = newHome();
  const damaged = 'not SQLite '.repeat(100);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'temporal.db'), damaged);
  for (const _attempt of [1, 2]) {
    await expect(startServer({ env })).rejects.toThrow(/did not start: .*not a database.*server\.log\)$/);
  }
  expect(readFileSync(join(folder, 'temporal.db'), 'utf8')).toBe(damaged);
  expect(await servers()).toEqual([]);
});

test('a program that ends in silence, and a home that is a file, each get one line', async () => {
  const cli = writeScript(scratch(), 'temporal', 'exit 7');
  await expect(startServer(newHome({ DOGGED_TEMPORAL_CLI: cli }))).rejects.toThrow('ended with exit code 7');
  await expect(startServer({ env: { DOGGED_HOME: cli } })).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringContaining('(ENOTDIR). Set DOGGED_HOME'),
  });
});
