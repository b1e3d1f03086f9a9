import { execFile } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { DoggedError } from '../../../schema/errors.js';

const GRACE_MS = 5000;

/** Returns whether a process of this user received the signal. Signal 0 only asks that. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return pid > 0 && process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** The live processes whose command line holds `marker`. Given a `pid`, it looks at that one alone. */
export async function findProcesses(marker: string, pid?: number): Promise<number[]> {
  const lines = await (process.platform === 'linux' ? readProcessFiles(pid) : askForProcesses(pid));
  return lines.filter((line) => line.includes(marker)).map((line) => Number.parseInt(line, 10));
}

/** Ends the processes that carry `marker`, by force if `first` does not. Returns whether there were any. */
export async function endProcesses(marker: string, first: NodeJS.Signals): Promise<boolean> {
  let pids = await findProcesses(marker);
  if (pids.length === 0) return false;
  for (const signal of [first, 'SIGKILL'] as const) {
    for (const pid of pids) sendSignal(pid, signal);
    for (const deadline = Date.now() + GRACE_MS; Date.now() < deadline; ) {
      await sleep(25);
      pids = await findProcesses(marker);
      if (pids.length === 0) return true;
    }
  }
  throw new DoggedError('unavailable', `Could not stop the embedded Temporal server (process ${pids.join(', ')}).`);
}

/** Lines of "PID COMMAND". Slim Linux images have no `ps`. */
async function readProcessFiles(only?: number): Promise<string[]> {
  const lines = [];
  for (const pid of only ? [only] : (await readdir('/proc')).filter(Number)) {
    const command = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
    lines.push(`${pid} ${command.replaceAll('\0', ' ')}`);
  }
  return lines;
}

async function askForProcesses(only?: number): Promise<string[]> {
  const windowsQuery = "Get-CimInstance Win32_Process | ForEach-Object { '{0} {1}' -f $_.ProcessId, $_.CommandLine }";
  const [program, args] =
    process.platform === 'win32'
      ? ['powershell.exe', ['-NoProfile', '-Command', windowsQuery]]
      : ['/bin/ps', ['-A', '-ww', '-o', 'pid=', '-o', 'args=']];
  const { stdout } = await promisify(execFile)(program, args, { maxBuffer: Infinity, windowsHide: true });
  return stdout.split('\n').filter((line) => !only || Number.parseInt(line, 10) === only);
}
