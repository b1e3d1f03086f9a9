// Any worker on a task queue can take any step of any run there. So that a run on a private queue gets only what its
// own command had, the home records the terms of each worker and run, and a worker on other terms is kept off the queue.
import { createHash, createHmac, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import stringify from 'safe-stable-stringify';
import { doggedHome } from '../platform/home.js';
import { replaceFile } from '../platform/replace-file.js';
import { withLock } from '../platform/temporal/embedded/lock.js';
import { sendSignal } from '../platform/temporal/embedded/processes.js';
import { DoggedError } from '../schema/errors.js';
import { unlessNotFound } from './history/events.js';

/** All that a worker can do for a run, and with whose key: by option, or by variable in capitals. It holds keys. */
type Terms = Record<string, string>;

/** The options that give a run nothing. Any other is a term, so a new one is covered unless it is named here. */
const NO_TERMS = /^(root|taskQueue|prices|helperModel|maxModelCalls|(stall|heartbeat)Timeout|metrics\w+|onRunLog)$/;
/** Keys, and the addresses that a run's text is sent to. */
const VARIABLES = /^(ANTHROPIC_|OPENAI_|OTEL_|DOGGED_EMBEDDINGS|DOGGED_WEBHOOK_SECRET$|(HTTPS?|ALL)_PROXY$)/i;
/** Only a server gets any text. */
const staysHere = (name: string, value: string) => /embeddings$/i.test(name) && /^"(local|off)"$/i.test(value);
const RENEW_MS = 5000;
/** A live pid proves nothing, as pids are reused. */
const STALE_MS = 60_000;
const RUNNING = 1;

/** Of a client, only such plain settings as its address and key are the same in every process. */
function comparable(_name: string, value: unknown): unknown {
  if (typeof value === 'function') return String(value);
  if (typeof value !== 'object' || !value || [undefined, 'Object', 'Array'].includes(value.constructor?.name))
    return value;
  return Object.fromEntries(Object.entries(value).filter(([, each]) => typeof each === 'string'));
}

export function termsOf(options: object, env = process.env): Terms {
  const variables = Object.entries(env).filter(([name]) => VARIABLES.test(name));
  const given = [
    ...Object.entries(options).filter(([name]) => !NO_TERMS.test(name)),
    ...variables.map(([name, value]) => [name.toUpperCase(), value?.trim()] as const),
  ].map(([name, value]) => [name, stringify(value, comparable) ?? ''] as const);
  const isEmpty = (value: string) => ['', '""', 'false', 'null', '[]', '{}'].includes(value);
  return Object.fromEntries(given.filter(([name, value]) => !isEmpty(value) && !staysHere(name, value)));
}

const isOption = (term: string) => /^[a-z]/.test(term);
export const hasOptions = (terms: Terms) => Object.keys(terms).some(isOption);

/** `run` is any command that stays with one run. The runs of that and of `serve` are bound to their terms. */
export type Host = 'run' | 'serve' | 'worker';

export interface Claim {
  host: Host;
  terms: Terms;
}

/** A worker's file has a `pid`, and a run's an `id`. */
interface Entry {
  file: string;
  host: Host;
  pid?: number;
  id?: string;
  salt: string;
  digests: Terms;
}

/** This process's claims, by queue. */
const held = new Map<string, Claim>();

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);
const folderOf = (queue: string) => join(doggedHome(), 'queues', sha256(queue));
const workerFile = (queue: string) => join(folderOf(queue), `worker-${process.pid}.json`);
const runFile = (queue: string, id: string) => join(folderOf(queue), `run-${sha256(id)}.json`);
const digest = (salt: string, value: string | undefined) =>
  value && createHmac('sha256', salt).update(value).digest('hex');

function write(file: string, { host, terms }: Claim, owner: Pick<Entry, 'pid' | 'id'>): Promise<void> {
  const salt = randomUUID();
  const digests = Object.fromEntries(Object.entries(terms).map(([name, value]) => [name, digest(salt, value)]));
  return replaceFile(file, JSON.stringify({ host, ...owner, salt, digests }), 0o600);
}

function read(queue: string, kind: 'worker' | 'run'): Entry[] {
  const folder = folderOf(queue);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names
    .filter((name) => name.startsWith(kind) && name.endsWith('.json'))
    .flatMap((name) => {
      const file = join(folder, name);
      try {
        return { ...JSON.parse(readFileSync(file, 'utf8')), file };
      } catch {
        // Its worker has just ended.
        return [];
      }
    });
}

/** The other processes that serve this queue. */
export function liveWorkers(queue: string): Entry[] {
  return read(queue, 'worker').filter(({ file, pid = 0 }) => {
    if (!sendSignal(pid, 0)) rmSync(file, { force: true });
    const renewedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return pid !== process.pid && Date.now() - renewedAt < STALE_MS;
  });
}

export const boundRuns = (queue: string) => read(queue, 'run').map(({ id }) => id);

export async function isRunning(client: Client, workflowId = ''): Promise<boolean> {
  const request = { namespace: client.options.namespace, execution: { workflowId } };
  const found = await client.workflowService.describeWorkflowExecution(request).catch(unlessNotFound);
  return (found?.workflowExecutionInfo?.status as number) === RUNNING;
}

function differences({ salt, digests }: Entry, terms: Terms): string[] {
  return Object.keys({ ...digests, ...terms }).filter((name) => digests[name] !== digest(salt, terms[name]));
}

const listed = (names: string[]) => names.map((name) => (isOption(name) ? `\`${name}\`` : name)).join(', ');

export class QueueTaken extends DoggedError {
  constructor(
    /** As in `process 12 is serving this folder with other settings (…)`. */
    readonly reason: string,
    advice: string,
    readonly byLiveWorker: boolean,
  ) {
    super('usage', `No worker can start here: ${reason}. ${advice}.`);
  }
}

interface ClaimOptions {
  /** The run that the command was told to go on with, which takes the new terms. */
  run?: string;
  /** So do all other runs there. */
  takeOver?: boolean;
}

/** Records that this process serves the queue, or throws `QueueTaken`. Returns the way to undo that. */
export function claimQueue(client: Client, queue: string, claim: Claim, { run, takeOver }: ClaimOptions = {}) {
  return withLock(folderOf(queue), async () => {
    const workers = liveWorkers(queue);
    for (const worker of workers) {
      const names = differences(worker, claim.terms);
      if (names.length === 0) continue;
      const reason = `process ${worker.pid} is serving this folder with other settings (${listed(names)})`;
      throw new QueueTaken(reason, 'Stop it, give the same settings, or choose another `taskQueue`', true);
    }
    // With a live worker on the same terms, this has been seen to.
    const moved: Entry[] = [];
    for (const entry of workers.length > 0 ? [] : read(queue, 'run')) {
      const names = differences(entry, claim.terms);
      // Starting `serve` again is how its key is put right.
      const isRestart = entry.host === 'serve' && claim.host === 'serve' && !names.some(isOption);
      if (!(await isRunning(client, entry.id))) rmSync(entry.file, { force: true });
      else if (names.length === 0 || takeOver || isRestart || entry.id === run) moved.push(entry);
      else {
        const reason = `the open run "${entry.id}" was started with other settings (${listed(names)})`;
        const advice = `Finish it with \`dogged resume ${entry.id}\`, or add --task-queue ${queue} to give all of that queue's runs these settings`;
        throw new QueueTaken(reason, advice, false);
      }
    }
    for (const { file, host, id } of moved) await write(file, { ...claim, host }, { id });

    const file = workerFile(queue);
    await write(file, claim, { pid: process.pid });
    held.set(queue, claim);
    const renewal = setInterval(() => utimes(file, new Date(), new Date()).catch(() => {}), RENEW_MS).unref();
    return () => {
      clearInterval(renewal);
      held.delete(queue);
      rmSync(file, { force: true });
    };
  });
}

export const holdsQueue = (queue: string) => held.has(queue);

/** To be called before a run is started. One that no hosting command starts is for the folder's worker, on its terms. */
export async function bindRun(queue: string, id: string): Promise<void> {
  const claim = held.get(queue);
  if (claim && claim.host !== 'worker') return write(runFile(queue, id), claim, { id });
  const workers = liveWorkers(queue);
  const [guest] = workers.every(({ host }) => host === 'run') ? workers : [];
  const options = Object.keys(guest?.digests ?? {}).filter(isOption);
  if (options.length === 0 || existsSync(runFile(queue, id))) return;
  throw new DoggedError(
    'usage',
    `Process ${guest?.pid} is serving this folder for a run of its own, and would give this one its settings (${listed(options)}). Wait for it, or choose another \`taskQueue\`.`,
  );
}
