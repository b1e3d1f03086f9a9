import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

export interface Ports {
  port: number;
  uiPort: number;
}

/** The former ports where they are free, so that running workers and old links find the server again. */
export async function choosePorts(former: Ports | undefined): Promise<Ports> {
  const port = await choosePort(former?.port, former?.uiPort);
  return { port, uiPort: await choosePort(former?.uiPort, port) };
}

async function choosePort(former: number | undefined, reserved: number | undefined): Promise<number> {
  if (former && (await isReleased(former))) return former;
  for (;;) {
    // Below the range that systems lend to outgoing connections, which could take the port between two starts.
    const port = randomInt(12_000, 30_000);
    if (port !== reserved && (await isFree(port))) return port;
  }
}

/** Waits up to a second, because a server that was just killed holds its ports for a moment longer. */
export async function isReleased(port: number): Promise<boolean> {
  for (let tries = 0; tries < 20; tries++) {
    if (await isFree(port)) return true;
    await sleep(50);
  }
  return false;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const probe = createServer((socket) => socket.destroy());
    probe.on('error', (error: NodeJS.ErrnoException) => (error.code === 'EADDRINUSE' ? resolve(false) : reject(error)));
    probe.listen({ port, host: LOOPBACK, exclusive: true }, () => probe.close(() => resolve(true)));
  });
}
