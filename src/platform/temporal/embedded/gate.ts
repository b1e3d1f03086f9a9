// The program that stands in front of the embedded server. It starts the server, and neither outlives the other.
// Where both are in a network namespace, the listening sockets that it is handed are the only way in.
import { spawn } from 'node:child_process';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { connect, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { findOwner } from './owners.js';
import type { Address } from './ports.js';

export interface GateOrders {
  cli: string;
  args: string[];
  /** Where the server itself listens. */
  inner: { grpc: Address; ui: Address };
  /** The one user to let in, and the descriptors of the socket tables. Absent where the system cannot tell. */
  owner?: { uid: number; tables: number[] };
}

export type GateReport = { pid: number; gatePid: number } | { ending: string };

/** With any port, for a tunnel. */
const LOCAL_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

function startServer({ cli, args }: GateOrders): void {
  // This ends the process group once its input closes, as after SIGKILL. Windows ends a program's children itself.
  if (process.platform !== 'win32') spawn('/bin/sh', ['-c', 'read _; kill -9 0'], { stdio: ['pipe', 1, 2] });
  const report = (message: GateReport, then = () => {}) => process.send?.(message, then);
  const end = (ending: string) => report({ ending }, () => process.exit(1));
  const server = spawn(cli, args, { stdio: ['ignore', 1, 2], windowsHide: true });
  server.on('spawn', () => report({ pid: server.pid as number, gatePid: process.pid }));
  server.on('error', (error) => end(error.message));
  server.on('exit', (code, signal) => end(`${cli} ended with ${signal ?? `exit code ${code}`}`));
}

function relay(client: Socket, to: Address): void {
  const server = connect({ ...to, noDelay: true });
  client.setNoDelay().pipe(server).pipe(client);
  client.on('error', () => server.destroy());
  server.on('error', () => client.destroy());
}

/** A web page can reach the loopback through its owner's browser, but cannot choose these two headers. */
function relayPage(incoming: IncomingMessage, outgoing: ServerResponse, to: Address): void {
  const { method, url: path, headers } = incoming;
  const { host = '', origin = `http://${host}` } = headers;
  if (!LOCAL_HOST.test(host) || origin !== `http://${host}`) {
    outgoing.writeHead(403, { 'content-type': 'text/plain' });
    outgoing.end('The Temporal UI answers only its own pages, at 127.0.0.1 or localhost.\n');
    return;
  }
  const forwarded = request({ ...to, method, path, headers }, (answer) => {
    pipeline(answer, outgoing.writeHead(answer.statusCode as number, answer.rawHeaders), () => {});
  });
  incoming.pipe(forwarded).on('error', () => outgoing.destroy());
  outgoing.on('close', () => forwarded.destroy());
}

process.on('message', ({ door, orders }: { door: 'grpc' | 'ui'; orders: GateOrders }, handle) => {
  const { owner, inner } = orders;
  const pages = createServer((incoming, outgoing) => relayPage(incoming, outgoing, inner.ui));
  (handle as Server).on('connection', (client) => {
    if (owner && findOwner(client, owner.tables) !== owner.uid) client.destroy();
    else if (door === 'grpc') relay(client, inner.grpc);
    else pages.emit('connection', client.setNoDelay());
  });
  // The last door to be handed over.
  if (door === 'ui') startServer(orders);
});
