import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { untilAborted } from '../abort.js';

const AT_ONCE = 2;
/** A job that has run this long lets one more start, so that two long scans do not hold up every other document. */
const LONG_MS = 5_000;

export function createQueue(): <Result>(job: () => Promise<Result>) => Promise<Result> {
  const all = pLimit(AT_ONCE + 1);
  const short = pLimit(AT_ONCE);
  return (job) =>
    all(async () => {
      const { running } = await short(async () => {
        const running = job();
        await Promise.race([running, sleep(LONG_MS, undefined, { ref: false })]);
        return { running };
      });
      return running;
    });
}

/** Waits for a conversion, and keeps the process alive meanwhile. An abort rejects at once. */
export async function waitFor<Result>(conversion: Promise<Result>, signal: AbortSignal): Promise<Result> {
  const keepAlive = setInterval(() => {}, 60_000);
  return untilAborted(signal, conversion).finally(() => clearInterval(keepAlive));
}
