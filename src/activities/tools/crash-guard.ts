// A tool call can kill its worker, and the calls beside it then die too. To tell which is to blame, calls that have
// been through several crashes run one at a time, and only a crash during a call's own turn counts against it.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

/** After this many crashes, a call waits for its turn. */
export const SHARED_CRASHES = 2;
/** After this many more in its own turn, it is given up. */
export const MAX_STRIKES = 2;
export const GIVEN_UP = 'the worker died each time that it ran this call, so it was given up. Do not repeat it.';
/** A slow call must not hold the others past the slack that the workflow adds to a tool's time limit. */
const LONGEST_WAIT_MS = 20_000;

const turns = pLimit(1);

export async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const turn = new Promise<() => void>((grant) => void turns(() => new Promise<void>((end) => grant(end))));
  await Promise.race([turn, sleep(LONGEST_WAIT_MS, undefined, { ref: false })]);
  return work().finally(() => void turn.then((end) => end()));
}
