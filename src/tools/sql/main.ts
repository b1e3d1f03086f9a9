// The program of the process that holds the database.
import type { Database } from './database.js';
import { PROCESS_MB, type Reply, type Request } from './protocol.js';

// An orderly exit would wait for a running query.
const die = () => process.kill(process.pid, 'SIGKILL');
process.on('disconnect', die);
// DuckDB's own limit leaves out the values that a query computes.
setInterval(() => process.memoryUsage.rss() > PROCESS_MB * 2 ** 20 && die(), 100);

let database: Database | undefined;

async function answer(request: Request): Promise<unknown> {
  // Imported here, so that a platform without DuckDB's binary gets that as the reason.
  database ??= await (await import('./database.js')).Database.open();
  return 'tables' in request ? database.load(request.tables) : database.query(request.query, request.maxChars);
}

process.on('message', async (request: Request) => {
  const reply: Reply<unknown> = await answer(request).then(
    (result) => ({ result }),
    (error: Error) => ({ problem: error.message }),
  );
  process.send?.(reply);
});
