// Pure functions: nothing here opens a connection.
import { expect, test } from '@jest/globals';
import { webTools } from '../../../src/tools/web/index.js';
import { addressKind, admit, admitForPage, createPolicy, narrow } from '../../../src/tools/web/policy.js';

test.each([
  ['public', '8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808'],
  ['loopback', '127.0.0.1 127.255.0.9 ::1 ::ffff:7f00:1 64:ff9b::7f00:1'],
  ['private', '10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 fd00::1 ::ffff:10.0.0.1'],
  ['link-local', '169.254.1.1 fe80::1 fe80::1%eth0 64:ff9b::a9fe:101'],
  [
    'reserved',
    '0.0.0.0 0.1.2.3 :: ::7f00:1 224.0.0.1 255.255.255.255 198.18.0.1 2002:7f00:1:: 2001::1 fec0::1 ff02::1',
  ],
])('%s addresses', (kind, list) => {
  const addresses = list.split(' ');
  expect(addresses.map((address) => [address, addressKind(address)])).toEqual(addresses.map((one) => [one, kind]));
});

const admits = (policy, url, address = '8.8.8.8') => {
  try {
    admit(policy, new URL(url))(address);
    return true;
  } catch (error) {
    expect(error.name).toBe('ToolError');
    return false;
  }
};

test.each([
  ...[
    '2130706433',
    '0x7f.1',
    '0177.0.0.1',
    '127.1',
    '127.0.0.1.',
    '①②⑦.0.0.1',
    '%31%30.0.0.1',
    '0',
    '[::ffff:10.0.0.1]',
  ].map((host) => `http://${host}/`),
  'ftp://example.com/',
  'https://user:secret@example.com/',
])('refuses %s', (url) => {
  expect(admits(createPolicy(), url)).toBe(false);
});

test.each([
  ['wiki.corp', 'http://WIKI.corp.:81/', true],
  ['wiki.corp', 'http://sub.wiki.corp/', false],
  ['wiki.corp:80', 'http://wiki.corp/', true],
  ['wiki.corp:80', 'https://wiki.corp/', false],
  ['wiki.corp:443', 'https://wiki.corp/', true],
  [' http://Wiki.corp:8080/ ', 'http://wiki.corp:8080/', true],
  ['::1', 'http://[::1]:9/', true],
  ['[::1]:8', 'http://[::1]:9/', false],
])('allowed host %s, at a private address, and %s: %s', (entry, url, allowed) => {
  expect(admits(createPolicy([entry]), url, '10.0.0.1')).toBe(allowed);
});

test.each([
  ['example.com', 'https://docs.example.com./', true],
  ['*.Example.com', 'https://example.com/', true],
  ['bücher.example', 'https://xn--bcher-kva.example/', true],
  ['example.com', 'https://notexample.com/', false],
  ['example.com', 'https://example.com.other.test/', false],
])('allowed domain %s and %s: %s', (entry, url, allowed) => {
  expect(admits(createPolicy([], [entry]), url)).toBe(allowed);
});

test('an allowed domain does not open private addresses, and an allowed host must be in an allowed domain', () => {
  const policy = createPolicy(['wiki.corp'], ['example.com']);
  expect(admits(policy, 'https://example.com/', '10.0.0.1')).toBe(false);
  expect(admits(policy, 'https://wiki.corp/', '10.0.0.1')).toBe(false);
});

test('a run can narrow the domains, and never widen them', () => {
  const worker = createPolicy([], ['a.test', 'docs.b.test']);
  expect(narrow(worker, ['www.a.test', 'b.test', 'c.test']).domains).toEqual(['www.a.test', 'docs.b.test']);
  expect(admits(narrow(worker, ['c.test']), 'https://c.test/')).toBe(false);
  expect(admits(narrow(worker, []), 'https://c.test/')).toBe(false);
});

test.each([
  [{ allowHosts: ['10.0.0.0/8'] }, '"10.0.0.0/8" is not valid'],
  [{ allowHosts: ['wiki:99999'] }, 'HOST[:PORT]'],
  [{ allowHosts: ['*'] }, 'HOST[:PORT]'],
  [{ allowDomains: [''] }, 'allowed domain'],
  [{ allowDomains: ['a.test,b.test'] }, 'allowed domain'],
  [{ allowDomains: ['example.com/docs'] }, 'allowed domain'],
  [{ searxngUrl: 'localhost:8888' }, 'SearXNG URL'],
])('refuses the option %j', (options, words) => {
  expect(() => webTools(options)).toThrow(words);
});

test('only a page from an allowed host may use one', () => {
  const [policy, wiki] = [createPolicy(['wiki.test', 'app.test']), new URL('http://wiki.test/')];
  expect(() => admitForPage(policy, new URL('http://app.test/'), wiki)).not.toThrow();
  expect(() => admitForPage(policy, new URL('http://news.test/'), wiki)).toThrow('only a page from');
});
