import { expect, test } from '@jest/globals';
import { NativeConnection } from '@temporalio/worker';
import { connectTarget, resolveTarget } from '../../../src/platform/temporal/target.js';
import { closedAddress, setVariables, startProxy } from '../network/support.js';

const shared = process.env.TEST_TEMPORAL_ADDRESS;
const targetWith = (env) => resolveTarget({ env: { TEMPORAL_ADDRESS: 'temporal.test', ...env } });

async function useBothConnections(target, afterEach = () => {}) {
  for (const open of [() => connectTarget(target), () => NativeConnection.connect(target.connection)]) {
    const connection = await open();
    const { namespaceInfo } = await connection.workflowService.describeNamespace({ namespace: 'default' });
    expect(namespaceInfo.name).toBe('default');
    await connection.close();
    afterEach();
  }
}

test.each(['HTTPS_PROXY', 'http_proxy'])('the client and the worker tunnel through %s', async (variable) => {
  const proxy = await startProxy({ 'temporal.test:7233': shared }, { login: 'me:p@ss' });
  await useBothConnections(await targetWith({ [variable]: proxy.url }), () =>
    expect(proxy.seen.splice(0)).toContain('CONNECT temporal.test:7233'),
  );
});

test('a server on this machine is reached directly', async () => {
  const proxy = await startProxy({});
  const variables = { https_proxy: proxy.url, http_proxy: proxy.url, ALL_PROXY: proxy.url };
  setVariables(variables);
  await useBothConnections(await targetWith({ ...variables, TEMPORAL_ADDRESS: shared }));
  expect(proxy.seen).toEqual([]);
});

test.each([
  { HTTPS_PROXY: 'proxy.test:1', NO_PROXY: 'temporal.test:7233' },
  { HTTP_PROXY: 'proxy.test:1', TEMPORAL_TLS: 'true' },
])('no proxy is used with %j', async (env) => {
  expect((await targetWith(env)).connection.proxy).toBeUndefined();
});

test.each([
  [async () => (await startProxy({}, { login: 'a:b' })).address, 'the proxy answered 407'],
  [closedAddress, 'connect ECONNREFUSED'],
])('failure %# names the server, the proxy and the cause', async (start, cause) => {
  const address = await start();
  const error = await connectTarget(await targetWith({ HTTPS_PROXY: `me:hunter2@${address}` })).catch((e) => e);
  expect(error.message).toContain(`temporal.test:7233 through the proxy ${address} (HTTPS_PROXY): ${cause}`);
  expect(error.message).not.toContain('hunter2');
});

test('a proxy that gRPC cannot use is refused', async () => {
  await expect(targetWith({ ALL_PROXY: 'socks5://proxy.test' })).rejects.toThrow(
    /http:\/\/ proxy.*ALL_PROXY.*NO_PROXY/,
  );
});
