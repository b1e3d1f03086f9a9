// A tool call can kill its worker, and so can anything outside it. Either way all the calls there die, so a call that
// has been through a crash is watched: a death while its own code runs is its doing, and one while it waits is not.
// A call can also kill from afar, as by filling the machine's memory. Calls that keep dying therefore run one at a time,
// and are given up after more deaths in their own turn than chance would bring.
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { closeSync, constants, mkdirSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { cacheFolder } from '../platform/home.js';
import { fingerprint } from '../workflows/rules/fingerprint.js';

/** After this many deaths in a row in its own code, a call is given up. A few can be bad luck. An exit counts twice. */
export const MAX_KILLS = 6;
/** After this many crashes of any cause, a call waits for its turn. */
export const SHARED_CRASHES = 2;
/** After this many more in its own turn, it is given up. */
export const MAX_STRIKES = 10;
export const GIVEN_UP = 'the worker died each time that it ran this call, so it was given up. Do not repeat it.';
/** A slow call must not hold the others past the slack that the workflow adds to a tool's time limit. */
const LONGEST_WAIT_MS = 20_000;

const turns = pLimit(1);

export async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const turn = new Promise<() => void>((grant) => void turns(() => new Promise<void>((end) => grant(end))));
  await Promise.race([turn, sleep(LONGEST_WAIT_MS, undefined, { ref: false })]);
  return work().finally(() => void turn.then((end) => end()));
}

/** Each is also its weight. */
const [WAITING, RUNNING, EXITING] = ['0', '1', '2'];

const exitWatchers = new Set<() => unknown>();
process.on('exit', () => {
  for (const noteExit of exitWatchers) noteExit();
});

/** A disk that cannot be used only leaves a death unexplained. */
function ifPossible<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/**
 * Whether each attempt at one call was running when it was last heard of. It is a file with a byte for each, since a
 * dying process has no time to tell Temporal.
 */
export class CallRecord {
  private readonly path: string;
  private stopWatching?: () => void;

  constructor(
    call: unknown,
    private readonly attempt: number,
  ) {
    this.path = join(cacheFolder(process.env), 'calls', fingerprint(call, 16));
  }

  get kills(): number {
    const attempts = ifPossible(() => readFileSync(this.path, 'latin1')) ?? '';
    // An attempt on another machine leaves a gap.
    return [...attempts.slice(attempts.lastIndexOf(WAITING) + 1)].reduce((sum, mark) => sum + (Number(mark) || 0), 0);
  }

  /** Follows `work` through every callback and promise that it makes, until `close`. */
  watch<Result>(work: () => Result): Result {
    const file = ifPossible(() => {
      mkdirSync(dirname(this.path), { recursive: true });
      return openSync(this.path, constants.O_WRONLY | constants.O_CREAT);
    });
    if (file === undefined) return work();
    const own = new WeakSet<object>();
    const outer: boolean[] = [];
    let isRunning = false;
    const write = (mark: string) => ifPossible(() => writeSync(file, mark, this.attempt));
    const noteExit = () => isRunning && write(EXITING);
    const note = (now: boolean) => {
      if (now !== isRunning) write(now ? RUNNING : WAITING);
      isRunning = now;
    };
    const hook = createHook({
      init: (_id, _type, _trigger, resource) => void (isRunning && own.add(resource)),
      before() {
        outer.push(isRunning);
        note(own.has(executionAsyncResource()));
      },
      after: () => note(outer.pop() ?? false),
    }).enable();
    exitWatchers.add(noteExit);
    this.stopWatching = () => {
      exitWatchers.delete(noteExit);
      hook.disable();
      note(false);
      closeSync(file);
    };
    note(true);
    try {
      return work();
    } finally {
      note(false);
    }
  }

  close(): void {
    this.stopWatching?.();
  }

  /** For a call that has its outcome. */
  remove(): void {
    ifPossible(() => rmSync(this.path));
  }
}
