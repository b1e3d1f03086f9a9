import { Context } from '@temporalio/activity';

const TICK_MS = 250;
/** A longer gap between ticks means that the process was asleep or frozen, which is not working time. */
const LONGEST_TICK_MS = 3000;

export interface Pulse {
  /** Aborts when the attempt is cancelled or given away, or its time is up. */
  signal: AbortSignal;
  timedOut(): boolean;
  /** Starts the clock. Past `limitMs` of working time, the signal aborts. */
  startClock(limitMs: number | undefined): void;
  ms(): number;
  /** Call before what cannot be undone. Rejects, and aborts the signal, unless the attempt is still this worker's. */
  confirm(): Promise<void>;
}

/**
 * A frozen worker goes on being handed tasks, and wakes up holding attempts that have since gone to another. An attempt
 * younger than its heartbeat timeout cannot have, so the server is rarely asked.
 */
async function isStillOurs(context: Context): Promise<boolean> {
  const { namespace, taskToken, currentAttemptScheduledTimestampMs, heartbeatTimeoutMs = Infinity } = context.info;
  if (Date.now() - currentAttemptScheduledTimestampMs < heartbeatTimeoutMs) return true;
  return context.client.workflowService.recordActivityTaskHeartbeat({ namespace, taskToken }).then(
    ({ cancelRequested }) => !cancelRequested,
    () => false,
  );
}

/** Heartbeats on a timer while `work` runs, since a model can think in silence for minutes. */
export async function withPulse<Result>(
  work: (pulse: Pulse) => Promise<Result>,
  { details, halt }: { details?: (pulse: Pulse) => unknown; halt?: AbortSignal } = {},
): Promise<Result> {
  const context = Context.current();
  const controller = new AbortController();
  const abort = () => controller.abort();
  let clock: { ms: number; readAt: number; limitMs: number } | undefined;
  let deadline: NodeJS.Timeout | undefined;
  let timedOut = false;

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

  const pulse: Pulse = {
    signal: controller.signal,
    timedOut: () => timedOut,
    ms,
    startClock(limitMs = Infinity) {
      clock = { ms: 0, readAt: performance.now(), limitMs };
      watchDeadline();
    },
    async confirm() {
      if (!(await isStillOurs(context))) abort();
      controller.signal.throwIfAborted();
    },
  };
  const ticker = setInterval(() => {
    ms();
    context.heartbeat(details?.(pulse));
  }, TICK_MS);
  // Not AbortSignal.any: on Node 20 it keeps every signal alive for as long as `halt` lives.
  const sources = [context.cancellationSignal, ...(halt ? [halt] : [])];
  for (const source of sources) source.addEventListener('abort', abort);
  if (sources.some((source) => source.aborted)) abort();
  try {
    return await work(pulse);
  } finally {
    clearInterval(ticker);
    clearTimeout(deadline);
    for (const source of sources) source.removeEventListener('abort', abort);
  }
}
