// Reads the variables of Temporal's own CLI. No message repeats a value that could be a secret.

import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import type { TLSConfig } from '@temporalio/client';
import { DoggedError } from '../../schema/errors.js';
import { readSetting, readSwitch } from '../environment.js';
import { nativeProxyOptions, type Target, temporalProxy } from './connect.js';
import type { Profile } from './profile.js';

const HOST_AND_PORT = /^(?<host>[\w.-]+|\[[\da-f:.]+\])(?::(?<port>\d+))?$/i;
const CLOUD_HOST = /\.(tmprl\.cloud|api\.temporal\.io)$/i;
const METADATA_PREFIX = 'TEMPORAL_GRPC_META_';
/** Temporal's CLI once had these names. Ignoring one would mean connecting without TLS. */
const RETIRED = /^TEMPORAL_TLS_(CA|CERT|KEY)(_DATA)?$/;

/** The server that the variables name, if they name one. A profile supplies those that are not set. */
export function remoteTarget(env: NodeJS.ProcessEnv, profile?: Profile): Target | undefined {
  if (!profile) return readTarget(env);
  const isSet = (name: string) => readSetting(env, name) !== undefined;
  // A variable with a path overrides the profile's text, and the other way round.
  const twins = (name: string) => ['_PATH', '_DATA'].map((form) => name.replace(/_(PATH|DATA)$/, form));
  const supplied = Object.entries(profile.variables).filter(([name]) => !twins(name).some(isSet));
  try {
    const target = readTarget({ ...env, ...Object.fromEntries(supplied) });
    return target && { ...target, profile: profile.label };
  } catch (error) {
    if (!(error instanceof DoggedError)) throw error;
    throw new DoggedError('usage', `${error.message} Settings also come from ${profile.label}.`);
  }
}

function readTarget(env: NodeJS.ProcessEnv): Target | undefined {
  const address = readSetting(env, 'TEMPORAL_ADDRESS');
  if (!address) return undefined;
  const { host, port = '7233' } = HOST_AND_PORT.exec(address)?.groups ?? {};
  if (!host || Number(port) < 1 || Number(port) > 65_535) {
    throw new DoggedError(
      'usage',
      'TEMPORAL_ADDRESS must be HOST or HOST:PORT, as in localhost:7233, with no http://.',
    );
  }
  const cloud = CLOUD_HOST.test(host);
  const namespace = readSetting(env, 'TEMPORAL_NAMESPACE') ?? (cloud ? cloudNamespace(host) : 'default');
  const apiKey = readHeader(env, 'TEMPORAL_API_KEY');
  const tls = readTls(env, cloud || apiKey !== undefined);
  // Cloud's regional addresses route by this header, even for calls that name no namespace.
  const metadata = { ...(cloud && { 'temporal-namespace': namespace }), ...readMetadata(env) };
  const proxy = temporalProxy(`${host}:${port}`, tls !== false, env);
  return {
    connection: { address: `${host}:${port}`, tls, apiKey, metadata, proxy: proxy && nativeProxyOptions(proxy) },
    proxy,
    namespace,
    uiUrl: readUiUrl(env) ?? (cloud ? 'https://cloud.temporal.io' : undefined),
    embedded: false,
  };
}

/** A namespace's own address is NAMESPACE.ACCOUNT.tmprl.cloud. A regional one does not tell. */
function cloudNamespace(host: string): string {
  const namespace = /^([^.]+\.[^.]+)\.tmprl\.cloud$/i.exec(host)?.[1];
  if (!namespace) throw new DoggedError('usage', 'This Temporal Cloud address needs TEMPORAL_NAMESPACE.');
  return namespace;
}

function readUiUrl(env: NodeJS.ProcessEnv): string | undefined {
  const url = readSetting(env, 'DOGGED_UI_URL');
  if (!url) return undefined;
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).href.replace(/\/+$/, '');
  throw new DoggedError('usage', 'DOGGED_UI_URL must be an http:// or https:// address.');
}

function readHeader(env: NodeJS.ProcessEnv, name: string): string | undefined {
  const value = readSetting(env, name);
  if (value && /[^ -~]/.test(value)) throw new DoggedError('usage', `${name} must be one line of plain ASCII.`);
  return value;
}

function readMetadata(env: NodeJS.ProcessEnv): Record<string, string> {
  const metadata: Record<string, string> = {};
  for (const name of Object.keys(env).filter((each) => each.startsWith(METADATA_PREFIX))) {
    const value = readHeader(env, name);
    if (value) metadata[name.slice(METADATA_PREFIX.length).toLowerCase().replaceAll('_', '-')] = value;
  }
  return metadata;
}

function readTls(env: NodeJS.ProcessEnv, implied: boolean): TLSConfig | boolean {
  refuseRetired(env);
  const enabled = readSwitch(env, 'TEMPORAL_TLS');
  if (enabled === false) return false;
  if (readSwitch(env, 'TEMPORAL_TLS_DISABLE_HOST_VERIFICATION')) {
    const advice = 'Set TEMPORAL_TLS_SERVER_NAME to the name on the certificate instead.';
    throw new DoggedError('usage', `TEMPORAL_TLS_DISABLE_HOST_VERIFICATION is not supported. ${advice}`);
  }
  const tls: TLSConfig = {
    serverNameOverride: readSetting(env, 'TEMPORAL_TLS_SERVER_NAME'),
    serverRootCACertificate: readAuthority(env),
    clientCertPair: readClientPair(env),
  };
  return Object.values(tls).some(Boolean) ? tls : (enabled ?? implied);
}

function readAuthority(env: NodeJS.ProcessEnv): Buffer | undefined {
  const certificate = readPem(env, 'SERVER_CA_CERT');
  if (certificate) mustParse('The TLS CA certificate', () => new X509Certificate(certificate));
  return certificate;
}

function readClientPair(env: NodeJS.ProcessEnv): TLSConfig['clientCertPair'] {
  const crt = readPem(env, 'CLIENT_CERT');
  const key = readPem(env, 'CLIENT_KEY');
  if (!crt && !key) return undefined;
  if (!crt || !key) {
    const missing = `TEMPORAL_TLS_CLIENT_${crt ? 'KEY' : 'CERT'}`;
    throw new DoggedError('usage', `Mutual TLS needs both a certificate and its key. Set ${missing}_PATH or _DATA.`);
  }
  mustParse('The TLS client certificate or its key', () => createSecureContext({ cert: crt, key }));
  return { crt, key };
}

function refuseRetired(env: NodeJS.ProcessEnv): void {
  for (const name of Object.keys(env)) {
    const [, pem, form = '_PATH'] = RETIRED.exec(name) ?? [];
    if (!pem || !readSetting(env, name)) continue;
    const present = `TEMPORAL_TLS_${pem === 'CA' ? 'SERVER_CA_CERT' : `CLIENT_${pem}`}${form}`;
    throw new DoggedError('usage', `${name} is no longer read. Rename it to ${present}.`);
  }
}

/** Each comes as a path or as text. */
function readPem(env: NodeJS.ProcessEnv, pem: string): Buffer | undefined {
  const [name, twin] = [`TEMPORAL_TLS_${pem}_PATH`, `TEMPORAL_TLS_${pem}_DATA`].filter((each) =>
    readSetting(env, each),
  );
  if (!name) return undefined;
  if (twin) throw new DoggedError('usage', `Set only one of ${name} and ${twin}.`);
  const value = readSetting(env, name) ?? '';
  if (name.endsWith('_DATA')) return Buffer.from(value);
  try {
    // Decoding drops a byte-order mark, which the worker's TLS library would not skip.
    return Buffer.from(new TextDecoder().decode(readFileSync(value)));
  } catch (error) {
    throw new DoggedError(
      'usage',
      `Cannot read the file that ${name} names (${(error as NodeJS.ErrnoException).code}).`,
    );
  }
}

function mustParse(what: string, parse: () => unknown): void {
  try {
    parse();
  } catch (error) {
    const { reason = 'not PEM' } = error as { reason?: string };
    throw new DoggedError('usage', `${what} cannot be used (${reason}).`);
  }
}
