import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { messageOf } from '../platform/causes.js';
import { DoggedError } from '../schema/errors.js';
import { workerOptionsSchema } from '../schema/worker-options.js';
import type { WorkerOptions } from '../worker.js';

const SETTINGS = Object.keys(workerOptionsSchema.shape satisfies Record<keyof WorkerOptions, unknown>);

/** The worker options in a module: its default export, or its tools alone, as an array or an export named `tools`. */
export async function loadConfig(path: string | undefined): Promise<WorkerOptions> {
  if (!path) return {};
  const refuse = (problem: string) => new DoggedError('usage', `The config ${path} ${problem}.`);
  if (!existsSync(path)) throw refuse('does not exist');
  const { default: main, tools } = await import(pathToFileURL(resolve(path)).href).catch((error) => {
    const advice = error?.code === 'ERR_UNKNOWN_FILE_EXTENSION' ? '. Give a .js or .mjs file' : '';
    throw refuse(`cannot be loaded: ${messageOf(error).replace(/\.$/, '')}${advice}`);
  });
  const options = Array.isArray(main) ? { tools: main } : { ...(tools && { tools }), ...main };
  const isOneTool = typeof main?.call === 'function';
  if (isOneTool || typeof (main ?? tools) !== 'object' || !Array.isArray(options.tools ?? [])) {
    throw refuse('must export, as its default, an array of tools or an object of worker options');
  }
  const unknown = Object.keys(options).filter((name) => !SETTINGS.includes(name));
  if (unknown.length > 0) throw refuse(`has no setting named ${unknown.join(', ')}. It takes ${SETTINGS.join(', ')}`);
  return options;
}
