import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type {
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { doggedHome } from '../../../platform/home.js';
import type { HttpServer } from '../config.js';

export interface Credentials {
  redirectUrl?: string;
  discovery?: OAuthDiscoveryState;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/** The file's name is one that the file tools withhold, in case the home is under the root. */
export function credentialsPath({ url, oauth }: HttpServer): string {
  const digest = createHash('sha256')
    .update(JSON.stringify([url, oauth?.clientId, oauth?.scope]))
    .digest('hex');
  const host = new URL(url).hostname.replace(/[^\w.-]/g, '');
  return join(doggedHome(), 'mcp', `${host}-${digest.slice(0, 16)}`, 'credentials.json');
}

/** A missing or damaged file means another sign-in. */
export function readCredentials(path: string): Promise<Credentials> {
  return readFile(path, 'utf8')
    .then((text) => Object(JSON.parse(text)))
    .catch(() => ({}));
}

export async function writeCredentials(path: string, credentials: Credentials): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const partial = `${path}.${randomUUID()}.key`;
  await writeFile(partial, JSON.stringify(credentials), { mode: 0o600 });
  await rename(partial, path);
}
