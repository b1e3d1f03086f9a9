import { startServer, stopServer } from '../../temporal/embedded/server.js';
import { readSetting } from '../../temporal/environment.js';
import type { ClientFlags } from '../flags.js';
import { sayNotice } from '../settings.js';
import { printResult, say } from '../terminal/output.js';

export async function up(flags: ClientFlags): Promise<void> {
  const server = await startServer({ onNotice: sayNotice });
  printResult(flags, server, [
    `Temporal is ${server.started ? 'up' : 'already up'} at ${server.address}`,
    `Its UI is at ${server.uiUrl}`,
  ]);
  if (readSetting(process.env, 'TEMPORAL_ADDRESS')) say('TEMPORAL_ADDRESS is set, so other commands use that server.');
}

export async function down(flags: ClientFlags): Promise<void> {
  const stopped = await stopServer();
  const line = stopped ? 'Stopped the embedded server. Its runs are kept.' : 'The embedded server is not running.';
  printResult(flags, { stopped }, line);
}
