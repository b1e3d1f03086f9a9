// The worker that a following command hosts. Worker code is loaded only once one is needed.

import type { Dogged } from '../runs/dogged.js';
import { journalOf } from '../runs/history/journal.js';
import { DoggedError } from '../schema/errors.js';
import { parseWith } from '../schema/fields.js';
import { PROVIDERS, type ProviderName } from '../schema/model.js';
import { modelChoiceSchema } from '../schema/options.js';
import type { RunStatus } from '../schema/result.js';
import type { DoggedWorker } from '../worker.js';
import { type Hosting, takeQueue } from './private-queue.js';
import { hostsFor } from './queues.js';
import type { OpenedRun, Settings } from './settings.js';
import { say } from './terminal/output.js';

/** Checks what a worker needs, and returns the way to make it. Start new runs on the worker's `taskQueue`. */
export async function planWorker(
  settings: Settings,
  usual: ProviderName = 'anthropic',
): Promise<(dogged: Dogged, hosting: Hosting) => Promise<DoggedWorker>> {
  const { requireProviderCredentials } = await import('../models/providers/index.js');
  const { provider = usual } = parseWith(modelChoiceSchema, { provider: settings.flags.provider }, 'the options');
  await requireProviderCredentials(settings.config, provider);
  const { quietWorker, buildWorkerOptions } = await import('./hosting.js');
  const options = await buildWorkerOptions(settings);
  return async (dogged, hosting) => quietWorker(options, await takeQueue(dogged, settings, options, hosting));
}

/** The provider and the tools that a run was given when it began. Until a worker has begun it, it has no tools. */
async function readNeeds({ dogged, run }: OpenedRun): Promise<{ provider?: ProviderName; tools?: string[] }> {
  let provider: ProviderName | undefined;
  for await (const entry of journalOf(dogged.temporal, { workflowId: run.id })) {
    if (entry.type === 'started') provider = PROVIDERS.find((name) => name === Object(entry.input).provider);
    if (entry.type !== 'state') continue;
    const { model, tools } = entry.state.setup;
    return { provider: model.provider, tools: tools.map(({ name }) => name) };
  }
  return { provider };
}

/** A worker for a run that exists, or for a fork of it, if this command is to host one. */
export async function workerFor(
  opened: OpenedRun,
  status: RunStatus,
  { forks = false } = {},
): Promise<DoggedWorker | undefined> {
  const { settings, dogged } = opened;
  if (!hostsFor(settings, status)) {
    if (!settings.flags.allowDomains) return undefined;
    throw new DoggedError(
      'usage',
      '--allow-domain cannot narrow a run that has begun, unless a worker is hosted here.',
    );
  }
  const { provider, tools } = await readNeeds(opened);
  const makeWorker = await planWorker(settings, provider);
  const worker = await makeWorker(dogged, {
    host: 'run',
    taskQueue: status.taskQueue,
    run: forks ? undefined : status.id,
  });
  const { toolsBeyond } = await import('./run-input.js');
  const lacking = toolsBeyond(worker.offer, { tools });
  if (lacking.length > 0) {
    say(
      `This worker lacks the run's ${lacking.join(', ')}, so such calls will fail. Give --config or --mcp as before.`,
    );
  }
  return worker;
}
