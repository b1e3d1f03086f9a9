import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DoggedError } from '../../../schema/errors.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import { essentials } from '../../environment.js';
import { DATABASE, gateMarker, LOG, serverMarker } from './folder.js';
import type { GateOrders, GateReport } from './gate.js';
import { openSocketTables } from './owners.js';
import { chooseInnerAddresses, LOOPBACK, type Ports } from './ports.js';
import { endProcesses } from './processes.js';
import { GATE, type Protection } from './protection.js';

export const START_SECONDS = 60;

const DYNAMIC_CONFIG = {
  // By default a rate limit delays every task, and a timer or retry takes at least about a second.
  'history.transferProcessorMaxPollRPS': 10_000,
  'history.timerProcessorMaxPollRPS': 10_000,
  'history.timerProcessorMaxTimeShift': '10ms',
  // A worker runs the activity that it schedules, without polling for it.
  'system.enableActivityEagerExecution': true,
  // The server does not contact Temporal's version service.
  'frontend.enableServerVersionCheck': false,
  // Neither of these two ports checks who asks, and a task queue is named after a folder.
  'frontend.httpAllowedHosts': ['none.invalid'],
  'metrics.breakdownByTaskQueue': false,
};

export const DYNAMIC_CONFIG_FLAGS = Object.entries(DYNAMIC_CONFIG).map(
  ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
);

function serverArguments(folder: string, { grpc, ui }: GateOrders['inner']): string[] {
  return [
    ...serverMarker(folder).split(' '),
    `--ip=${grpc.host}`,
    `--port=${grpc.port}`,
    `--ui-ip=${ui.host}`,
    `--ui-port=${ui.port}`,
    // Relative, because the server puts it unescaped into a URL, where ?, # and % have a meaning.
    `--db-filename=${DATABASE}`,
    '--sqlite-pragma=journal_mode=WAL',
    // Each commit is on disk before it counts.
    '--sqlite-pragma=synchronous=FULL',
    '--log-level=error',
    ...DYNAMIC_CONFIG_FLAGS,
  ];
}

export interface Launch {
  cli: string;
  folder: string;
  protection: Protection;
  env: NodeJS.ProcessEnv;
}

/** Starts a server behind its gate, in a session of their own, and returns once it says that it is serving. */
export async function launch({ cli, folder, protection, env }: Launch, ports: Ports) {
  const logPath = join(folder, LOG);
  const log = openSync(logPath, 'w', 0o600);
  const tables = protection.findsOwners ? openSocketTables() : [];
  const [program = '', ...args] = [...(protection.isolator ?? []), process.execPath, GATE, gateMarker(folder)];
  const gate = spawn(program, args, {
    cwd: folder,
    env: essentials(env),
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log, log, ...tables, 'ipc'],
  });
  for (const descriptor of [log, ...tables]) closeSync(descriptor);
  gate.unref();

  const heard: { pid?: number; gatePid?: number; ending?: string } = {};
  const fail = ({ message }: { message: string }) => {
    heard.ending ??= message;
  };
  gate.on('message', (report: GateReport) => Object.assign(heard, report));
  gate.on('error', fail).on('disconnect', () => fail({ message: 'its gate ended' }));

  const doors: Server[] = [];
  try {
    const outer = { grpc: { host: LOOPBACK, port: ports.port }, ui: { host: LOOPBACK, port: ports.uiPort } };
    const inner = protection.isolator ? outer : await chooseInnerAddresses(ports);
    const owner = { uid: process.geteuid?.() as number, tables: tables.map((_, index) => 3 + index) };
    const orders = { cli, args: serverArguments(folder, inner), inner, owner: tables.length > 0 ? owner : undefined };
    for (const door of ['grpc', 'ui'] as const) {
      const listener = createServer((socket) => socket.destroy());
      doors.push(listener);
      await once(listener.listen({ ...outer[door], exclusive: true }), 'listening');
      gate.send({ door, orders: orders satisfies GateOrders }, listener);
    }
    for (const deadline = Date.now() + START_SECONDS * 1000; !heard.ending && Date.now() < deadline; await sleep(20)) {
      const { pid, gatePid } = heard;
      // An open port would prove less: another program may have taken it first.
      if (pid && /UI:\s+http/.test(readFileSync(logPath, 'utf8'))) return { pid, gatePid };
    }
  } catch (error) {
    fail(error as Error);
  } finally {
    for (const door of doors) door.close();
    if (gate.connected) gate.disconnect();
  }
  const cause =
    causeIn(readFileSync(logPath, 'utf8')) ?? heard.ending ?? `it was not ready after ${START_SECONDS} seconds`;
  throw new DoggedError('unavailable', `The embedded Temporal server did not start: ${cause} (log: ${logPath})`);
}

/** Ends a folder's server and its gate. Returns whether a server was up. */
export async function halt(folder: string, signal: NodeJS.Signals): Promise<boolean> {
  const wasUp = await endProcesses(serverMarker(folder), signal);
  // A gate that was still starting may have launched its server since.
  if (await endProcesses(gateMarker(folder), 'SIGKILL')) await endProcesses(serverMarker(folder), 'SIGKILL');
  return wasUp;
}

function causeIn(log: string): string | undefined {
  const lines = log.split('\n').filter((line) => line.trim());
  const line = lines.find((each) => /^(error|panic|fatal)\b/i.test(each)) ?? lines.at(-1);
  return line && oneLine(printable(line.replace(/^Error: /, '')), 400);
}
