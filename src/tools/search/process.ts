// The entry point of the index process. SQLite blocks, and a damaged file can crash it, so it stays out of the worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { Root } from '../files/root.js';
import { removeUnusedIndexes, vectorsFolder } from './folders.js';
import { Indexer } from './indexer.js';
import { Meaning } from './meaning/index.js';
import { readEmbeddings } from './meaning/settings.js';
import { DAMAGED, type Reply, type Request } from './protocol.js';
import { Store } from './store.js';

const PROGRESS_MS = 250;
/** The memory is given back after this long without work. The next search starts another process. */
const IDLE_MS = 600_000;
const OPEN_ATTEMPTS = 50;
/** SQLite's errors that are about the machine, and that a rebuild would not fix. */
const NOT_DAMAGE = /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|PERM|NOMEM)/;

const [rootFolder = '', indexFolder = ''] = process.argv.slice(2);
const send = (reply: Reply) => process.connected && process.send?.(reply);
const codeOf = (error: unknown) => String((error as NodeJS.ErrnoException).code);

/** The worker reads standard error for the cause. */
function fail(error: unknown): never {
  process.stderr.write(`${(error as Error).message}\n`);
  const isDamage = error instanceof SyntaxError || (/^SQLITE_/.test(codeOf(error)) && !NOT_DAMAGE.test(codeOf(error)));
  process.exit(isDamage ? DAMAGED : 1);
}

/** SQLite does not wait its turn when two processes set up a new database at once. */
async function open<Opened>(create: () => Opened, attempt = 1): Promise<Opened> {
  try {
    return create();
  } catch (error) {
    if (!codeOf(error).startsWith('SQLITE_BUSY') || attempt === OPEN_ATTEMPTS) throw error;
    await sleep(Math.random() * 100);
    return open(create, attempt + 1);
  }
}

process.on('uncaughtException', fail).on('disconnect', () => process.exit());
// Ctrl-C reaches the whole process group, and the worker may still have calls to finish.
process.on('SIGINT', () => {});

const embeddings = readEmbeddings({});
const opened = open(() => new Store(indexFolder)).then(async (store) => {
  const folder = embeddings && vectorsFolder(rootFolder, embeddings);
  const meaning = folder ? await open(() => new Meaning(store, embeddings, folder, fail)) : undefined;
  void removeUnusedIndexes([indexFolder, folder ?? indexFolder]);
  return { meaning, indexer: new Indexer(new Root(rootFolder, false), store, meaning, fail) };
});

const idle = setInterval(async () => {
  const { indexer, meaning } = await opened;
  if (!indexer.isBuilding && !meaning?.progress) process.exit();
}, IDLE_MS);

process.on('message', async ({ id, search }: Request) => {
  idle.refresh();
  const { indexer, meaning } = await opened;
  const reporting = setInterval(() => {
    const progress = indexer.isBuilding ? indexer.progress : !search && meaning?.progress;
    if (progress) send({ progress });
  }, PROGRESS_MS);
  try {
    send({ id, result: await (search ? indexer.search(search) : indexer.build()) });
  } catch (error) {
    if ((error as Error).name !== 'ToolError') fail(error);
    send({ id, error: (error as Error).message });
  } finally {
    clearInterval(reporting);
  }
});
