// Timers that the loop does not wait for. Left alone, one would show as pending on a closed run.
import { CancellationScope, sleep } from '@temporalio/workflow';
import { isPatched } from '../legacy/patches.js';
import type { Run, Timer } from '../run.js';

/** Temporal's cancellation of the run does not reach it. */
export function startTimer(run: Run, ms: number, summary: string): Timer {
  const scope = new CancellationScope({ cancellable: true, parent: new CancellationScope({ cancellable: false }) });
  const timer = { scope, fired: scope.run(() => sleep(ms, { summary })) };
  const forget = () => run.timers.delete(timer);
  run.timers.add(timer);
  timer.fired.then(forget, forget);
  return timer;
}

/** Call before the Temporal run closes. */
export async function cancelTimers({ timers }: Run): Promise<void> {
  if (timers.size === 0 || !isPatched('waits-on-timeline')) return;
  for (const { scope } of timers) scope.cancel();
  await Promise.allSettled([...timers].map(({ fired }) => fired));
}
