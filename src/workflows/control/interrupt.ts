import { CancellationScope, sleep } from '@temporalio/workflow';
import { cancelAsked, type Run } from '../run.js';

/** How long a wrap-up lets work in flight go on, since it is already paid for. */
const WRAP_UP_GRACE = '10s';

/** Runs an activity that `interrupt` cancels once `shouldStop` holds. */
export function interruptible<Result>(run: Run, shouldStop: (run: Run) => boolean, work: () => Promise<Result>) {
  const scope = new CancellationScope();
  run.inFlight.set(scope, shouldStop);
  return scope.run(work).finally(() => run.inFlight.delete(scope));
}

/** Ends the work in flight: at once for a cancel, and after a short grace for a wrap-up. */
export async function interrupt(run: Run): Promise<void> {
  if (!cancelAsked(run) && run.inFlight.size > 0)
    await CancellationScope.nonCancellable(() => sleep(WRAP_UP_GRACE, { summary: 'let calls finish' }));
  for (const [scope, shouldStop] of run.inFlight) if (shouldStop(run)) scope.cancel();
}
