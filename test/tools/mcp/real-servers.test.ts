import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterEach, expect, test } from '@jest/globals';
import { folderWith, toolError } from '../support.js';
import { connect, fileAt, nodeServer, official } from './support.js';

const started = [];
afterEach(() => Promise.all(started.splice(0).map(stop)));

async function startHttp(port = 0) {
  const child = fork(official('everything'), ['streamableHttp'], {
    execArgv: ['--import', fileAt('loopback-only.js')],
    env: { PORT: String(port) },
    stdio: 'ignore',
  });
  started.push(child);
  const [listening] = await once(child, 'message');
  return { child, port: listening, url: `http://127.0.0.1:${listening}/mcp` };
}

async function stop(child) {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

test.each([
  ['stdio', () => nodeServer([official('everything')])],
  ['HTTP', async () => ({ url: (await startHttp()).url })],
])('server-everything works over %s', async (_transport, server) => {
  const { tool, call } = await connect({ all: await server() });
  expect(tool('all__echo')).toMatchObject({
    approval: false,
    sideEffects: false,
    inputSchema: { required: ['message'] },
  });
  expect(tool('all__simulate-research-query')).toBeUndefined();

  const [echo, sum] = await Promise.all([call('all__echo', { message: 'é😀' }), call('all__get-sum', { a: 2, b: 3 })]);
  expect(echo.text).toBe('Echo: é😀');
  expect(sum.text).toContain('is 5');
  expect((await call('all__get-tiny-image')).note).toMatch(
    /^Not text, so not shown: image \(image\/png, [\d,]+ bytes\)/,
  );
  expect((await call('all__get-resource-links', { count: 1 })).text).toMatch(/<demo:\/\/resource\/.*>/);
  expect((await call('all__get-resource-reference', { resourceType: 'Blob' })).note).toContain('demo://resource/');
  await expect(call('all__get-sum', { a: 'two' })).rejects.toMatchObject(toolError(/expected number/));

  const slow = call('all__trigger-long-running-operation', { duration: 1 }, { signal: AbortSignal.timeout(100) });
  await expect(slow).rejects.toMatchObject({ name: 'TimeoutError' });
  expect((await call('all__echo', { message: 'still here' })).text).toContain('still here');
});

test('a stdio server gets its own variables and a few harmless ones, and no others', async () => {
  const { call } = await connect({ all: nodeServer([official('everything')], { env: { OWN: 'given' } }) });
  const { OWN, ...inherited } = JSON.parse((await call('all__get-env')).text);
  expect(OWN).toBe('given');
  const harmless = /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|__CF_USER_TEXT_ENCODING)$/;
  expect(Object.keys(inherited).filter((name) => !harmless.test(name))).toEqual([]);
});

test('server-filesystem reads freely, and writes with approval unless that is lifted', async () => {
  const folder = folderWith({});
  const files = (autoApprove) => nodeServer([official('filesystem'), '.'], { cwd: folder, autoApprove });
  const { tool, call } = await connect({ fs: files(['create_directory']), trusted: files(true) });
  expect(tool('fs__read_text_file')).toMatchObject({ approval: false, sideEffects: false });
  expect(tool('fs__write_file')).toMatchObject({ approval: true, sideEffects: true });
  expect(tool('fs__create_directory')).toMatchObject({ approval: false, sideEffects: true });
  expect(tool('trusted__write_file')).toMatchObject({ approval: false, sideEffects: true });

  const path = join(folder, 'note.txt');
  await call('fs__write_file', { path, content: 'kept' });
  expect(readFileSync(path, 'utf8')).toBe('kept');
  expect((await call('fs__read_text_file', { path })).text).toBe('kept');
  await expect(call('fs__read_text_file', { path: `${path}.gone` })).rejects.toMatchObject(toolError(/ENOENT/));
});

test('an HTTP server that dies fails the call in flight, and is used again once it is back', async () => {
  const first = await startHttp();
  const { call } = await connect({ all: { url: first.url } });
  const inFlight = call('all__trigger-long-running-operation', { duration: 600 }).catch((error) => error);
  await setTimeout(300);
  await stop(first.child);
  expect((await inFlight).name).toBe('RetryableToolError');
  await expect(call('all__echo', { message: 'down' })).rejects.toMatchObject({ name: 'RetryableToolError' });
  await expect(call('all__toggle-subscriber-updates')).rejects.toMatchObject(toolError(/The call was not made/));

  const second = await startHttp(first.port);
  expect((await call('all__echo', { message: 'back' })).text).toBe('Echo: back');
  await stop(second.child);
  await startHttp(first.port);
  expect((await call('all__toggle-subscriber-updates')).text).toMatch(/Started/);
});

test('headers are sent, and a refusal names the status but not the key', async () => {
  const server = createServer(({ headers }, response) =>
    response.writeHead(401).end(`refused ${headers.authorization}`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = { url: `http://127.0.0.1:${server.address().port}/`, headers: { Authorization: 'Bearer key-12345' } };
  await expect(connect({ api }).finally(() => server.close())).rejects.toThrow(
    /"api" cannot be reached: HTTP 401.*refused Bearer \[hidden\]/,
  );
});
