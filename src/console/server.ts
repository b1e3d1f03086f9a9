import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { DoggedError } from '../schema/errors.js';
import { oneLine } from '../workflows/rules/text.js';
import { type AppOptions, createApp } from './app.js';

export const DEFAULT_PORT = 7380;
const LOOPBACK = '127.0.0.1';

export interface ConsoleOptions
  extends Omit<AppOptions, 'hostname' | 'publicUrls'>,
    Partial<Pick<AppOptions, 'hostname' | 'publicUrls'>> {
  /** 0 takes any free one. */
  port?: number;
}

export interface RunningConsole {
  /** Where it listens, with no trailing slash. */
  url: string;
  /** The address for a browser, with the token. */
  link: string;
  close(): Promise<void>;
}

function cannotListen(cause: NodeJS.ErrnoException, hostname: string, port: number): DoggedError {
  const message =
    cause.code === 'EADDRINUSE'
      ? `Port ${port} is in use. Choose another with --port.`
      : `Cannot listen on ${oneLine(hostname, 100)}, port ${port} (${cause.code}). Check --host and --port.`;
  return new DoggedError('usage', message, { cause });
}

/** Serves the console and the HTTP API. */
export async function startConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const { hostname = LOOPBACK, port = DEFAULT_PORT, publicUrls = [], token } = options;
  const app = createApp({ ...options, hostname, publicUrls });
  // A hosted worker shares this process's Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, hostname), 'listening').catch((error) =>
    Promise.reject(cannotListen(error, hostname, port)),
  );
  const { address, port: taken } = server.address() as AddressInfo;
  const reachedAt = ['0.0.0.0', '::'].includes(address) ? LOOPBACK : hostname;
  const url = `http://${isIPv6(reachedAt) ? `[${reachedAt}]` : reachedAt}:${taken}`;
  return {
    url,
    link: `${publicUrls[0]?.origin ?? url}/?token=${encodeURIComponent(token)}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await Promise.all([closed, app.close()]);
    },
  };
}
