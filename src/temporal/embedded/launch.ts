import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DoggedError } from '../../core/errors.js';
import { oneLine, printable } from '../../core/text.js';
import { essentials } from '../environment.js';
import { DATABASE, LOG, serverMarker } from './folder.js';
import { LOOPBACK, type Ports } from './ports.js';

export const START_SECONDS = 60;

/** docs/temporal.md says what each of these buys. */
const DYNAMIC_CONFIG = {
  'history.transferProcessorMaxPollRPS': 10_000,
  'history.timerProcessorMaxPollRPS': 10_000,
  'history.timerProcessorMaxTimeShift': '10ms',
  'system.enableActivityEagerExecution': true,
  'frontend.enableServerVersionCheck': false,
};

function serverArguments(folder: string, { port, uiPort }: Ports): string[] {
  return [
    ...serverMarker(folder).split(' '),
    `--ip=${LOOPBACK}`,
    `--port=${port}`,
    `--ui-ip=${LOOPBACK}`,
    `--ui-port=${uiPort}`,
    // Relative, because the server puts it unescaped into a URL, where ?, # and % have a meaning.
    `--db-filename=${DATABASE}`,
    '--sqlite-pragma=journal_mode=WAL',
    '--sqlite-pragma=synchronous=FULL',
    '--log-level=error',
    ...Object.entries(DYNAMIC_CONFIG).map(([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`),
  ];
}

/** Starts a server in a session of its own and returns its pid once it says that it is serving. */
export async function launch(cli: string, folder: string, ports: Ports, env: NodeJS.ProcessEnv): Promise<number> {
  const logPath = join(folder, LOG);
  const log = openSync(logPath, 'w', 0o600);
  const server = spawn(cli, serverArguments(folder, ports), {
    cwd: folder,
    env: essentials(env),
    detached: true,
    windowsHide: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);
  server.unref();

  let ending: string | undefined;
  server.on('error', (error) => {
    ending = error.message;
  });
  server.on('exit', (code, signal) => {
    ending = `${cli} ended with ${signal ?? `exit code ${code}`}`;
  });

  for (const deadline = Date.now() + START_SECONDS * 1000; !ending && Date.now() < deadline; await sleep(20)) {
    // An open port would prove less: another program may have taken it first.
    if (server.pid && /UI:\s+http/.test(readFileSync(logPath, 'utf8'))) return server.pid;
  }
  const cause = causeIn(readFileSync(logPath, 'utf8')) ?? ending ?? `it was not ready after ${START_SECONDS} seconds`;
  throw new DoggedError('unavailable', `The embedded Temporal server did not start: ${cause} (log: ${logPath})`);
}

function causeIn(log: string): string | undefined {
  const lines = log.split('\n').filter((line) => line.trim());
  const line = lines.find((each) => /^(error|panic|fatal)\b/i.test(each)) ?? lines.at(-1);
  return line && oneLine(printable(line.replace(/^Error: /, '')), 400);
}
