import { hash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { head } from '../workflows/rules/text.js';

export interface LocalOptions {
  env?: NodeJS.ProcessEnv;
  /** Told, one line at a time, of anything that takes a while. */
  onNotice?: (notice: string) => void;
}

const platformFolders = () => envPaths('dogged', { suffix: '' });

/** The absolute path of dogged's data. It may not exist yet. */
export function doggedHome(env = process.env): string {
  // No shell expands the tilde in an env file or a service definition.
  return env.DOGGED_HOME ? resolve(env.DOGGED_HOME.replace(/^~(?=$|[\\/])/, homedir)) : platformFolders().data;
}

/** Where installed programs, converted documents and search indexes go. All homes share it, so that a new home installs nothing. */
export function cacheFolder(env: NodeJS.ProcessEnv): string {
  return env.XDG_CACHE_HOME ? resolve(env.XDG_CACHE_HOME, 'dogged') : platformFolders().cache;
}

/** A task queue that no other root or home shares, however their paths are spelled. */
export function privateTaskQueue(root: string, env = process.env): string {
  const realRoot = realPath(resolve(root));
  const digest = hash('sha256', `${realRoot}\0${realPath(doggedHome(env))}`);
  const words = head(basename(realRoot).normalize(), 40).match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return ['dogged', ...words, digest.slice(0, 12)].join('-');
}

/** Whether it is that queue, or one that a run there was given for itself. */
export const belongsTo = (queue: string, taskQueue: string) => taskQueue === queue || taskQueue.startsWith(`${queue}~`);

/** Resolves links in the part of a path that exists, so the answer stays the same once the rest is created. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

export const DEMO_QUEUE_PREFIX = 'dogged-demo~';
