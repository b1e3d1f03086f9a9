import { type ExecFileException, execFile } from 'node:child_process';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DoggedError } from '../../../schema/errors.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import { readSwitch, withoutSecrets } from '../../environment.js';
import { cacheFolder, type LocalOptions } from '../../home.js';
import { withLock } from './lock.js';

interface TemporalCli {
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

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const DEADLINE_MINUTES = 5;
const STAGING_PREFIX = 'staging-';

interface Installer {
  source: string;
  /** Puts Temporal's CLI somewhere inside an empty folder and returns its path. */
  fetchInto(folder: string, env: NodeJS.ProcessEnv): Promise<string>;
}

export function executableName(name: string): string {
  return process.platform === 'win32' ? `${name}.exe` : name;
}

export function condaInstaller(conda: string): Installer {
  return {
    source: `conda-forge with ${basename(conda)}`,
    async fetchInto(folder, env) {
      const prefix = join(folder, 'env');
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      // A package cache of its own keeps an interrupted install from damaging the user's.
      const isolation = { CONDA_PKGS_DIRS: join(folder, 'packages'), CONDA_REGISTER_ENVS: 'false' };
      await run(conda, ['create', '--yes', '--prefix', prefix, ...channel, 'temporalio-cli'], { ...env, ...isolation });
      const places = ['bin', 'Library/bin'].map((bin) => join(prefix, bin, executableName('temporal')));
      return expectFile(places.find(existsSync));
    },
  };
}

const officialInstaller: Installer = {
  source: "Temporal's download site",
  async fetchInto(folder, env) {
    await run(process.execPath, [fileURLToPath(new URL('./download.js', import.meta.url)), folder], env);
    const name = (await readdir(folder)).find((entry) => entry.startsWith('temporal'));
    return expectFile(name && join(folder, name));
  },
};

/**
 * Tries the installers in order. Returns why each failed, or nothing once one succeeds.
 * Only a complete program that runs ever appears at `destination`.
 */
export function install(
  destination: string,
  installers: Installer[],
  { env = process.env, onNotice }: LocalOptions,
): Promise<string[]> {
  const cache = dirname(destination);
  return withLock(cache, async () => {
    if (existsSync(destination)) return [];
    const failures = [];
    for (const installer of installers) {
      onNotice?.(`Installing Temporal's CLI from ${installer.source}. This happens once.`);
      try {
        const program = await installer.fetchInto(await mkdtemp(join(cache, STAGING_PREFIX)), withoutSecrets(env));
        await run(program, ['--version'], withoutSecrets(env));
        await rename(program, destination);
        return [];
      } catch (error) {
        failures.push(`${installer.source}: ${oneLine(printable((error as Error).message), 200)}`);
      } finally {
        await clearStaging(cache);
      }
    }
    return failures;
  });
}

/** Also clears what interrupted installs left. */
async function clearStaging(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    if (name.startsWith(STAGING_PREFIX)) await rm(join(cache, name), { recursive: true, force: true, maxRetries: 3 });
  }
}

function expectFile(path: string | undefined): string {
  if (!path) throw new Error('it installed no program named temporal');
  return path;
}

function run(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<void> {
  const limits = { timeout: DEADLINE_MINUTES * 60_000, killSignal: 'SIGKILL', maxBuffer: Infinity } as const;
  return new Promise((resolve, reject) => {
    execFile(program, args, { env, ...limits }, (error, _stdout, stderr) =>
      error ? reject(new Error(whyFailed(error, stderr))) : resolve(),
    );
  });
}

function whyFailed(error: ExecFileException, stderr: string): string {
  if (error.killed) return `not done after ${DEADLINE_MINUTES} minutes`;
  return stderr.trim().split('\n').at(-1) || `it ended with ${error.signal ?? error.code}`;
}
