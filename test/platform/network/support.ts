// Proxies on loopback. They know only the names that a test gives them, and connect to nothing else.
import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { pipeline } from 'node:stream';
import { afterEach, beforeEach } from '@jest/globals';
import { proxyVariables } from '../../../src/platform/network/proxy.js';

const cleanups = [];
function clearVariables() {
  for (const name of Object.keys(proxyVariables())) delete process.env[name];
}
beforeEach(clearVariables);
afterEach(() => {
  clearVariables();
  for (const cleanup of cleanups.splice(0)) cleanup();
});

export const setVariables = (variables) => Object.assign(process.env, variables);
export const portIn = (address) => Number(/:(\d+)(\/|$)/.exec(address)[1]);

export async function listen(server) {
  cleanups.push(() => server.close());
  server.on('connection', (socket) => {
    socket.on('error', () => {});
    cleanups.push(() => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

export const join = (socket, port) => pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});

/** `routes` gives each HOST:PORT the loopback address behind it, or a status to answer. `login` is USER:PASSWORD. */
export async function startProxy(routes, { login } = {}) {
  const seen = [];
  function route(method, target, headers) {
    seen.push(`${method} ${target}`);
    if (login && headers['proxy-authorization'] !== `Basic ${Buffer.from(login).toString('base64')}`) return 407;
    return routes[target] ?? 502;
  }
  const server = createServer((request, response) => {
    const { hostname, port, pathname, search } = new URL(request.url);
    const to = route(request.method, `${hostname}:${port || 80}`, request.headers);
    if (typeof to === 'number') return response.writeHead(to).end();
    const { 'proxy-authorization': _login, ...headers } = request.headers;
    const options = { host: '127.0.0.1', port: portIn(to), path: pathname + search, method: request.method, headers };
    const onward = forward({ ...options, agent: false }, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    pipeline(request, onward, () => {});
  });
  server.on('connect', (request, socket) => {
    const to = route('CONNECT', request.url, request.headers);
    if (typeof to === 'number') return socket.end(`HTTP/1.1 ${to} No\r\ncontent-length: 0\r\n\r\n`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    join(socket, portIn(to));
  });
  const address = await listen(server);
  const userInfo = login ? `${login.split(':').map(encodeURIComponent).join(':')}@` : '';
  return { address, url: `http://${userInfo}${address}`, seen };
}

/** A SOCKS5 proxy with no login. */
export function startSocksProxy(routes) {
  const server = createTcpServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    const [request] = await once(socket, 'data');
    const to = routes[`${request.subarray(5, -2)}:${request.readUInt16BE(request.length - 2)}`];
    socket.write(Buffer.from([5, to ? 0 : 4, 0, 1, 0, 0, 0, 0, 0, 0]));
    if (to) join(socket, portIn(to));
    else socket.end();
  });
  return listen(server);
}

/** An address on which a server of ours has just stopped listening. */
export async function closedAddress() {
  const server = createTcpServer();
  const address = await listen(server);
  await once(server.close(), 'close');
  return address;
}
