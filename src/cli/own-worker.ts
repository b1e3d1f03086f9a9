// The worker that a following command hosts. Worker code is loaded only once one is needed.
import { DoggedError } from '../core/errors.js';
import type { RunStatus } from '../core/run/result.js';
import { journalOf } from '../history/journal.js';
import type { DoggedWorker } from '../worker.js';
import { hostsFor } from './queues.js';
import type { OpenedRun, Settings } from './settings.js';
import { say } from './terminal/output.js';

/** Checks what a worker needs, and returns the way to make it. */
export async function planWorker(settings: Settings): Promise<(taskQueue: string) => Promise<DoggedWorker>> {
  const { quietWorker, buildWorkerOptions } = await import('./hosting.js');
  const options = await buildWorkerOptions(settings);
  return (taskQueue) => quietWorker(options, taskQueue);
}

/** The tools that a run was given when it began. */
async function readRunTools({ dogged, run }: OpenedRun): Promise<string[]> {
  for await (const entry of journalOf(dogged.temporal, { workflowId: run.id })) {
    if (entry.type === 'state') return entry.state.setup.tools.map(({ name }) => name);
  }
  return [];
}

/** A worker for a run that exists, if this command is to host one. */
export async function workerFor(opened: OpenedRun, status: RunStatus): Promise<DoggedWorker | undefined> {
  const { settings } = opened;
  if (!hostsFor(settings, status)) {
    if (!settings.flags.allowDomain) return undefined;
    throw new DoggedError(
      'usage',
      '--allow-domain cannot narrow a run that has begun, unless a worker is hosted here.',
    );
  }
  const worker = await (await planWorker(settings))(status.taskQueue);
  const { toolsBeyond } = await import('./run-input.js');
  const lacking = toolsBeyond(worker.offer, { tools: await readRunTools(opened) });
  if (lacking.length > 0) {
    say(
      `This worker lacks the run's ${lacking.join(', ')}, so such calls will fail. Give --config or --mcp as before.`,
    );
  }
  return worker;
}
