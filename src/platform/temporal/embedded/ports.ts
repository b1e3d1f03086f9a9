import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

export interface Ports {
  port: number;
  uiPort: number;
}

export interface Address {
  host: string;
  port: number;
}

/** Some of the ports to which the Fetch standard forbids a browser to connect. */
const BARRED_TO_BROWSERS = [1719, 1720, 1723, 3659, 4045, 6566, 6665, 6666, 6667, 6668, 6669, 6697, 10_080];

/**
 * Where the server listens behind its gate when it has no namespace. Its UI cannot be made to check `Host`, so it goes
 * where no web page can reach it. Linux has millions of loopback addresses, so there these few ports never run out.
 */
export async function chooseInnerAddresses(outer: Ports): Promise<{ grpc: Address; ui: Address }> {
  const host = process.platform === 'linux' ? [127, ...[1, 2, 3].map(() => randomInt(1, 255))].join('.') : LOOPBACK;
  const grpc = { host: LOOPBACK, port: await choosePort(undefined, outer.port, outer.uiPort) };
  for (const port of BARRED_TO_BROWSERS) if (await isFree(port, host)) return { grpc, ui: { host, port } };
  throw new Error(`it needs one of the ports ${BARRED_TO_BROWSERS.join(', ')}, and all are taken`);
}

/** The former ports where they are free, so that running workers and old links find the server again. */
export async function choosePorts(former: Ports | undefined): Promise<Ports> {
  const port = await choosePort(former?.port, former?.uiPort);
  return { port, uiPort: await choosePort(former?.uiPort, port) };
}

async function choosePort(former: number | undefined, ...reserved: (number | undefined)[]): Promise<number> {
  if (former && (await isReleased(former))) return former;
  for (;;) {
    // Below the range that systems lend to outgoing connections, which could take the port between two starts.
    const port = randomInt(12_000, 30_000);
    if (!reserved.includes(port) && (await isFree(port))) return port;
  }
}

/** Waits up to a second, because a server that was just killed holds its ports for a moment longer. */
async function isReleased(port: number): Promise<boolean> {
  for (let tries = 0; tries < 20; tries++) {
    if (await isFree(port)) return true;
    await sleep(50);
  }
  return false;
}

function isFree(port: number, host = LOOPBACK): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer((socket) => socket.destroy());
    probe.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EADDRINUSE' ? resolve(false) : reject(error)));
    probe.listen({ port, host, exclusive: true }, () => probe.close(() => resolve(true)));
  });
}

export function locate({ port, uiPort }: Ports): { address: string; uiUrl: string } {
  return { address: `${LOOPBACK}:${port}`, uiUrl: `http://${LOOPBACK}:${uiPort}` };
}
