import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, jest, test } from '@jest/globals';
import { builtFile } from '../../../src/platform/children.js';
import { findProcesses } from '../../../src/platform/temporal/embedded/processes.js';
import { setVariables, startProxy } from '../../platform/network/support.js';
import { describeInBrowser } from '../../support/browser.js';
import { until } from '../../support/waiting.js';
import { final, redirect, serve, startSite, tools } from './support.js';

const app = (script, more = '') =>
  serve('text/html', `<div id="root"></div>${more}<script type="module">${script}</script>`);
const script = (code) => serve('text/javascript', code);

afterEach(() => jest.restoreAllMocks());

test('with no browser, a shell is refused with what to install, and a part of a page is marked', async () => {
  jest.replaceProperty(process, 'env', {});
  const site = await startSite({
    '/': app(''),
    '/part': serve('text/html', '<p>Our prices:</p><div id="prices"></div><script src="a.js"></script>'),
  });
  const { fetch } = tools({ allowHosts: [site.host], browser: process.platform === 'linux' ? undefined : 'off' });
  await expect(fetch({ url: site.url })).rejects.toMatchObject(final('needs JavaScript'));
  expect((await fetch({ url: `${site.url}/part` })).text).toMatch(/^Our prices:\n\n\[not read: .*(install Chrome|off)/);
  expect(() => tools({ browser: 'no-such-browser' })).toThrow('"no-such-browser" cannot be run');
});

test('in a private run, nobody has vouched for the fragment that a script would see', async () => {
  const site = await startSite({ '/': app('') });
  const { fetch } = tools({ allowHosts: [site.host], browser: process.execPath });
  const beforeSending = ({ addresses }) => {
    if (!addresses.includes(site.url)) throw new Error('held');
  };
  await expect(fetch({ url: `${site.url}/#/salary=90` }, { beforeSending })).rejects.toThrow('held');
});

describeInBrowser('in a browser', () => {
  const browser = process.env.CHROMIUM_PATH;

  test('a page gets what it may ask for, and reaches nothing else by any road', async () => {
    const other = await startSite({ '/': serve('text/plain', 'secret', { 'access-control-allow-origin': '*' }) });
    const udp = createSocket('udp4').unref();
    let reached = 0;
    other.server.on('connection', () => reached++);
    await once(udp.on('message', () => reached++).bind(0, '127.0.0.1'), 'listening');
    const attempts = `[
      () => fetch('${other.url}'),
      () => fetch('http://localhost:${other.port}'),
      () => fetch('/away'),
      () => fetch('/data', { method: 'DELETE' }),
      () => fetch('file://${import.meta.filename}'),
      () => new Promise((done, fail) => Object.assign(new WebSocket('ws://${other.host}'), { onmessage: done, onclose: fail })),
      () => new WebTransport('https://127.0.0.1:${udp.address().port}').ready,
    ].map(async (attempt) => attempt())`;
    const count = `(await Promise.allSettled(${attempts})).filter(({ status }) => status === 'fulfilled').length`;
    const site = await startSite({
      '/': app(
        `const heard = (source) => new Promise((done) => (source.onmessage = ({ data }) => done(data)));
        navigator.sendBeacon('${other.url}');
        open('${other.url}');
        try {
          const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udp.address().port}' }] });
          peer.createDataChannel('');
          await peer.setLocalDescription();
        } catch {}
        const parts = [location.hash, await (await fetch('/moved')).text(), ${count},
          await heard(new Worker('/worker.js', { type: 'module' })), await heard(new WebSocket('/live'))];
        await fetch('/data', { method: 'POST', body: 'query' });
        root.attachShadow({ mode: 'open' }).innerHTML = '<p>' + parts.join(' ');`,
        `<link rel="preconnect" href="${other.url}"><link rel="prefetch" href="${other.url}"><img src="${other.url}">
        <iframe hidden src="${other.url}"></iframe>`,
      ),
      '/worker.js': script(`postMessage(await (await fetch('/data')).text() + ' ' + ${count})`),
      '/moved': (response) => response.writeHead(302, { location: '/data', 'set-cookie': 'seen=1' }).end(),
      '/data': serve('text/plain', 'Größe'),
      '/away': redirect(other.url),
    });
    site.server.on('upgrade', ({ headers }, socket) => {
      const key = createHash('sha1').update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
      const accept = `Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${key.digest('base64')}`;
      socket.on('error', () => {}).end(`HTTP/1.1 101 OK\r\n${accept}\r\n\r\n\x81\x04live`, 'latin1');
    });
    const { fetch } = tools({ allowHosts: [site.host], browser });
    const { text, origin } = await fetch({ url: `${site.url}/#/guide` }).finally(() => udp.close());
    expect(text).toMatch(/#\/guide Größe 0 Größe 0 live\n.*\[not read: .*requests failed/s);
    expect(origin.url).toBe(`${site.url}/#/guide`);
    expect(reached).toBe(0);
    expect(site.requests.find(({ url }) => url.pathname === '/data').headers.cookie).toBe('seen=1');
  }, 120_000);

  test('a host that a private run may not reach holds the whole call', async () => {
    const other = await startSite({});
    const site = await startSite({ '/': app(`fetch('${other.url}/' + location.search); root.append('Hello')`) });
    const { fetch } = tools({ allowHosts: [site.host, other.host], browser });
    const beforeSending = ({ to }) => {
      if (to !== site.host) throw new Error(`held for ${to}`);
    };
    await expect(fetch({ url: site.url }, { beforeSending })).rejects.toThrow(`held for ${other.host}`);
    expect(other.requests).toEqual([]);
  }, 120_000);

  test('a shell whose script is outside the allowed domains is not read', async () => {
    const other = await startSite({ '/a.js': script("root.append('Hello')") }, 'localhost');
    const site = await startSite({ '/': app('', `<script src="${other.url}/a.js"></script>`) });
    const proxy = await startProxy({ [site.host]: site.host });
    setVariables({ HTTP_PROXY: proxy.url });
    const { fetch } = tools({ allowHosts: [site.host, other.host], browser });
    const fetching = fetch({ url: site.url }, { domains: ['127.0.0.1'] });
    await expect(fetching).rejects.toMatchObject(final('outside the allowed domains'));
    // The plain fetch and the browser's, and nothing of the browser's own.
    expect(proxy.seen).toEqual([`GET ${site.host}`, `GET ${site.host}`]);
    expect(other.requests).toEqual([]);
  }, 120_000);

  test("a browser has none of its worker's keys, and goes with its profile when the worker is killed", async () => {
    const site = await startSite({ '/': app("await fetch('/begun'); for (;;);") });
    const folder = mkdtempSync(join(tmpdir(), 'w-'));
    const code = `const { webTools } = await import('${builtFile('tools/web/index.js')}');
      const [fetch] = webTools(${JSON.stringify({ allowHosts: [site.host], browser })});
      await fetch.call({ url: '${site.url}' }, { signal: new AbortController().signal });`;
    const env = { ...process.env, TMPDIR: folder, SHOP_PASSWORD: 'hunter2' };
    const worker = spawn(process.execPath, ['--input-type=module', '-e', code], { env, stdio: 'ignore' });
    try {
      await until(() => site.requests.some(({ url }) => url.pathname === '/begun'));
      const pids = await findProcesses(folder);
      expect(pids.length).toBeGreaterThan(2);
      // The driver, from which the others descend.
      if (process.platform === 'linux') {
        const [driver] = await findProcesses(`driver.js ${folder}`);
        expect(readFileSync(`/proc/${driver}/environ`, 'utf8')).not.toContain('hunter2');
      }
    } finally {
      worker.kill('SIGKILL');
    }
    await until(async () => (await findProcesses(folder)).length === 0);
    expect(readdirSync(folder)).toEqual([]);
    rmSync(folder, { recursive: true });
  }, 120_000);
});
