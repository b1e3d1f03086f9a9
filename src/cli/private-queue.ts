// How a command that hosts a worker takes its place on a folder's private queue.
import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { sendSignal } from '../platform/temporal/embedded/processes.js';
import type { Dogged } from '../runs/dogged.js';
import {
  boundRuns,
  type Claim,
  claimQueue,
  type Host,
  hasOptions,
  isRunning,
  liveWorkers,
  QueueTaken,
  termsOf,
} from '../runs/queue-claims.js';
import type { WorkerOptions } from '../worker.js';
import { IS_RUN } from '../workflows/rules/survey/protocol.js';
import { withFlagNames } from './flags.js';
import { isOwn, workersOn } from './queues.js';
import type { Settings } from './settings.js';
import { say } from './terminal/output.js';

export interface Hosting {
  host: Host;
  taskQueue: string;
  /** The run to go on with. Without one, a `run` host is about to start its own, which can go on any queue. */
  run?: string;
}

/** Two configs can describe their tools alike and give them different code. */
const termsFor = ({ flags, config }: Settings, options: WorkerOptions) =>
  termsOf({ ...options, config: config.tools?.length ? resolve(flags.config ?? '') : undefined });

/** Why a new run and its worker should keep off the queue, although no claim says so. */
async function findStrangers(dogged: Dogged, queue: string, { terms }: Claim): Promise<string | undefined> {
  const client = dogged.temporal;
  const workers = liveWorkers(queue);
  // A worker of an earlier release makes no claim.
  for (const identity of await workersOn(client, queue)) {
    const pid = Number.parseInt(identity, 10);
    const isHere = identity === `${pid}@${hostname()}` && sendSignal(pid, 0);
    if (isHere && !workers.some((worker) => worker.pid === pid)) return `process ${pid} is serving this folder`;
  }
  if (workers.some(({ host }) => host !== 'run')) return undefined;
  const query = `TaskQueue="${queue}" AND ${IS_RUN} AND ExecutionStatus="Running"`;
  const { namespace } = client.options;
  const { executions } = await client.workflowService.listWorkflowExecutions({ namespace, query });
  const bound = boundRuns(queue);
  for (const { execution, parentExecution } of executions) {
    const id = execution?.workflowId ?? '';
    if (!parentExecution && !bound.includes(id) && (await isRunning(client, id))) {
      return `the run "${id}" is waiting for this folder's worker`;
    }
  }
  const schedules = hasOptions(terms) ? await dogged.schedules.list() : [];
  const name = schedules.find(({ taskQueue }) => taskQueue === queue)?.name;
  return name && `the schedule "${name}" starts runs in this folder`;
}

/** Returns the queue to serve. A new run that cannot share the private queue gets one of its own. */
export async function takeQueue(dogged: Dogged, settings: Settings, options: WorkerOptions, hosting: Hosting) {
  const { host, taskQueue, run } = hosting;
  if (!isOwn(settings, taskQueue)) return taskQueue;
  const claim = { host, terms: termsFor(settings, options) };
  const takeOver = settings.namedQueue === taskQueue;
  const take = async (queue: string) => {
    process.once('exit', await claimQueue(dogged.temporal, queue, claim, { run, takeOver }));
    return queue;
  };
  if (host !== 'run' || run !== undefined || takeOver) return take(taskQueue);

  const stepAside = (reason: string) => {
    say(`This run gets a task queue of its own, because ${withFlagNames(reason)}.`);
    return take(`${settings.ownQueue}~${randomBytes(4).toString('hex')}`);
  };
  const stranger = await findStrangers(dogged, taskQueue, claim);
  if (stranger) return stepAside(stranger);
  return take(taskQueue).catch((error) =>
    error instanceof QueueTaken ? stepAside(error.reason) : Promise.reject(error),
  );
}
