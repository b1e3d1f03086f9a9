import { Worker } from 'node:worker_threads';
import type { Job, Problem } from './job.js';
import { PROGRESS } from './progress.js';

// A thread needs built JavaScript. This path leads to it from both src and dist.
export const THREAD = new URL('../../../dist/activities/documents/thread.js', import.meta.url);

export const LIMITS = {
  heapMb: 1024,
  /** The heap limit does not cover buffers, such as a PDF's inflated streams, so the process's growth is watched too. */
  growthMb: 2048,
  /** For a document, or for one page of a document that reports its progress. */
  stallMs: 60_000,
  totalMs: 30 * 60_000,
};
/** On a busy machine a page takes longer by the clock, so a process that got little of the processor is given longer. */
const BUSY_STALL_FACTOR = 5;
const IDLE_MS = 5_000;
/** A thread is replaced once the process has grown this much since it started, as parsers hold on to memory. */
const RETIRE_AFTER_MB = 400;
const TOO_HEAVY = 'converting the document takes too much memory';

interface Thread {
  worker: Worker;
  startMb: number;
  idleTimer?: NodeJS.Timeout;
}

const idle = new Set<Thread>();
const residentMb = () => process.memoryUsage.rss() / 2 ** 20;

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export function hasStalled(silent: { ms: number; processorMs: number }, stallMs: number): boolean {
  return silent.ms > stallMs && (silent.processorMs > stallMs / 2 || silent.ms > stallMs * BUSY_STALL_FACTOR);
}

function retire(thread: Thread): void {
  idle.delete(thread);
  void thread.worker.terminate();
}

function takeThread(heapMb: number): Thread {
  const reused = [...idle].findLast(({ worker }) => worker.resourceLimits?.maxOldGenerationSizeMb === heapMb);
  if (reused) {
    idle.delete(reused);
    clearTimeout(reused.idleTimer);
    return reused;
  }
  const worker = new Worker(THREAD, { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: heapMb } });
  const thread = { worker, startMb: residentMb() };
  // A thread that is idle or being stopped may still fail, and an error with no listener would end the process.
  worker.on('error', () => idle.delete(thread)).on('exit', () => idle.delete(thread));
  return thread;
}

function release(thread: Thread): void {
  thread.idleTimer = setTimeout(retire, IDLE_MS, thread).unref();
  if (residentMb() - thread.startMb > RETIRE_AFTER_MB) retire(thread);
  else idle.add(thread);
}

/**
 * Runs a job in a thread, within the limits. An abort stops the thread and rejects with the signal's reason.
 * The thread does not keep the process alive: a caller that waits for it must.
 */
export function runInThread<Result>(job: Job, signal?: AbortSignal, limits = LIMITS): Promise<Result | Problem> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const thread = takeThread(limits.heapMb);
    const { worker } = thread;
    const ceilingMb = residentMb() + limits.growthMb;
    const started = performance.now();
    let progressed = { ms: started, processorMs: processorMs() };

    const watch = setInterval(() => {
      const now = performance.now();
      const tooSlow = (limit: string) => fail(`converting the document takes more than ${limit}`, true);
      const silent = { ms: now - progressed.ms, processorMs: processorMs() - progressed.processorMs };
      if (residentMb() > ceilingMb) fail(TOO_HEAVY, true);
      else if (hasStalled(silent, limits.stallMs)) tooSlow(`${limits.stallMs / 1000} seconds`);
      else if (now - started > limits.totalMs) tooSlow(`${limits.totalMs / 60_000} minutes`);
    }, 100).unref();

    function finish(dispose: (thread: Thread) => void): void {
      clearInterval(watch);
      worker.off('message', onMessage).off('error', onError).off('exit', onExit);
      signal?.removeEventListener('abort', onAbort);
      dispose(thread);
    }
    function fail(problem: string, transient?: true): void {
      finish(retire);
      resolve({ problem, transient });
    }
    function onMessage(message: Result | typeof PROGRESS): void {
      progressed = { ms: performance.now(), processorMs: processorMs() };
      if (message === PROGRESS) return;
      finish(release);
      resolve(message);
    }
    function onError({ code, message }: NodeJS.ErrnoException): void {
      if (code === 'ERR_WORKER_OUT_OF_MEMORY') fail(TOO_HEAVY);
      else fail(`the document could not be converted: ${message}`, true);
    }
    function onExit(): void {
      fail('the document could not be converted: the converter stopped', true);
    }
    function onAbort(): void {
      finish(retire);
      reject(signal?.reason);
    }

    worker.on('message', onMessage).on('error', onError).on('exit', onExit).unref();
    signal?.addEventListener('abort', onAbort);
    worker.postMessage(job);
  });
}
