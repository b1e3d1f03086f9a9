// The entry point of a conversion thread. The parsers are large, so only this side loads them.
import { parentPort, workerData } from 'node:worker_threads';
import { fromPdf } from './from-pdf.js';
import type { Job } from './job.js';

const job: Job = workerData;
parentPort?.postMessage(await fromPdf(job.bytes));
