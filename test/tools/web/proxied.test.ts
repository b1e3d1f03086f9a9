import { expect, jest, test } from '@jest/globals';
import { setVariables, startProxy } from '../../platform/network/support.js';

// The worker's resolver knows one name.
jest.unstable_mockModule('node:dns/promises', () => ({
  lookup: async (name) => {
    if (name === 'inside.test') return [{ address: '127.0.0.1', family: 4 }];
    throw Object.assign(new Error('getaddrinfo ENOTFOUND'), { code: 'ENOTFOUND' });
  },
}));
const { final, passing, redirect, serve, startSite, tools } = await import('./support.js');

async function behindProxy(routes, hosts) {
  const site = await startSite(routes);
  const proxy = await startProxy(Object.fromEntries(hosts.map((host) => [`${host}:80`, site.host])));
  setVariables({ HTTP_PROXY: proxy.url });
  return { site, proxy };
}

test('a name that only the proxy knows is fetched and searched', async () => {
  const results = [{ url: 'http://far.test/', title: 'Far', content: 'A page' }];
  const routes = { '/': serve('text/plain', 'Hello'), '/search': serve('text/json', JSON.stringify({ results })) };
  await behindProxy(routes, ['far.test', 'searxng']);
  const { fetch, search } = tools({ searxngUrl: 'http://searxng' });
  expect((await fetch({ url: 'http://far.test/' })).text).toBe('Hello');
  expect((await search({ query: 'far' })).text).toContain('A page');
});

test.each(['inside.test', 'localhost', 'app.localhost', 'wiki', 'wiki.internal.', '127.0.0.1'])(
  '%s never reaches the proxy, even by a redirect, until it is allowed',
  async (host) => {
    const routes = { '/': serve('text/plain', 'Inside'), '/away': redirect(`http://${host}/`) };
    const { proxy } = await behindProxy(routes, ['far.test', host]);
    const url = 'http://far.test/away';
    await expect(tools({}).fetch({ url })).rejects.toMatchObject(final('--allow-host'));
    expect(proxy.seen).toEqual(['GET far.test:80']);
    expect((await tools({ allowHosts: [host] }).fetch({ url })).text).toBe('Inside');
  },
);

test('a host in NO_PROXY is checked as it is connected to', async () => {
  const { site, proxy } = await behindProxy({ '/': serve('text/plain', 'Direct') }, []);
  setVariables({ no_proxy: '.test' });
  const url = `http://inside.test:${site.port}/`;
  await expect(tools({}).fetch({ url })).rejects.toMatchObject(final('loopback'));
  expect((await tools({ allowHosts: ['inside.test'] }).fetch({ url })).text).toBe('Direct');
  expect(proxy.seen).toEqual([]);
});

test.each([
  ['https', 403, final],
  ['https', 407, final],
  ['https', 502, passing],
  ['http', 403, final],
  ['http', 407, final],
])("%s: the proxy's %i is told as the proxy's", async (scheme, status, kind) => {
  const { url, address } = await startProxy({ 'far.test:443': status, 'far.test:80': status });
  setVariables({ ALL_PROXY: url });
  const fetching = tools({}).fetch({ url: `${scheme}://far.test/` });
  await expect(fetching).rejects.toMatchObject(kind(`through the proxy ${address}`));
  await expect(fetching).rejects.toThrow(String(status));
});
