import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { findLatestRun } from './history/chain.js';
import { type Execution, unlessNotFound } from './history/events.js';
import { type Reading, readToEnd } from './history/reading.js';

/** A run that has a worker ends within this, and then says exactly what it spent. */
const CANCEL_MS = 3000;
const POLL_MS = 200;

export async function stop(client: Client, { workflowId, runId }: Execution): Promise<void> {
  const handle = client.workflow.getHandle(workflowId, runId);
  await handle.cancel();
  for (const deadline = Date.now() + CANCEL_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    if ((await handle.describe()).status.name !== 'RUNNING') return;
  }
  await handle.terminate('The run that it worked for has ended.');
}

/**
 * Stops all that could still add to a run's bill, such as the sub-agents of one that was terminated, and reads it.
 * With `spare`, the run itself goes on.
 */
export async function settle(client: Client, execution: Execution, { spare = false } = {}): Promise<Reading> {
  for (;;) {
    const reading = await readToEnd(client, execution.runId ? execution : await findLatestRun(client, execution));
    const running = reading.running.filter(({ workflowId }) => !spare || workflowId !== execution.workflowId);
    if (running.length === 0) return reading;
    await Promise.all(running.map((other) => stop(client, other).catch(unlessNotFound)));
  }
}
