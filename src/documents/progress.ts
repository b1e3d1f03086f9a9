import { parentPort } from 'node:worker_threads';

export const PROGRESS = 'progress';

/** A converter calls this after each page, so that a long document is not taken for a stuck one. */
export function reportProgress(): void {
  parentPort?.postMessage(PROGRESS);
}
