import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { parsePublicUrl } from '../../src/console/access.js';
import { loadToken } from '../../src/console/token.js';
import { expectOneLine, newUser, scratch } from '../cli/support.js';
import { pathOf, useServers } from './support.js';

const serve = useServers();

test('every route needs the token', async () => {
  const { get, plain, token } = await serve();
  const { paths } = (await get('/api/openapi.json')).body;
  const routes = Object.entries(paths).flatMap(([path, of]) => Object.keys(of).map((method) => [method, path]));
  expect(routes.length).toBeGreaterThan(15);
  for (const [method, template] of [...routes, ['get', '/api/openapi.json'], ['get', '/api/unknown']]) {
    const path = template.replace(/\{\w+\}/g, '1');
    for (const headers of [{}, { authorization: 'Bearer' }, { authorization: `Bearer ${token}x` }]) {
      expect([path, (await plain(`${path}?token=${token}`, { method, ...headers })).status]).toEqual([path, 401]);
    }
  }
});

test('the link becomes a cookie that does not hold the token', async () => {
  const { plain, token } = await serve();
  expect((await plain('/?token=wrong')).headers['set-cookie']).toBeUndefined();
  const { status, headers } = await plain(`/?token=${token}&run=one`);
  expect([status, headers.location]).toEqual([303, '/?run=one']);
  const [cookie] = headers['set-cookie'];
  expect(cookie).toMatch(/HttpOnly; SameSite=Strict/);
  expect(cookie).not.toContain(token);
  expect((await plain('/api/server', { cookie: cookie.split(';')[0] })).status).toBe(200);
});

// Only root can act as another account.
(process.getuid?.() === 0 ? test : test.skip)(
  "the cookie is no use to another account's server that was sent it",
  async () => {
    const { plain, token, server } = await serve();
    const [cookie] = (await plain(`/?token=${token}`)).headers['set-cookie'][0].split(';');
    const script =
      'fetch(process.argv[1], { headers: JSON.parse(process.argv[2]) }).then((reply) => console.log(reply.status))';
    const statusFor = async (headers) => {
      const args = ['-e', script, `${server.url}/api/server`, JSON.stringify(headers)];
      return Number((await promisify(execFile)(process.execPath, args, { uid: 65534, cwd: '/', env: {} })).stdout);
    };
    expect([await statusFor({ cookie }), await statusFor({ authorization: `Bearer ${token}` })]).toEqual([401, 200]);
  },
);

test('another Host or Origin is refused, even with the token', async () => {
  const { plain, token, server } = await serve([], { publicUrls: [parsePublicUrl('https://dogged.example')] });
  const statusWith = async (headers) =>
    (await plain('/api/server', { authorization: `Bearer ${token}`, ...headers })).status;
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.other.example:80']) {
    expect([host, await statusWith({ host })]).toEqual([host, 403]);
  }
  for (const origin of ['https://other.example', 'null', 'http://127.0.0.1:1', 'http://dogged.example']) {
    expect([origin, await statusWith({ origin })]).toEqual([origin, 403]);
  }
  expect(await statusWith({ origin: server.url })).toBe(200);
  expect(await statusWith({ host: 'dogged.example', origin: 'https://dogged.example' })).toBe(200);
});

test('it serves its own page under a strict policy, and no other file', async () => {
  const { plain, open, start } = await serve(['<script>alert(1)</script>']);
  const page = await plain('/');
  expect(page.status).toBe(200);
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'.*script-src 'self';/);
  for (const path of ['/README.md', '/src/pay.ts', '/../server.js', '/%2e%2e/server.js', '/..%2fserver.js']) {
    expect(`${path} ${(await plain(path)).status}`).toMatch(/ 40[04]$/);
  }

  const run = await start();
  await run.result();
  const report = await open(`${pathOf(run)}/report?format=html`);
  expect(report.headers.get('content-security-policy')).toMatch(/; sandbox/);
  const markup = await report.text();
  expect(['alert(1)', '<script'].map((text) => markup.includes(text))).toEqual([true, false]);
});

test('a token is made once and kept private, unless one is given', async () => {
  const env = { DOGGED_HOME: scratch() };
  const [one, other] = await Promise.all([loadToken(env), loadToken(env)]);
  expect(one).toEqual(other);
  expect(statSync(one.file).mode & 0o777).toBe(0o600);
  expect(await loadToken({ ...env, DOGGED_TOKEN: 'mine' })).toEqual({ token: 'mine' });
  await expect(loadToken({ DOGGED_TOKEN: 'two words' })).rejects.toThrow(/no spaces/);
});

test('`dogged serve` refuses bad flags and a port in use, and keeps a given token out of its output', async () => {
  const user = await newUser(['Done.']);
  expectOneLine(await user.dogged(['serve', '--port', '70000']), /--port/);
  expectOneLine(await user.dogged(['serve', '--public-url', 'https://example.com/dogged']), /no path/);

  const env = { DOGGED_TOKEN: 'my-own-token', ANTHROPIC_API_KEY: '' };
  const server = user.begin(['serve', '--port', '0', '--json', '--provider', 'openai'], { env });
  await server.shows('A worker is serving');
  const { url } = JSON.parse(server.seen.stdout);
  expectOneLine(await user.dogged(['serve', '--port', new URL(url).port], { env }), /is in use/);

  const send = (path, init) => fetch(url + path, { ...init, headers: { authorization: 'Bearer my-own-token' } });
  const run = await (await send('/api/runs', { method: 'POST', body: '{"question": "Why?"}' })).json();
  await (await send(`${pathOf(run)}/events`)).text();
  expect(await (await send(pathOf(run))).json()).toMatchObject({
    answer: 'Done.',
    model: expect.stringMatching(/^gpt/),
  });
  const { stdout, stderr } = await server.stop('SIGINT');
  expect(stdout + stderr).not.toContain('my-own-token');
});
