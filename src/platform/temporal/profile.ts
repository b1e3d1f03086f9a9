// Profiles in temporal.toml, the settings file that Temporal's CLI and SDKs share.
import type { ClientConfigProfile, ConfigDataSource } from '@temporalio/envconfig';
import { DoggedError } from '../../schema/errors.js';
import { readSetting } from '../environment.js';

export interface Profile {
  /** For messages, as in `profile "prod" of temporal.toml`. */
  label: string;
  /** Its settings as the variables that mean the same, so that both get the same checks. */
  variables: NodeJS.ProcessEnv;
}

/** The profile that TEMPORAL_PROFILE names, or the default one if there is one. */
export async function readProfile(env: NodeJS.ProcessEnv): Promise<Profile | undefined> {
  const { loadClientConfig } = await import('@temporalio/envconfig');
  const path = readSetting(env, 'TEMPORAL_CONFIG_FILE');
  const named = readSetting(env, 'TEMPORAL_PROFILE');
  const file = path ?? 'temporal.toml';
  let profiles: Record<string, ClientConfigProfile> = {};
  try {
    ({ profiles } = loadClientConfig({
      overrideEnvVars: { ...env, TEMPORAL_CONFIG_FILE: path } as Record<string, string>,
    }));
  } catch (error) {
    // A file with no [profile] table makes the library throw a TypeError.
    if ((error as Error).name !== 'TypeError')
      throw new DoggedError('usage', `Cannot read ${file} (${causeOf(error)}).`);
  }
  const name = named ?? 'default';
  const profile = Object.hasOwn(profiles, name) ? profiles[name] : undefined;
  if (profile) return { label: `profile ${JSON.stringify(name)} of ${file}`, variables: toVariables(profile) };
  if (!named) return undefined;
  const known = Object.keys(profiles).join(', ');
  const advice = known ? `It has ${known}.` : 'It is missing or has none. TEMPORAL_CONFIG_FILE can name another file.';
  throw new DoggedError('usage', `TEMPORAL_PROFILE is ${JSON.stringify(name)}, which ${file} lacks. ${advice}`);
}

/** A syntax error's message quotes the lines around it, which may hold a key. */
function causeOf(error: unknown): string {
  const { line, code, message } = error as { line?: number; code?: string; message: string };
  return line === undefined ? (code ?? message) : `line ${line} is not valid TOML`;
}

function toVariables({ address, namespace, apiKey, tls, grpcMeta = {} }: ClientConfigProfile): NodeJS.ProcessEnv {
  const pem = (name: string, source: ConfigDataSource | undefined) =>
    source && ('path' in source ? { [`${name}_PATH`]: source.path } : { [`${name}_DATA`]: Buffer.from(source.data) });
  const headerVariable = (header: string) => `GRPC_META_${header.toUpperCase().replaceAll('-', '_')}`;
  const settings = {
    ADDRESS: address,
    NAMESPACE: namespace,
    API_KEY: apiKey,
    TLS: tls && !tls.disabled,
    TLS_SERVER_NAME: tls?.serverName,
    ...pem('TLS_CLIENT_CERT', tls?.clientCert),
    ...pem('TLS_CLIENT_KEY', tls?.clientKey),
    ...pem('TLS_SERVER_CA_CERT', tls?.serverCACert),
    ...Object.fromEntries(Object.entries(grpcMeta).map(([header, value]) => [headerVariable(header), value])),
  };
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [`TEMPORAL_${name}`, String(value)]));
}
