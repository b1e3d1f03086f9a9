import { ocrEnvironment, parseOcrLanguages } from '../documents/ocr/languages.js';
import { readSetting } from '../platform/environment.js';
import { privateTaskQueue } from '../platform/home.js';
import { asInvoked } from '../platform/invocation.js';
import { connect, type Dogged } from '../runs/dogged.js';
import type { RunHandle } from '../runs/run-handle.js';
import { DoggedError } from '../schema/errors.js';
import type { WorkerOptions } from '../worker.js';
import { loadConfig } from './config.js';
import { givenValues, metricsOptions, servingOptions, type WorkerFlags } from './flags.js';
import { lendPackagesTo } from './lend-packages.js';
import { say } from './terminal/output.js';

/** Where a command works, from its flags and then its config. */
export interface Settings {
  flags: WorkerFlags;
  config: WorkerOptions;
  root: string;
  /** The queue that is private to the root. */
  ownQueue: string;
  /** The queue that was asked for, if any. */
  namedQueue: string | undefined;
  taskQueue: string;
}

export const sayNotice = (notice: string) => say(asInvoked(notice));

export async function loadSettings(flags: WorkerFlags): Promise<Settings> {
  if (flags.config) lendPackagesTo(flags.config);
  const config = await loadConfig(flags.config);
  const root = flags.root ?? config.root ?? '.';
  const languages = flags.ocrLanguages ?? config.ocrLanguages;
  // A command converts documents outside its worker too, for an estimate or the index.
  if (languages) Object.assign(process.env, ocrEnvironment(parseOcrLanguages(languages)));
  const ownQueue = privateTaskQueue(root);
  const namedQueue = flags.taskQueue ?? config.taskQueue;
  if (namedQueue?.trim() === '') throw new DoggedError('usage', '--task-queue is empty.');
  return { flags, config, root, ownQueue, namedQueue, taskQueue: namedQueue ?? ownQueue };
}

/** Flags take the place of the config's settings. The files that flags name are not read. */
export function mergeOptions({ flags, config, root }: Settings): WorkerOptions {
  const { mcp: _file, ...given } = givenValues(flags, [...servingOptions(), ...metricsOptions()]);
  const options = { ...config, ...given, root };
  return { ...options, searxngUrl: options.searxngUrl ?? readSetting(process.env, 'DOGGED_SEARXNG_URL') };
}

/** The connection ends with the process. */
export function connectWith({ config, taskQueue }: Settings): Promise<Dogged> {
  return connect({ taskQueue, dataConverter: config.temporal?.dataConverter, onNotice: sayNotice });
}

/** What a command about one run works with. */
export interface OpenedRun {
  settings: Settings;
  dogged: Dogged;
  run: RunHandle;
}

export async function openRun(id: string, flags: WorkerFlags): Promise<OpenedRun> {
  const settings = await loadSettings(flags);
  const dogged = await connectWith(settings);
  return { settings, dogged, run: dogged.get(id) };
}
