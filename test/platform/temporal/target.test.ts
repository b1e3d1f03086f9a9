import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttp2Server } from 'node:http2';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { NativeConnection } from '@temporalio/worker';
import { lazyConnection } from '../../../src/platform/temporal/connect.js';
import { connectTarget, resolveTarget } from '../../../src/platform/temporal/target.js';
import { scratchFolders } from './scratch.js';

const scratch = scratchFolders();
const shared = process.env.TEST_TEMPORAL_ADDRESS;
const resolveWith = (env) => resolveTarget({ env: { TEMPORAL_ADDRESS: shared, ...env } });
const connectWith = async (env) => (await connectTarget(await resolveWith(env))).close();

const cleanUps = [];
afterAll(() => {
  for (const cleanUp of cleanUps) cleanUp();
});

async function listen(server) {
  cleanUps.push(() => server.close());
  // gRPC cannot close a connection whose handshake never ended.
  server.on('connection', (socket) => cleanUps.push(() => socket.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

test('closing a connection while a call waits to be retried fails that call, not the process', async () => {
  const busy = createHttp2Server();
  const connection = lazyConnection({ address: await listen(busy) });
  busy.on('stream', (stream) => {
    // After "resource exhausted", the SDK waits a second.
    stream.respond({ 'content-type': 'application/grpc', 'grpc-status': 8 }, { endStream: true });
    setTimeout(() => connection.close(), 100);
  });
  await expect(connection.workflowService.getSystemInfo({})).rejects.toThrow('The connection was closed');
});

describe('settings', () => {
  test.each([
    [
      { TEMPORAL_ADDRESS: ' temporal\r', TEMPORAL_NAMESPACE: '' },
      { address: 'temporal:7233', tls: false },
    ],
    [
      { TEMPORAL_ADDRESS: '[::1]:80', TEMPORAL_TLS: 'TRUE' },
      { address: '[::1]:80', tls: true },
    ],
    [{ TEMPORAL_API_KEY: 'key\n' }, { apiKey: 'key', tls: true }],
    [
      { TEMPORAL_API_KEY: 'key', TEMPORAL_TLS: 'false' },
      { apiKey: 'key', tls: false },
    ],
    [{ TEMPORAL_TLS_SERVER_NAME: 'inner' }, { tls: { serverNameOverride: 'inner' } }],
    [{ TEMPORAL_GRPC_META_X_TEAM: 'Blue' }, { metadata: { 'x-team': 'Blue' } }],
  ])('%j', async (env, connection) => {
    expect(await resolveWith(env)).toMatchObject({
      connection,
      namespace: 'default',
      uiUrl: undefined,
      embedded: false,
    });
  });

  test('a Cloud address implies TLS and the UI, and may imply the namespace', async () => {
    const cloud = {
      connection: { tls: true, metadata: { 'temporal-namespace': 'lab.a1b2' } },
      namespace: 'lab.a1b2',
      uiUrl: 'https://cloud.temporal.io',
    };
    expect(await resolveWith({ TEMPORAL_ADDRESS: 'lab.a1b2.tmprl.cloud:7233' })).toMatchObject(cloud);
    const regional = { TEMPORAL_ADDRESS: 'us-east-1.aws.api.temporal.io:7233' };
    expect(await resolveWith({ ...regional, TEMPORAL_NAMESPACE: 'lab.a1b2' })).toMatchObject(cloud);
    await expect(resolveWith(regional)).rejects.toThrow('needs TEMPORAL_NAMESPACE');
    expect((await resolveWith({ DOGGED_UI_URL: 'https://ui.example/t/' })).uiUrl).toBe('https://ui.example/t');
  });

  test.each([
    [{ TEMPORAL_ADDRESS: 'https://user:SECRET@host' }, 'HOST or HOST:PORT'],
    [{ TEMPORAL_ADDRESS: 'host:70000' }, 'HOST or HOST:PORT'],
    [{ TEMPORAL_API_KEY: 'SECRET\nSECRET' }, 'TEMPORAL_API_KEY must be one line'],
    [{ TEMPORAL_TLS: 'SECRET' }, 'TEMPORAL_TLS must be true or false'],
    [{ TEMPORAL_TLS_CLIENT_KEY_PATH: 'SECRET' }, 'TEMPORAL_TLS_CLIENT_KEY_PATH names (ENOENT)'],
    [{ TEMPORAL_TLS_CLIENT_KEY_DATA: 'SECRET' }, 'Set TEMPORAL_TLS_CLIENT_CERT_PATH'],
    [{ TEMPORAL_TLS_CLIENT_KEY_DATA: 'SECRET', TEMPORAL_TLS_CLIENT_KEY_PATH: 'a' }, 'Set only one of'],
    [{ TEMPORAL_TLS_CLIENT_KEY_DATA: 'SECRET', TEMPORAL_TLS_CLIENT_CERT_DATA: 'SECRET' }, 'or its key cannot be used'],
    [{ TEMPORAL_TLS_CA: 'SECRET' }, 'TEMPORAL_TLS_CA is no longer read. Rename it to TEMPORAL_TLS_SERVER_CA_CERT_PATH'],
    [{ TEMPORAL_TLS_CERT: 'SECRET' }, 'Rename it to TEMPORAL_TLS_CLIENT_CERT_PATH'],
    [{ TEMPORAL_TLS_KEY_DATA: 'SECRET' }, 'Rename it to TEMPORAL_TLS_CLIENT_KEY_DATA'],
    [{ TEMPORAL_TLS_SERVER_CA_CERT_DATA: 'SECRET' }, 'CA certificate cannot be used'],
    [{ TEMPORAL_TLS_DISABLE_HOST_VERIFICATION: '1' }, 'TEMPORAL_TLS_SERVER_NAME'],
    [{ DOGGED_UI_URL: 'localhost:8233' }, 'DOGGED_UI_URL must be'],
  ])('%j is refused', async (env, cause) => {
    const error = await resolveWith(env).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'usage', message: expect.stringContaining(cause) });
    expect(error.message).not.toContain('SECRET');
  });
});

describe('connecting', () => {
  test('an unknown namespace is named', async () => {
    await expect(connectWith({ TEMPORAL_NAMESPACE: 'nope' })).rejects.toThrow('has no namespace "nope"');
  });

  test('a closed port and a silent one are told apart', async () => {
    const closed = createServer();
    const address = await listen(closed);
    closed.close();
    await expect(connectWith({ TEMPORAL_ADDRESS: address })).rejects.toMatchObject({
      code: 'unavailable',
      message: `Cannot reach Temporal at ${address} (connect ECONNREFUSED ${address}). Check TEMPORAL_ADDRESS and the TLS settings.`,
    });
    const silent = await resolveWith({ TEMPORAL_ADDRESS: await listen(createServer((socket) => socket.resume())) });
    await expect(connectTarget(silent, 0.2)).rejects.toThrow('(no answer in time)');
  });

  test.each([
    [16, 'refused the API key'],
    [7, 'refused the API key'],
    [13, '(rejected Bearer [key])'],
  ])('gRPC status %i is explained without the key', async (status, cause) => {
    const gateway = createHttp2Server().on('stream', (stream, { authorization }) => {
      const refusal = { 'grpc-status': status, 'grpc-message': `rejected ${authorization}` };
      stream.respond({ 'content-type': 'application/grpc', ...refusal }, { endStream: true });
    });
    const env = { TEMPORAL_ADDRESS: await listen(gateway), TEMPORAL_API_KEY: 'SECRET', TEMPORAL_TLS: '0' };
    const error = await connectWith(env).catch((thrown) => thrown);
    expect(error.message).toContain(cause);
    expect(error.message).not.toContain('SECRET');
  });
});

describe('through a proxy that demands mutual TLS', () => {
  const folder = scratch();
  const path = (name) => join(folder, name);
  const pem = (name) => readFileSync(path(name), 'utf8');
  const pair = { TEMPORAL_TLS_CLIENT_CERT_PATH: path('client.crt'), TEMPORAL_TLS_CLIENT_KEY_PATH: path('client.key') };
  const authority = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: path('ca.crt') };
  let proxied;

  function certify(name, options = '') {
    const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.crt ${options}`;
    execFileSync('openssl', request.trim().split(' '), { cwd: folder, stdio: 'pipe' });
  }

  beforeAll(async () => {
    certify('ca');
    const leaf = '-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:temporal.test';
    certify('server', leaf);
    certify('client', leaf);
    const [host, port] = shared.split(':');
    const identity = { key: pem('server.key'), cert: pem('server.crt'), ca: pem('ca.crt') };
    const proxy = createTlsServer({ ...identity, requestCert: true, ALPNProtocols: ['h2'] }, (socket) =>
      pipeline(socket, connect(Number(port), host), socket, () => {}),
    );
    proxied = { TEMPORAL_ADDRESS: await listen(proxy), TEMPORAL_TLS_SERVER_NAME: 'temporal.test' };
  });

  function savedOnWindows(name) {
    writeFileSync(path(`windows-${name}`), `\ufeff${pem(name).replaceAll('\n', '\r\n')}`);
    return path(`windows-${name}`);
  }

  test.each([
    ['files', () => ({ ...authority, ...pair })],
    [
      'text',
      () => ({
        TEMPORAL_TLS_SERVER_CA_CERT_DATA: pem('ca.crt'),
        TEMPORAL_TLS_CLIENT_CERT_DATA: pem('client.crt'),
        TEMPORAL_TLS_CLIENT_KEY_DATA: pem('client.key'),
      }),
    ],
    [
      'files saved on Windows',
      () => ({
        TEMPORAL_TLS_SERVER_CA_CERT_PATH: savedOnWindows('ca.crt'),
        TEMPORAL_TLS_CLIENT_CERT_PATH: savedOnWindows('client.crt'),
        TEMPORAL_TLS_CLIENT_KEY_PATH: savedOnWindows('client.key'),
      }),
    ],
  ])('clients and workers connect with %s', async (_name, settings) => {
    const target = await resolveWith({ ...proxied, ...settings() });
    for (const connection of [await connectTarget(target), await NativeConnection.connect(target.connection)]) {
      const { namespaceInfo } = await connection.workflowService.describeNamespace({ namespace: target.namespace });
      await connection.close();
      expect(namespaceInfo.name).toBe('default');
    }
  });

  test.each([
    ['no client certificate', authority, /\(TLS: .*certificate required\)/],
    ['an unknown authority', pair, /\(self-signed certificate/],
    ['another name', { ...authority, ...pair, TEMPORAL_TLS_SERVER_NAME: 'other.test' }, /does not match/],
    ["another certificate's key", { ...pair, TEMPORAL_TLS_CLIENT_KEY_PATH: path('ca.key') }, /key values mismatch/],
    ['a server that has no TLS', { TEMPORAL_ADDRESS: shared }, /Cannot reach .*TLS settings/],
  ])('%s is named as the cause', async (_name, settings, cause) => {
    await expect(connectWith({ ...proxied, ...settings })).rejects.toThrow(cause);
  });
});
