import { withFlagNames } from './flags.js';
import { whenStopped } from './stop.js';
import { say } from './terminal/output.js';

const PATIENCE_MS = 3000;

/** A hosted worker stops with its run, so it first tries to deliver the run's notifications. */
export async function deliverNotifications(worker: { flush(): Promise<string[]> }, stop: AbortSignal): Promise<void> {
  const reminder = setTimeout(
    () => say('Delivering notifications. Ctrl-C leaves them to the next worker.'),
    PATIENCE_MS,
  );
  const left = await Promise.race([worker.flush(), whenStopped(stop)]).finally(() => clearTimeout(reminder));
  say((left ?? []).map(withFlagNames));
}
