// Which `temporal` serves a database. The server creates its tables once and never migrates them.
import { execFile } from 'node:child_process';
import { constants, existsSync, readFileSync, rmSync } from 'node:fs';
import { copyFile, link, mkdir, readdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { DoggedError } from '../../../schema/errors.js';
import { essentials } from '../../environment.js';
import { cacheFolder, type LocalOptions } from '../../home.js';
import { cachedPath, executableName, findOnPath, findTemporalCli, locateTemporalCli } from './binary.js';
import { withLock } from './lock.js';

const VERSION = 'temporal.version';

export interface Program {
  path: string;
  /** The server's, since some builds of the CLI have none of their own. */
  version: string;
}

/** The version that serves this folder's database. Releases 0.1 and 0.2 recorded none. */
export function readVersion(folder: string): string | undefined {
  const path = join(folder, VERSION);
  return existsSync(path) ? readFileSync(path, 'utf8').match(/^\d[\w.+-]*/)?.[0] : undefined;
}

export function writeVersion(folder: string, version: string | undefined): void {
  if (version) writeFileAtomic.sync(join(folder, VERSION), `${version}\n`, { mode: 0o600 });
  else rmSync(join(folder, VERSION), { force: true });
}

export async function identify(path: string, env: NodeJS.ProcessEnv): Promise<Program> {
  const options = { env: essentials(env), timeout: 60_000, windowsHide: true };
  const { stdout } = await promisify(execFile)(path, ['--version'], options).catch(({ code, signal }) => {
    throw new DoggedError('unavailable', `${path} --version ended with ${signal ?? `exit code ${code}`}.`);
  });
  const version = stdout.match(/\bServer (\d[\w.+-]*)/i)?.[1];
  if (version) return { path, version };
  throw new DoggedError('unavailable', `${path} is not Temporal's CLI: its --version names no server.`);
}

/** The one that the user's settings name. */
export async function preferredProgram({ env = process.env, onNotice }: LocalOptions): Promise<Program> {
  return identify(await findTemporalCli({ env, onNotice }), env);
}

/** Every `temporal` at hand that runs, the preferred one first. Installs nothing. */
export async function* findPrograms(env: NodeJS.ProcessEnv): AsyncGenerator<Program> {
  const kept = (await readdir(keptFolder(env)).catch(() => [])).map((version) => keptPath(version, env));
  for (const path of new Set([
    locateTemporalCli(env)?.path,
    ...kept,
    cachedPath(env),
    ...findOnPath('temporal', env),
  ])) {
    const program = path && existsSync(path) && (await identify(path, env).catch(() => undefined));
    if (program) yield program;
  }
}

export async function findVersion(version: string, options: LocalOptions): Promise<Program> {
  const { env = process.env, onNotice } = options;
  for await (const program of findPrograms(env)) {
    if (program.version !== version) continue;
    const preferred = locateTemporalCli(env)?.path;
    if (preferred && preferred !== program.path) {
      onNotice?.(`Temporal ${version} goes on serving your runs. \`dogged up --switch\` moves them to ${preferred}.`);
    }
    return program;
  }
  const preferred = await preferredProgram(options);
  if (preferred.version === version) return preferred;
  throw new DoggedError(
    'unavailable',
    `Your runs are stored by Temporal server ${version}, which is no longer installed. Set DOGGED_TEMPORAL_CLI to a ` +
      `copy, or run \`dogged up --switch\`, which backs them up and tests them on ${preferred.version}.`,
  );
}

/** Keeps a copy that outlasts an upgrade or removal. A link would not outlast being overwritten, as ours never is. */
export async function keepProgram({ path, version }: Program, { env = process.env, onNotice }: LocalOptions) {
  const kept = keptPath(version, env);
  if (existsSync(kept)) return;
  const partial = `${kept}.partial`;
  const copy = () => copyFile(path, partial, constants.COPYFILE_FICLONE);
  try {
    await mkdir(dirname(kept), { recursive: true, mode: 0o700 });
    await withLock(dirname(kept), async () => {
      if (existsSync(kept)) return;
      await rm(partial, { force: true });
      await (path === cachedPath(env) ? link(path, partial).catch(copy) : copy());
      await rename(partial, kept);
    });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    onNotice?.(`No copy of Temporal ${version} could be kept in ${dirname(kept)} (${code}), so keep ${path}.`);
  }
}

const keptFolder = (env: NodeJS.ProcessEnv) => join(cacheFolder(env), 'versions');
const keptPath = (version: string, env: NodeJS.ProcessEnv) =>
  join(keptFolder(env), version, executableName('temporal'));
