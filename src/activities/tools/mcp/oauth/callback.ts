import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Callback {
  url: string;
  /** What the browser brings back. */
  wait(signal: AbortSignal): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on this machine for the end of one sign-in. A request without its `state` changes nothing. */
export async function listenForCallback(state: string, port = 0): Promise<Callback> {
  const server = createServer((request, response) => {
    const parameters = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    const isOurs = parameters.get('state') === state;
    const outcome = parameters.has('code')
      ? 'You can close this tab, and go back to dogged.'
      : 'The sign-in was refused.';
    response
      .writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' })
      .end(isOurs ? outcome : 'This is not the sign-in that dogged waits for.', () => {
        if (isOurs) server.emit('callback', parameters);
      });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    wait: async (signal) => (await once(server, 'callback', { signal }))[0],
    close: () => server.close().closeAllConnections(),
  };
}
