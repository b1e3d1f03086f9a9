import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { DoggedError } from '../../../schema/errors.js';
import { readSwitch } from '../../environment.js';
import { cacheFolder, type LocalOptions } from '../../home.js';
import { condaInstaller, executableName, install, officialInstaller } from './install.js';

export interface TemporalCli {
  path: string;
  source: 'DOGGED_TEMPORAL_CLI' | 'PATH' | 'cache';
}

/** Looks for Temporal's CLI and installs nothing. */
export function locateTemporalCli(env = process.env): TemporalCli | undefined {
  const chosen = env.DOGGED_TEMPORAL_CLI;
  if (chosen) {
    const path = [resolve(chosen), ...findOnPath(chosen, env)].find(isExecutable);
    if (path) return { path, source: 'DOGGED_TEMPORAL_CLI' };
    throw new DoggedError(
      'usage',
      `DOGGED_TEMPORAL_CLI is ${JSON.stringify(chosen)}, which is not an executable file.`,
    );
  }
  const [onPath] = findOnPath('temporal', env);
  if (onPath) return { path: onPath, source: 'PATH' };
  return isExecutable(cachedPath(env)) ? { path: cachedPath(env), source: 'cache' } : undefined;
}

/** The path of Temporal's CLI, which is installed into the cache if the machine has none. */
export async function findTemporalCli({ env = process.env, onNotice }: LocalOptions = {}): Promise<string> {
  const found = locateTemporalCli(env);
  if (found) return found.path;
  if (readSwitch(env, 'DOGGED_NO_DOWNLOAD')) throw notInstalled('DOGGED_NO_DOWNLOAD is set');

  const [conda] = ['micromamba', 'mamba', 'conda'].flatMap((name) => findOnPath(name, env));
  const installers = conda ? [condaInstaller(conda), officialInstaller] : [officialInstaller];
  const failures = await install(cachedPath(env), installers, { env, onNotice });
  if (failures.length > 0) throw notInstalled(failures.join('; '));
  return cachedPath(env);
}

function notInstalled(why: string): DoggedError {
  return new DoggedError(
    'unavailable',
    `Temporal's CLI is not installed (${why}). Install it with \`brew install temporal\` or from ` +
      'https://docs.temporal.io/cli, or set DOGGED_TEMPORAL_CLI to a copy, or TEMPORAL_ADDRESS to a server.',
  );
}

export function cachedPath(env: NodeJS.ProcessEnv): string {
  return join(cacheFolder(env), executableName('temporal'));
}

/** Relative entries are skipped: they would run a file from the folder under research. */
export function findOnPath(name: string, env: NodeJS.ProcessEnv): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter(isAbsolute);
  return folders.map((folder) => join(folder, executableName(name))).filter(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
