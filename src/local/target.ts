import { embeddedTarget, type Target } from './connect.js';
import type { LocalOptions } from './home.js';
import { remoteTarget } from './remote.js';
import { startServer } from './server.js';

export { connectTarget, type Target } from './connect.js';

/** The server that TEMPORAL_ADDRESS names, or else the embedded one, which is started if need be. */
export async function resolveTarget(options: LocalOptions = {}): Promise<Target> {
  return remoteTarget(options.env ?? process.env) ?? embeddedTarget(await startServer(options));
}
