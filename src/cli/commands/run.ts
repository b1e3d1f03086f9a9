// The commands that follow a run to its end.

import { QueueTaken } from '../../runs/queue-claims.js';
import type { RunHandle } from '../../runs/run-handle.js';
import { isOpen } from '../../schema/names.js';
import type { ExtendOptions } from '../../schema/options.js';
import type { RunStatus } from '../../schema/result.js';
import { attend, showEnding } from '../attend.js';
import {
  budgetOptions,
  givenValues,
  modelOptions,
  type RunFlags,
  servingOptions,
  toFlagWords,
  type WorkerFlags,
  withFlagNames,
} from '../flags.js';
import { readArgument, readPrices } from '../input.js';
import { planWorker, workerFor } from '../own-worker.js';
import { hostingCommand, hostsOn } from '../queues.js';
import { connectWith, loadSettings, type OpenedRun, openRun, type Settings } from '../settings.js';
import { say } from '../terminal/output.js';

type Flags = RunFlags & WorkerFlags;

const RECENT_STEPS = 3;

const recentFrom = (lastStep: number) => (lastStep > RECENT_STEPS ? lastStep - RECENT_STEPS + 1 : 0);

function showClosed({ settings, run }: OpenedRun, status: RunStatus): Promise<void> {
  say(`Run ${status.id} has already ended. \`${hostingCommand(settings, 'extend', status.id)}\` can continue it.`);
  return showEnding(settings, run, status);
}

/** A run that another process serves needs only waking, unless the user asked for other settings. */
function leaveToItsWorker({ flags }: Settings, error: unknown): undefined {
  const isAsked = toFlagWords(flags, servingOptions()).length > 0;
  if (!(error instanceof QueueTaken && error.byLiveWorker) || isAsked) throw error;
  say(`No worker is hosted here, because ${withFlagNames(error.reason)}. The run stays with that one.`);
}

async function resumeRun(opened: OpenedRun): Promise<void> {
  const { run, settings } = opened;
  const status = await run.status();
  if (!isOpen(status.status)) return showClosed(opened, status);
  const { taskQueue, lastStep } = status;
  const worker = await workerFor(opened, status).catch((error) => leaveToItsWorker(settings, error));
  // A run that has ended meanwhile needs no waking, and following it gives its result.
  await run.resume().catch((error) => (error?.code === 'wrong_state' ? undefined : Promise.reject(error)));
  await attend(run, { settings, taskQueue, fromStep: recentFrom(lastStep), asks: true }, worker);
}

const exists = (run: RunHandle) =>
  run.status().then(
    () => true,
    (error) => (error?.code === 'not_found' ? false : Promise.reject(error)),
  );

export async function run(question: string, flags: Flags): Promise<void> {
  const { checkRun, expectedOffer, readRunOptions } = await import('../run-input.js');
  const settings = await loadSettings(flags);
  const hosts = hostsOn(settings, settings.taskQueue);
  const input = { ...(await readRunOptions(flags)), question: await readArgument(question) };
  checkRun(input, await expectedOffer(settings), { complete: hosts && !flags.mcp && !settings.config.mcpServers });
  const makeWorker = hosts ? await planWorker(settings) : undefined;

  const dogged = await connectWith(settings);
  if (input.id !== undefined && (await exists(dogged.get(input.id)))) {
    const existing = await dogged.start(input);
    say(`Run ${existing.id} exists, and keeps the options that it began with.`);
    return resumeRun({ run: existing, settings, dogged });
  }
  const worker = await makeWorker?.(dogged, { host: 'run', taskQueue: settings.taskQueue });
  if (worker) checkRun(input, worker.offer, { complete: true });
  const { taskQueue } = worker ?? settings;
  const starter = taskQueue === settings.taskQueue ? dogged : await connectWith({ ...settings, taskQueue });
  await attend(await starter.start(input), { settings, taskQueue, asks: true }, worker);
}

export async function resume(id: string, flags: WorkerFlags): Promise<void> {
  await resumeRun(await openRun(id, flags));
}

export async function follow(id: string, flags: WorkerFlags & { all?: boolean }): Promise<void> {
  const { run, settings } = await openRun(id, flags);
  const { taskQueue, lastStep } = await run.status();
  await attend(run, { settings, taskQueue, fromStep: flags.all ? 0 : recentFrom(lastStep) });
}

async function reviveOptions(text: string | undefined, flags: Flags, { config }: Settings): Promise<ExtendOptions> {
  return {
    ...givenValues(flags, [...budgetOptions(''), ...modelOptions()]),
    prices:
      (await readPrices(flags.prices)) ?? ((flags.model ?? flags.provider) === undefined ? undefined : config.prices),
    text: text && (await readArgument(text)),
  };
}

export async function extend(id: string, text: string | undefined, flags: Flags): Promise<void> {
  const opened = await openRun(id, flags);
  const { run, settings } = opened;
  const changes = await reviveOptions(text, flags, settings);
  const status = await run.status();
  const { taskQueue, lastStep } = status;
  // Extending an open run is refused below, and that is the advice which the user needs first.
  const worker = isOpen(status.status) ? undefined : await workerFor(opened, status);
  await run.extend(changes);
  await attend(run, { settings, taskQueue, fromStep: recentFrom(lastStep), asks: true }, worker);
}

export async function fork(id: string, text: string | undefined, flags: Flags & { at: number }): Promise<void> {
  const opened = await openRun(id, flags);
  const { run, settings } = opened;
  const changes = await reviveOptions(text, flags, settings);
  const status = await run.status();
  const asked = { ...status, taskQueue: flags.taskQueue ?? status.taskQueue };
  const worker = await workerFor(opened, asked, { forks: true });
  const { taskQueue } = worker ?? asked;
  const forked = await run.fork({ ...changes, at: flags.at, id: flags.id, taskQueue });
  await attend(forked, { settings, taskQueue, asks: true }, worker);
}
