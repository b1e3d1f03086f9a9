import { DoggedError } from '../../schema/errors.js';
import { readSetting } from '../environment.js';
import type { LocalOptions } from '../home.js';
import { embeddedTarget, type Target } from './connect.js';
import { hasDatabase, serverFolder } from './embedded/folder.js';
import { keepServerUp, startServer } from './embedded/server.js';
import { readProfile } from './profile.js';
import { remoteTarget } from './remote.js';

export { connectTarget, type Target } from './connect.js';

/** The server that the variables or temporal.toml name, or else the embedded one, which is started if need be. */
export async function resolveTarget(options: LocalOptions = {}): Promise<Target> {
  const { env = process.env, onNotice } = options;
  const configured = await configuredTarget(env);
  if (configured) return configured;
  if (readSetting(env, 'TEMPORAL_API_KEY') || (readSetting(env, 'TEMPORAL_NAMESPACE') ?? 'default') !== 'default') {
    onNotice?.('TEMPORAL_ADDRESS is not set, so the embedded server is used and other TEMPORAL_ settings are ignored.');
  }
  const server = await startServer(options);
  const unused = server.started && (await unusedProfileNotice(env));
  if (unused) onNotice?.(unused);
  return embeddedTarget(server);
}

/** Brings a killed embedded server back, until the returned function is called. Any other has its own operator. */
export function watchTarget(target: Target, options?: LocalOptions): () => Promise<void> {
  return target.embedded ? keepServerUp(options) : async () => {};
}

/**
 * The user's own server, if they have named one. A default profile may have been written for another program, so unless
 * it is asked for, it neither adds its credentials to TEMPORAL_ADDRESS nor hides the embedded server's runs.
 */
export async function configuredTarget(env = process.env): Promise<Target | undefined> {
  const asked = ['TEMPORAL_PROFILE', 'TEMPORAL_CONFIG_FILE'].find((name) => readSetting(env, name));
  if (!asked && (readSetting(env, 'TEMPORAL_ADDRESS') || hasDatabase(serverFolder(env)))) return remoteTarget(env);
  const profile = await readProfile(env);
  const target = remoteTarget(env, profile);
  if (target || !asked) return target;
  const problem = profile ? `${profile.label} has no address` : 'that file is missing or has no [profile.default]';
  throw new DoggedError('usage', `${asked} is set, but ${problem}.`);
}

/** For a user of the embedded server whose default profile names another. */
export async function unusedProfileNotice(env = process.env): Promise<string | undefined> {
  // A file that is not in use cannot be at fault.
  const profile = await readProfile(env).catch(() => undefined);
  if (!profile?.variables.TEMPORAL_ADDRESS) return undefined;
  return `The embedded server holds your runs, so ${profile.label} is not used. TEMPORAL_PROFILE=default selects it.`;
}
