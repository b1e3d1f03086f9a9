import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectTarget, embeddedTarget } from '../connect.js';
import type { LocalOptions } from '../home.js';
import { findTemporalCli } from './binary.js';
import { createFolder, prepareStart, publish, readRecord, requireSpace, serverFolder, serverMarker } from './folder.js';
import { launch, START_SECONDS } from './launch.js';
import { withLock } from './lock.js';
import { addStatusAttribute, extendRetention } from './namespace.js';
import { choosePorts, isReleased, LOOPBACK, type Ports } from './ports.js';
import { endProcesses, findProcesses } from './processes.js';

/** How long a server takes to read a namespace's settings again. */
const NAMESPACE_CACHE_MS = 2500;

export interface EmbeddedServer {
  address: string;
  uiUrl: string;
  pid: number;
}

/** This home's embedded server, if it is up. */
export async function runningServer(env = process.env): Promise<EmbeddedServer | undefined> {
  const folder = serverFolder(env);
  const record = readRecord(folder);
  if (!record?.pid) return undefined;
  const found = await findProcesses(serverMarker(folder), record.pid);
  return found.length > 0 ? describe(record.pid, record) : undefined;
}

/** Starts this home's embedded server unless it is up. The server outlives the calling process. */
export async function startServer(options: LocalOptions = {}): Promise<EmbeddedServer & { started: boolean }> {
  const { env = process.env, onNotice } = options;
  const folder = serverFolder(env);
  const running = await runningServer(env);
  if (!running) createFolder(folder);
  requireSpace(folder);
  if (running && !readRecord(folder)?.indexed) await withLock(folder, () => upgrade(folder, env));
  if (running) return { ...running, started: false };

  const cli = await findTemporalCli(options);
  return withLock(folder, async () => {
    const startedMeanwhile = await runningServer(env);
    if (startedMeanwhile) return { ...startedMeanwhile, started: false };
    onNotice?.('Starting the embedded Temporal server. `dogged down` stops it.');
    try {
      return { ...(await boot(cli, folder, env)), started: true };
    } catch (error) {
      await endProcesses(serverMarker(folder), 'SIGKILL');
      throw error;
    }
  });
}

/** Stops this home's embedded server and keeps its data. Returns whether one was up. */
export async function stopServer(env = process.env): Promise<boolean> {
  const folder = serverFolder(env);
  if (!existsSync(folder)) return false;
  return withLock(folder, () => endProcesses(serverMarker(folder), 'SIGTERM'));
}

async function boot(cli: string, folder: string, env: NodeJS.ProcessEnv): Promise<EmbeddedServer> {
  // A command that was killed while starting leaves a server that was never published.
  await endProcesses(serverMarker(folder), 'SIGKILL');
  const ports = await choosePorts(readRecord(folder));
  prepareStart(folder, ports);
  let pid = await launch(cli, folder, ports, env);
  if (await configure(describe(pid, ports), START_SECONDS)) {
    // The server caches a namespace's settings, and does not say when it has read them again.
    await endProcesses(serverMarker(folder), 'SIGKILL');
    await Promise.all([isReleased(ports.port), isReleased(ports.uiPort)]);
    pid = await launch(cli, folder, ports, env);
  }
  publish(folder, pid, ports);
  return describe(pid, ports);
}

/** Returns whether a setting had to change. */
async function configure(server: EmbeddedServer, seconds?: number): Promise<boolean> {
  const target = embeddedTarget(server);
  const connection = await connectTarget(target, seconds);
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

/** Configures a server that release 0.1 started. It may have clients, so it is not restarted. */
async function upgrade(folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const [server, record] = [await runningServer(env), readRecord(folder)];
  if (!server || !record || record.indexed) return;
  if (await configure(server)) await sleep(NAMESPACE_CACHE_MS);
  publish(folder, server.pid, record);
}

function describe(pid: number, { port, uiPort }: Ports): EmbeddedServer {
  return { address: `${LOOPBACK}:${port}`, uiUrl: `http://${LOOPBACK}:${uiPort}`, pid };
}
