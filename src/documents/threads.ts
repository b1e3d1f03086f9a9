import { builtFile, Child, Ended, Pool } from '../platform/children.js';
import { type Job, PROGRESS, type Problem } from './job.js';
import { ocrLanguages } from './ocr/languages.js';

export const THREAD = builtFile('documents/thread.js');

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

class OverLimit extends Error {}

/** Each thread is kept with the size that the process had when it started. */
const pool = new Pool<number>(IDLE_MS);
const residentMb = () => process.memoryUsage.rss() / 2 ** 20;

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export function hasStalled(silent: { ms: number; processorMs: number }, stallMs: number): boolean {
  return silent.ms > stallMs && (silent.processorMs > stallMs / 2 || silent.ms > stallMs * BUSY_STALL_FACTOR);
}

/** Watches one job. Any message from its thread counts as progress. */
function watcher(limits: typeof LIMITS) {
  const ceilingMb = residentMb() + limits.growthMb;
  const started = performance.now();
  let progressed = { ms: started, processorMs: processorMs() };
  const tooSlow = (limit: string) => new OverLimit(`converting the document takes more than ${limit}`);
  return {
    isReply(message: unknown) {
      progressed = { ms: performance.now(), processorMs: processorMs() };
      return message !== PROGRESS;
    },
    watch() {
      const now = performance.now();
      const silent = { ms: now - progressed.ms, processorMs: processorMs() - progressed.processorMs };
      if (residentMb() > ceilingMb) throw new OverLimit(TOO_HEAVY);
      if (hasStalled(silent, limits.stallMs)) throw tooSlow(`${limits.stallMs / 1000} seconds`);
      if (now - started > limits.totalMs) throw tooSlow(`${limits.totalMs / 60_000} minutes`);
    },
  };
}

/**
 * Runs a job in a thread, within the limits. An abort stops the thread and rejects with the signal's reason.
 * The thread does not keep the process alive: a caller that waits for it must.
 */
export async function runInThread<Result>(job: Job, signal?: AbortSignal, limits = LIMITS): Promise<Result | Problem> {
  signal?.throwIfAborted();
  const start = (): [Child, number] => [Child.thread(THREAD, limits.heapMb), residentMb()];
  try {
    return await pool.use(String(limits.heapMb), start, async (thread, startMb) => {
      const result = await thread.ask<Result>({ ...job, languages: ocrLanguages() }, { signal, ...watcher(limits) });
      if (residentMb() - startMb > RETIRE_AFTER_MB) thread.stop();
      return result;
    });
  } catch (error) {
    if (error instanceof OverLimit) return { problem: error.message, transient: true };
    if (!(error instanceof Ended)) throw error;
    if (error.status === 'ERR_WORKER_OUT_OF_MEMORY') return { problem: TOO_HEAVY };
    return {
      problem: `the document could not be converted: ${error.message || 'the converter stopped'}`,
      transient: true,
    };
  }
}
