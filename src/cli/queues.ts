// Which worker may serve a run, and what to tell the user when none does.

import type { Client } from '@temporalio/client';
import { belongsTo, DEMO_QUEUE_PREFIX } from '../platform/home.js';
import { commandLine } from '../platform/invocation.js';
import { findPollers } from '../runs/history/liveness.js';
import { DoggedError } from '../schema/errors.js';
import type { PendingApproval, RunStatus } from '../schema/result.js';
import { configOption, hostOption, queueOptions, servingOptions, toFlagWords } from './flags.js';
import type { Settings } from './settings.js';

const PRIVATE_QUEUE = /^dogged-(?:(.+)-)?[\da-f]{12}(?:~[\da-f]{8})?$/;
/** A worker's poll lasts a minute at most. */
const POLL_MS = 70_000;

type Placed = Pick<RunStatus, 'id' | 'taskQueue'>;

/** The workers that have asked this queue for work lately. One that was killed stays listed for about a minute. */
export async function workersOn(client: Client, taskQueue: string): Promise<string[]> {
  const pollers = await findPollers(client, taskQueue);
  return pollers.filter(({ seenAt }) => Date.now() - seenAt < POLL_MS).map(({ identity }) => identity);
}

export const isOwn = ({ ownQueue }: Settings, taskQueue: string) => belongsTo(ownQueue, taskQueue);

/** Whether a command that follows a run on this queue hosts a worker. */
export function hostsOn(settings: Settings, taskQueue: string): boolean {
  const { flags } = settings;
  if (isOwn(settings, taskQueue) || flags.worker) return true;
  const [idle] = toFlagWords({ ...flags, allowDomains: undefined }, servingOptions());
  if (!idle) return false;
  throw new DoggedError(
    'usage',
    `${idle} is for a worker, and on task queue "${taskQueue}" none is hosted without --worker.`,
  );
}

export const isForeign = (settings: Settings, taskQueue: string) =>
  PRIVATE_QUEUE.test(taskQueue) && !isOwn(settings, taskQueue) && taskQueue !== settings.namedQueue;

export function otherFolder(taskQueue: string): string {
  const name = PRIVATE_QUEUE.exec(taskQueue)?.[1];
  return `another folder${name ? ` (named like "${name}")` : ''} or DOGGED_HOME`;
}

/** As `hostsOn`, for a run that exists. It refuses to serve a run from any root but its own. */
export function hostsFor(settings: Settings, { id, taskQueue, served }: Placed & Pick<RunStatus, 'served'>): boolean {
  const refuse = (problem: string) => new DoggedError('usage', `Run "${id}" ${problem}.`);
  const asked = settings.flags.taskQueue;
  if (taskQueue.startsWith(DEMO_QUEUE_PREFIX)) throw refuse("is the demo's. Ask your own question with `dogged run`");
  if (asked !== undefined && asked !== taskQueue) throw refuse(`is on task queue "${taskQueue}", not "${asked}"`);
  if (!isForeign(settings, taskQueue)) return hostsOn(settings, taskQueue);
  if (served) return false;
  throw refuse(`belongs to ${otherFolder(taskQueue)}. Give this command there, or name that folder with --root`);
}

/** A command about a run, for which only the config matters. */
export const clientCommand = ({ flags }: Settings, ...words: string[]) =>
  commandLine(...words, ...toFlagWords(flags, [configOption()]));

/** A command that hosts a worker as this one does. */
export const hostingCommand = (settings: Settings, ...words: string[]) =>
  clientCommand(
    settings,
    ...words,
    ...toFlagWords(settings.flags, [...queueOptions(), hostOption(), ...servingOptions()]),
  );

export function workerCommand(settings: Settings, taskQueue: string): string {
  const { root } = settings.flags;
  const place = { root, taskQueue: taskQueue === settings.ownQueue ? undefined : taskQueue };
  return clientCommand(settings, 'worker', ...toFlagWords(place, queueOptions()));
}

export function unservedAdvice(settings: Settings, { id, taskQueue }: Placed): string {
  const resume = (...words: string[]) => `\`${hostingCommand(settings, 'resume', id, ...words)}\``;
  if (taskQueue.startsWith(DEMO_QUEUE_PREFIX)) return 'No worker of the demo is serving this run.';
  if (isForeign(settings, taskQueue)) {
    return `No worker is serving this run. It belongs to ${otherFolder(taskQueue)}: use ${resume()} there.`;
  }
  const here = isOwn(settings, taskQueue) || settings.flags.worker ? resume() : resume('--worker');
  return `No worker is serving this run. Start one with \`${workerCommand(settings, taskQueue)}\`, or use ${here}.`;
}

export function decisionAdvice(settings: Settings, id: string, { id: call, always }: PendingApproval): string {
  const lasting = always ? ` Approve with \`--always\` to allow ${always} for the rest of the run.` : '';
  const command = (verb: string) => `\`${clientCommand(settings, verb, id, call)}\``;
  return `Answer with ${command('approve')} or ${command('deny')}.${lasting}`;
}
