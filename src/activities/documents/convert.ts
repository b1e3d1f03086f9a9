import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { untilAborted } from '../abort.js';
import { ToolError } from '../tools/define.js';
import type { Job, Outcome } from './job.js';

// A thread needs built JavaScript. This path leads to it from both src and dist.
const THREAD = new URL('../../../dist/activities/documents/thread.js', import.meta.url);
const MAX_THREADS = 2;
const MAX_HEAP_MB = 768;
/** The heap limit does not cover buffers, such as a PDF's inflated streams, so the process's growth is watched too. */
const MAX_GROWTH_BYTES = 2 * 2 ** 30;
const TOO_HEAVY = 'converting the document takes too much memory';

const inTurn = pLimit(MAX_THREADS);

async function runThread(job: Job, signal: AbortSignal): Promise<Outcome> {
  signal.throwIfAborted();
  const ceiling = process.memoryUsage.rss() + MAX_GROWTH_BYTES;
  const thread = new Worker(THREAD, {
    workerData: job,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });
  const overgrown = new AbortController();
  const watch = setInterval(() => process.memoryUsage.rss() > ceiling && overgrown.abort(), 100);
  try {
    const [outcome] = await once(thread, 'message', { signal: AbortSignal.any([signal, overgrown.signal]) });
    return outcome;
  } catch (error) {
    signal.throwIfAborted();
    const { code, message } = error as NodeJS.ErrnoException;
    const tooHeavy = overgrown.signal.aborted || code === 'ERR_WORKER_OUT_OF_MEMORY';
    return { problem: tooHeavy ? TOO_HEAVY : `the document could not be converted: ${message}` };
  } finally {
    clearInterval(watch);
    // A thread that is being stopped may still fail, and an error with no listener would end the process.
    await thread.on('error', () => {}).terminate();
  }
}

/** Converts a document in a thread of its own. An abort rejects at once, also while the job waits for its turn. */
export async function convert(job: Job, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const outcome = await untilAborted(signal, inTurn(runThread, job, signal));
  if ('problem' in outcome) throw new ToolError(outcome.problem);
  return outcome.text;
}
