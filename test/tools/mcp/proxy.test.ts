import { afterAll, expect, test } from '@jest/globals';
import { setVariables, startProxy } from '../../platform/network/support.js';
import { folderWith } from '../support.js';
import { startServer } from './http-server.js';
import { connect, nodeServer, official } from './support.js';

const { DOGGED_HOME = '' } = process.env;
process.env.DOGGED_HOME = folderWith({});
afterAll(() => {
  process.env.DOGGED_HOME = DOGGED_HOME;
});

test('calls and every step of a sign-in go through the proxy', async () => {
  const { url, state } = await startServer({ oauth: true });
  const { host } = new URL(url);
  const proxy = await startProxy({ [host]: host }, { login: 'me:hunter2' });
  setVariables({ HTTP_PROXY: proxy.url });
  const { call } = await connect({ s: { url } }, [], (notice) => fetch(notice.split('\n')[1]));
  expect((await call('s__who')).text).toContain('Bearer');
  // The browser's visit is not the worker's.
  expect(proxy.seen).toHaveLength(state.requests.filter(({ pathname }) => pathname !== '/authorize').length);
});

test('a failure names the host, the proxy and the cause', async () => {
  const { url, address } = await startProxy({ 'mcp.test:443': 403 });
  setVariables({ https_proxy: url });
  await expect(connect({ s: { url: 'https://mcp.test/mcp' } })).rejects.toThrow(
    `mcp.test through the proxy ${address} (https_proxy): the proxy answered 403`,
  );
});

test('a stdio server is given the variables, unless it has its own, and its errors hide the password', async () => {
  const { url } = await startProxy({}, { login: 'me:hunter2' });
  setVariables({ https_proxy: url, no_proxy: 'a.test' });
  const { call } = await connect({ s: nodeServer([official('everything')], { env: { NO_PROXY: 'b.test' } }) });
  const env = JSON.parse((await call('s__get-env')).text);
  expect(env).toMatchObject({ https_proxy: url.replace('me:hunter2', '[hidden]'), NO_PROXY: 'b.test' });
  expect(env.no_proxy).toBeUndefined();
  const failing = nodeServer(['-e', 'console.error(process.env.https_proxy); process.exit(1)']);
  await expect(connect({ s: failing })).rejects.toThrow('it printed: http://[hidden]@');
});
