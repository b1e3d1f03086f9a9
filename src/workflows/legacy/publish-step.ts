import { sleep } from '@temporalio/workflow';
import { publish } from '../control/progress.js';
import type { Run } from '../run.js';

const STEP_INTERVAL_MS = 1000;

/** Release 0.1 published steps once a second, with a timer for those that came faster. */
export function publishStep(run: Run): void {
  const now = Date.now();
  const last = run.stepPublishedAt ?? Number.NEGATIVE_INFINITY;
  if (last > now) return;
  run.stepPublishedAt = Math.max(now, last + STEP_INTERVAL_MS);
  if (run.stepPublishedAt === now) publish(run);
  else void sleep(run.stepPublishedAt - now, { summary: 'publish progress' }).then(() => publish(run));
}
