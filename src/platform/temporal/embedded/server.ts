import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { DoggedError } from '../../../schema/errors.js';
import { STATUS_ATTRIBUTE } from '../../../workflows/rules/run/progress.js';
import type { LocalOptions } from '../../home.js';
import { connectTarget, embeddedTarget } from '../connect.js';
import {
  createFolder,
  gateMarker,
  holdsRuns,
  markStopped,
  prepareStart,
  publish,
  readRecord,
  requireSpace,
  serverFolder,
  serverMarker,
} from './folder.js';
import { halt, type Launch, launch, START_SECONDS } from './launch.js';
import { withLock } from './lock.js';
import { choosePorts, locate, type Ports } from './ports.js';
import { findProcesses, sendSignal } from './processes.js';
import { chooseProtection } from './protection.js';
import { adopt, clearTrials, lastBackup, restore } from './switch.js';
import {
  findPrograms,
  findVersion,
  identify,
  keepProgram,
  preferredProgram,
  readVersion,
  writeVersion,
} from './versions.js';

const WATCH_MS = 1000;
const RETRY_MS = 10_000;

interface EmbeddedServer {
  address: string;
  uiUrl: string;
  pid: number;
}

/** This home's embedded server, if it is up behind its gate. */
export async function runningServer(env = process.env): Promise<EmbeddedServer | undefined> {
  const folder = serverFolder(env);
  const record = readRecord(folder);
  if (!record?.pid || !record.gatePid) return undefined;
  const found = await Promise.all([
    findProcesses(serverMarker(folder), record.pid),
    findProcesses(gateMarker(folder), record.gatePid),
  ]);
  return found.flat().length === 2 ? { ...locate(record), pid: record.pid } : undefined;
}

/** Starts this home's embedded server unless it is up. The server outlives the calling process. */
export async function startServer(options: LocalOptions = {}): Promise<EmbeddedServer & { started: boolean }> {
  const { env = process.env } = options;
  const folder = serverFolder(env);
  const running = await runningServer(env);
  if (!running) createFolder(folder);
  requireSpace(folder);
  if (running) return { ...running, started: false };
  return withLock(folder, async () => {
    const startedMeanwhile = await runningServer(env);
    if (startedMeanwhile) return { ...startedMeanwhile, started: false };
    return {
      ...(await boot(options, 'Starting the embedded Temporal server. `dogged down` stops it.')),
      started: true,
    };
  });
}

/** Stops this home's embedded server and keeps its data. Returns whether one was up. */
export async function stopServer(env = process.env): Promise<boolean> {
  const folder = serverFolder(env);
  if (!existsSync(folder)) return false;
  return withLock(folder, async () => {
    markStopped(folder);
    await clearTrials(folder);
    return halt(folder, 'SIGTERM');
  });
}

/** Until the returned function is called, starts the server again whenever it ends other than by `stopServer`. */
export function keepServerUp({ env = process.env, onNotice }: LocalOptions = {}): () => Promise<void> {
  const folder = serverFolder(env);
  async function hasDied() {
    const record = readRecord(folder);
    if (!record || record.stopped) return false;
    // Elsewhere, listing processes is too dear to do each second.
    if (process.platform !== 'linux' && sendSignal(record.gatePid ?? 0, 0)) return false;
    return !(await runningServer(env));
  }
  async function revive() {
    if (await hasDied()) await boot({ env, onNotice }, 'The embedded Temporal server ended. Starting it again.');
  }

  const ended = new AbortController();
  const wait = (ms: number) => sleep(ms, true, { signal: ended.signal, ref: false }).catch(() => false);
  const watching = (async () => {
    while (await wait(WATCH_MS)) {
      try {
        if (await hasDied()) await withLock(folder, revive);
      } catch (error) {
        onNotice?.((error as Error).message);
        await wait(RETRY_MS);
      }
    }
  })();
  return () => {
    ended.abort();
    return watching;
  };
}

/** Moves the runs to the `temporal` that the user's settings name, or back to how they were before the last move. */
export async function switchVersion(direction: 'forward' | 'back', options: LocalOptions = {}): Promise<void> {
  const { env = process.env, onNotice } = options;
  const folder = serverFolder(env);
  if (!holdsRuns(folder)) throw new DoggedError('usage', 'The embedded server holds no runs yet. Run `dogged up`.');
  await withLock(folder, async () => {
    if (direction === 'back') {
      const backup = lastBackup(folder);
      const version = readVersion(backup);
      if (version) await findVersion(version, { env });
      await halt(folder, 'SIGTERM');
      onNotice?.(`Restored ${backup}. What was stored since then is in ${await restore(folder, backup)}.`);
      return;
    }
    const [program, protection] = [await preferredProgram(options), await chooseProtection(env)];
    if (program.version === readVersion(folder))
      return onNotice?.(`Temporal ${program.version} already serves your runs.`);
    await halt(folder, 'SIGTERM');
    const { backup } = await adopt([program], { folder, protection, env });
    onNotice?.(
      `Switched to Temporal ${program.version}. \`dogged up --undo-switch\` restores the backup in ${backup}.`,
    );
  });
}

async function boot(options: LocalOptions, notice: string): Promise<EmbeddedServer> {
  const { env = process.env, onNotice } = options;
  const folder = serverFolder(env);
  await noteUngatedServer(folder, options);
  const protection = await chooseProtection(env);
  const version = holdsRuns(folder) ? readVersion(folder) : undefined;
  let program = await (version ? findVersion(version, options) : preferredProgram(options));
  onNotice?.(notice);
  // A command that was killed while starting leaves a server that was never published.
  await halt(folder, 'SIGKILL');
  if (holdsRuns(folder) && !version) {
    const adopted = await adopt(findPrograms(env), { folder, protection, env });
    program = adopted.program;
    onNotice?.(`Your runs passed a test on Temporal ${program.version}. They are backed up in ${adopted.backup}.`);
  }
  await keepProgram(program, options);
  const ports = await choosePorts(readRecord(folder));
  prepareStart(folder, ports);
  if (!version) writeVersion(folder, program.version);
  try {
    return await serve({ cli: program.path, folder, protection, env }, ports);
  } catch (error) {
    await halt(folder, 'SIGKILL');
    throw error;
  }
}

/** One that release 0.1 or 0.2 started. It is the best witness of the version that suits its database. */
async function noteUngatedServer(folder: string, { env = process.env, onNotice }: LocalOptions): Promise<void> {
  const { pid, gatePid } = readRecord(folder) ?? {};
  if (!pid || gatePid || (await findProcesses(serverMarker(folder), pid)).length === 0) return;
  onNotice?.(
    'An earlier release left the embedded server running, open to other accounts, so it is not used as it is.',
  );
  const program = await identify(`/proc/${pid}/exe`, env).catch(() => undefined);
  if (!program || readVersion(folder)) return;
  await keepProgram(program, { env, onNotice });
  writeVersion(folder, program.version);
}

async function serve(setting: Launch, chosen: Ports): Promise<EmbeddedServer> {
  let ports = chosen;
  let pids = await launch(setting, ports);
  if (await configure(ports)) {
    // The server caches a namespace's settings, and does not say when it has read them again.
    await halt(setting.folder, 'SIGKILL');
    ports = await choosePorts(ports);
    pids = await launch(setting, ports);
  }
  publish(setting.folder, { ...ports, ...pids, isolated: setting.protection.isolator !== undefined });
  return { ...locate(ports), pid: pids.pid };
}

/** Returns whether a setting had to change. */
async function configure(ports: Ports): Promise<boolean> {
  const target = embeddedTarget(locate(ports));
  const connection = await connectTarget(target, START_SECONDS);
  try {
    const changes = [
      await extendRetention(connection, target.namespace),
      await addStatusAttribute(connection, target.namespace),
    ];
    return changes.includes(true);
  } finally {
    await connection.close();
  }
}

// What the embedded server's namespace needs beyond Temporal's defaults. Each returns whether it had to change it.

const RETENTION = msToTs('3650 days');
const KEYWORD = 2;

/** By default a closed run is deleted after a day. */
async function extendRetention({ workflowService }: Connection, namespace: string): Promise<boolean> {
  const { config } = await workflowService.describeNamespace({ namespace });
  if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= Number(RETENTION.seconds)) return false;
  await workflowService.updateNamespace({ namespace, config: { workflowExecutionRetentionTtl: RETENTION } });
  return true;
}

/** Runs work without it, so a refusal is left for `doctor` to report. A user can have taken all ten keywords. */
async function addStatusAttribute({ operatorService }: Connection, namespace: string): Promise<boolean> {
  const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
  if (STATUS_ATTRIBUTE.name in customAttributes) return false;
  return operatorService
    .addSearchAttributes({ namespace, searchAttributes: { [STATUS_ATTRIBUTE.name]: KEYWORD } })
    .then(
      () => true,
      () => false,
    );
}
