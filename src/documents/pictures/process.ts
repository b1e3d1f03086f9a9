// The program of the process that draws pictures. A thread draws, so that this one is free to hold it to the limits.
import type { Job } from '../job.js';
import { runInThread } from '../threads.js';

const LIMITS = { heapMb: 768, growthMb: 1024, stallMs: 20_000, totalMs: 120_000 };

// An orderly exit would wait for native code.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.on('message', async (job: Job) => process.send?.(await runInThread(job, undefined, LIMITS)));
