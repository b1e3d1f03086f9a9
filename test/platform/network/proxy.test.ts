import { expect, test } from '@jest/globals';
import { proxiesInUse, proxyFor } from '../../../src/platform/network/proxy.js';

const addressFor = (url, env) => proxyFor(new URL(url), env)?.address;

test.each([
  ['https://a.test', { HTTPS_PROXY: 'http://s:1', HTTP_PROXY: 'http://p:2' }, 's:1'],
  ['http://a.test', { HTTPS_PROXY: 'http://s:1', HTTP_PROXY: 'http://p:2' }, 'p:2'],
  ['https://a.test', { HTTP_PROXY: 'http://p:2' }, undefined],
  ['http://a.test', { HTTPS_PROXY: 'http://s:1' }, undefined],
  ['https://a.test', { HTTPS_PROXY: 'upper:1', https_proxy: 'lower:1' }, 'lower:1'],
  ['https://a.test', { HTTPS_PROXY: ' upper:1\r', https_proxy: '' }, 'upper:1'],
  ['https://a.test', { all_proxy: 'all:1', HTTPS_PROXY: 's:1' }, 's:1'],
  ['http://a.test', { ALL_PROXY: 'socks5h://all', HTTPS_PROXY: 's:1' }, 'all:1080'],
  ['http://a.test', { http_proxy: 'HTTP://p:80/' }, 'p:80'],
  ['http://a.test', { http_proxy: 'p' }, 'p:1080'],
  ['http://a.test', { http_proxy: 'https://[::1]' }, '[::1]:443'],
  ['http://localhost', { http_proxy: 'p:1' }, 'p:1'],
  ['http://a.test', { http_proxy: 'p:1', no_proxy: 'b.test', NO_PROXY: 'a.test' }, 'p:1'],
])('%s with %j goes through %s', (url, env, address) => {
  expect(addressFor(url, env)).toBe(address);
});

test.each([
  ['*', 'https://a.test', true],
  ['a.test', 'https://a.test', true],
  ['a.test', 'https://www.a.test.', true],
  ['a.test', 'https://nota.test', false],
  ['www.a.test', 'https://a.test', false],
  ['.A.test.', 'https://a.test', true],
  ['*.a.test', 'https://b.a.test', true],
  ['b.test, a.test,,', 'https://a.test', true],
  ['b.test a.test', 'https://a.test', true],
  [',', 'https://a.test', false],
  ['a.test:443', 'https://a.test', true],
  ['a.test:8443', 'https://a.test', false],
  ['10.1.2.3', 'http://10.1.2.3:81', true],
  ['10.1.2.3:81', 'http://10.1.2.3', false],
  ['2.3', 'http://10.1.2.3', false],
  ['10.0.0.0/8', 'http://10.1.2.3', true],
  ['10.0.0.0/16', 'http://10.1.2.3', false],
  ['10.0.0.0/99,10.0.0.0/', 'http://10.1.2.3', false],
  ['127.0.0.0/8', 'http://localhost', false],
  ['::1', 'http://[0:0::1]:81', true],
  ['[::1]:81', 'http://[::1]:81', true],
  ['fd00::/8', 'http://[fd12::1]', true],
  ['0.0.0.0/0', 'http://[fd12::1]', false],
])('NO_PROXY=%s exempts %s: %s', (list, url, isExempt) => {
  expect(addressFor(url, { ALL_PROXY: 'p:1', NO_PROXY: list })).toBe(isExempt ? undefined : 'p:1');
});

test.each([
  ['corp%5Cme:p%40ss@p:1', { username: 'corp\\me', password: 'p@ss' }],
  ['http://me:p@ss:100%@p:1', { username: 'me', password: 'p@ss:100%' }],
  ['http://token@p:1', { username: 'token', password: '' }],
])('reads the login in %s', (value, login) => {
  expect(proxyFor(new URL('https://a.test'), { HTTPS_PROXY: value })).toMatchObject({ address: 'p:1', login });
});

test.each(['ftp://me:hunter2@p', 'http://me:hunter2@p:port', 'http://me:12/hunter2@p:1', 'http://', 'a b'])(
  'refuses %s by its name alone',
  (value) => {
    expect(() => proxiesInUse({ HTTP_PROXY: value })).toThrow(/^HTTP_PROXY must be (?!.*hunter2)/);
    expect(proxiesInUse({ HTTP_PROXY: value, NO_PROXY: '*' })).toEqual([]);
  },
);
