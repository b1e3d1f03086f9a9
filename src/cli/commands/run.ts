// The commands that follow a run to its end.

import type { Dogged } from '../../runs/dogged.js';
import { QueueTaken } from '../../runs/queue-claims.js';
import type { RunHandle } from '../../runs/run-handle.js';
import type { Offer } from '../../runs/setup/first-state.js';
import { DoggedError } from '../../schema/errors.js';
import { isOpen } from '../../schema/names.js';
import type { ExtendOptions } from '../../schema/options.js';
import type { RunStatus } from '../../schema/result.js';
import { attend, showEnding } from '../attend.js';
import {
  budgetOptions,
  givenValues,
  modelOptions,
  type RunFlags,
  type SurveyFlags,
  servingOptions,
  toFlagWords,
  type WorkerFlags,
  withFlagNames,
} from '../flags.js';
import { readArgument, readPrices } from '../input.js';
import { planWorker, workerFor } from '../own-worker.js';
import { hostingCommand, hostsOn } from '../queues.js';
import { connectWith, loadSettings, type OpenedRun, openRun, type Settings } from '../settings.js';
import { readSurveyOptions } from '../survey-input.js';
import { say } from '../terminal/output.js';
import { checkOut } from './report.js';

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

/** Starts a run and stays with it, or goes on with the one that has its id. `check` is given a hosted worker's offer. */
export async function startAndAttend(
  settings: Settings,
  id: string | undefined,
  start: (dogged: Dogged) => Promise<RunHandle>,
  check?: (offer: Offer) => unknown,
): Promise<void> {
  const makeWorker = hostsOn(settings, settings.taskQueue) ? await planWorker(settings) : undefined;
  const dogged = await connectWith(settings);
  if (id !== undefined && (await exists(dogged.get(id)))) {
    const existing = await start(dogged);
    say(`Run ${existing.id} exists, and keeps the options that it began with.`);
    return resumeRun({ run: existing, settings, dogged });
  }
  const worker = await makeWorker?.(dogged, { host: 'run', taskQueue: settings.taskQueue });
  if (worker) check?.(worker.offer);
  const { taskQueue } = worker ?? settings;
  const starter = taskQueue === settings.taskQueue ? dogged : await connectWith({ ...settings, taskQueue });
  await attend(await start(starter), { settings, taskQueue, asks: true }, worker);
}

export async function run(question: string, flags: Flags): Promise<void> {
  await checkOut(flags.out);
  const { checkRun, expectedOffer, readRunOptions } = await import('../run-input.js');
  const settings = await loadSettings(flags);
  const hosts = hostsOn(settings, settings.taskQueue);
  const input = { ...(await readRunOptions(flags)), question: await readArgument(question) };
  checkRun(input, await expectedOffer(settings), { complete: hosts && !flags.mcp && !settings.config.mcpServers });
  const check = (offer: Offer) => checkRun(input, offer, { complete: true });
  await startAndAttend(settings, input.id, (dogged) => dogged.start(input), check);
}

export async function resume(id: string, flags: WorkerFlags): Promise<void> {
  await checkOut(flags.out);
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
    ...(text !== undefined && { text: await readArgument(text) }),
  };
}

export async function extend(id: string, text: string | undefined, flags: Flags & SurveyFlags): Promise<void> {
  await checkOut(flags.out);
  const opened = await openRun(id, flags);
  const { run, settings } = opened;
  const forSurvey = await readSurveyOptions(flags, settings);
  const changes = { ...(await reviveOptions(text, flags, settings)), ...forSurvey };
  const status = await run.status();
  if (status.survey && text !== undefined)
    throw new DoggedError('usage', `Run "${id}" is a survey. Ask it something new with --column "NAME: QUESTION".`);
  if (!status.survey && Object.keys(forSurvey).length > 0)
    throw new DoggedError(
      'usage',
      `Run "${id}" is not a survey, so it takes no columns, sample, concurrency or batch.`,
    );
  const { taskQueue, lastStep } = status;
  // Extending an open run is refused below, and that is the advice which the user needs first.
  const worker = isOpen(status.status) ? undefined : await workerFor(opened, status);
  await run.extend(changes);
  await attend(run, { settings, taskQueue, fromStep: recentFrom(lastStep), asks: true }, worker);
}

export async function fork(id: string, text: string | undefined, flags: Flags & { at: number }): Promise<void> {
  await checkOut(flags.out);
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
