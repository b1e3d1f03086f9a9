// The embedded server's files.
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { DoggedError } from '../../../schema/errors.js';
import { doggedHome } from '../../home.js';
import type { Ports } from './ports.js';

export const DATABASE = 'temporal.db';
export const LOG = 'server.log';
const RECORD = 'server.json';
export const SPACE_PROBE = 'space-probe';
/** Room for the commits of a step. */
const PROBE_BYTES = 1024 * 1024;

const port = z.int().min(1024).max(65_535);
const recordSchema = z.object({
  port,
  uiPort: port,
  pid: z.int().positive().optional(),
  /** A server that release 0.1 or 0.2 started has no gate. */
  gatePid: z.int().positive().optional(),
  /** The server is in a network namespace of its own. */
  isolated: z.boolean().optional(),
  /** Release 0.2, which may share the folder, rewrites a record that lacks this. */
  indexed: z.boolean().optional(),
  /** It was stopped on purpose. */
  stopped: z.boolean().optional(),
  creating: z.boolean().optional(),
});

/** The last start. It has a pid once the server is ready, but that may be another program's by now. */
type ServerRecord = z.infer<typeof recordSchema>;

export function serverFolder(env: NodeJS.ProcessEnv): string {
  return join(doggedHome(env), 'temporal');
}

export const hasDatabase = (folder: string) => existsSync(join(folder, DATABASE));
export const holdsRuns = (folder: string) => hasDatabase(folder) && !readRecord(folder)?.creating;

/**
 * A server whose disk is full goes on answering, but its calls fail slowly and do not say why. Writing finds that out
 * where the free space would not: under a quota, or with no inodes left.
 */
export function requireSpace(folder: string): void {
  const probe = join(folder, SPACE_PROBE);
  try {
    writeFileSync(probe, Buffer.alloc(PROBE_BYTES, 1), { mode: 0o600 });
  } catch (cause) {
    // Node has no name for EDQUOT. Any other error says nothing about the server, which has its files open.
    const { code, errno } = cause as NodeJS.ErrnoException;
    if (code !== 'ENOSPC' && errno !== -constants.errno.EDQUOT) return;
    const problem = `The disk that holds ${folder} is full, so the embedded Temporal server cannot store anything.`;
    throw new DoggedError('unavailable', `${problem} Free some space and try again. Your runs are kept.`, { cause });
  } finally {
    rmSync(probe, { force: true });
  }
}

export function createFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
  } catch (cause) {
    const problem = `${folder} (${(cause as NodeJS.ErrnoException).code})`;
    throw new DoggedError('usage', `Cannot keep data in ${problem}. Set DOGGED_HOME to a folder of yours.`, { cause });
  }
}

/**
 * How the command line of this folder's server starts, and no other's. The folder's inode follows it through a link or
 * a move, but not into a copy. The file named does not exist, which also keeps the user's own Temporal settings out.
 */
export function serverMarker(folder: string): string {
  const { dev, ino } = statSync(folder, { bigint: true });
  return `server start-dev --env-file=dogged-${dev}-${ino}.yaml`;
}

/** What the command line of this folder's gate holds. */
export const gateMarker = (folder: string) => serverMarker(folder).replace(/.*=(.*)\.yaml/, '$1-gate');

export function readRecord(folder: string): ServerRecord | undefined {
  try {
    return recordSchema.parse(JSON.parse(readFileSync(join(folder, RECORD), 'utf8')));
  } catch {
    return undefined;
  }
}

/**
 * Withdraws the record of the last server and readies the database for the next.
 *
 * The server creates its tables only in a file that does not exist, so a first start that was cut short leaves a
 * database that never works. Such a one is deleted: no client was told of it, so it holds no run.
 */
export function prepareStart(folder: string, ports: Ports): void {
  const creating = !holdsRuns(folder);
  if (creating) for (const file of databaseFiles(folder)) rmSync(file);
  writeRecord(folder, { ...ports, creating });
}

/** Makes a ready server known to other commands. */
export function publish(folder: string, server: ServerRecord): void {
  for (const file of databaseFiles(folder)) chmodSync(file, 0o600);
  writeRecord(folder, { ...server, indexed: true });
}

/** Tells those who wait for the server not to start it again. */
export function markStopped(folder: string): void {
  const record = readRecord(folder);
  if (record) writeRecord(folder, { ...record, stopped: true });
}

/** Flushed, so that a power cut cannot bring `creating` back. A torn record reads as none, which deletes nothing. */
function writeRecord(folder: string, record: ServerRecord): void {
  writeFileSync(join(folder, RECORD), JSON.stringify(record), { mode: 0o600, flush: true });
}

export function databaseFiles(folder: string): string[] {
  const files = ['', '-wal', '-shm', '-journal'].map((suffix) => join(folder, DATABASE + suffix));
  return files.filter(existsSync);
}
