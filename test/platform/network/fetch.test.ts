import { createServer } from 'node:net';
import { inspect } from 'node:util';
import { expect, test } from '@jest/globals';
import { messageOf, wasNeverSent } from '../../../src/platform/causes.js';
import { proxyFetch } from '../../../src/platform/network/fetch.js';
import { redirect, serve, startSite } from '../../tools/web/support.js';
import { closedAddress, listen, setVariables, startProxy, startSocksProxy } from './support.js';

const page = { '/': serve('text/plain', 'Hello') };
const textAt = async (url) => (await proxyFetch(url)).text();
const failureAt = (url) => proxyFetch(url, { method: 'POST', body: '{}' }).catch((error) => error);

test('plain HTTP is forwarded with the login, and each redirect finds its own route', async () => {
  const near = await startSite(page);
  const far = await startSite({ '/': redirect(near.url) });
  const proxy = await startProxy({ 'far.test:80': far.host }, { login: 'me:p@ss word' });
  setVariables({ HTTP_PROXY: proxy.url, NO_PROXY: '127.0.0.0/8' });
  expect(await textAt('http://far.test/')).toBe('Hello');
  expect(proxy.seen).toEqual(['GET far.test:80']);
  expect(far.requests[0].headers.host).toBe('far.test');
  expect(near.requests[0].headers['proxy-authorization']).toBeUndefined();
});

test('a SOCKS proxy is given the name', async () => {
  const address = await startSocksProxy({ 'far.test:80': (await startSite(page)).host });
  setVariables({ ALL_PROXY: `socks5h://${address}` });
  expect(await textAt('http://far.test/')).toBe('Hello');
  const error = await failureAt('http://other.test/');
  expect(error.message).toMatch(`other.test through the proxy ${address} (ALL_PROXY): SOCKS5`);
  expect(wasNeverSent(error)).toBe(true);
});

test.each([
  ['https', 'wants another login', async () => (await startProxy({}, { login: 'a:b' })).address, /407.*password/],
  ['http', 'wants another login', async () => (await startProxy({}, { login: 'a:b' })).address, /407.*password/],
  ['https', 'forbids the host', async () => (await startProxy({ 'api.test:443': 403 })).address, /403 Forbidden/],
  ['https', 'hangs up', () => listen(createServer((socket) => socket.once('data', () => socket.end()))), /closed/],
  ['https', 'is down', closedAddress, /ECONNREFUSED/],
  ['http', 'is down', closedAddress, /ECONNREFUSED/],
])('%s through a proxy that %s: nothing was sent, and the error says why', async (scheme, _what, start, cause) => {
  const address = await start();
  setVariables({ ALL_PROXY: `me:hunter2@${address}` });
  const error = await failureAt(`${scheme}://api.test/v1`);
  const wrapped = new Error('Connection error.', { cause: error });
  expect(messageOf(wrapped)).toMatch(`api.test through the proxy ${address} (ALL_PROXY): `);
  expect(messageOf(wrapped)).toMatch(cause);
  expect(inspect(error, { depth: 9 })).not.toContain('hunter2');
  expect(wasNeverSent(wrapped)).toBe(true);
});

test('a request that a proxy took before it hung up may have been sent', async () => {
  setVariables({ HTTP_PROXY: await listen(createServer((socket) => socket.once('data', () => socket.end()))) });
  const error = await failureAt('http://api.test/v1');
  expect(error.name).toBe('ConnectionError');
  expect(wasNeverSent(error)).toBe(false);
});

test('with no proxy, an error names the host and the cause', async () => {
  const address = await closedAddress();
  expect((await failureAt(`http://${address}/`)).message).toBe(`${address}: connect ECONNREFUSED ${address}`);
});
