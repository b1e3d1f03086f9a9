import { startServer, stopServer, switchVersion } from '../../platform/temporal/embedded/server.js';
import { configuredTarget } from '../../platform/temporal/target.js';
import type { ClientFlags } from '../flags.js';
import { sayNotice } from '../settings.js';
import { printResult, say } from '../terminal/output.js';

export async function up(flags: ClientFlags & { switch?: boolean; undoSwitch?: boolean }): Promise<void> {
  if (flags.switch || flags.undoSwitch) await switchVersion(flags.switch ? 'forward' : 'back', { onNotice: sayNotice });
  const server = await startServer({ onNotice: sayNotice });
  printResult(flags, server, [
    `Temporal is ${server.started ? 'up' : 'already up'} at ${server.address}`,
    `Its UI is at ${server.uiUrl}`,
  ]);
  // The server is up whatever is wrong with another's settings, and the command that needs them will say.
  const other = await configuredTarget().catch(() => undefined);
  if (other)
    say(`${other.profile ? 'A Temporal profile' : 'TEMPORAL_ADDRESS'} is set, so other commands use that server.`);
}

export async function down(flags: ClientFlags): Promise<void> {
  const stopped = await stopServer();
  const line = stopped ? 'Stopped the embedded server. Its runs are kept.' : 'The embedded server is not running.';
  printResult(flags, { stopped }, line);
}
