import { embeddedTarget, type Target } from './connect.js';
import { startServer } from './embedded/server.js';
import { readSetting } from './environment.js';
import type { LocalOptions } from './home.js';
import { remoteTarget } from './remote.js';

export { connectTarget, type Target } from './connect.js';

/** The server that TEMPORAL_ADDRESS names, or else the embedded one, which is started if need be. */
export async function resolveTarget(options: LocalOptions = {}): Promise<Target> {
  const { env = process.env, onNotice } = options;
  const remote = remoteTarget(env);
  if (remote) return remote;
  if (readSetting(env, 'TEMPORAL_API_KEY') || (readSetting(env, 'TEMPORAL_NAMESPACE') ?? 'default') !== 'default') {
    onNotice?.('TEMPORAL_ADDRESS is not set, so the embedded server is used and other TEMPORAL_ settings are ignored.');
  }
  return embeddedTarget(await startServer(options));
}
