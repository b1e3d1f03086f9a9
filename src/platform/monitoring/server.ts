import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import type { Worker } from '@temporalio/worker';
import { DoggedError } from '../../schema/errors.js';
import { untilAborted } from '../abort.js';
import { messageOf } from '../causes.js';
import type { Metrics } from './metrics.js';
import { temporalMetrics } from './runtime.js';

/** What health is read from. */
export type Served = Pick<Worker, 'getState' | 'connection'>;

const TEXT = 'text/plain; version=0.0.4; charset=utf-8';
const PING_MS = 3000;

/** Why the worker cannot take work, if it cannot. */
async function findProblem(worker: Served | undefined): Promise<string | undefined> {
  const state = worker?.getState() ?? 'INITIALIZED';
  const connection = worker?.connection;
  if (!connection || state === 'INITIALIZED') return 'starting';
  if (state !== 'RUNNING') return 'stopping';
  const ping = connection.withDeadline(Date.now() + PING_MS, () => connection.workflowService.getSystemInfo({}));
  // The SDK goes on retrying past the deadline.
  return untilAborted(AbortSignal.timeout(PING_MS), ping).then(
    () => undefined,
    () => 'Temporal does not answer',
  );
}

export async function serveMetrics(metrics: Metrics, host: string, port: number) {
  let worker: Served | undefined;

  async function answer(path: string | undefined): Promise<[status: number, body: string]> {
    if (path === '/metrics') return [200, `${await metrics.text()}\n${await temporalMetrics()}`];
    if (path !== '/healthz') return [404, 'There are /healthz and /metrics.\n'];
    const problem = await findProblem(worker);
    return problem ? [503, `${problem}\n`] : [200, 'ok\n'];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url?.split('?')[0]).catch((error) => [500, messageOf(error)] as const);
    response.writeHead(status, { 'content-type': TEXT }).end(body);
  });
  await once(server.listen(port, host), 'listening').catch(({ code }) => {
    const cause = code === 'EADDRINUSE' ? 'the port is in use' : code;
    throw new DoggedError('usage', `Cannot serve metrics on ${host}, port ${port}: ${cause}.`);
  });
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    watch(served: Served) {
      worker = served;
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
