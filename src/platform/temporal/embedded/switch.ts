// Moves a database to another version of Temporal, and back. Its server must be down.
import { constants, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Client, type Connection } from '@temporalio/client';
import { DoggedError } from '../../../schema/errors.js';
import { oneLine, printable } from '../../../workflows/rules/text.js';
import { connectTarget, embeddedTarget } from '../connect.js';
import { DATABASE, databaseFiles } from './folder.js';
import { halt, type Launch, launch, START_SECONDS } from './launch.js';
import { choosePorts, locate } from './ports.js';
import { type Program, readVersion, writeVersion } from './versions.js';

const BACKUP = 'backup-';
const SAMPLED_RUNS = 20;

/** The first of `programs` that passes a test on a copy becomes the database's version, after a backup. */
export async function adopt(programs: AsyncIterable<Program> | Program[], setting: Omit<Launch, 'cli'>) {
  const failures = new Map<string, string>();
  for await (const program of programs) {
    if (failures.has(program.version)) continue;
    try {
      await tryOnCopy({ ...setting, cli: program.path });
    } catch (error) {
      failures.set(program.version, oneLine(printable((error as Error).message), 600));
      continue;
    }
    const backup = await backUp(setting.folder);
    writeVersion(setting.folder, program.version);
    return { program, backup };
  }
  const causes = [...failures].map(([version, cause]) => `On ${version}: ${cause}`).join(' ');
  const advice = 'Your runs are unchanged, but failed a test on a copy. DOGGED_TEMPORAL_CLI can name another version.';
  throw new DoggedError('unavailable', `${advice} ${causes}`);
}

export function lastBackup(folder: string): string {
  const names = readdirSync(folder).filter((name) => name.startsWith(BACKUP));
  const name = names.sort().at(-1);
  if (name) return join(folder, name);
  throw new DoggedError('usage', `There is no switch to undo: ${folder} holds no backup.`);
}

/** Returns a backup of what it replaced. */
export async function restore(folder: string, backup: string): Promise<string> {
  const staged = await stage(backup, join(folder, 'restoring'));
  const replaced = await backUp(folder);
  // If this is cut short, a whole database is in place, and with no version it is tested again.
  writeVersion(folder, undefined);
  for (const file of databaseFiles(folder).slice(1)) rmSync(file);
  for (const file of databaseFiles(staged)) renameSync(file, join(folder, basename(file)));
  writeVersion(folder, readVersion(backup));
  rmSync(staged, { recursive: true });
  return replaced;
}

async function backUp(folder: string): Promise<string> {
  const backup = join(folder, BACKUP + new Date().toISOString().replaceAll(':', '-'));
  renameSync(await stage(folder, join(folder, 'copying')), backup);
  return backup;
}

async function stage(from: string, to: string): Promise<string> {
  rmSync(to, { recursive: true, force: true });
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const file of databaseFiles(from)) await copyFile(file, join(to, basename(file)), constants.COPYFILE_FICLONE);
  writeVersion(to, readVersion(from));
  return to;
}

/** The servers of a trial have ports of their own, so that no worker finds them. */
async function tryOnCopy(setting: Launch): Promise<void> {
  const [copy, fresh] = [join(setting.folder, 'trial'), join(setting.folder, 'trial-empty')];
  async function serve(folder: string, work?: (connection: Connection) => Promise<void>) {
    const ports = await choosePorts(undefined);
    try {
      await launch({ ...setting, folder }, ports);
      const connection = await connectTarget(embeddedTarget(locate(ports)), START_SECONDS);
      await connection
        .withDeadline(Date.now() + START_SECONDS * 1000, async () => work?.(connection))
        .finally(() => connection.close());
    } finally {
      await halt(folder, 'SIGKILL');
    }
  }

  await clearTrials(setting.folder);
  await stage(setting.folder, copy);
  mkdirSync(fresh, { mode: 0o700 });
  await serve(fresh);
  await serve(copy, async (connection) => {
    // A server starts without a table or column that it needs, and fails only when a run reaches it.
    const present = await listColumns(copy);
    const missing = (await listColumns(fresh)).filter((column) => !present.includes(column));
    if (missing.length > 0) throw new Error(`the database lacks ${missing.join(', ')}`);
    await readAndWrite(new Client({ connection }));
  });
  await clearTrials(setting.folder);
}

/** A failed trial is left until the next, for its log. One that was cut short also leaves its server. */
export async function clearTrials(folder: string): Promise<void> {
  for (const trial of ['trial', 'trial-empty'].map((name) => join(folder, name)).filter(existsSync)) {
    await halt(trial, 'SIGKILL');
    rmSync(trial, { recursive: true });
  }
}

async function listColumns(folder: string): Promise<string[]> {
  const { default: Database } = await import('libsql');
  const database = new Database(join(folder, DATABASE));
  try {
    const query = `SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_xinfo(t.name) c WHERE t.type = 'table'`;
    return database.prepare(query).raw().all().flat() as string[];
  } finally {
    database.close();
  }
}

async function readAndWrite({ workflow, workflowService, options: { namespace } }: Client): Promise<void> {
  const { executions } = await workflowService.listWorkflowExecutions({ namespace, pageSize: SAMPLED_RUNS });
  for (const { execution } of executions) {
    await workflowService.describeWorkflowExecution({ namespace, execution });
    await workflowService.getWorkflowExecutionHistory({ namespace, execution });
  }
  const trial = await workflow.start('trial', { workflowId: 'dogged.trial', taskQueue: 'dogged.trial' });
  await trial.signal('trial');
  await trial.terminate();
}
