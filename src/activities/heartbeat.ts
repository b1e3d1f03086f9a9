import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { untilAborted } from '../platform/abort.js';

const TICK_MS = 250;
/** Each heartbeat is a write on the server and an Action on Temporal Cloud, so there are no more than are needed. */
const BEATS_PER_TIMEOUT = 5;
const FIRST_BEAT_MS = 500;
/** A longer gap between ticks means that the process was asleep or frozen, which is not working time. */
const LONGEST_TICK_MS = 3000;

export interface Heartbeat {
  /** Aborts when the attempt is cancelled or given away, or its time is up. */
  signal: AbortSignal;
  timedOut(): boolean;
  /** Starts the clock. Past `limitMs` of working time, the signal aborts. */
  startClock(limitMs: number | undefined): void;
  ms(): number;
  /** Sends the details without waiting for the next tick. */
  beat(): void;
  /**
   * Call before what cannot be undone. Once it resolves, the attempt is still this worker's, and the server holds no
   * details older than the present ones. It rejects only if the signal aborts.
   * With `always`, it holds these very details.
   */
  confirm(options?: { always?: boolean }): Promise<void>;
}

/** The Temporal run that this attempt works for. */
export function currentRun() {
  const { workflowId = '', runId = '' } = Context.current().info.workflowExecution ?? {};
  return { workflowId, runId };
}

/** The server's ways of saying that the attempt is no longer this worker's to go on with. */
const TAKEN_AWAY = /^Activity(NotFound|Cancelled|Paused|Reset)Error$/;

/** Has the server store a heartbeat now, which the SDK's own are not sure to be. False if the attempt was taken away. */
async function store({ client, info }: Context, details: unknown): Promise<boolean> {
  const { namespace, activityId, workflowExecution, isLocal } = info;
  const owner = {
    type: 'activity',
    namespace,
    activityId,
    workflowId: workflowExecution?.workflowId,
    isLocal,
  } as const;
  try {
    await client.activity.heartbeat(info.taskToken, details, { serializationContext: owner });
    return true;
  } catch (error) {
    if (TAKEN_AWAY.test(Object(error).name)) return false;
    throw error;
  }
}

/**
 * A frozen worker goes on being handed tasks, and wakes up holding attempts that have since gone to another. An attempt
 * younger than its heartbeat timeout cannot have.
 */
function mayHaveTimedOut({ info }: Context): boolean {
  return Date.now() - info.currentAttemptScheduledTimestampMs >= (info.heartbeatTimeoutMs ?? Infinity);
}

/** Heartbeats on a timer while `work` runs, since a model can think in silence for minutes. */
export async function withHeartbeat<Result>(
  work: (heartbeat: Heartbeat) => Promise<Result>,
  { details, halt }: { details?: (heartbeat: Heartbeat) => unknown; halt?: AbortSignal } = {},
): Promise<Result> {
  const context = Context.current();
  const controller = new AbortController();
  const abort = () => controller.abort();
  let clock: { ms: number; readAt: number; limitMs: number } | undefined;
  let deadline: NodeJS.Timeout | undefined;
  let timedOut = false;
  let hasBeaten = false;
  let nextBeatAt = performance.now() + FIRST_BEAT_MS;

  function ms(): number {
    if (!clock) return 0;
    const now = performance.now();
    clock.ms += Math.min(now - clock.readAt, LONGEST_TICK_MS);
    clock.readAt = now;
    return Math.min(Math.ceil(clock.ms), clock.limitMs);
  }

  function watchDeadline(): void {
    const left = (clock?.limitMs ?? Infinity) - ms();
    timedOut = left <= 0;
    if (timedOut) abort();
    else if (Number.isFinite(left)) deadline = setTimeout(watchDeadline, Math.min(left, LONGEST_TICK_MS));
  }

  function beat(): void {
    hasBeaten = true;
    nextBeatAt = performance.now() + (context.info.heartbeatTimeoutMs ?? 0) / BEATS_PER_TIMEOUT;
    context.heartbeat(details?.(heartbeat));
  }

  function tick(): void {
    ms();
    if (performance.now() + TICK_MS / 2 >= nextBeatAt) beat();
  }

  /** A server that does not answer has not said no, so it is asked until it does. */
  async function storeDetails(): Promise<void> {
    const { signal } = controller;
    for (;;) {
      const isOurs = await untilAborted(signal, store(context, details?.(heartbeat))).catch(() => undefined);
      if (isOurs === false) abort();
      signal.throwIfAborted();
      if (isOurs) return;
      await sleep(TICK_MS);
    }
  }

  const heartbeat: Heartbeat = {
    signal: controller.signal,
    timedOut: () => timedOut,
    ms,
    startClock(limitMs = Infinity) {
      clock = { ms: 0, readAt: performance.now(), limitMs };
      watchDeadline();
    },
    beat,
    async confirm({ always } = {}) {
      controller.signal.throwIfAborted();
      if (hasBeaten) {
        // The SDK may be holding older details back, or sending them now. Replace the first, and outlast the second.
        beat();
        await storeDetails();
      }
      if (always || hasBeaten || context.info.attempt > 1 || mayHaveTimedOut(context)) await storeDetails();
    },
  };
  const ticker = setInterval(tick, TICK_MS);
  // Not AbortSignal.any: on Node 20 it keeps every signal alive for as long as `halt` lives.
  const sources = [context.cancellationSignal, ...(halt ? [halt] : [])];
  for (const source of sources) source.addEventListener('abort', abort);
  if (sources.some((source) => source.aborted)) abort();
  try {
    return await work(heartbeat);
  } finally {
    clearInterval(ticker);
    clearTimeout(deadline);
    for (const source of sources) source.removeEventListener('abort', abort);
  }
}
